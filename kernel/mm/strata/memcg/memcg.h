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

/**
 * struct strata_domain - the cgroups below one lruvec
 * @summary: of the last sweep
 * @debtor_id: the cgroup whose slab is being shrunk in instalments, or 0
 * @debt: what it still owed after the last one
 * @busy: the @sweepers that are in use
 * @sweepers: see sweep.c
 */
struct strata_domain {
	struct strata_summary summary;
	int debtor_id;
	u32 debt;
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

/* Beyond twice over, a debt would buy nothing: see slab_owed(). */
static inline void strata_slab_charge(struct strata_member *member, unsigned long pressure)
{
	WRITE_ONCE(member->slab_pressure,
		   min(READ_ONCE(member->slab_pressure) + pressure, 2 * STRATA_PRESSURE_ONE));
}

/* bpf.c */
DECLARE_STATIC_KEY_FALSE(strata_bpf_key);
#define strata_has_program() \
	(IS_ENABLED(CONFIG_STRATA_BPF) && static_branch_unlikely(&strata_bpf_key))
void strata_bpf_init(void);
unsigned long strata_bpf_decay(struct lruvec *lruvec, unsigned long size,
			       const struct strata_summary *summary);
enum strata_level strata_bpf_level(struct lruvec *lruvec, enum strata_level ours,
				   const struct strata_summary *summary);

/* domain.c */
struct strata_domain *strata_domain_of(struct lruvec *lruvec);
struct strata_sweeper *strata_claim_sweeper(struct strata_domain *domain);
void strata_release_sweeper(struct strata_domain *domain, struct strata_sweeper *sweeper);

/* heat.c */
void strata_heat_init(void);

/* member.c */
struct mem_cgroup *strata_member_get(struct mem_cgroup *top, int css_id);
unsigned long strata_member_size(const struct strata_request *top, struct lruvec *lruvec);
void strata_member_review(struct lruvec *lruvec, unsigned long size,
			  const struct strata_summary *summary);
struct strata_progress strata_member_reclaim(const struct strata_request *top,
					     struct lruvec *lruvec, struct strata_quota *want);
bool strata_member_shrink_slab(const struct strata_request *top, struct lruvec *lruvec,
			       unsigned int shift);

/* slab.c */
bool strata_slab_is_due(const struct strata_request *top, struct lruvec *lruvec);
void strata_slab_press(const struct strata_request *top, struct strata_domain *domain,
		       struct lruvec *lruvec);
void strata_slab_press_debtor(const struct strata_request *top, struct strata_domain *domain);

#endif /* _STRATA_MEMCG_H */
