/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STRATA_POLICY_BUDGET_H
#define _STRATA_POLICY_BUDGET_H

/* The pages of a usual batch, and the most that one may ask for. */
#define STRATA_BATCH		32UL
#define STRATA_BATCH_PAGES	256UL

/* From here down, reclaim is about to fail. */
#define STRATA_URGENT_PRIORITY	2

unsigned long strata_budget_unprotected(unsigned long size, unsigned long usage,
					unsigned long protection);
unsigned long strata_budget_grant(long *credit, unsigned long size, unsigned int shift);
unsigned int strata_budget_shift(unsigned long size, unsigned long nr_pages);
void strata_budget_overspend(long *credit, unsigned long nr_pages);

#endif /* _STRATA_POLICY_BUDGET_H */
