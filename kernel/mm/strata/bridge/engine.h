/* SPDX-License-Identifier: GPL-2.0 */
/* All that entry.h sees of the engine. */
#ifndef _STRATA_BRIDGE_ENGINE_H
#define _STRATA_BRIDGE_ENGINE_H

#include "bridge.h"

/* abi/min_ttl.c */
void strata_enforce_min_ttl(const struct strata_request *req);

/* abi/start.c */
extern bool strata_requested;
void strata_start(void);

/* memcg/sweep.c */
bool strata_sweeps_below(struct mem_cgroup *target);
bool strata_sweep(const struct strata_request *req);

/* quota.c */
unsigned long strata_goal(const struct strata_request *req);
struct strata_quota strata_quota(const struct strata_request *req, unsigned long goal);

/* reclaim.c */
bool strata_has_folios(struct lruvec *lruvec);
struct strata_progress strata_reclaim(const struct strata_request *req,
				      const struct strata_quota *quota);

#endif /* _STRATA_BRIDGE_ENGINE_H */
