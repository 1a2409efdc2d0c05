// SPDX-License-Identifier: GPL-2.0
/*
 * What a sweep does to one cgroup of its domain, under either engine. @top is
 * the caller's request, which is for the domain's top cgroup.
 */
#include "memcg.h"

/* A cgroup under @top, held as mem_cgroup_iter() holds it, or NULL. */
struct mem_cgroup *strata_member_get(struct mem_cgroup *top, int css_id)
{
	struct mem_cgroup *memcg;

	guard(rcu)();
	memcg = mem_cgroup_from_css(css_from_id(css_id, &memory_cgrp_subsys));
	if (memcg == top)
		return top;
	if (memcg && mem_cgroup_is_descendant(memcg, top) && css_tryget(&memcg->css))
		return memcg;
	return NULL;
}

/* A cgroup's guarantee is a share of its parent's, and a sweep may start anywhere. */
static void refresh_guarantees(struct mem_cgroup *target, struct mem_cgroup *memcg)
{
	struct mem_cgroup *done = target ?: root_mem_cgroup, *next;

	while (done != memcg) {
		for (next = memcg; parent_mem_cgroup(next) != done; next = parent_mem_cgroup(next))
			;
		mem_cgroup_calculate_protection(target, next);
		done = next;
	}
}

/* Fill @req and @quota for @lruvec. Returns false if it has no more than its guarantee. */
static bool narrow(const struct strata_request *top, struct lruvec *lruvec,
		   struct strata_request *req, struct strata_quota *quota)
{
	refresh_guarantees(top->target, lruvec_memcg(lruvec));
	*req = strata_vmscan_request(lruvec, top->sc);
	*quota = strata_quota(req, 0);
	return !quota->guarantee || quota->usage > quota->guarantee;
}

/* The pages of @lruvec that are open to a scan. */
unsigned long strata_member_size(const struct strata_request *top, struct lruvec *lruvec)
{
	unsigned long pages[STRATA_NR_TYPES] = {};
	struct strata_request req;
	struct strata_quota quota;
	int type, class;

	if (strata_member_is_empty(lruvec) || !narrow(top, lruvec, &req, &quota))
		return 0;

	strata_for_each_type(type) {
		for (class = 0; class < STRATA_NR_CLASSES; class++)
			pages[type] += strata_enabled() ? strata_eligible(&req, type, class) :
				strata_vmscan_lru_size(lruvec, strata_lru(type, class),
						       req.max_zone);
	}
	return strata_scan_size(&req, &quota, pages);
}

/* The mean cost of a refault, over both types. */
static unsigned int refault_cost(const struct strata_state *state)
{
	u64 total_ns = 0, nr_pages = 0;
	int type;

	strata_for_each_type(type) {
		unsigned int ns = strata_refault_ns(state, type);
		unsigned long nr = ns ? READ_ONCE(state->types[type].bill.nr_pages) : 0;

		total_ns += (u64)ns * nr;
		nr_pages += nr;
	}
	return nr_pages && strata_uses(STRATA_MEMBER_COST) ? div64_u64(total_ns, nr_pages) : 0;
}

/* Bring the heat of @lruvec, which has @size pages open to a scan, up to date. */
void strata_member_review(struct lruvec *lruvec, unsigned long size,
			  const struct strata_summary *summary)
{
	struct strata_member *member = &strata_state(lruvec)->member;
	struct strata_heat *heat = &member->heat;
	/* Nobody has a say in an empty or a dead cgroup, which is cold. */
	bool counts = size && mem_cgroup_online(lruvec_memcg(lruvec));
	struct strata_summary fading = *summary;

	if (strata_has_program() && counts)
		fading.pressure = strata_bpf_decay(lruvec, size, summary);
	strata_heat_update(heat, strata_take(&member->evicted), strata_take(&member->refaulted),
			   size, &fading);
	heat->level = strata_heat_level(heat, counts ? size : 0, summary->rate);
	heat->cost = size ? refault_cost(strata_state(lruvec)) : 0;
	if (strata_has_program() && counts)
		heat->level = strata_bpf_level(lruvec, heat->level, summary);
	WRITE_ONCE(member->domain_size, summary->size);
	WRITE_ONCE(member->domain_rate, summary->rate);
	WRITE_ONCE(member->share, heat->evicted * STRATA_RATE_ONE /
				  max3(summary->evicted, heat->evicted, 1UL));
}

/* Reclaim as @want says. Its guarantee is filled in here, and may lower its goal. */
struct strata_progress strata_member_reclaim(const struct strata_request *top,
					     struct lruvec *lruvec, struct strata_quota *want)
{
	struct strata_progress progress = {};
	struct strata_request req;
	struct strata_quota quota;

	if (!narrow(top, lruvec, &req, &quota))
		return progress;
	want->guarantee = quota.guarantee;
	want->usage = quota.usage;
	if (quota.guarantee)
		want->goal = min(want->goal, quota.usage - quota.guarantee);

	if (!strata_enabled())
		progress = strata_vmscan_shrink_classic(&req, want);
	else if (strata_has_folios(lruvec))
		progress = strata_reclaim(&req, want);
	if (!req.proactive)
		strata_vmscan_vmpressure(&req, progress);
	return progress;
}

/* Have the cgroup's shrinkers scan their objects >> @shift. Returns true if they freed any. */
bool strata_member_shrink_slab(const struct strata_request *top, struct lruvec *lruvec,
			       unsigned int shift)
{
	struct strata_request req;
	struct strata_quota quota;

	return narrow(top, lruvec, &req, &quota) &&
	       shrink_slab(req.gfp_mask, lruvec_pgdat(lruvec)->node_id, lruvec_memcg(lruvec),
			   shift);
}
