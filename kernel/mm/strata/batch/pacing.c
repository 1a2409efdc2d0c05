// SPDX-License-Identifier: GPL-2.0
/*
 * A task that fills a disk's queue sleeps in the block layer, where no signal
 * reaches it, for about as long as the disk takes over one batch. So proactive
 * reclaim sends slow swap one batch at a time, and waits for it by itself.
 */
#include <linux/memory_hotplug.h>
#include <linux/sizes.h>

#include "batch.h"

/* 25 MiB/s, or 10 ms for a batch of small pages. A disk that is faster is left its full queue, */
#define FAST_NS_PER_BYTE	38
/* until it is timed again after this. */
#define UNPACED_JIFFIES		(HZ / 4)
/* It has to keep that up for 40 ms' worth, since a throttled disk lets a burst through at once. */
#define PROOF_BYTES		SZ_1M

/* A wait looks this soon, and then ever less often, so that it ends about a 16th late. */
#define FIRST_LOOK_US		32UL
#define LAST_LOOK_US		3200UL

/* Note what @batch has sent to swap, while its victims are still on their list. */
void strata_note_swap_writes(struct strata_batch *batch)
{
	struct strata_pacing *pacing = &strata_state(batch->req->lruvec)->pacing;
	struct folio *folio;

	if (!batch->req->proactive || batch->out.type != STRATA_ANON)
		return;
	/* One that has outrun fast swap waits here too: a nap may outlast the writes by far. */
	if (time_before(jiffies, READ_ONCE(pacing->unpaced_until)) &&
	    !strata_is_stuck_on_writeback(batch))
		return;
	list_for_each_entry(folio, &batch->victims, lru) {
		if (!folio_test_writeback(folio))
			continue;
		batch->writing_bytes += folio_size(folio);
		if (!batch->last_write) {
			folio_get(folio);
			batch->last_write = folio;
		}
	}
}

/* Returns false at a signal; the kernel's own waits end only for SIGKILL. Puts @folio. */
static bool await_write(struct strata_pacing *pacing, struct folio *folio)
{
	unsigned long us = FIRST_LOOK_US;
	bool written;

	for (;;) {
		written = !folio_test_swapcache(folio) || !folio_test_writeback(folio);
		if (written || signal_pending(current))
			break;
		strata_sleep(us, TASK_INTERRUPTIBLE);
		us = min(us + us / 16, LAST_LOOK_US);
	}
	if (!written)
		WRITE_ONCE(pacing->abandoned_pfn, folio_pfn(folio));
	folio_put(folio);
	return written;
}

void strata_pace_swap(const struct strata_batch *batch)
{
	struct strata_pacing *pacing = &strata_state(batch->req->lruvec)->pacing;
	u64 if_fast = ktime_get_ns() + batch->writing_bytes * FAST_NS_PER_BYTE;
	unsigned int fast_bytes = 0;

	/* Writes that had begun before this batch tell nothing of the speed. */
	if (!await_write(pacing, batch->last_write) || batch->out.stat.nr_writeback)
		return;
	if (ktime_get_ns() < if_fast)
		fast_bytes = min_t(u64, READ_ONCE(pacing->fast_bytes) + batch->writing_bytes,
				   PROOF_BYTES);
	WRITE_ONCE(pacing->fast_bytes, fast_bytes);
	if (fast_bytes == PROOF_BYTES)
		WRITE_ONCE(pacing->unpaced_until, jiffies + UNPACED_JIFFIES);
}

/* Or calls that are each cut short would fill the queue together. The page may be anyone's now. */
void strata_await_abandoned_write(struct strata_pacing *pacing)
{
	unsigned long pfn = xchg(&pacing->abandoned_pfn, 0);
	struct page *page = pfn ? pfn_to_online_page(pfn) : NULL;
	struct folio *folio = page ? folio_get_nontail_page(page) : NULL;

	if (folio)
		await_write(pacing, folio);
}
