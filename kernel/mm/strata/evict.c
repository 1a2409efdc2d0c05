// SPDX-License-Identifier: GPL-2.0
/* The last word on isolated folios: ask rmap, evict, and put back what stays. */
#include "batch.h"

/* Returns false if it is not for us to judge @folio now. */
static bool consult_rmap(const struct strata_request *req, struct folio *folio)
{
	unsigned long *flags = &strata_state(req->lruvec)->flags;
	bool executable, mlocked;
	int nr_young;

	/* Looking around an earlier folio of this batch may have answered already. */
	if (folio_test_referenced(folio))
		return true;

	strata_count(STRATA_STAT_RMAP_WALKS, 1);
	nr_young = strata_folio_referenced(folio, req->target, &executable, &mlocked);
	if (nr_young < 0 || mlocked)
		return false;
	if (nr_young) {
		strata_mark_sighted(folio, nr_young > 1 || (executable && folio_is_file_lru(folio)));
		if (!test_bit(STRATA_MET_MAPPED, flags))
			set_bit(STRATA_MET_MAPPED, flags);
	}
	return true;
}

static void condemn(struct strata_batch *batch, struct folio *folio, struct strata_use use)
{
	long nr_pages = folio_nr_pages(folio);
	unsigned long was_protected = 0;

	batch->out.victims += nr_pages;
	if (folio_test_active(folio)) {
		batch->out.deactivated += nr_pages;
		/* On a clean folio, the same bit is a readahead mark. */
		if (folio_test_reclaim(folio) &&
		    (folio_test_dirty(folio) || folio_test_writeback(folio)))
			batch->out.lapped += nr_pages;
		else
			was_protected = BIT(PG_workingset);
	}
	set_mask_bits(strata_flags(folio), STRATA_USE_MASK | BIT(PG_active),
		      strata_use_bits(use) | was_protected);
}

/* Returns true if @folio is to be evicted. */
static bool judge(struct strata_batch *batch, struct folio *folio)
{
	struct strata_visit visit = strata_batch_visit(batch, folio);
	enum strata_verdict verdict;
	struct strata_use use;

	if (visit.mapped && !consult_rmap(batch->req, folio)) {
		strata_count(STRATA_STAT_RMAP_UNDECIDED, 1);
		return false;
	}

	use = strata_folio_use(folio);
	verdict = strata_use_visit(&use, &visit);
	batch->verdicts[verdict] += folio_nr_pages(folio);
	if (verdict == STRATA_EVICT) {
		condemn(batch, folio, use);
		return true;
	}

	strata_folio_set_use(folio, use);
	if (verdict == STRATA_PROMOTE)
		folio_set_active(folio);
	return false;
}

/*
 * What could not be evicted for now, being dirty, locked or pinned, waits among
 * the protected folios, or a short probation would be all that the scan meets.
 * It waits with the lowest count, and the end of writeback sends it to
 * probation's tail. Only a folio that has just gone to swap is left on probation.
 */
static void settle(struct strata_batch *batch, struct folio *folio)
{
	struct strata_use use = strata_folio_use(folio);

	if (!folio_test_active(folio)) {
		if (folio_test_swapcache(folio) && !folio_test_dirty(folio) && !batch->urgent) {
			strata_folio_set_use(folio, strata_use_cool(use));
			return;
		}
		folio_set_active(folio);
		batch->out.activated += folio_nr_pages(folio);
	}
	strata_folio_set_use(folio, STRATA_USE(!!use.count, use.used));
}

static void learn(struct strata_batch *batch)
{
	struct lruvec *lruvec = batch->req->lruvec;
	struct strata_state *state = strata_state(lruvec);
	struct strata_type *type = &state->types[batch->out.type];

	strata_lock(lruvec);
	strata_admission_observe(&type->admission, batch->out.refilled,
				 batch->verdicts[STRATA_DECAY],
				 state->clock - type->queues[STRATA_PROTECTED].tail_clock,
				 strata_type_size(type));
	strata_unlock(lruvec);
}

static void account(struct strata_batch *batch)
{
	struct strata_state *state = strata_state(batch->req->lruvec);
	struct strata_outcome *out = &batch->out;
	int verdict;

	atomic_long_add(out->isolated - out->reclaimed, &state->nr_known);
	atomic_long_sub(out->isolated, &state->nr_isolated);
	atomic_long_add(out->reclaimed - out->stat.nr_demoted, &state->tenant.evicted);
	mod_node_page_state(lruvec_pgdat(batch->req->lruvec), NR_ISOLATED_ANON + out->type,
			    -(long)out->isolated);

	for (verdict = 0; verdict < STRATA_NR_VERDICTS; verdict++)
		strata_count(STRATA_STAT_VERDICTS + verdict, batch->verdicts[verdict]);
	out->activated += batch->verdicts[STRATA_PROMOTE] + batch->verdicts[STRATA_FILL];
	strata_vmscan_account(batch->req, out);
}

void strata_evict(struct strata_batch *batch)
{
	struct folio *folio, *next;
	LIST_HEAD(victims);

	list_for_each_entry_safe_reverse(folio, next, &batch->folios, lru) {
		if (judge(batch, folio))
			list_move(&folio->lru, &victims);
	}

	if (!list_empty(&victims)) {
		strata_vmscan_shrink(batch->req, &victims, &batch->out);
		list_for_each_entry(folio, &victims, lru)
			settle(batch, folio);
		list_splice(&victims, &batch->folios);
	}
	if (!list_empty(&batch->folios))
		strata_vmscan_putback(batch->req, &batch->folios);

	if (batch->out.refilled)
		learn(batch);
	account(batch);
}
