// SPDX-License-Identifier: GPL-2.0
/*
 * Visiting the queues' tails under lru_lock. A folio whose flags earn it a stay
 * is moved on the spot. The others are isolated, to be evicted unless rmap
 * finds an accessed bit.
 */
#include "batch.h"

/**
 * struct scan - the work of one hold of lru_lock
 * @batch: what is being filled
 * @state: the lruvec's
 * @type: the one being scanned
 * @visits_left: in folios, since it is there to bound the time
 * @nr_folios: isolated so far
 * @eligible: whether each queue has pages in a zone that is of use
 * @size_change: what to add to the LRU sizes before unlocking
 */
struct scan {
	struct strata_batch *batch;
	struct strata_state *state;
	struct strata_type *type;
	unsigned int visits_left;
	unsigned int nr_folios;
	bool eligible[STRATA_NR_CLASSES];
	int size_change[STRATA_NR_CLASSES][MAX_NR_ZONES];
};

/* The pages of one queue that are in a zone of use to @req. */
unsigned long strata_eligible(const struct strata_request *req, int type, enum strata_class class)
{
	unsigned long nr = READ_ONCE(strata_state(req->lruvec)->types[type].queues[class].nr_pages);

	if (!nr || req->max_zone >= lruvec_pgdat(req->lruvec)->nr_zones - 1)
		return nr;
	return min(nr, strata_vmscan_lru_size(req->lruvec, strata_lru(type, class), req->max_zone));
}

static struct folio *tail_of(struct scan *scan, enum strata_class class)
{
	struct strata_slot *slot;

	if (!scan->eligible[class])
		return NULL;
	slot = strata_oldest_slot(scan->state, &scan->type->queues[class], scan->batch->last_seq);
	return slot ? lru_to_folio(&slot->folios) : NULL;
}

static void leave(struct scan *scan, struct folio *folio, enum strata_class class)
{
	struct strata_queue *queue = &scan->type->queues[class];

	strata_queue_count(queue, strata_folio_slot(queue, folio), -folio_nr_pages(folio));
	scan->size_change[class][folio_zonenum(folio)] -= folio_nr_pages(folio);
}

static void requeue(struct scan *scan, struct folio *folio, enum strata_class from,
		    enum strata_class to, struct strata_use use)
{
	struct strata_queue *queue = &scan->type->queues[to];
	struct strata_slot *slot = strata_slot(queue, scan->state->max_seq);

	leave(scan, folio, from);
	set_mask_bits(strata_flags(folio), LRU_GEN_MASK | STRATA_USE_MASK,
		      strata_tag_bits(queue, slot) | strata_use_bits(use) |
		      (unsigned long)to << PG_active);
	list_move(&folio->lru, &slot->folios);
	strata_queue_count(queue, slot, folio_nr_pages(folio));
	scan->size_change[to][folio_zonenum(folio)] += folio_nr_pages(folio);
	scan->eligible[to] |= from != to;
}

static bool try_isolate(struct scan *scan, struct folio *folio, enum strata_class class)
{
	/* Whoever drops the last reference relies on PG_lru, so the reference comes first. */
	if (!folio_test_lru(folio) || !folio_try_get(folio))
		return false;
	if (!folio_test_clear_lru(folio)) {
		folio_put(folio);
		return false;
	}

	leave(scan, folio, class);
	set_mask_bits(strata_flags(folio), LRU_GEN_MASK, 0);
	list_move(&folio->lru, &scan->batch->folios);
	scan->batch->out.isolated += folio_nr_pages(folio);
	scan->nr_folios++;
	return true;
}

static bool may_fill_with(struct scan *scan, struct folio *folio)
{
	struct strata_type *type = scan->type;

	/* Dirty and MADV_FREE folios are on their way out, whatever room there is. */
	return strata_admission_has_room(&type->admission, type->queues[STRATA_PROTECTED].nr_pages) &&
	       (folio_test_swapbacked(folio) ||
		!(folio_test_anon(folio) || folio_test_dirty(folio) || folio_test_writeback(folio)));
}

static unsigned int tiers_for(struct scan *scan, struct strata_use use)
{
	if (!strata_use_is_reused(use))
		return 0;
	if (strata_uses(STRATA_TIERS) && ++scan->type->nr_reused % STRATA_TIER_SAMPLING == 0)
		return 0;
	return scan->type->protected_tiers;
}

static void visit_folio(struct scan *scan, struct folio *folio, enum strata_class class, bool fill)
{
	struct strata_batch *batch = scan->batch;
	struct strata_visit visit = strata_batch_visit(batch, folio);
	struct strata_use before = strata_folio_use(folio), use = before;
	long nr_pages = folio_nr_pages(folio);
	enum strata_verdict verdict;

	scan->visits_left--;
	scan->type->queues[class].timeline.passed += nr_pages;
	if (folio_zonenum(folio) > batch->req->max_zone) {
		__count_zid_vm_events(PGSCAN_SKIP, folio_zonenum(folio), nr_pages);
		batch->out.skipped += nr_pages;
		requeue(scan, folio, class, class, before);
		return;
	}

	batch->visited += nr_pages;
	if (class == STRATA_PROTECTED) {
		batch->out.refilled += nr_pages;
	} else {
		visit.room = fill && may_fill_with(scan, folio);
		visit.tiers = tiers_for(scan, use);
	}

	verdict = strata_use_visit(&use, &visit);
	/* A mapped folio is not idle until rmap says so. */
	if (verdict != STRATA_EVICT && !(verdict == STRATA_DECAY && visit.mapped)) {
		batch->verdicts[verdict] += nr_pages;
		requeue(scan, folio, class, strata_destination(verdict, class), use);
	} else if ((visit.mapped && !batch->req->may_unmap) || !try_isolate(scan, folio, class)) {
		requeue(scan, folio, class, class, before);
	}
}

/* The folio to visit next: from whichever queue is above its share. */
static struct folio *next_folio(struct scan *scan)
{
	struct strata_type *type = scan->type;
	struct folio *newcomer = tail_of(scan, STRATA_PROBATION);

	if (newcomer && !scan->batch->protected_first &&
	    (type->queues[STRATA_PROBATION].nr_pages >= type->admission.target ||
	     strata_use_is_cold(strata_folio_use(newcomer))))
		return newcomer;
	return tail_of(scan, STRATA_PROTECTED) ?: newcomer;
}

static bool wants_more(const struct scan *scan)
{
	return scan->visits_left && scan->nr_folios < STRATA_BATCH &&
	       scan->batch->out.isolated < scan->batch->out.wanted;
}

static void visit_tails(struct scan *scan)
{
	struct strata_batch *batch = scan->batch;
	struct strata_type *type = scan->type;
	bool fill = !batch->urgent && strata_uses(STRATA_FILLING);
	unsigned long lap = strata_type_size(type), nr = min(batch->out.wanted, STRATA_BATCH);
	struct folio *folio;

	/* No more than a lap, so that a folio's owner has a chance to use it again. */
	scan->visits_left = nr * STRATA_VISITS_PER_PAGE;
	while (wants_more(scan) && batch->visited + batch->out.skipped < lap &&
	       (folio = next_folio(scan)))
		visit_folio(scan, folio, folio_test_active(folio), fill);

	type->tail_in_use = batch->verdicts[STRATA_RENEW] && !batch->out.isolated &&
			    !batch->verdicts[STRATA_DECAY];
	if (batch->out.isolated)
		return;

	/* Let probation pay for now. The lap, or the filling, goes on with the next batch. */
	scan->visits_left = nr;
	while (wants_more(scan) &&
	       type->queues[STRATA_PROBATION].nr_pages > type->admission.target / 2 &&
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

static void begin(struct scan *scan)
{
	int type = scan->batch->out.type, class;

	advance_clock(scan->state);
	strata_collect_feedback(scan->state, type);
	strata_admission_gauge(&scan->type->admission, strata_type_size(scan->type),
			       scan->state->clock);
	strata_for_each_class(class) {
		struct strata_queue *queue = &scan->type->queues[class];

		scan->eligible[class] = strata_eligible(scan->batch->req, type, class);
		strata_timeline_mark(&queue->timeline, queue->nr_pages, scan->state->clock);
	}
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
		atomic_long_sub(batch->visited / STRATA_VISITS_PER_PAGE, &scan->type->inbox.votes);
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
