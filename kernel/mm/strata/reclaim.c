// SPDX-License-Identifier: GPL-2.0
/*
 * The reclaim loop. It fixes a scan budget up front and spends it in batches
 * until the goal is met. Any generation can be evicted from, so it never waits
 * for aging, and aging never ends it.
 */
#include <linux/blkdev.h>

#include "abi/trace.h"
#include "batch/batch.h"
#include "cost/cost.h"
#include "walk/walk.h"

/*
 * A type that yields nothing must still use up its share, or the other would
 * never be scanned. So a batch counts for at least this part of what it scanned:
 * a stuck type gets at most four times its share of the scan.
 */
#define MIN_YIELD_DIVISOR	4

/*
 * Where everything has been used since the last visit, finding an idle folio
 * takes a whole lap. So once a direct reclaimer has spent this many times its
 * goal, the tail goes whatever its use. That bounds the search, and costs a set
 * that is all in use at most 3% of its pages.
 */
#define MAX_EFFORT		32

/* What it adds to the page-table walk before each batch: as much as rmap would cost for one. */
#define WALK_STEP_ENTRIES	(STRATA_BATCH * STRATA_ENTRIES_PER_RMAP)

/* In the background: some milliseconds' worth, so that a signal does not wait for the rest. */
#define WALK_LEG_ENTRIES	SZ_256K

/*
 * Slab counts for nothing at under this share of an lruvec, which is well above the
 * 2% that shadow entries come to. One round may then scan as much.
 */
#define ALONE_DIVISOR		16

/**
 * struct plan - one run of the loop
 * @req: on whose behalf
 * @quota: what is asked of the lruvec
 * @last_seq: the youngest generation to take from, or ULONG_MAX
 * @urgent: see struct strata_visit
 * @first: for each type, see struct strata_batch
 * @goal: the pages still to reclaim
 * @budget: the pages still to scan
 * @patience: the budget that may still be spent before eviction is forced
 * @weighed: each type's pages, scaled by the pressure on them; 0 once it is spent
 * @visits: the pages of each type that may still be visited or skipped
 * @unwritten: the most pages that one batch had to leave for a disk
 * @progress: so far
 */
struct plan {
	const struct strata_request *req;
	const struct strata_quota *quota;
	unsigned long last_seq;
	bool urgent;
	enum strata_class first[STRATA_NR_TYPES];
	long goal;
	long budget;
	long patience;
	unsigned long weighed[STRATA_NR_TYPES];
	long visits[STRATA_NR_TYPES];
	unsigned long unwritten;
	struct strata_progress progress;
};

/* Counts the folios that other reclaimers have isolated, since they may come back. */
bool strata_has_folios(struct lruvec *lruvec)
{
	struct strata_state *state = strata_state(lruvec);

	return strata_size(state) || atomic_long_read(&state->nr_isolated);
}

static unsigned long file_ratio(const struct strata_state *state)
{
	/* Another reclaimer may be adding to it, which can tilt one call's split. */
	struct strata_bill anon = data_race(state->types[STRATA_ANON].bill);
	/* Likewise. */
	struct strata_bill file = data_race(state->types[STRATA_FILE].bill);

	if (!READ_ONCE(strata_cost_enabled) || !strata_uses(STRATA_TYPE_COST))
		return STRATA_RATIO_ONE;
	return strata_bill_ratio(&file, &anon);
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

	size = strata_scan_size(req, plan->quota, pages);
	if (strata_restrict_types(req, pages))
		strata_balance_weigh(pages,
				     strata_uses(STRATA_TYPE_FEEDBACK) ? state->rates : no_feedback,
				     file_ratio(state), req->swappiness);
	return size;
}

static bool has_work(const struct plan *plan)
{
	return plan->goal > 0 && plan->budget > 0 &&
	       (plan->weighed[STRATA_ANON] || plan->weighed[STRATA_FILE]);
}

static enum strata_class less_visited(const struct strata_batch *batch)
{
	return batch->out.refilled > batch->visited / 2 ? STRATA_PROBATION : STRATA_PROTECTED;
}

static void charge(struct plan *plan, const struct strata_batch *batch)
{
	struct strata_state *state = strata_state(plan->req->lruvec);
	const struct strata_outcome *out = &batch->out;
	unsigned long cost = max(out->isolated,
				 DIV_ROUND_UP(batch->visited, STRATA_VISITS_PER_PAGE));
	unsigned long taken = max(out->reclaimed, DIV_ROUND_UP(cost, MIN_YIELD_DIVISOR));

	WRITE_ONCE(state->anon_lead, strata_balance_charge(READ_ONCE(state->anon_lead),
							   plan->weighed, out->type, taken));
	plan->goal -= out->reclaimed;
	plan->budget -= cost;
	plan->patience -= cost;
	plan->progress.scanned += out->isolated - out->spared;
	plan->progress.reclaimed += out->reclaimed;
	plan->unwritten = max_t(unsigned long, plan->unwritten,
				max(out->stat.nr_dirty, out->stat.nr_writeback));

	/* Before reclaim fails, one queue's stuck folios must not hide the other queue. */
	if (plan->urgent)
		plan->first[out->type] = out->reclaimed ? STRATA_BY_SHARE : less_visited(batch);

	/* Only a type with nothing left to visit gives way, not one that isolated nothing. */
	plan->visits[out->type] -= batch->visited + out->skipped;
	if (plan->visits[out->type] <= 0 || !(batch->visited + out->skipped))
		plan->weighed[out->type] = 0;
}

/* Wait for the disk, or else give up on the type. Returns true after a wait. */
static bool get_unstuck(struct plan *plan, const struct strata_batch *batch)
{
	if (!strata_disks_are_dead(strata_state(plan->req->lruvec)) &&
	    strata_wait_for_writeback(batch))
		return true;
	/* Before reclaim fails, the type's other queue must have its turn. */
	if (plan->urgent)
		return false;
	/* The other type may still have something to give. */
	plan->weighed[batch->out.type] = 0;
	plan->progress.stuck = true;
	return false;
}

/* Whether the goal is all that a cgroup's limit asks, and so no share or figure to keep to. */
static bool may_pass_goal(const struct plan *plan)
{
	const struct strata_request *req = plan->req;

	return req->target && !req->proactive && !strata_has_children(req->target) &&
	       plan->quota->goal + req->nr_reclaimed >= req->nr_to_reclaim;
}

/* Where only some of a batch is freed, asking for the rest of the goal ends in tiny batches. */
static long pages_wanted(const struct plan *plan)
{
	long goal = plan->goal;

	if (goal < STRATA_BATCH && may_pass_goal(plan))
		goal = STRATA_BATCH;
	return min3(goal, plan->budget, (long)STRATA_BATCH_PAGES);
}

/* Returns true if the batch ended in a wait for the disk. */
static bool run_batch(struct plan *plan)
{
	struct strata_state *state = strata_state(plan->req->lruvec);
	int type = strata_balance_pick(READ_ONCE(state->anon_lead), plan->weighed);
	struct strata_batch batch = {
		.req = plan->req,
		.last_seq = plan->last_seq,
		.urgent = plan->urgent,
		.forced = plan->patience <= 0 && plan->first[type] != STRATA_PROTECTED,
		.probation_only = plan->quota->probation_only,
		.first = plan->first[type],
		.folios = LIST_HEAD_INIT(batch.folios),
		.victims = LIST_HEAD_INIT(batch.victims),
		.out.type = type,
		.out.wanted = pages_wanted(plan),
	};

	trace_strata_balance(plan->req, type, plan->weighed);
	lru_add_drain();
	strata_isolate(&batch);
	strata_evict(&batch);
	charge(plan, &batch);
	if (batch.last_write)
		strata_pace_swap(&batch);
	cond_resched_tasks_rcu_qs();
	return strata_is_stuck_on_writeback(&batch) &&
	       (batch.last_write || get_unstuck(plan, &batch));
}

/* Where cache does nearly all the paying, rmap for the few anon visits is less than a walk. */
static bool anon_walk_pays(const struct strata_state *state)
{
	return test_bit(STRATA_HASTENED, &state->flags) ||
	       READ_ONCE(state->nr_anon_visited) >=
	       strata_type_size(&state->types[STRATA_ANON]) / STRATA_ENTRIES_PER_RMAP;
}

static void age_if_due(struct plan *plan)
{
	const struct strata_request *req = plan->req;
	struct strata_state *state = strata_state(req->lruvec);
	long cost, allowance = strata_is_background(req) ? WALK_LEG_ENTRIES : WALK_STEP_ENTRIES;
	unsigned int walk_flags = 0;

	if (!strata_needs_aging(state))
		return;
	if (test_bit(STRATA_MET_MAPPED, &state->flags))
		walk_flags = STRATA_WALK_FILE |
			     (req->may_swap && anon_walk_pays(state) ? STRATA_WALK_ANON : 0);
	cost = strata_age_a_step(req->lruvec, walk_flags, allowance) / STRATA_ENTRIES_PER_RMAP;
	plan->patience -= cost;
	/* The urgent rounds need all of theirs for a lap. */
	if (!strata_is_background(req) && !plan->urgent)
		plan->budget -= min(cost, plan->budget - 1);
}

/*
 * A small budget leaves some of the goal to other cgroups, and to slab, which is
 * pressed harder in each round. With neither, more rounds would only take time.
 */
static bool pays_alone(const struct strata_request *req, unsigned long size)
{
	return req->target && !strata_has_children(req->target) &&
	       lruvec_page_state_local(req->lruvec, NR_SLAB_RECLAIMABLE_B) / PAGE_SIZE <
	       size / ALONE_DIVISOR;
}

static void set_budget(struct plan *plan, unsigned long size)
{
	const struct strata_request *req = plan->req;
	const struct strata_quota *quota = plan->quota;
	struct strata_state *state = strata_state(req->lruvec);
	long credit = READ_ONCE(state->credit);

	plan->budget = strata_budget_grant(&credit, size, quota->shift);
	WRITE_ONCE(state->credit, credit);

	/* Where removal does not reparent, a dead cgroup is freed only once it is empty. */
	if (!mem_cgroup_online(lruvec_memcg(req->lruvec)))
		plan->budget = max_t(long, plan->budget, STRATA_BATCH);
	if (pays_alone(req, size))
		plan->budget = max(plan->budget, min_t(long, plan->goal, size / ALONE_DIVISOR));
	if (quota->guarantee)
		plan->goal = min_t(long, plan->goal, quota->usage - quota->guarantee);
}

/* Each round's budget is twice the last, so a limit on one call also limits their sum. */
static long patience_of(const struct strata_request *req, const struct strata_quota *quota)
{
	if (strata_is_background(req))
		return LONG_MAX;
	return MAX_EFFORT * max(req->nr_to_reclaim, STRATA_BATCH) - quota->wasted;
}

static void carry_debt(struct strata_state *state, unsigned long nr_pages)
{
	long credit = READ_ONCE(state->credit);

	strata_budget_overspend(&credit, nr_pages);
	WRITE_ONCE(state->credit, credit);
}

/* Returns true if it ended in a wait, after which the caller should see if there is room. */
static bool spend_budget(struct plan *plan)
{
	struct strata_state *state = strata_state(plan->req->lruvec);
	struct blk_plug plug;
	bool waited;

	strata_keep_measuring(state);
	blk_start_plug(&plug);
	do {
		age_if_due(plan);
		waited = run_batch(plan);
	} while (!waited && has_work(plan) && !strata_is_called_off(plan->req->proactive));
	blk_finish_plug(&plug);

	if (plan->budget < 0)
		carry_debt(state, -plan->budget);
	return waited;
}

struct strata_progress strata_reclaim(const struct strata_request *req,
				      const struct strata_quota *quota)
{
	struct plan plan = {
		.req = req,
		.quota = quota,
		.last_seq = ULONG_MAX,
		.first = { STRATA_BY_SHARE, STRATA_BY_SHARE },
		.urgent = req->priority <= STRATA_URGENT_PRIORITY,
		.goal = min_t(unsigned long, quota->goal, LONG_MAX),
		.patience = patience_of(req, quota),
	};
	bool waited = false;

	if (req->proactive)
		strata_await_abandoned_write(&strata_state(req->lruvec)->pacing);
	if (plan.goal <= 0 || strata_is_called_off(req->proactive))
		return plan.progress;
	if (plan.urgent)
		strata_limit_isolation(req);
	set_budget(&plan, weigh_types(&plan));
	if (has_work(&plan))
		waited = spend_budget(&plan);
	if (req->last_try && req->priority == STRATA_LAST_PRIORITY && !req->nr_reclaimed &&
	    !plan.progress.reclaimed)
		strata_forestall_kill(req, plan.unwritten, waited);
	return plan.progress;
}

/* The arguments of strata_evict_generations(). */
struct eviction {
	unsigned long seq;
	int swappiness;
	struct strata_quota quota;
};

static int run_eviction(struct strata_request *req, void *arg)
{
	const struct eviction *eviction = arg;
	struct plan plan = {
		.req = req,
		.quota = &eviction->quota,
		.last_seq = eviction->seq,
		.first = { STRATA_BY_SHARE, STRATA_BY_SHARE },
		.urgent = true,
		.goal = min_t(unsigned long, eviction->quota.goal, LONG_MAX),
		.budget = LONG_MAX,
		.patience = LONG_MAX,
	};
	struct blk_plug plug;

	/* Nothing has failed, so swappiness divides the scan as in any first round. */
	req->priority = DEF_PRIORITY;
	if (eviction->swappiness >= 0)
		req->swappiness = eviction->swappiness;

	weigh_types(&plan);
	blk_start_plug(&plug);
	while (has_work(&plan) && !signal_pending(current))
		run_batch(&plan);
	blk_finish_plug(&plug);
	return has_work(&plan) ? -EINTR : 0;
}

/*
 * Evict up to @nr_pages from the generations up to @seq, but for the folios that
 * have been used since. A negative @swappiness stands for the cgroup's own.
 */
int strata_evict_generations(struct lruvec *lruvec, unsigned long seq, int swappiness,
			     unsigned long nr_pages)
{
	struct eviction eviction = { .seq = seq, .swappiness = swappiness, .quota.goal = nr_pages };

	return strata_vmscan_proactive(lruvec, run_eviction, &eviction);
}
