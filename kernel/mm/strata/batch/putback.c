// SPDX-License-Identifier: GPL-2.0
/*
 * Returning the folios that stay to the heads of their queues. Most of the cost
 * of adding a folio is in the LRU sizes, which a batch can change all at once.
 */
#include "batch.h"

/* While it was isolated, it may have been locked in memory, reparented or made anon again. */
static bool belongs_here(const struct strata_batch *batch, struct folio *folio)
{
	struct lruvec *lruvec = batch->req->lruvec;

	return strata_state(lruvec)->enabled && folio_is_file_lru(folio) == batch->out.type &&
	       folio_matches_lruvec(folio, lruvec) && folio_evictable(folio);
}

/*
 * The end of a write sends its folio to the tail, but not one that is isolated. That would wait
 * a lap while others are written in its place. The count shows that nothing else holds it back.
 */
static bool missed_its_rotation(struct folio *folio)
{
	const unsigned long busy = BIT(PG_active) | BIT(PG_dirty) | BIT(PG_writeback) |
				   BIT(PG_locked);

	return folio_test_swapcache(folio) && !(READ_ONCE(*strata_flags(folio)) & busy) &&
	       folio_ref_count(folio) == folio_nr_pages(folio) + 1;
}

static void enqueue(struct strata_batch *batch, struct folio *folio, struct strata_resize *resize)
{
	struct strata_state *state = strata_state(batch->req->lruvec);
	enum strata_class class = folio_test_active(folio);
	struct strata_queue *queue = &state->types[batch->out.type].queues[class];
	struct strata_slot *slot = strata_slot(queue, state->max_seq);
	long nr_pages = folio_nr_pages(folio);

	if (unlikely(missed_its_rotation(folio))) {
		slot = strata_slot(queue, strata_min_seq(state));
		list_move_tail(&folio->lru, &slot->folios);
	} else {
		list_move(&folio->lru, &slot->folios);
	}
	strata_queue_count(queue, slot, nr_pages);
	resize->pages[class][folio_zonenum(folio)] += nr_pages;
	set_mask_bits(strata_flags(folio), 0, strata_tag_bits(queue, slot) | BIT(PG_lru));
}

/* Empties @batch->folios, and gives up the references that came with isolation. */
void strata_putback(struct strata_batch *batch)
{
	struct lruvec *lruvec = batch->req->lruvec;
	struct strata_resize resize = {};
	struct folio *folio, *next;

	strata_lock(lruvec);
	list_for_each_entry_safe_reverse(folio, next, &batch->folios, lru) {
		if (!belongs_here(batch, folio))
			continue;
		enqueue(batch, folio, &resize);
		if (likely(!folio_put_testzero(folio)))
			continue;
		/* Its owner has let go meanwhile. Freeing it takes the lock. */
		strata_apply_resize(batch, &resize);
		strata_unlock(lruvec);
		__folio_put(folio);
		strata_lock(lruvec);
	}
	strata_apply_resize(batch, &resize);
	strata_unlock(lruvec);

	if (!list_empty(&batch->folios))
		strata_vmscan_putback(batch->req, &batch->folios);
}
