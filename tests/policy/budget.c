#include "budget.h"
#include "check.h"

static void grants_add_up_to_the_share_of_any_size(void)
{
	REPEAT(200) {
		unsigned long size = between(1, 1UL << between(1, 34)), total = 0;
		unsigned int shift = between(STRATA_URGENT_PRIORITY + 1, 12);
		long credit = 0;

		for (int call = 0; call < 4096; call++)
			total += strata_budget_grant(&credit, size, shift);
		CHECK(gap(total, size * 4096 >> shift) <= STRATA_BATCH);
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

static void a_step_gets_room_to_meet_its_goal_and_is_never_urgent(void)
{
	REPEAT(1000) {
		unsigned long step = between(STRATA_BATCH, STRATA_BATCH_PAGES);
		unsigned long size = between(32 * step, 4096 * step);
		unsigned long budget = size >> strata_budget_shift(size, step);

		CHECK(budget >= step && budget <= 4 * step);
		CHECK(strata_budget_shift(between(0, size), step) > STRATA_URGENT_PRIORITY);
		CHECK(strata_budget_shift(size << 20, step) < 12);
	}
}

static void a_guarantee_scales_the_size(void)
{
	CHECK(strata_budget_above_guarantee(1000, 0, 0) == 1000);
	CHECK(strata_budget_above_guarantee(1000, 2000, 1500) == 250);
	CHECK(strata_budget_above_guarantee(1000, 2000, 2000) == 0);
	CHECK(strata_budget_above_guarantee(1000, 2000, ~0UL) == 0);
	CHECK(strata_budget_above_guarantee(1UL << 34, 1UL << 35, 1UL << 34) == 1UL << 33);
}

static void run_tests(void)
{
	grants_add_up_to_the_share_of_any_size();
	debt_is_repaid_but_never_blocks_urgent_reclaim();
	a_step_gets_room_to_meet_its_goal_and_is_never_urgent();
	a_guarantee_scales_the_size();
}
