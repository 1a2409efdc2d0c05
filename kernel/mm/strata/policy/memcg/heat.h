/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STRATA_POLICY_HEAT_H
#define _STRATA_POLICY_HEAT_H

#include <linux/bits.h>

#include "../feedback.h"

/* Counts are kept in fractions of a page, so that small ones decay too. */
#define STRATA_HEAT_SHIFT	8
/* The pressure at which all of a domain's memory is scanned. */
#define STRATA_PRESSURE_SHIFT	20
#define STRATA_PRESSURE_ONE	BIT(STRATA_PRESSURE_SHIFT)
/*
 * Heat and slab go by the share that the last sweep scanned. It is at least a
 * 16th of the usual share, or a domain of nothing but slab would never be shrunk,
 * and at most a half, so that no one sweep erases a cgroup's history.
 */
#define STRATA_MIN_PRESSURE	(STRATA_PRESSURE_ONE / 1024)
#define STRATA_MAX_PRESSURE	(STRATA_PRESSURE_ONE / 2)

/* Warm is zero, because it is what a new cgroup is. */
enum strata_level { STRATA_COLD = -1, STRATA_WARM, STRATA_HOT };

/**
 * struct strata_heat - one lruvec's heat; valid when zeroed
 * @evicted: its pages evicted lately
 * @refaulted: those that came back as near refaults
 * @grown: the pages that it has gained lately
 * @size: its size at the last update
 * @level: what that makes it, among its neighbours
 * @inserted: the pages that it has inserted, halved at each update
 * @cost: what one of its refaults costs, or 0 if that is not known
 */
struct strata_heat {
	unsigned long evicted;
	unsigned long refaulted;
	unsigned long grown;
	unsigned long size;
	enum strata_level level;
	unsigned int inserted;
	unsigned int cost;
};

/**
 * struct strata_totals - what one sweep over a domain's cgroups has met
 * @nr_cgroups: all of them, empty or not
 * @least_cost: of a refault in any of them, or 0
 * @size: their pages that are open to a scan
 * @weighted_size: the same, with each level's weight
 * @passing: the cache among them that belongs to cgroups that are not idle
 * @granted: the pages that the sweep set out to scan
 * @evicted: the sum of their heat's
 * @refaulted: likewise
 * @grown: likewise
 */
struct strata_totals {
	unsigned int nr_cgroups;
	unsigned int least_cost;
	unsigned long size;
	unsigned long weighted_size;
	unsigned long passing;
	unsigned long granted;
	unsigned long evicted;
	unsigned long refaulted;
	unsigned long grown;
};

/**
 * struct strata_summary - what the last sweep made of its domain
 * @rate: the domain's refaults per eviction
 * @evicted: the sum of its cgroups' heat's
 * @size: its pages that are open to a scan
 * @pressure: the share of them that one sweep scans
 * @least_cost: of a refault in any of its cgroups, or 0
 * @cold_shift: a cold cgroup gives up size >> this in a sweep; may be negative
 * @streaming: enough cache is passing through, and not coming back, to pay for all
 */
struct strata_summary {
	unsigned long rate;
	unsigned long evicted;
	unsigned long size;
	unsigned long pressure;
	unsigned int least_cost;
	int cold_shift;
	bool streaming;
};

/* The usual pressure. A new cgroup is warm, so this shift has it give up a 64th too. */
#define STRATA_FIRST_SUMMARY \
	((struct strata_summary) { .pressure = STRATA_PRESSURE_ONE / 64, .cold_shift = 1, \
				   .streaming = true })

void strata_heat_update(struct strata_heat *heat, unsigned long evicted, unsigned long refaulted,
			unsigned long size, const struct strata_summary *summary);
bool strata_heat_is_idle(const struct strata_heat *heat);
unsigned long strata_heat_rate(const struct strata_heat *heat);
enum strata_level strata_heat_level(const struct strata_heat *heat, unsigned long size,
				    unsigned long domain_rate);
unsigned int strata_turn_shift(const struct strata_heat *heat,
			       const struct strata_summary *summary, unsigned int nr_failures);
void strata_totals_add(struct strata_totals *totals, const struct strata_heat *heat,
		       const struct strata_summary *summary, unsigned long size,
		       unsigned long cache, unsigned long granted);
struct strata_summary strata_summarize(const struct strata_totals *totals);

#endif /* _STRATA_POLICY_HEAT_H */
