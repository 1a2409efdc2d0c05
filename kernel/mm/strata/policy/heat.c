// SPDX-License-Identifier: GPL-2.0
/*
 * Heat: which cgroup pays when several share the memory that is short.
 *
 * A cgroup's heat is its near refaults per evicted page: the share of what it
 * lost that it would have kept, had it had the domain's memory to itself. How
 * hard it was to reclaim from has no part in it, since thrashing clean cache is
 * the easiest of all to reclaim.
 *
 * Each level weighs 32 times less than the one below it. Only the ratios are
 * fixed: a sweep always sets out to scan about the same share of the domain. So
 * the warm pay next to nothing while there are cold pages, and in full once
 * those are gone, and the hot are sampled enough to notice when they cool.
 */
#include <linux/log2.h>
#include <linux/minmax.h>

#include "heat.h"

#define LEVEL_SHIFT	5
#define HOT_SHIFT	(2 * LEVEL_SHIFT)

/* One turn takes at most an eighth, so that a level is reviewed before it does harm. */
#define MIN_TURN_SHIFT	3

/* A cgroup is judged once it has lost this share of itself, or got so many pages back. */
#define SAMPLE_DIVISOR	64
#define ENOUGH_REFAULTS	(8UL << STRATA_HEAT_SHIFT)

/*
 * When a whole domain thrashes, its members' rates scatter by a factor of two.
 * Calling one of them cold would cost it its working set.
 */
#define COLD_DIVISOR	4

/* Beside streams the domain's rate is about zero, and a multiple of it means nothing. */
#define MIN_COLD_BAR	(STRATA_RATE_ONE / 128)
#define MIN_HOT_BAR	(STRATA_RATE_ONE / 32)

#define SWEEP_DIVISOR	64
/* With many cgroups a sweep scans more, to spread the cost of passing them all. */
#define PAGES_PER_CGROUP 4

static unsigned long fade(unsigned long old, unsigned long nr_new, unsigned long pressure)
{
	return (old * (STRATA_PRESSURE_ONE - pressure) >> STRATA_PRESSURE_SHIFT) +
	       (nr_new << STRATA_HEAT_SHIFT);
}

/* Take in new counts, and forget the old by the share of the domain that a sweep scans. */
void strata_heat_update(struct strata_heat *heat, unsigned long evicted, unsigned long refaulted,
			unsigned long size, const struct strata_climate *climate)
{
	unsigned long most = max(climate->size, 1024UL) << (STRATA_HEAT_SHIFT + 1);

	/* An empty cgroup is passed without an update, so it must have nothing to forget. */
	if (!size) {
		*heat = (struct strata_heat) {};
		return;
	}

	heat->evicted = fade(heat->evicted, evicted, climate->pressure);
	heat->refaulted = fade(heat->refaulted, refaulted, climate->pressure);
	/* What it had before the first sweep is not recent. */
	heat->grown = fade(heat->grown, size - min(size, heat->size ?: size), climate->pressure);
	heat->size = size;

	/* A cgroup may have churned within its own limit for days since the last sweep. */
	while (max(heat->evicted, heat->refaulted) > most) {
		heat->evicted /= 2;
		heat->refaulted /= 2;
	}
}

/*
 * Growth counts as eviction does. A cgroup that is spared goes on refaulting
 * what it lost before, so its rate would rise and it would be spared for good.
 */
static unsigned long rate_of(unsigned long refaulted, unsigned long evicted, unsigned long grown)
{
	return refaulted ? refaulted * STRATA_RATE_ONE / max(refaulted, evicted + grown) : 0;
}

unsigned long strata_heat_rate(const struct strata_heat *heat)
{
	return rate_of(heat->refaulted, heat->evicted, heat->grown);
}

/* The one place where a level is decided. @size is 0 for an empty or offline cgroup. */
enum strata_level strata_heat_level(const struct strata_heat *heat, unsigned long size,
				    unsigned long domain_rate)
{
	unsigned long cold_bar = max(domain_rate / COLD_DIVISOR, MIN_COLD_BAR);
	unsigned long hot_bar = max(domain_rate * 2, MIN_HOT_BAR);
	unsigned long enough_refaults = ENOUGH_REFAULTS;
	unsigned long rate = strata_heat_rate(heat);

	if (!size)
		return STRATA_COLD;

	/* It takes more to enter a level than to stay in it. */
	if (heat->level == STRATA_COLD)
		cold_bar += cold_bar / 2;
	if (heat->level == STRATA_HOT) {
		hot_bar -= hot_bar / 4;
		enough_refaults /= 4;
	}

	if (heat->evicted < (size << STRATA_HEAT_SHIFT) / SAMPLE_DIVISOR &&
	    heat->refaulted < enough_refaults)
		return STRATA_WARM;
	if (rate < cold_bar)
		return STRATA_COLD;
	return rate >= hot_bar ? STRATA_HOT : STRATA_WARM;
}

static int shift_of(enum strata_level level)
{
	return (level - STRATA_COLD) * LEVEL_SHIFT;
}

/* A turn scans size >> this. Each sweep that has failed its goal narrows the levels. */
unsigned int strata_turn_shift(enum strata_level level, const struct strata_climate *climate,
			       unsigned int nr_failures)
{
	int shift = climate->cold_shift + shift_of(level) - 2 * (int)nr_failures;

	return max(shift, MIN_TURN_SHIFT);
}

void strata_census_add(struct strata_census *census, const struct strata_heat *heat,
		       unsigned long size, unsigned long granted)
{
	census->size += size;
	census->mass += size << (HOT_SHIFT - shift_of(heat->level));
	census->granted += granted;
	census->evicted += heat->evicted;
	census->refaulted += min(heat->refaulted, heat->evicted + heat->grown);
	census->grown += heat->grown;
}

struct strata_climate strata_census_close(const struct strata_census *census)
{
	unsigned long wanted = max(census->size / SWEEP_DIVISOR,
				   census->nr_cgroups * PAGES_PER_CGROUP + 64);
	unsigned long pressure = (census->granted << STRATA_PRESSURE_SHIFT) / (census->size + 1);

	return (struct strata_climate) {
		.rate = rate_of(census->refaulted, census->evicted, census->grown),
		.evicted = census->evicted,
		.size = census->size,
		/* Not zero, or a domain of nothing but slab would never be shrunk. */
		.pressure = clamp(pressure, STRATA_PRESSURE_ONE / 1024, STRATA_PRESSURE_ONE / 2),
		.cold_shift = (int)ilog2(census->mass / wanted + 1) - HOT_SHIFT,
	};
}
