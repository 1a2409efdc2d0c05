// SPDX-License-Identifier: GPL-2.0
/*
 * Reclaim from a domain: the cgroups under the root, or under a cgroup at its
 * limit, on one node.
 *
 * A sweeper goes round the domain and gives each cgroup a turn, of a length set
 * by its size and its level. It stops where the caller's goal is met, and the
 * next reclaimer goes on from there. So passing idle cgroups is paid for once a
 * sweep and not once a call. Reclaimers that run together use different
 * sweepers, which are in different places.
 *
 * If a few sweeps fail to meet the goal, the stock loop takes over and all
 * cgroups weigh the same. Heat therefore has no say in an OOM kill.
 *
 * Two sweepers may update one cgroup's figures at once. They are estimates, and
 * a lost update is not worth a lock.
 */
#include <linux/cgroup.h>
#include <linux/memory-tiers.h>

#include "../abi/trace.h"
#include "../bridge/bridge.h"
#include "../strata.h"

#define MAX_FAILURES	5
#define NR_SWEEPERS	48

/**
 * struct sweeper - a place in the round
 * @css_id: the cgroup whose turn it is, or 0. An id does not pin a dead cgroup.
 * @turn: the pages still to scan there
 * @size: what @turn is a share of
 * @census: of the sweep so far
 */
struct sweeper {
	int css_id;
	long turn;
	unsigned long size;
	struct strata_census census;
};

struct strata_domain {
	struct strata_climate climate;
	DECLARE_BITMAP(busy, NR_SWEEPERS);
	struct sweeper sweepers[NR_SWEEPERS];
};

static_assert(sizeof(struct strata_domain) <= PAGE_SIZE);

/**
 * struct sweep - one reclaimer's use of a sweeper
 * @req: the caller's, for the domain's top cgroup
 * @domain: being swept
 * @sweeper: held by this reclaimer
 * @goal: the pages still to reclaim
 * @scanned: the pages charged to turns since the sweeper last passed the top
 * @reclaimed: the pages that they yielded
 */
struct sweep {
	const struct strata_request *req;
	struct strata_domain *domain;
	struct sweeper *sweeper;
	long goal;
	unsigned long scanned;
	unsigned long reclaimed;
};

/* Most cgroups have no children and never need one. */
static struct strata_domain *domain_of(struct lruvec *lruvec)
{
	struct strata_domain **slot = &strata_state(lruvec)->domain;
	struct strata_domain *other, *domain = READ_ONCE(*slot);

	if (domain)
		return domain;
	domain = (void *)get_zeroed_page(__GFP_HIGH | __GFP_NOWARN);
	if (!domain)
		return NULL;
	domain->climate = STRATA_FIRST_CLIMATE;

	other = cmpxchg(slot, NULL, domain);
	if (other)
		free_page((unsigned long)domain);
	return other ?: domain;
}

void strata_exit_memcg(struct mem_cgroup *memcg)
{
	int nid;

	for_each_node(nid)
		free_page((unsigned long)strata_state(&memcg->nodeinfo[nid]->lruvec)->domain);
}

/* The first one free, so that a lone reclaimer keeps to one. */
static struct sweeper *claim_sweeper(struct strata_domain *domain)
{
	unsigned int i;

	for (i = 0; i < NR_SWEEPERS; i++) {
		struct sweeper *sweeper = &domain->sweepers[i];

		if (test_and_set_bit_lock(i, domain->busy))
			continue;
		if (i && !sweeper->css_id) {
			/* Set out just past the busy one. Its census is only an estimate. */
			*sweeper = data_race(sweeper[-1]);
			sweeper->turn = 0;
		}
		return sweeper;
	}
	return NULL;
}

/* The cgroup that @sweeper stopped at, held as mem_cgroup_iter() holds it, or NULL. */
static struct mem_cgroup *resume(struct sweeper *sweeper, struct mem_cgroup *top)
{
	struct mem_cgroup *memcg;

	guard(rcu)();
	memcg = mem_cgroup_from_css(css_from_id(sweeper->css_id, &memory_cgrp_subsys));
	if (memcg == top)
		return top;
	if (memcg && mem_cgroup_is_descendant(memcg, top) && css_tryget(&memcg->css))
		return memcg;
	*sweeper = (struct sweeper) {};
	return NULL;
}

static bool holds(struct lruvec *lruvec, int type)
{
	if (strata_enabled())
		return strata_type_size(&strata_state(lruvec)->types[type]);
	return !list_empty(&lruvec->lists[strata_lru(type, STRATA_PROBATION)]) ||
	       !list_empty(&lruvec->lists[strata_lru(type, STRATA_PROTECTED)]);
}

/* On a machine with no swap, a sleeping container is as good as empty. */
static bool is_empty(struct lruvec *lruvec)
{
	return !holds(lruvec, STRATA_FILE) &&
	       !((total_swap_pages || numa_demotion_enabled) && holds(lruvec, STRATA_ANON));
}

/* The pages of @lruvec that are open to a scan, under either engine. */
static unsigned long scan_size(const struct sweep *sweep, struct lruvec *lruvec)
{
	unsigned long pages[STRATA_NR_TYPES] = {};
	struct strata_request req;
	int type, class;

	if (is_empty(lruvec) || !strata_vmscan_member(sweep->req, lruvec, &req))
		return 0;

	strata_for_each_type(type) {
		strata_for_each_class(class)
			pages[type] += strata_enabled() ? strata_eligible(&req, type, class) :
				strata_vmscan_lru_size(lruvec, strata_lru(type, class),
						       req.max_zone);
	}
	return strata_scan_size(&req, pages);
}

/*
 * File systems' shrinkers ignore a caller without __GFP_FS, such as readahead.
 * It is shown half of the debt, so that it cannot spend all that was saved up.
 */
static unsigned long slab_owed(const struct sweep *sweep, struct lruvec *lruvec)
{
	return READ_ONCE(strata_state(lruvec)->tenant.slab_pressure) >>
	       !(sweep->req->gfp_mask & __GFP_FS);
}

/*
 * Slab is pressed as the domain's pages are on average, whatever the cgroup's
 * level. Asking the shrinkers is dear, and they ignore less than a batch of
 * their own, so a cgroup with little slab saves up.
 */
static bool slab_is_due(const struct sweep *sweep, struct lruvec *lruvec, bool empty)
{
	unsigned long nr_pages = lruvec_page_state_local(lruvec, NR_SLAB_RECLAIMABLE_B) / PAGE_SIZE;
	unsigned long owed = slab_owed(sweep, lruvec);

	/* Not all shrinkers hold slab, and the root answers for those that know no cgroups. */
	return owed >= (empty ? STRATA_PRESSURE_ONE : STRATA_PRESSURE_ONE / 8) ||
	       owed * nr_pages >= STRATA_BATCH_PAGES * STRATA_PRESSURE_ONE ||
	       mem_cgroup_is_root(lruvec_memcg(lruvec));
}

static void press_slab(const struct sweep *sweep, struct lruvec *lruvec)
{
	struct strata_tenant *tenant = &strata_state(lruvec)->tenant;
	int order = min(ilog2(slab_owed(sweep, lruvec) | 1), STRATA_PRESSURE_SHIFT);
	unsigned long debt = READ_ONCE(tenant->slab_pressure);
	struct strata_request req;

	WRITE_ONCE(tenant->slab_pressure, debt - min(debt, BIT(order)));
	if (strata_vmscan_member(sweep->req, lruvec, &req))
		shrink_slab(req.gfp_mask, lruvec_pgdat(lruvec)->node_id, lruvec_memcg(lruvec),
			    STRATA_PRESSURE_SHIFT - order);
}

/* Count the sweep's passing of @lruvec. Returns false if there is no more to do there. */
static bool pass_by(struct sweep *sweep, struct lruvec *lruvec)
{
	struct strata_tenant *tenant = &strata_state(lruvec)->tenant;

	sweep->sweeper->census.nr_cgroups++;
	WRITE_ONCE(tenant->slab_pressure,
		   READ_ONCE(tenant->slab_pressure) + READ_ONCE(sweep->domain->climate.pressure));
	return !is_empty(lruvec) || tenant->heat.size || tenant->heat.level != STRATA_COLD ||
	       slab_is_due(sweep, lruvec, true);
}

/* As mem_cgroup_iter(), but it takes no reference to pass an empty cgroup. */
static struct mem_cgroup *next_member(struct sweep *sweep, struct mem_cgroup *prev)
{
	struct mem_cgroup *top = lruvec_memcg(sweep->req->lruvec), *memcg;
	struct pglist_data *pgdat = lruvec_pgdat(sweep->req->lruvec);
	struct cgroup_subsys_state *css = prev ? &prev->css : NULL;

	rcu_read_lock();
	while ((css = css_next_descendant_pre(css, &top->css))) {
		memcg = mem_cgroup_from_css(css);
		if ((pass_by(sweep, mem_cgroup_lruvec(memcg, pgdat)) || need_resched()) &&
		    (memcg == top || css_tryget(css)))
			break;
	}
	rcu_read_unlock();

	mem_cgroup_iter_break(top, prev);
	return mem_cgroup_from_css(css);
}

static void review(struct lruvec *lruvec, unsigned long size, const struct strata_climate *climate)
{
	struct strata_tenant *tenant = &strata_state(lruvec)->tenant;
	struct strata_heat *heat = &tenant->heat;

	strata_heat_update(heat, strata_take(&tenant->evicted), strata_take(&tenant->refaulted),
			   size, climate);
	heat->level = strata_heat_level(heat, mem_cgroup_online(lruvec_memcg(lruvec)) ? size : 0,
					climate->rate);
	WRITE_ONCE(tenant->reach, climate->size);
	WRITE_ONCE(tenant->domain_rate, climate->rate);
	WRITE_ONCE(tenant->share, heat->evicted * STRATA_RATE_ONE /
				  max3(climate->evicted, heat->evicted, 1UL));
}

static void begin_turn(struct sweep *sweep, struct lruvec *lruvec)
{
	/* Another sweeper may be closing its census, and any mix of the two will do. */
	struct strata_climate climate = data_race(sweep->domain->climate);
	struct strata_tenant *tenant = &strata_state(lruvec)->tenant;
	struct sweeper *sweeper = sweep->sweeper;
	unsigned int priority;

	sweeper->css_id = lruvec_memcg(lruvec)->css.id;
	sweeper->size = scan_size(sweep, lruvec);
	if (slab_is_due(sweep, lruvec, is_empty(lruvec)))
		press_slab(sweep, lruvec);

	review(lruvec, sweeper->size, &climate);
	priority = strata_heat_priority(tenant->heat.level, &climate,
					DEF_PRIORITY - sweep->req->priority);
	sweeper->turn = strata_budget_grant(&tenant->credit, sweeper->size, priority);
	strata_census_add(&sweeper->census, &tenant->heat, sweeper->size, sweeper->turn);
	trace_strata_heat(lruvec, climate.rate, sweeper->turn);
}

static void continue_turn(struct sweep *sweep, struct lruvec *lruvec)
{
	struct sweeper *sweeper = sweep->sweeper;
	unsigned long chunk = min3(sweeper->turn, sweep->goal, (long)STRATA_BATCH_PAGES);
	unsigned long step = max(chunk, STRATA_BATCH);
	/* A budget of twice the step, and never so much as to look urgent. */
	int priority = clamp(ilog2(sweeper->size / (2 * step) + 1),
			     STRATA_URGENT_PRIORITY + 1, DEF_PRIORITY - 1);
	unsigned long scanned = 0, reclaimed = 0;
	struct strata_request req;

	if (strata_vmscan_member(sweep->req, lruvec, &req)) {
		if (req.protection)
			chunk = min(chunk, req.usage - min(req.usage, req.protection));
		if (chunk)
			reclaimed = strata_vmscan_shrink_member(&req, priority, chunk, &scanned);
	}

	/* A call may only age, or repay a large folio. That counts, but the turn goes on. */
	scanned = scanned ? max(scanned, chunk) : step;
	sweeper->turn -= scanned;
	sweep->scanned += scanned;
	sweep->reclaimed += reclaimed;
	sweep->goal -= reclaimed;
	if (reclaimed && strata_vmscan_balanced(sweep->req))
		sweep->goal = 0;
}

/* Returns false if the sweep that just ended was whole, and came to too little. */
static bool end_sweep(struct sweep *sweep, bool whole)
{
	bool productive = sweep->reclaimed > sweep->scanned / 8;

	sweep->domain->climate = strata_census_close(&sweep->sweeper->census);
	*sweep->sweeper = (struct sweeper) {};
	sweep->scanned = 0;
	sweep->reclaimed = 0;
	strata_count(STRATA_STAT_SWEEPS, 1);
	return productive || !whole;
}

static void go_round(struct sweep *sweep)
{
	struct pglist_data *pgdat = lruvec_pgdat(sweep->req->lruvec);
	struct mem_cgroup *top = lruvec_memcg(sweep->req->lruvec);
	struct mem_cgroup *memcg = resume(sweep->sweeper, top);
	bool whole = !memcg;

	while (sweep->goal > 0) {
		if (sweep->sweeper->turn > 0) {
			continue_turn(sweep, mem_cgroup_lruvec(memcg, pgdat));
		} else {
			memcg = next_member(sweep, memcg);
			if (memcg)
				begin_turn(sweep, mem_cgroup_lruvec(memcg, pgdat));
			else if (end_sweep(sweep, whole))
				whole = true;
			else
				break;
		}
		cond_resched();
	}
	mem_cgroup_iter_break(top, memcg);
}

/* Returns false to leave the domain to the stock loop. */
bool strata_sweep(const struct strata_request *req)
{
	struct sweep sweep = { .req = req, .goal = min_t(unsigned long, req->goal, LONG_MAX) };

	if (DEF_PRIORITY - req->priority >= MAX_FAILURES) {
		strata_count(STRATA_STAT_SWEEPS_DECLINED, 1);
		return false;
	}
	sweep.domain = domain_of(req->lruvec);
	sweep.sweeper = sweep.domain ? claim_sweeper(sweep.domain) : NULL;
	if (!sweep.sweeper) {
		strata_count(STRATA_STAT_SWEEPER_SHORTAGES, 1);
		return false;
	}

	go_round(&sweep);
	clear_bit_unlock(sweep.sweeper - sweep.domain->sweepers, sweep.domain->busy);
	return true;
}
