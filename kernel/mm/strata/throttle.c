// SPDX-License-Identifier: GPL-2.0
/*
 * When reclaim must wait for others. Scanning is so much faster than a disk
 * that without these waits it would run out of priorities, and call the OOM
 * killer, over memory that is about to be freed.
 */
#include <linux/sched/signal.h>
#include <linux/writeback.h>

#include "batch.h"

/*
 * The flusher is woken when a quarter of a batch is dirty and not yet queued: a
 * few clean folios do not mean that it is awake.
 */
#define WAKE_FLUSHER_DIVISOR	4

static bool outran_the_disk(const struct strata_batch *batch)
{
	const struct strata_outcome *out = &batch->out;

	/* Nothing else slows these writers, so they wait once dirty folios are the majority. */
	if (batch->req->writers_unthrottled && out->stat.nr_unqueued_dirty * 2 > out->victims)
		return true;
	if (out->reclaimed)
		return false;
	return out->lapped == out->victims ||
	       (batch->urgent && (out->stat.nr_dirty || out->stat.nr_writeback));
}

/* Get a batch's dirty folios written. Returns true if the caller had to wait. */
bool strata_tend_writeback(const struct strata_batch *batch)
{
	const struct strata_outcome *out = &batch->out;

	if (!out->victims || !strata_uses(STRATA_FLUSH_AND_THROTTLE))
		return false;

	if (out->stat.nr_unqueued_dirty * WAKE_FLUSHER_DIVISOR >= out->victims) {
		wakeup_flusher_threads(WB_REASON_VMSCAN);
		strata_count(STRATA_STAT_FLUSHER_WAKEUPS, 1);
	}

	if (!batch->req->may_stall || !outran_the_disk(batch) || fatal_signal_pending(current))
		return false;
	strata_count(STRATA_STAT_WRITEBACK_STALLS, 1);
	reclaim_throttle(lruvec_pgdat(batch->req->lruvec), VMSCAN_THROTTLE_WRITEBACK);
	return true;
}

/*
 * A crowd of reclaimers can have most of an lruvec off its lists, and the next
 * to come would find it empty. It waits for them once, and then scans anyway.
 */
void strata_limit_isolation(const struct strata_request *req)
{
	struct strata_state *state = strata_state(req->lruvec);
	unsigned long nr_listed = strata_type_size(&state->types[STRATA_FILE]);

	if (req->may_swap)
		nr_listed += strata_type_size(&state->types[STRATA_ANON]);
	if (atomic_long_read(&state->nr_isolated) <= (long)nr_listed)
		return;
	/* Those reclaimers may be waiting for a lock of a caller that cannot do I/O. */
	if (current_is_kswapd() || !gfp_has_io_fs(req->gfp_mask) || fatal_signal_pending(current))
		return;
	strata_count(STRATA_STAT_ISOLATION_STALLS, 1);
	reclaim_throttle(lruvec_pgdat(req->lruvec), VMSCAN_THROTTLE_ISOLATED);
}
