// SPDX-License-Identifier: GPL-2.0
/*
 * The feedback controller. Its input is refaults per eviction, with a
 * proportional and an integral term. It has no derivative term: refaults lag
 * their evictions, and a derivative would act on the lag.
 */
#include <linux/minmax.h>

#include "feedback.h"

/* A tier stops earning promotion at under a quarter of tier 0's rate. */
#define TIER_BAR_DIVISOR	4
/* Or below this rate, at which its refaults cost less than its evictions: see BASE_COST. */
#define DEAD_TIER_RATE		(STRATA_RATE_ONE / 32)
/* The fewest samples in which a tier at that rate shows two refaults. */
#define MIN_TIER_SAMPLES	(2 * STRATA_RATE_ONE / DEAD_TIER_RATE)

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

/*
 * A working set that has just arrived has no refaults to show yet. So judge a
 * tier only when it has promoted enough to replace its type twice over.
 */
unsigned long strata_tier_min_samples(unsigned long size)
{
	return max(2 * size / STRATA_TIER_SAMPLING, MIN_TIER_SAMPLES);
}

/*
 * Reuse on probation earns promotion unless the tier has proved it empty, as
 * when a file is read twice and then never again. Returns a bit for each tier.
 */
unsigned int strata_promoted_tiers(const struct strata_rate *tiers, unsigned long size)
{
	unsigned long bar = max(strata_rate_value(&tiers[0]) / TIER_BAR_DIVISOR, DEAD_TIER_RATE);
	unsigned int tier, mask = 0;

	for (tier = 1; tier < STRATA_NR_TIERS; tier++) {
		if (strata_rate_samples(&tiers[tier]) < strata_tier_min_samples(size) ||
		    strata_rate_value(&tiers[tier]) >= bar)
			mask |= 1U << tier;
	}
	return mask;
}
