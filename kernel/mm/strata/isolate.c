// SPDX-License-Identifier: GPL-2.0
/*
 * Visiting the queues' tails under lru_lock. A folio whose flags earn it a stay
 * is moved on the spot. The others are isolated, to be evicted unless they are
 * mapped and rmap finds an accessed bit.
 */
#include <linux/math64.h>

#include "scan.h"

/* A large goal spreads a batch's fixed costs over more folios. */
#define MAX_ISOLATED	(2 * STRATA_BATCH)

/* While the protected queue yields nothing, probation pays down to its target over this. */
#define OVERDRAFT_DIVISOR	2

static bool may_fill_with(struct scan *scan, struct folio *folio)
{
	struct strata_type *type = scan->type;

	if (!strata_admission_has_room(&type->admission, type->queues[STRATA_PROTECTED].nr_pages) &&
	    strata_uses(STRATA_EARLY_EVICTION))
		return false;
	/* Dirty and MADV_FREE folios are on their way out, whatever room there is. */
	return folio_test_swapbacked(folio) ||
	       !(folio_test_anon(folio) || folio_test_dirty(folio) || folio_test_writeback(folio));
}

static __always_inline unsigned int tiers_for(struct scan *scan, struct strata_use use)
{
	if (!strata_use_is_reused(use))
		return 0;
	if (strata_uses(STRATA_TIERS) && ++scan->type->nr_reused % STRATA_TIER_SAMPLING == 0)
		return 0;
	return scan->type->promoted_tiers;
}

/* Inlined once for each queue, which leaves out the other queue's rules. */
static __always_inline void visit_folio(struct scan *scan, struct folio *folio,
					enum strata_class class, bool fill)
{
	struct strata_batch *batch = scan->batch;
	const struct tail tail = {
		.folio = folio,
		.class = class,
		.use = strata_folio_use(folio),
		.nr_pages = folio_nr_pages(folio),
		.zone = folio_zonenum(folio),
	};
	struct strata_visit visit = strata_batch_visit(batch, folio, class);
	struct strata_use use = tail.use;
	enum strata_verdict verdict;

	scan->visits_left--;
	scan->type->queues[class].timeline.passed += tail.nr_pages;
	if (unlikely(tail.zone > batch->req->max_zone)) {
		__count_zid_vm_events(PGSCAN_SKIP, tail.zone, tail.nr_pages);
		batch->out.skipped += tail.nr_pages;
		requeue(scan, &tail, class, tail.use);
		return;
	}

	batch->visited += tail.nr_pages;
	if (class == STRATA_PROTECTED) {
		batch->out.refilled += tail.nr_pages;
	} else {
		visit.room = fill && may_fill_with(scan, folio);
		visit.tiers = tiers_for(scan, use);
	}

	verdict = strata_use_visit(&use, &visit);
	/* A mapped folio is not idle until rmap says so. */
	if (verdict != STRATA_EVICT && !(verdict == STRATA_DECAY && visit.mapped)) {
		batch->verdicts[verdict] += tail.nr_pages;
		if (verdict == STRATA_FILL)
			fill_with(scan, &tail, use, visit.mapped);
		else if (verdict == STRATA_PROMOTE)
			requeue(scan, &tail, STRATA_PROTECTED, use);
		else
			requeue(scan, &tail, class, use);
	} else if ((visit.mapped && !batch->req->may_unmap) || !try_isolate(scan, &tail)) {
		requeue(scan, &tail, class, tail.use);
	} else if (visit.mapped) {
		set_mask_bits(strata_flags(folio), LRU_GEN_MASK, 0);
		list_move(&folio->lru, &batch->folios);
	} else {
		strata_condemn(batch, folio, class, use);
	}
}

/* Visit the tail of whichever queue is above its share. Returns false if both are empty. */
static __always_inline bool visit_next(struct scan *scan, bool fill)
{
	struct folio *resident = NULL, *newcomer = tail_of(scan, STRATA_PROBATION);
	struct strata_type *type = scan->type;

	if (!newcomer ||
	    (type->queues[STRATA_PROBATION].nr_pages < scan->least &&
	     (scan->least == ULONG_MAX || !strata_use_is_outgoing(strata_folio_use(newcomer)))))
		resident = tail_of(scan, STRATA_PROTECTED);

	if (resident)
		visit_folio(scan, resident, STRATA_PROTECTED, false);
	else if (newcomer)
		visit_folio(scan, newcomer, STRATA_PROBATION, fill);
	return resident || newcomer;
}

static __always_inline bool wants_more(const struct scan *scan)
{
	return scan->visits_left && scan->nr_folios < MAX_ISOLATED &&
	       scan->batch->out.isolated < scan->batch->out.wanted;
}

static void visit_tails(struct scan *scan)
{
	struct strata_batch *batch = scan->batch;
	struct strata_type *type = scan->type;
	/* Nothing is about to take the room that proactive reclaim makes: the oldest go. */
	bool fill = !batch->urgent && !batch->req->proactive && strata_uses(STRATA_FILLING);
	unsigned long lap = strata_type_size(type), nr = min(batch->out.wanted, STRATA_BATCH);
	unsigned long floor = type->admission.target / OVERDRAFT_DIVISOR;
	struct folio *folio;

	/* No more than a lap, so that a folio's owner has a chance to use it again. */
	scan->visits_left = nr * STRATA_VISITS_PER_PAGE;
	while (wants_more(scan) && batch->visited + batch->out.skipped < lap) {
		if (!visit_next(scan, fill))
			break;
	}

	type->tail_in_use = batch->verdicts[STRATA_RENEW] && !batch->out.isolated &&
			    !batch->verdicts[STRATA_DECAY];
	if (batch->out.isolated)
		return;

	/* Let probation pay for now. The lap, or the filling, goes on with the next batch. */
	scan->visits_left = nr;
	while (wants_more(scan) && type->queues[STRATA_PROBATION].nr_pages > floor &&
	       (folio = tail_of(scan, STRATA_PROBATION)))
		visit_folio(scan, folio, STRATA_PROBATION, false);
}

/* What is on the lists and was not there after the last scan has been inserted. */
static void advance_clock(struct strata_state *state)
{
	long size = strata_size(state);
	long inserted = size - atomic_long_xchg(&state->nr_known, size);

	if (inserted > 0)
		WRITE_ONCE(state->clock, state->clock + inserted);
}

/*
 * Folios in too high a zone cannot leave probation, and would keep it at its
 * target while each new folio that is of use costs a lap. So ask whether
 * probation has its share of the eligible pages.
 */
static bool is_short_in_zones(const struct strata_type *type, const unsigned long *eligible)
{
	unsigned long total = eligible[STRATA_PROBATION] + eligible[STRATA_PROTECTED];
	unsigned long size = strata_type_size(type), target = type->admission.target;

	return total < size &&
	       eligible[STRATA_PROBATION] < mul_u64_u64_div_u64(target, total, size);
}

static void begin(struct scan *scan)
{
	unsigned long eligible[STRATA_NR_CLASSES];
	int type = scan->batch->out.type, class;

	lockdep_assert_held(&scan->batch->req->lruvec->lru_lock);
	advance_clock(scan->state);
	strata_collect_feedback(scan->state, type);
	strata_admission_track_size(&scan->type->admission, strata_type_size(scan->type),
				    scan->state->clock);
	strata_for_each_class(class) {
		struct strata_queue *queue = &scan->type->queues[class];

		eligible[class] = strata_eligible(scan->batch->req, type, class);
		scan->eligible[class] = eligible[class];
		strata_timeline_mark(&queue->timeline, queue->nr_pages, scan->state->clock);
	}
	if (scan->batch->first == STRATA_PROBATION)
		scan->least = 0;
	else if (scan->batch->first == STRATA_PROTECTED || is_short_in_zones(scan->type, eligible))
		scan->least = ULONG_MAX;
	else
		scan->least = scan->type->admission.target;
}

static void finish(struct scan *scan)
{
	struct strata_batch *batch = scan->batch;
	int class, zone;

	strata_for_each_class(class) {
		struct strata_queue *queue = &scan->type->queues[class];

		WRITE_ONCE(queue->tail_clock, strata_timeline_tail(&queue->timeline));
		for (zone = 0; zone < MAX_NR_ZONES; zone++) {
			if (scan->size_change[class][zone])
				update_lru_size(batch->req->lruvec,
						strata_lru(batch->out.type, class), zone,
						scan->size_change[class][zone]);
		}
	}

	/* A protected queue that is all in use deserves the room that it has taken. */
	if (scan->type->tail_in_use)
		atomic_long_sub(batch->visited / STRATA_VISITS_PER_PAGE,
				&scan->type->pending.votes);
	WRITE_ONCE(scan->state->nr_visited, scan->state->nr_visited + batch->visited);
	atomic_long_sub(batch->out.isolated, &scan->state->nr_known);
	atomic_long_add(batch->out.isolated, &scan->state->nr_isolated);
	__mod_node_page_state(lruvec_pgdat(batch->req->lruvec), NR_ISOLATED_ANON + batch->out.type,
			      batch->out.isolated);
}

void strata_isolate(struct strata_batch *batch)
{
	struct lruvec *lruvec = batch->req->lruvec;
	struct scan scan = {
		.batch = batch,
		.state = strata_state(lruvec),
		.type = &strata_state(lruvec)->types[batch->out.type],
	};

	strata_lock(lruvec);
	begin(&scan);
	visit_tails(&scan);
	finish(&scan);
	strata_unlock(lruvec);
}
