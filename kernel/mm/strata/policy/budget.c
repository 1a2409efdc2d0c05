// SPDX-License-Identifier: GPL-2.0
/*
 * The scan budget is size >> shift, where the shift is the caller's priority or
 * a sweep's choice. For a cgroup of a few MiB that is less than a page. Rounding
 * down would spare it until reclaim is desperate, and rounding up to a batch
 * would wipe it out. So fractions add up as credit, which is paid out when it is
 * worth taking a lock for.
 */
#include <linux/log2.h>
#include <linux/minmax.h>

#include "budget.h"

#define CREDIT_SHIFT	20

/* A small cgroup is not made to save up for a whole batch: a grant is under 1% of it. */
#define GRANT_DIVISOR	128
/*
 * Calls between grants, at most. A hot cgroup is sampled by its grants. From 8
 * to 32, its reads do not move.
 */
#define MAX_WAIT	16

/* At DEF_PRIORITY, one more than this, the classic LRU would not stop at its goal. */
#define MAX_STEP_SHIFT	11

/* The part of @size that lies above a memory.min or memory.low of @guarantee. */
unsigned long strata_budget_above_guarantee(unsigned long size, unsigned long usage,
					    unsigned long guarantee)
{
	if (!guarantee)
		return size;
	if (usage <= guarantee)
		return 0;
	return size * (((usage - guarantee) << CREDIT_SHIFT) / usage) >> CREDIT_SHIFT;
}

/* The pages to scan now, out of @size. */
unsigned long strata_budget_grant(long *credit, unsigned long size, unsigned int shift)
{
	long worthwhile = clamp(min(size / GRANT_DIVISOR, (size * MAX_WAIT) >> shift),
				1UL, STRATA_BATCH);
	long pages;

	if (shift <= STRATA_URGENT_PRIORITY)
		return max(size >> shift, STRATA_BATCH);

	*credit += (size << CREDIT_SHIFT) >> shift;
	pages = *credit / (1L << CREDIT_SHIFT);
	if (pages < worthwhile)
		return 0;
	*credit -= pages << CREDIT_SHIFT;
	return pages;
}

/* The shift for a budget of about twice @nr_pages, but never an urgent one. */
unsigned int strata_budget_shift(unsigned long size, unsigned long nr_pages)
{
	return clamp(ilog2(size / (2 * nr_pages) + 1), STRATA_URGENT_PRIORITY + 1, MAX_STEP_SHIFT);
}

/*
 * The part of @goal for a weight of @own, among weights of up to @most that add
 * up to @total. The heaviest gives at least a batch, so that each round makes
 * progress. Parts are whole batches, since a large folio cannot be split, and
 * @dice, from 0 to 255, decides the rounding.
 */
unsigned long strata_budget_part(unsigned long goal, unsigned long own, unsigned long most,
				 unsigned long total, unsigned int dice)
{
	unsigned long parts;

	if (!total)
		return max(goal, STRATA_BATCH);
	/* In 256ths of a batch. The one on top samples a node whose weight is out of date. */
	parts = max((own << 8) / most, (own << 8) / total * (goal / STRATA_BATCH)) + 1;
	return ((parts + dice) >> 8) * STRATA_BATCH;
}

/* A large folio is scanned whole, and the next grants pay for the excess. */
void strata_budget_overspend(long *credit, unsigned long nr_pages)
{
	if (*credit >= 0)
		*credit -= nr_pages << CREDIT_SHIFT;
}
