/* SPDX-License-Identifier: GPL-2.0 */
/* The scan that fills a batch, and the ways in which a folio can leave a tail. */
#ifndef _STRATA_SCAN_H
#define _STRATA_SCAN_H

#include "batch.h"

/*
 * A large goal spreads a batch's fixed costs over more folios. At half of this
 * a page costs 3% more, and at twice only 1% less, for twice the time under the
 * lock.
 */
#define MAX_ISOLATED	(2 * STRATA_BATCH)

/*
 * A trade between the holds and their length. At 72, reclaiming a mapped file takes the
 * lock more often than MGLRU does, though its longest hold is a third shorter.
 */
#define VISITS_PER_HOLD	112U

#define ZONE_BITS	(ZONES_MASK << ZONES_PGSHIFT)

static inline unsigned long zone_bits(int zone)
{
	return (unsigned long)zone << ZONES_PGSHIFT;
}

/**
 * struct scan - the work on one batch under lru_lock
 * @batch: what is being filled
 * @state: the lruvec's
 * @type: the one being scanned
 * @visits_left: in this hold of the lock; in folios, since it is there to bound the time
 * @visits_later: in further holds
 * @published: the isolated pages that others have been told of
 * @nr_folios: isolated so far
 * @reused: the pages met on probation that had been used again
 * @least: probation is passed over below this size; at ULONG_MAX, even if its tail is outgoing
 * @room: the protected queue may be filled below this size
 * @on_trust: and takes every tier below this one
 * @discounting: some cache is cheap beside what refaults
 * @eligible: whether each queue has pages in a zone that is of use
 * @oldest: the generation that each queue's tail was last found in
 * @resize: to be applied before unlocking
 */
struct scan {
	struct strata_batch *batch;
	struct strata_state *state;
	struct strata_type *type;
	unsigned int visits_left;
	unsigned int visits_later;
	unsigned long published;
	unsigned int nr_folios;
	unsigned long reused;
	unsigned long least;
	unsigned long room;
	unsigned long on_trust;
	bool discounting;
	bool eligible[STRATA_NR_CLASSES];
	struct strata_slot *oldest[STRATA_NR_CLASSES];
	struct strata_resize resize;
};

/* The folio being visited, and what its flags said: every folio_test_*() reads them anew. */
struct tail {
	struct folio *folio;
	enum strata_class class;
	struct strata_use use;
	long nr_pages;
	int zone;
};

static __always_inline struct folio *tail_of(struct scan *scan, enum strata_class class)
{
	struct strata_slot *slot = scan->oldest[class];

	if (unlikely(!slot || list_empty(&slot->folios))) {
		if (!scan->eligible[class])
			return NULL;
		slot = strata_oldest_slot(scan->state, &scan->type->queues[class],
					  scan->batch->last_seq);
		scan->oldest[class] = slot;
		if (!slot)
			return NULL;
	}
	return lru_to_folio(&slot->folios);
}

static __always_inline void leave(struct scan *scan, const struct tail *tail)
{
	strata_queue_count(&scan->type->queues[tail->class], scan->oldest[tail->class],
			   -tail->nr_pages);
	scan->resize.pages[tail->class][tail->zone] -= tail->nr_pages;
}

/* Move to the head of queue @to, and set @flags. */
static __always_inline void requeue(struct scan *scan, const struct tail *tail,
				    enum strata_class to, struct strata_use use,
				    unsigned long flags)
{
	struct strata_queue *queue = &scan->type->queues[to];
	struct strata_slot *slot = strata_slot(queue, scan->state->max_seq);

	leave(scan, tail);
	set_mask_bits(strata_flags(tail->folio), LRU_GEN_MASK | STRATA_USE_MASK,
		      strata_tag_bits(queue, slot) | strata_use_bits(use) | flags |
		      (unsigned long)to << PG_active);
	list_move(&tail->folio->lru, &slot->folios);
	strata_queue_count(queue, slot, tail->nr_pages);
	scan->resize.pages[to][tail->zone] += tail->nr_pages;
	scan->eligible[to] |= tail->class != to;
}

static __always_inline struct tail begin_visit(struct scan *scan, struct folio *folio,
					       enum strata_class class)
{
	const struct tail tail = {
		.folio = folio,
		.class = class,
		.use = strata_folio_use(folio),
		.nr_pages = folio_nr_pages(folio),
		.zone = folio_zonenum(folio),
	};

	scan->visits_left--;
	scan->type->queues[class].timeline.passed += tail.nr_pages;
	scan->batch->visited += tail.nr_pages;
	if (class == STRATA_PROTECTED)
		scan->batch->out.refilled += tail.nr_pages;
	return tail;
}

/* Move the run of folios of one zone at the tail to the head, as one piece. */
static noinline void skip_run(struct scan *scan, enum strata_class class, int zone)
{
	struct strata_queue *queue = &scan->type->queues[class];
	struct strata_slot *from = scan->oldest[class];
	struct strata_slot *to = strata_slot(queue, scan->state->max_seq);
	unsigned int most = scan->visits_left * STRATA_SKIPS_PER_VISIT, left = most;
	/* Tags change only under the lock, so all of these have their slot's. */
	unsigned long retag = strata_tag_bits(queue, from) ^ strata_tag_bits(queue, to);
	struct list_head *next = from->folios.prev;
	long nr_pages = 0;
	LIST_HEAD(rest);
	LIST_HEAD(run);

	for (; left && next != &from->folios; left--, next = next->prev) {
		struct folio *folio = list_entry(next, struct folio, lru);
		unsigned long flags = READ_ONCE(*strata_flags(folio));

		if ((flags & ZONE_BITS) != zone_bits(zone))
			break;
		atomic_long_xor(retag, (atomic_long_t *)strata_flags(folio));
		if (unlikely(flags & BIT(PG_head)))
			nr_pages += folio_nr_pages(folio) - 1;
	}
	nr_pages += most - left;
	list_cut_before(&rest, &from->folios, next->next);
	list_splice_init(&from->folios, &run);
	list_splice(&rest, &from->folios);
	list_splice(&run, &to->folios);

	strata_queue_count(queue, from, -nr_pages);
	strata_queue_count(queue, to, nr_pages);
	queue->timeline.passed += nr_pages;
	scan->visits_left -= DIV_ROUND_UP(most - left, STRATA_SKIPS_PER_VISIT);
	scan->batch->out.skipped += nr_pages;
	__count_zid_vm_events(PGSCAN_SKIP, zone, nr_pages);
}

/* Returns true if @folio, at the tail of @class, was in too high a zone. */
static __always_inline bool skip_zone(struct scan *scan, struct folio *folio,
				      enum strata_class class)
{
	if (likely(folio_zonenum(folio) <= scan->batch->req->max_zone))
		return false;
	skip_run(scan, class, folio_zonenum(folio));
	return true;
}

/* Get a reference, and clear PG_lru and the tag together. */
static __always_inline bool try_take(struct folio *folio)
{
	unsigned long old = READ_ONCE(*strata_flags(folio));

	/* Whoever drops the last reference relies on PG_lru, so the reference comes first. */
	if (!(old & BIT(PG_lru)) || !folio_try_get(folio))
		return false;
	do {
		if (try_cmpxchg(strata_flags(folio), &old, old & ~(BIT(PG_lru) | LRU_GEN_MASK)))
			return true;
	} while (old & BIT(PG_lru));
	folio_put(folio);
	return false;
}

static __always_inline bool try_isolate(struct scan *scan, const struct tail *tail)
{
	if (!try_take(tail->folio))
		return false;

	leave(scan, tail);
	scan->batch->out.isolated += tail->nr_pages;
	scan->nr_folios++;
	return true;
}

/* Whether @folio is small, in @zone and @mapped or not, and its flags in @mask are @bits. */
static __always_inline bool is_in_run(struct folio *folio, int zone, bool mapped,
				      unsigned long mask, unsigned long bits)
{
	mask |= BIT(PG_head) | ZONE_BITS;
	return (READ_ONCE(*strata_flags(folio)) & mask) == (bits | zone_bits(zone)) &&
	       (atomic_read(&folio->_mapcount) >= 0) == mapped;
}

/*
 * Begin a batch with up to @wanted small folios from probation's tail, for as long as they
 * show no use, are in @zone and are @mapped or not alike. The books are kept once.
 */
static noinline void isolate_run(struct scan *scan, int zone, bool mapped, unsigned long wanted)
{
	struct list_head *from = &scan->oldest[STRATA_PROBATION]->folios, *rest = from->prev;
	unsigned int nr, most = min_t(unsigned long, wanted, MAX_ISOLATED);
	struct strata_batch *batch = scan->batch;

	for (nr = 0; nr < most && rest != from; nr++, rest = rest->prev) {
		struct folio *folio = list_entry(rest, struct folio, lru);

		if (!is_in_run(folio, zone, mapped, BIT(PG_referenced), 0) || !try_take(folio))
			break;
	}
	if (!nr)
		return;

	list_bulk_move_tail(mapped ? &batch->folios : &batch->victims, rest->next, from->prev);
	leave(scan, &(struct tail) { .class = STRATA_PROBATION, .nr_pages = nr, .zone = zone });
	scan->type->queues[STRATA_PROBATION].timeline.passed += nr;
	scan->visits_left -= min(nr, scan->visits_left);
	scan->nr_folios += nr;
	batch->visited += nr;
	batch->out.isolated += nr;
	batch->out.victims += mapped ? 0 : nr;
}

/* Probation's @tail has gone round with @use. So do the small mapped folios like it behind it. */
static noinline void requeue_run(struct scan *scan, const struct tail *tail, struct strata_use use)
{
	struct strata_queue *queue = &scan->type->queues[STRATA_PROBATION];
	struct strata_slot *from = scan->oldest[STRATA_PROBATION];
	struct strata_slot *to = strata_slot(queue, scan->state->max_seq);
	unsigned long bits = strata_tag_bits(queue, to) | strata_use_bits(use);
	unsigned long alike = strata_use_bits(tail->use);
	long nr, most = scan->visits_left;
	int zone = tail->zone;

	for (nr = 0; nr < most && !list_empty(&from->folios); nr++) {
		struct folio *folio = lru_to_folio(&from->folios);

		if (!is_in_run(folio, zone, true, STRATA_USE_MASK, alike))
			break;
		set_mask_bits(strata_flags(folio), LRU_GEN_MASK | STRATA_USE_MASK, bits);
		list_move(&folio->lru, &to->folios);
	}
	strata_queue_count(queue, from, -nr);
	strata_queue_count(queue, to, nr);
	queue->timeline.passed += nr;
	scan->visits_left -= nr;
	scan->batch->visited += nr;
	scan->batch->verdicts[STRATA_SECOND_LOOK] += nr;
}

/* Bring up to date all that the next holder of the lock goes by. */
static void publish(struct scan *scan)
{
	struct strata_batch *batch = scan->batch;
	long isolated = batch->out.isolated - scan->published;

	strata_apply_resize(batch, &scan->resize);
	if (!isolated)
		return;
	scan->published += isolated;
	atomic_long_sub(isolated, &scan->state->nr_known);
	atomic_long_add(isolated, &scan->state->nr_isolated);
	__mod_node_page_state(lruvec_pgdat(batch->req->lruvec), NR_ISOLATED_ANON + batch->out.type,
			      isolated);
}

static void allow_visits(struct scan *scan, unsigned int nr)
{
	scan->visits_left = min(nr, VISITS_PER_HOLD);
	scan->visits_later = nr - scan->visits_left;
}

/* Let others have the lock. They may do anything to the lists, so the tails are sought anew. */
static noinline void breathe(struct scan *scan)
{
	publish(scan);
	strata_unlock(scan->batch->req->lruvec);
	memset(scan->oldest, 0, sizeof(scan->oldest));
	allow_visits(scan, scan->visits_later);
	strata_lock(scan->batch->req->lruvec);
}

/* Whether to visit another folio, which may have to wait for another hold of the lock. */
static __always_inline bool goes_on(struct scan *scan)
{
	if (scan->nr_folios >= MAX_ISOLATED || scan->batch->out.isolated >= scan->batch->out.wanted)
		return false;
	if (unlikely(!scan->visits_left) && scan->visits_later)
		breathe(scan);
	return scan->visits_left;
}

#endif /* _STRATA_SCAN_H */
