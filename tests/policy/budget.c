#include "budget.h"
#include "check.h"

static void grants_add_up_to_the_share_of_any_size(void)
{
	REPEAT(200) {
		unsigned long size = between(1, 1UL << between(1, 34)), total = 0;
		unsigned int priority = between(STRATA_URGENT_PRIORITY + 1, 12);
		long credit = 0;

		for (int call = 0; call < 4096; call++)
			total += strata_budget_grant(&credit, size, priority);
		CHECK(gap(total, size * 4096 >> priority) <= STRATA_BATCH);
	}
}

static void debt_is_repaid_but_never_blocks_urgent_reclaim(void)
{
	unsigned long total = 0;
	long credit = 0;

	strata_budget_overspend(&credit, 512);
	CHECK(strata_budget_grant(&credit, 600, 0) == 600);
	CHECK(strata_budget_grant(&credit, 1, STRATA_URGENT_PRIORITY) > 0);
	REPEAT(1024)
		total += strata_budget_grant(&credit, 4096, 12);
	CHECK(total == 512);
}

static void protection_scales_the_size(void)
{
	CHECK(strata_budget_unprotected(1000, 0, 0) == 1000);
	CHECK(strata_budget_unprotected(1000, 2000, 1500) == 250);
	CHECK(strata_budget_unprotected(1000, 2000, 2000) == 0);
	CHECK(strata_budget_unprotected(1000, 2000, ~0UL) == 0);
	CHECK(strata_budget_unprotected(1UL << 34, 1UL << 35, 1UL << 34) == 1UL << 33);
}

static void run_tests(void)
{
	grants_add_up_to_the_share_of_any_size();
	debt_is_repaid_but_never_blocks_urgent_reclaim();
	protection_scales_the_size();
}
