/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks that vmscan.c calls and entry.h defines, if strata_owner(). */
#ifndef _STRATA_BRIDGE_HOOKS_H
#define _STRATA_BRIDGE_HOOKS_H

#include <linux/strata.h>

struct pglist_data;
struct scan_control;

bool strata_shrink_lruvec(struct lruvec *lruvec, struct scan_control *sc);
bool strata_shrink_memcgs(struct pglist_data *pgdat, struct scan_control *sc);
bool strata_age_node(struct pglist_data *pgdat, struct scan_control *sc);
bool strata_take_over(void);

#endif /* _STRATA_BRIDGE_HOOKS_H */
