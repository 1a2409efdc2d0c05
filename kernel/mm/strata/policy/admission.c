// SPDX-License-Identifier: GPL-2.0
/*
 * Admission by reuse distance, and the size of probation.
 *
 * A folio that comes back wants a place in the protected queue, and would take
 * it from the idle folio at that queue's tail. It wins if it was used more
 * recently than that folio:
 *
 *	now - last use of the refault  <  now - last use of the tail
 *	          (distance)                      (horizon)
 *
 * In a loop larger than memory every resident folio has been used since the
 * refault last was. All refaults lose, and the resident part stays put. When
 * the working set moves, the tail grows stale, the horizon widens and the new
 * set walks in. A wrong admission costs one idle folio. A wrong refusal costs
 * one more refault, by which time the horizon has widened.
 *
 * A winner from probation would have been a hit had probation been longer, so
 * it votes to lengthen it. A loser only passes through probation, and a winner
 * from the protected queue was short of room there, so both vote to shorten it.
 */
#include <linux/minmax.h>

#include "admission.h"
#include "use.h"

/* Probation holds from 2% to half of its type, and enough for a readahead window. */
#define MIN_TARGET_DIVISOR	50
#define MAX_TARGET_DIVISOR	2
#define READAHEAD_PAGES		256UL

/* A batch or two more or less is not room. */
#define ROOM_SLACK		64

/* Most refaults lose even while the working set moves, so a winner counts for more. */
#define WINNER_VOTES		4

#define SHARE_ONE		1024

void strata_admission_resize(struct strata_admission *adm, long change, unsigned long size)
{
	long floor = max(size / MIN_TARGET_DIVISOR, min(size / 8, READAHEAD_PAGES));
	long ceiling = size / MAX_TARGET_DIVISOR;
	long target = (long)adm->target + change;

	adm->target = clamp(target, floor, ceiling);
}

/*
 * Reclaim comes in bursts, between which probation swells. That is not room for
 * the protected queue, which would have to give it back in the next burst. So
 * go by the size that the type is cut down to.
 */
void strata_admission_gauge(struct strata_admission *adm, unsigned long size, unsigned long clock)
{
	unsigned long elapsed = clock - adm->period_start;

	if (elapsed > size / 4) {
		/* After a long growth, the old troughs say nothing. */
		adm->trough[0] = elapsed > size / 2 ? size : adm->trough[1];
		adm->trough[1] = size;
		adm->period_start = clock;
	}
	adm->trough[1] = min(adm->trough[1], size);
}

/* Whether a protected queue of this size is below its share. */
bool strata_admission_has_room(const struct strata_admission *adm, unsigned long protected)
{
	return protected + adm->target + ROOM_SLACK < min(adm->trough[0], adm->trough[1]);
}

/* Learn from a scan of the protected queue, whose tail had entered @lap ago. */
void strata_admission_observe(struct strata_admission *adm, unsigned long visited,
			      unsigned long decayed, unsigned long lap, unsigned long size)
{
	unsigned long share, weight;

	adm->visited += visited;
	adm->decayed += decayed;
	if (adm->visited <= size / 16)
		return;

	/* Both averages forget over about a quarter of the queue. */
	share = adm->decayed * SHARE_ONE / adm->visited;
	weight = share / 4;
	adm->decay_share = (3 * adm->decay_share + share) / 4;
	adm->decay_lap = (adm->decay_lap * (SHARE_ONE - weight) + lap * weight) / SHARE_ONE;
	adm->visited = 0;
	adm->decayed = 0;
}

/*
 * How long the protected tail has been idle. It entered the queue @lap ago, but
 * a folio that loses a count enters without having been used, and may do so for
 * several laps. The more folios do that, the more @lap understates.
 */
unsigned long strata_admission_horizon(const struct strata_admission *adm, unsigned long lap)
{
	return lap + STRATA_MAX_COUNT * adm->decay_lap * adm->decay_share / SHARE_ONE;
}

bool strata_admission_wins(const struct strata_return *ret)
{
	/* Both sides are estimates, and a loop makes them tie: the resident wins a tie. */
	return ret->origin != STRATA_FROM_UNREAD &&
	       ret->distance < ret->horizon - ret->horizon / 8;
}

/* The change to probation's target for each page that came back. */
int strata_admission_vote(const struct strata_return *ret)
{
	/* Readahead that was evicted just before its reader arrived. */
	if (ret->origin == STRATA_FROM_UNREAD)
		return ret->distance < 3 * ret->target;
	if (ret->origin == STRATA_FROM_PROTECTED)
		return strata_admission_wins(ret) ? -1 : 0;
	return strata_admission_wins(ret) ? WINNER_VOTES : -1;
}
