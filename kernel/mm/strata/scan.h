/* SPDX-License-Identifier: GPL-2.0 */
/* One hold of lru_lock, and the ways in which a folio can leave a tail during it. */
#ifndef _STRATA_SCAN_H
#define _STRATA_SCAN_H

#include "batch.h"

/* Probation is a backlog at so many times its target, as when memory first runs short. */
#define BACKLOG		4

/**
 * struct scan - the work of one hold of lru_lock
 * @batch: what is being filled
 * @state: the lruvec's
 * @type: the one being scanned
 * @visits_left: in folios, since it is there to bound the time
 * @nr_folios: isolated so far
 * @least: probation is passed over below this size; at ULONG_MAX, even if its tail is outgoing
 * @eligible: whether each queue has pages in a zone that is of use
 * @oldest: the generation that each queue's tail was last found in
 * @size_change: what to add to the LRU sizes before unlocking
 */
struct scan {
	struct strata_batch *batch;
	struct strata_state *state;
	struct strata_type *type;
	unsigned int visits_left;
	unsigned int nr_folios;
	unsigned long least;
	bool eligible[STRATA_NR_CLASSES];
	struct strata_slot *oldest[STRATA_NR_CLASSES];
	int size_change[STRATA_NR_CLASSES][MAX_NR_ZONES];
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
	scan->size_change[tail->class][tail->zone] -= tail->nr_pages;
}

/* Move to the head of generation @seq in queue @to, and return that generation. */
static __always_inline struct strata_slot *move(struct scan *scan, const struct tail *tail,
						enum strata_class to, unsigned long seq,
						struct strata_use use)
{
	struct strata_queue *queue = &scan->type->queues[to];
	struct strata_slot *slot = strata_slot(queue, seq);

	leave(scan, tail);
	set_mask_bits(strata_flags(tail->folio), LRU_GEN_MASK | STRATA_USE_MASK,
		      strata_tag_bits(queue, slot) | strata_use_bits(use) |
		      (unsigned long)to << PG_active);
	list_move(&tail->folio->lru, &slot->folios);
	strata_queue_count(queue, slot, tail->nr_pages);
	scan->size_change[to][tail->zone] += tail->nr_pages;
	scan->eligible[to] |= tail->class != to;
	return slot;
}

static __always_inline void requeue(struct scan *scan, const struct tail *tail,
				    enum strata_class to, struct strata_use use)
{
	move(scan, tail, to, scan->state->max_seq, use);
}

/*
 * A folio that has sat unused through several probations fills the room from
 * the tail. When the room is wanted back, it goes before any that was promoted.
 * A mapped one may have been used unseen.
 */
static __always_inline void fill_with(struct scan *scan, const struct tail *tail,
				      struct strata_use use, bool mapped)
{
	struct strata_type *type = scan->type;
	struct strata_slot *slot;

	if (mapped || type->queues[STRATA_PROBATION].nr_pages < BACKLOG * type->admission.target) {
		requeue(scan, tail, STRATA_PROTECTED, use);
		return;
	}
	slot = move(scan, tail, STRATA_PROTECTED, strata_min_seq(scan->state), use);
	list_move_tail(&tail->folio->lru, &slot->folios);
	scan->oldest[STRATA_PROTECTED] = slot;
}

static __always_inline bool try_isolate(struct scan *scan, const struct tail *tail)
{
	struct folio *folio = tail->folio;

	/* Whoever drops the last reference relies on PG_lru, so the reference comes first. */
	if (!folio_test_lru(folio) || !folio_try_get(folio))
		return false;
	if (!folio_test_clear_lru(folio)) {
		folio_put(folio);
		return false;
	}

	leave(scan, tail);
	scan->batch->out.isolated += tail->nr_pages;
	scan->nr_folios++;
	return true;
}

#endif /* _STRATA_SCAN_H */
