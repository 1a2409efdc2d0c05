#include "check.h"
#include "timeline.h"

#define QUEUE 16000

/* Pages enter at a pace that changes now and then. The truth is kept for each page. */
static void the_tail_is_dated_within_a_tenth_of_its_age(void)
{
	static unsigned long entered[40 * QUEUE];
	struct strata_timeline line = {};
	unsigned long clock = 0, head = 0, pace = 1;

	while (head + 32 <= 40 * QUEUE) {
		if (!between(0, 200))
			pace = between(1, 20);
		REPEAT(32)
			entered[head++] = clock += pace;
		strata_timeline_mark(&line, head - line.passed, clock);
		if (head > QUEUE)
			line.passed += 32;
		if (head > 2 * QUEUE)
			CHECK(gap(strata_timeline_tail(&line), entered[line.passed]) <=
			      (clock - entered[line.passed]) / 10);
	}
}

static void churn_at_the_head_does_not_make_the_tail_young(void)
{
	struct strata_timeline line = {};

	strata_timeline_mark(&line, QUEUE, 1000);
	for (unsigned long clock = 2000; clock < 900000; clock += 100)
		strata_timeline_mark(&line, QUEUE + between(0, 5000), clock);
	line.passed = 100;
	CHECK(strata_timeline_tail(&line) < 9000);
}

static void the_tail_is_never_in_the_future(void)
{
	struct strata_timeline line = {};
	unsigned long clock = 0;

	CHECK(strata_timeline_tail(&line) == 0);
	REPEAT(20000) {
		clock += between(0, 3) ? between(0, 100) : 0;
		strata_timeline_mark(&line, between(0, 1) * between(0, QUEUE), clock);
		line.passed += between(0, 600);
		CHECK(line.last < STRATA_NR_MARKS);
		CHECK(strata_timeline_tail(&line) <= clock);
	}
}

static void run_tests(void)
{
	the_tail_is_dated_within_a_tenth_of_its_age();
	churn_at_the_head_does_not_make_the_tail_young();
	the_tail_is_never_in_the_future();
}
