// SPDX-License-Identifier: GPL-2.0
/*
 * The reclaim loop. It fixes a scan budget up front and spends it in batches
 * until the goal is met. Any generation can be evicted from, so it never waits
 * for aging, and aging never ends it.
 */
#include <linux/blkdev.h>
#include <linux/sched/signal.h>

#include "abi/trace.h"
#include "batch.h"
#include "walk/walk.h"

/* Each priority above this one has been tried, and both types now pay alike. */
#define LAST_PRIORITY	0

/**
 * struct plan - one run of the loop
 * @req: on whose behalf
 * @last_seq: the youngest generation to take from, or ULONG_MAX
 * @urgent: see struct strata_visit
 * @failed: each type's last batch freed nothing, and reclaim is about to fail
 * @other: the queue that each type's last batch visited less
 * @goal: the pages still to reclaim
 * @budget: the pages still to scan
 * @weighed: each type's pages, scaled by the pressure on them; 0 once it is spent
 * @visits: the pages of each type that may still be visited or skipped
 */
struct plan {
	const struct strata_request *req;
	unsigned long last_seq;
	bool urgent;
	bool failed[STRATA_NR_TYPES];
	enum strata_class other[STRATA_NR_TYPES];
	long goal;
	long budget;
	unsigned long weighed[STRATA_NR_TYPES];
	long visits[STRATA_NR_TYPES];
};

/* Counts the folios that other reclaimers have isolated, since they may come back. */
bool strata_has_folios(struct lruvec *lruvec)
{
	struct strata_state *state = strata_state(lruvec);

	return strata_size(state) || atomic_long_read(&state->nr_isolated);
}

/* Even dropping all of the node's cache would not reach its watermarks. */
static bool cache_is_exhausted(const struct strata_request *req)
{
	struct pglist_data *pgdat = lruvec_pgdat(req->lruvec);
	long spare = 0;
	int i;

	for (i = 0; i <= req->max_zone; i++) {
		struct zone *zone = &pgdat->node_zones[i];

		if (managed_zone(zone))
			spare += zone_page_state(zone, NR_FREE_PAGES) +
				 zone_page_state(zone, NR_ZONE_INACTIVE_FILE) +
				 zone_page_state(zone, NR_ZONE_ACTIVE_FILE) -
				 high_wmark_pages(zone);
	}
	return spare <= 0;
}

/*
 * Zero the @pages of a type that @req forbids. Returns true if swappiness is to
 * divide the scan, and false if all that remains is to be scanned alike.
 */
static bool restrict_types(const struct strata_request *req, unsigned long *pages)
{
	/* Swappiness 0 forbids a cgroup to swap, but the machine swaps before it kills. */
	if (!req->may_swap || (!req->swappiness && req->target))
		pages[STRATA_ANON] = 0;
	if (req->swappiness > MAX_SWAPPINESS)
		pages[STRATA_FILE] = 0;

	if (!req->may_swap || req->swappiness > MAX_SWAPPINESS || req->priority == LAST_PRIORITY)
		return false;
	return req->target || !pages[STRATA_ANON] || !cache_is_exhausted(req);
}

/* The size that a scan is a share of, given each type's eligible @pages. */
unsigned long strata_scan_size(const struct strata_request *req, unsigned long *pages)
{
	unsigned long size;

	if (restrict_types(req, pages))
		size = strata_balance_size(pages, req->swappiness);
	else
		size = pages[STRATA_ANON] + pages[STRATA_FILE];
	return strata_budget_unprotected(size, req->usage, req->protection);
}

/* Returns the size that the budget is a share of. */
static unsigned long weigh_types(struct plan *plan)
{
	static const struct strata_rate no_feedback[STRATA_NR_TYPES] = {
		[0 ... STRATA_NR_TYPES - 1].past = { .evicted = 1024, .refaulted = 512 },
	};
	const struct strata_request *req = plan->req;
	struct strata_state *state = strata_state(req->lruvec);
	unsigned long size, *pages = plan->weighed;
	int type;

	strata_for_each_type(type) {
		pages[type] = strata_eligible(req, type, STRATA_PROBATION) +
			      strata_eligible(req, type, STRATA_PROTECTED);
		/* Enough laps to wear down the highest count. */
		plan->visits[type] = (STRATA_MAX_COUNT + 2) * strata_type_size(&state->types[type]);
	}

	size = strata_scan_size(req, pages);
	if (restrict_types(req, pages))
		strata_balance_weigh(pages,
				     strata_uses(STRATA_TYPE_FEEDBACK) ? state->rates : no_feedback,
				     req->swappiness);
	return size;
}

static bool has_work(const struct plan *plan)
{
	return plan->goal > 0 && plan->budget > 0 &&
	       (plan->weighed[STRATA_ANON] || plan->weighed[STRATA_FILE]);
}

static void charge(struct plan *plan, const struct strata_batch *batch)
{
	struct strata_state *state = strata_state(plan->req->lruvec);
	const struct strata_outcome *out = &batch->out;
	unsigned long cost = max(out->isolated,
				 DIV_ROUND_UP(batch->visited, STRATA_VISITS_PER_PAGE));
	/* A type that yields nothing must still use up its turn. */
	unsigned long taken = max(out->reclaimed, DIV_ROUND_UP(cost, 4));

	WRITE_ONCE(state->lean,
		   strata_balance_charge(READ_ONCE(state->lean), plan->weighed, out->type, taken));
	plan->goal -= out->reclaimed;
	plan->budget -= cost;

	/* Before reclaim fails, one queue's stuck folios must not hide the other queue. */
	plan->failed[out->type] = plan->urgent && !out->reclaimed;
	plan->other[out->type] = out->refilled > batch->visited / 2 ? STRATA_PROBATION :
								      STRATA_PROTECTED;

	/* Only a type with nothing left to visit gives way, not one that isolated nothing. */
	plan->visits[out->type] -= batch->visited + out->skipped;
	if (plan->visits[out->type] <= 0 || !(batch->visited + out->skipped))
		plan->weighed[out->type] = 0;
}

/* Returns true if the batch ended in a wait for the disk. */
static bool run_batch(struct plan *plan)
{
	struct strata_state *state = strata_state(plan->req->lruvec);
	int type = strata_balance_pick(READ_ONCE(state->lean), plan->weighed);
	struct strata_batch batch = {
		.req = plan->req,
		.last_seq = plan->last_seq,
		.urgent = plan->urgent,
		.first = plan->failed[type] ? plan->other[type] : STRATA_BY_SHARE,
		.folios = LIST_HEAD_INIT(batch.folios),
		.victims = LIST_HEAD_INIT(batch.victims),
		.out.type = type,
		.out.wanted = min3(plan->goal, plan->budget, (long)STRATA_BATCH_PAGES),
	};

	trace_strata_balance(plan->req, type, plan->weighed);
	lru_add_drain();
	strata_isolate(&batch);
	strata_evict(&batch);
	charge(plan, &batch);
	cond_resched_tasks_rcu_qs();
	return strata_tend_writeback(&batch);
}

static void age_if_due(const struct strata_request *req)
{
	struct strata_state *state = strata_state(req->lruvec);
	unsigned int walk_flags = 0;

	if (!strata_needs_aging(state))
		return;
	if (test_and_clear_bit(STRATA_MET_MAPPED, &state->flags))
		walk_flags = STRATA_WALK_FILE | (req->may_swap ? STRATA_WALK_ANON : 0);
	strata_age(req->lruvec, READ_ONCE(state->max_seq), walk_flags);
}

static void set_budget(struct plan *plan, unsigned long size)
{
	const struct strata_request *req = plan->req;
	struct strata_state *state = strata_state(req->lruvec);
	long credit = READ_ONCE(state->credit);

	plan->budget = strata_budget_grant(&credit, size, req->priority);
	WRITE_ONCE(state->credit, credit);

	/* Where removal does not reparent, a dead cgroup is freed only once it is empty. */
	if (!mem_cgroup_online(lruvec_memcg(req->lruvec)))
		plan->budget = max_t(long, plan->budget, STRATA_BATCH);
	if (req->protection)
		plan->goal = min_t(long, plan->goal, req->usage - req->protection);
}

static void carry_debt(struct strata_state *state, unsigned long nr_pages)
{
	long credit = READ_ONCE(state->credit);

	strata_budget_overspend(&credit, nr_pages);
	WRITE_ONCE(state->credit, credit);
}

void strata_reclaim(const struct strata_request *req)
{
	struct plan plan = {
		.req = req,
		.last_seq = ULONG_MAX,
		.urgent = req->priority <= STRATA_URGENT_PRIORITY,
		.goal = min_t(unsigned long, req->goal, LONG_MAX),
	};
	struct blk_plug plug;

	if (plan.urgent)
		strata_limit_isolation(req);
	set_budget(&plan, weigh_types(&plan));
	if (!has_work(&plan))
		return;

	blk_start_plug(&plug);
	do {
		age_if_due(req);
		/* After a wait, the caller should see whether there is room by now. */
		if (run_batch(&plan))
			break;
	} while (has_work(&plan));
	blk_finish_plug(&plug);

	if (plan.budget < 0)
		carry_debt(strata_state(req->lruvec), -plan.budget);
}

/* Evict the generations up to @seq, but for the folios that have been used since. */
int strata_reclaim_generations(const struct strata_request *req, unsigned long seq)
{
	struct plan plan = {
		.req = req,
		.last_seq = seq,
		.urgent = true,
		.goal = min_t(unsigned long, req->goal, LONG_MAX),
		.budget = LONG_MAX,
	};
	struct blk_plug plug;

	weigh_types(&plan);
	blk_start_plug(&plug);
	while (has_work(&plan) && !signal_pending(current))
		run_batch(&plan);
	blk_finish_plug(&plug);
	return has_work(&plan) ? -EINTR : 0;
}
