/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STRATA_POLICY_FEEDBACK_H
#define _STRATA_POLICY_FEEDBACK_H

#include "use.h"

/* The rate at which every evicted page comes back. */
#define STRATA_RATE_ONE		1024UL

/*
 * One folio in this many is evicted from a tier that earns promotion, to
 * measure the tier. From 32 to 128, the traces move by 1.1% at most.
 */
#define STRATA_TIER_SAMPLING	64

struct strata_term {
	unsigned long evicted;
	unsigned long refaulted;
};

/**
 * struct strata_rate - refaults per eviction; valid when zeroed
 * @present: the proportional term, counted in the youngest generation
 * @past: the integral term, a moving sum over the generations before it
 */
struct strata_rate {
	struct strata_term present;
	struct strata_term past;
};

unsigned long strata_rate_samples(const struct strata_rate *rate);
unsigned long strata_rate_value(const struct strata_rate *rate);
bool strata_rate_is_negligible(const struct strata_rate *rate);
void strata_rate_age(struct strata_rate *rate, unsigned long min_samples);

unsigned long strata_tier_min_samples(unsigned long size);
unsigned int strata_promoted_tiers(const struct strata_rate *tiers);

#endif /* _STRATA_POLICY_FEEDBACK_H */
