/* SPDX-License-Identifier: GPL-2.0 */
/* The choice among cgroups. sweep.c says how the parts fit. */
#ifndef _STRATA_MEMCG_H
#define _STRATA_MEMCG_H

#include <linux/memory-tiers.h>

#include "../strata.h"

/* As many as fit in 4 KiB. A reclaimer that finds them all busy takes the stock loop. */
#define STRATA_NR_SWEEPERS	44

/**
 * struct strata_sweeper - a place in the round
 * @css_id: the cgroup whose turn it is, or 0. An id does not pin a dead cgroup.
 * @level: its level when the turn was granted
 * @probation_only: the turn spares its protected queues
 * @turn: the pages still to scan there
 * @size: what @turn is a share of
 * @totals: of the sweep so far
 */
struct strata_sweeper {
	int css_id;
	s8 level;
	bool probation_only;
	long turn;
	unsigned long size;
	struct strata_totals totals;
};

struct strata_domain {
	struct strata_summary summary;
	DECLARE_BITMAP(busy, STRATA_NR_SWEEPERS);
	struct strata_sweeper sweepers[STRATA_NR_SWEEPERS];
};

static_assert(sizeof(struct strata_domain) <= PAGE_SIZE);

static inline bool strata_member_holds(struct lruvec *lruvec, int type)
{
	if (strata_enabled())
		return strata_type_size(&strata_state(lruvec)->types[type]);
	return !list_empty(&lruvec->lists[strata_lru(type, STRATA_PROBATION)]) ||
	       !list_empty(&lruvec->lists[strata_lru(type, STRATA_PROTECTED)]);
}

/* On a machine with no swap, a sleeping container is as good as empty. */
static inline bool strata_member_is_empty(struct lruvec *lruvec)
{
	return !strata_member_holds(lruvec, STRATA_FILE) &&
	       !((total_swap_pages || numa_demotion_enabled) &&
		 strata_member_holds(lruvec, STRATA_ANON));
}

/* domain.c */
struct strata_domain *strata_domain_of(struct lruvec *lruvec);
struct strata_sweeper *strata_claim_sweeper(struct strata_domain *domain);
void strata_release_sweeper(struct strata_domain *domain, struct strata_sweeper *sweeper);

/* heat.c */
void strata_heat_init(void);

/* member.c */
unsigned long strata_member_size(const struct strata_request *top, struct lruvec *lruvec);
void strata_member_review(struct lruvec *lruvec, unsigned long size,
			  const struct strata_summary *summary);
struct strata_progress strata_member_reclaim(const struct strata_request *top,
					     struct lruvec *lruvec, struct strata_quota *want);
void strata_member_shrink_slab(const struct strata_request *top, struct lruvec *lruvec,
			       unsigned int shift);

#endif /* _STRATA_MEMCG_H */
