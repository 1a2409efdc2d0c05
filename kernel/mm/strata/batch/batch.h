/* SPDX-License-Identifier: GPL-2.0 */
/* One step of the reclaim loop: isolate.c fills a batch and evict.c empties it. */
#ifndef _STRATA_BATCH_H
#define _STRATA_BATCH_H

#include <linux/hrtimer.h>

#include "../folio.h"

/*
 * A visit that leaves its folio on the lists is cheap, but there may be a whole
 * lap of them to make. This many are allowed for each page wanted, which bounds
 * the latency of direct reclaim. A visit costs about a 16th of an eviction, so
 * the visits at most double a page's cost.
 */
#define STRATA_VISITS_PER_PAGE	16

/* Passing a folio of too high a zone takes some 13 instructions, and a visit over 80. */
#define STRATA_SKIPS_PER_VISIT	6

#define STRATA_BY_SHARE		STRATA_NR_CLASSES

/**
 * struct strata_batch - folios on their way out
 * @req: on whose behalf
 * @last_seq: the youngest generation to take from, or ULONG_MAX
 * @urgent: see struct strata_visit
 * @forced: the search has taken too long, and no use is a reason to stay
 * @probation_only: see struct strata_quota
 * @first: the queue to visit whatever their shares say, or STRATA_BY_SHARE
 * @folios: isolated for rmap to judge, with PG_active still naming their queue
 * @victims: isolated, and to be evicted
 * @visited: pages that were looked at, not counting those skipped
 * @verdicts: pages by what became of them
 * @last_write: the last folio sent to swap, with a reference, if that is to be awaited
 * @writing_bytes: how much is then on its way there
 * @out: what the rest of mm is told
 */
struct strata_batch {
	const struct strata_request *req;
	unsigned long last_seq;
	bool urgent;
	bool forced;
	bool probation_only;
	enum strata_class first;
	struct list_head folios;
	struct list_head victims;
	unsigned long visited;
	unsigned long verdicts[STRATA_NR_VERDICTS];
	struct folio *last_write;
	u64 writing_bytes;
	struct strata_outcome out;
};

static inline struct strata_visit strata_batch_visit(const struct strata_batch *batch,
						     struct folio *folio, enum strata_class class)
{
	return (struct strata_visit) {
		.protected = class == STRATA_PROTECTED,
		.mapped = folio_mapped(folio),
		.urgent = class == STRATA_PROTECTED &&
			  (batch->urgent || !strata_uses(STRATA_FREQUENCY)),
	};
}

/* Count the isolated @folio as a victim, and clear its tag and PG_active. */
static __always_inline void strata_condemn(struct strata_batch *batch, struct folio *folio,
					   enum strata_class class, struct strata_use use)
{
	long nr_pages = folio_nr_pages(folio);

	batch->out.victims += nr_pages;
	if (class == STRATA_PROTECTED) {
		batch->out.deactivated += nr_pages;
		/* On a clean folio, the same bit is a readahead mark. */
		if (folio_test_reclaim(folio) &&
		    (folio_test_dirty(folio) || folio_test_writeback(folio)))
			batch->out.lapped += nr_pages;
	}
	set_mask_bits(strata_flags(folio), LRU_GEN_MASK | STRATA_USE_MASK | BIT(PG_active),
		      strata_use_bits(use));
	list_move(&folio->lru, &batch->victims);
}

/* Changes to the LRU sizes of one type. They are dear, so a hold of lru_lock makes them once. */
struct strata_resize {
	int pages[STRATA_NR_CLASSES][MAX_NR_ZONES];
};

static inline void strata_apply_resize(const struct strata_batch *batch,
				       struct strata_resize *resize)
{
	int class, zone;

	for (class = 0; class < STRATA_NR_CLASSES; class++) {
		for (zone = 0; zone < MAX_NR_ZONES; zone++) {
			if (!resize->pages[class][zone])
				continue;
			update_lru_size(batch->req->lruvec, strata_lru(batch->out.type, class),
					zone, resize->pages[class][zone]);
			resize->pages[class][zone] = 0;
		}
	}
}

/* Ends at a signal. usleep_range_state() spins then, and may never see its timer fire. */
static inline void strata_sleep(unsigned long us, unsigned int task_state)
{
	ktime_t length = ns_to_ktime(us * NSEC_PER_USEC);

	set_current_state(task_state);
	schedule_hrtimeout(&length, HRTIMER_MODE_REL);
}

/* drop.c */
void strata_drop_plain(struct strata_batch *batch);

/* failing.c */
void strata_note_progress(struct strata_state *state);
bool strata_disks_are_dead(const struct strata_state *state);
void strata_forestall_kill(const struct strata_request *req, unsigned long nr_unwritten,
			   bool waited);

/* isolate.c */
void strata_isolate(struct strata_batch *batch);

/* evict.c */
void strata_evict(struct strata_batch *batch);

/* pacing.c */
void strata_note_swap_writes(struct strata_batch *batch);
void strata_pace_swap(const struct strata_batch *batch);
void strata_await_abandoned_write(struct strata_pacing *pacing);

/* putback.c */
void strata_putback(struct strata_batch *batch);

/* throttle.c */
void strata_wake_flushers(const struct strata_batch *batch);
bool strata_is_stuck_on_writeback(const struct strata_batch *batch);
void strata_throttle(const struct strata_request *req);
bool strata_wait_for_writeback(const struct strata_batch *batch);
void strata_limit_isolation(const struct strata_request *req);
void strata_end_isolation(struct lruvec *lruvec, unsigned long nr_pages);

#endif /* _STRATA_BATCH_H */
