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

/* Probation holds at least 2% of its type. */
#define MIN_TARGET_DIVISOR	50
/* And at most half. */
#define MAX_TARGET_DIVISOR	2

/*
 * Readahead must last on probation until it is read. A stream is up to two
 * windows ahead, of 32 pages by default, and this is room for four streams.
 * Under 8 MiB an eighth of the type has to do: at 2 MiB that is one stream.
 */
#define READAHEAD_PAGES		256UL
#define READAHEAD_DIVISOR	8

/* A cgroup is charged 64 pages at a time, so its size wavers by as much. That is not room. */
#define ROOM_SLACK		64

/* A period must span a burst of reclaim, and yet end soon after growth. */
#define PERIOD_DIVISOR		4

/* The share of a type that is visited for one sample of decay. */
#define DECAY_SAMPLE_DIVISOR	16
/* The samples that the averages of decay remember. */
#define DECAY_MEMORY		4

/*
 * Distance and horizon are estimates, which a loop makes tie: the resident wins
 * within this margin.
 */
#define TIE_DIVISOR		8

/* Most refaults lose even while the working set moves, so a winner counts for more. */
#define WINNER_VOTES		4

/* Unread readahead that returns within so many probations was evicted just ahead of its reader. */
#define UNREAD_PROBATIONS	3

#define SHARE_ONE		1024

void strata_admission_resize(struct strata_admission *adm, long change, unsigned long size)
{
	long floor = max(size / MIN_TARGET_DIVISOR, min(size / READAHEAD_DIVISOR, READAHEAD_PAGES));
	long ceiling = size / MAX_TARGET_DIVISOR;
	long target = (long)adm->target + change;

	adm->target = clamp(target, floor, ceiling);
}

/*
 * Reclaim comes in bursts, between which probation swells. That is not room for
 * the protected queue, which would have to give it back in the next burst. So
 * go by the size that the type is cut down to.
 */
void strata_admission_track_size(struct strata_admission *adm, unsigned long size,
				 unsigned long clock)
{
	unsigned long elapsed = clock - adm->period_start;

	if (elapsed > size / PERIOD_DIVISOR) {
		/* After two periods without a scan, the old figures say nothing. */
		adm->min_size[0] = elapsed > 2 * size / PERIOD_DIVISOR ? size : adm->min_size[1];
		adm->min_size[1] = size;
		adm->period_start = clock;
	}
	adm->min_size[1] = min(adm->min_size[1], size);
}

/* Whether a protected queue of this size is below its share. */
bool strata_admission_has_room(const struct strata_admission *adm, unsigned long protected)
{
	return protected + adm->target + ROOM_SLACK < min(adm->min_size[0], adm->min_size[1]);
}

/* Learn from a scan of the protected queue, whose tail had entered @lap ago. */
void strata_admission_observe(struct strata_admission *adm, unsigned long visited,
			      unsigned long decayed, unsigned long lap, unsigned long size)
{
	unsigned long share, weight;

	adm->visited += visited;
	adm->decayed += decayed;
	if (adm->visited <= size / DECAY_SAMPLE_DIVISOR)
		return;

	share = adm->decayed * SHARE_ONE / adm->visited;
	weight = share / DECAY_MEMORY;
	adm->decay_share = ((DECAY_MEMORY - 1) * adm->decay_share + share) / DECAY_MEMORY;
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

bool strata_admission_wins(const struct strata_candidate *cand)
{
	return cand->origin != STRATA_FROM_UNREAD &&
	       cand->distance < cand->horizon - cand->horizon / TIE_DIVISOR;
}

/* The change to probation's target for each page that came back. */
int strata_admission_vote(const struct strata_candidate *cand)
{
	if (cand->origin == STRATA_FROM_UNREAD)
		return cand->distance < UNREAD_PROBATIONS * cand->target;
	if (cand->origin == STRATA_FROM_PROTECTED)
		return strata_admission_wins(cand) ? -1 : 0;
	return strata_admission_wins(cand) ? WINNER_VOTES : -1;
}
