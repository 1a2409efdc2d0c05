// SPDX-License-Identifier: GPL-2.0
/*
 * The feedback controller. Its input is refaults per eviction, with a
 * proportional and an integral term. It has no derivative term: refaults lag
 * their evictions, and a derivative would act on the lag.
 */
#include <linux/minmax.h>

#include "feedback.h"

/*
 * A tier earns no promotion at under a quarter of tier 0's rate. From 2 to 8,
 * the traces do not move.
 */
#define TIER_BAR_DIVISOR	4
/* Or below this rate, at which its refaults cost less than its evictions: see BASE_COST. */
#define DEAD_TIER_RATE		(STRATA_RATE_ONE / 32)
/* Two readahead windows, so that one stray read is not evidence. */
#define MIN_TIER_REFAULTS	64UL

unsigned long strata_rate_samples(const struct strata_rate *rate)
{
	return rate->present.evicted + rate->past.evicted;
}

unsigned long strata_rate_value(const struct strata_rate *rate)
{
	unsigned long evicted = strata_rate_samples(rate);
	unsigned long refaulted = rate->present.refaulted + rate->past.refaulted;

	return evicted ? min(refaulted, evicted) * STRATA_RATE_ONE / evicted : 0;
}

/* Whether there have been evictions, and next to none of them were regretted. */
bool strata_rate_is_negligible(const struct strata_rate *rate)
{
	return strata_rate_samples(rate) && strata_rate_value(rate) < DEAD_TIER_RATE;
}

/*
 * Close a generation. The past is halved, so that it weighs as much as the next
 * generation will, but only while that leaves @min_samples.
 */
void strata_rate_age(struct strata_rate *rate, unsigned long min_samples)
{
	struct strata_term sum = {
		.evicted = strata_rate_samples(rate),
		.refaulted = rate->present.refaulted + rate->past.refaulted,
	};

	sum.refaulted = min(sum.refaulted, sum.evicted);
	if (sum.evicted / 2 >= min_samples) {
		sum.evicted /= 2;
		sum.refaulted /= 2;
	}
	rate->past = sum;
	rate->present = (struct strata_term) {};
}

/* A tier's rate is remembered for as long as its samples take to replace its type twice over. */
unsigned long strata_tier_min_samples(unsigned long size)
{
	return max(2 * size / STRATA_TIER_SAMPLING, MIN_TIER_REFAULTS);
}

/*
 * Beyond what the protected queue takes on trust, a tier earns promotion by
 * coming back: a file that is read twice and then never again earns none. What
 * one tier earns, those above it have too. Returns a bit for each tier.
 */
unsigned int strata_promoted_tiers(const struct strata_rate *tiers)
{
	unsigned long bar = max(strata_rate_value(&tiers[0]) / TIER_BAR_DIVISOR, DEAD_TIER_RATE);
	unsigned int tier;

	for (tier = 1; tier < STRATA_NR_TIERS; tier++) {
		const struct strata_rate *rate = &tiers[tier];

		if (rate->present.refaulted + rate->past.refaulted >= MIN_TIER_REFAULTS &&
		    strata_rate_value(rate) >= bar)
			break;
	}
	return STRATA_ALL_TIERS >> tier << tier;
}
