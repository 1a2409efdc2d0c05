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

static double mean_part(unsigned long goal, unsigned long own, unsigned long other)
{
	unsigned long sum = 0;

	for (unsigned int dice = 0; dice < 256; dice++)
		sum += strata_budget_part(goal, own, own > other ? own : other, own + other, dice);
	return sum / 256.0;
}

static void nodes_give_by_weight_and_the_heaviest_always_gives(void)
{
	REPEAT(200) {
		unsigned long heavy = between(1000, 1UL << 34), light = between(0, heavy);
		unsigned long goal = between(0, 1) * between(0, 100000);
		double more = mean_part(goal, heavy, light), less = mean_part(goal, light, heavy);

		CHECK(strata_budget_part(goal, heavy, heavy, heavy + light, 0) >= STRATA_BATCH);
		CHECK(gap(1000 * less / more, 1000 * light / heavy) < 20);
		CHECK(less > 0 && more + less < goal + 3 * STRATA_BATCH);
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
	nodes_give_by_weight_and_the_heaviest_always_gives();
	a_guarantee_scales_the_size();
}
