// SPDX-License-Identifier: GPL-2.0
/*
 * The scan budget: size >> priority. For a cgroup of a few MiB that is less
 * than a page. Rounding down would spare it until reclaim is desperate, and
 * rounding up to a batch would wipe it out. So fractions add up as credit,
 * which is paid out when it is worth taking a lock for.
 */
#include <linux/minmax.h>

#include "budget.h"

#define CREDIT_SHIFT	20

/* Calls between grants, at most. A hot cgroup is sampled by its grants. */
#define MAX_WAIT	16

/* The part of @size that lies above a memory.min or memory.low of @protection. */
unsigned long strata_budget_unprotected(unsigned long size, unsigned long usage,
					unsigned long protection)
{
	if (!protection)
		return size;
	if (usage <= protection)
		return 0;
	return size * (((usage - protection) << CREDIT_SHIFT) / usage) >> CREDIT_SHIFT;
}

/* The pages to scan now, out of @size. */
unsigned long strata_budget_grant(long *credit, unsigned long size, unsigned int priority)
{
	long worthwhile = clamp(min(size / 128, (size * MAX_WAIT) >> priority), 1UL, STRATA_BATCH);
	long pages;

	if (priority <= STRATA_URGENT_PRIORITY)
		return max(size >> priority, STRATA_BATCH);

	*credit += (size << CREDIT_SHIFT) >> priority;
	pages = *credit / (1L << CREDIT_SHIFT);
	if (pages < worthwhile)
		return 0;
	*credit -= pages << CREDIT_SHIFT;
	return pages;
}

/* A large folio is scanned whole, and the next grants pay for the excess. */
void strata_budget_overspend(long *credit, unsigned long nr_pages)
{
	if (*credit >= 0)
		*credit -= nr_pages << CREDIT_SHIFT;
}
