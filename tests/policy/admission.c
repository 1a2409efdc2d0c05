#include "admission.h"
#include "check.h"
#include "use.h"

static struct strata_candidate back(unsigned int origin, unsigned long distance)
{
	return (struct strata_candidate) { origin, distance, .horizon = 8000, .target = 500 };
}

#define WINS(...) ({ struct strata_candidate r = back(__VA_ARGS__); strata_admission_wins(&r); })
#define VOTE(...) ({ struct strata_candidate r = back(__VA_ARGS__); strata_admission_vote(&r); })

static void only_a_clearly_more_recent_folio_wins(void)
{
	CHECK(WINS(0, 4000));
	CHECK(WINS(STRATA_FROM_PROTECTED, 4000));
	CHECK(!WINS(0, 7900));
	CHECK(!WINS(0, 90000));
	CHECK(!WINS(STRATA_FROM_UNREAD, 1));
}

static void refaults_vote_on_the_size_of_probation(void)
{
	CHECK(VOTE(0, 4000) > 0);
	CHECK(VOTE(0, 9000) < 0);
	CHECK(VOTE(STRATA_FROM_PROTECTED, 4000) < 0);
	CHECK(VOTE(STRATA_FROM_UNREAD, 600) > 0);
	CHECK(VOTE(STRATA_FROM_UNREAD, 9000) == 0);
}

static void the_target_stays_within_its_bounds(void)
{
	struct strata_admission adm = {};

	REPEAT(10000) {
		unsigned long size = between(0, 1UL << between(1, 34));

		strata_admission_resize(&adm, between(0, 2 * size) - size, size);
		CHECK(adm.target >= size / 50 && adm.target <= size / 2);
		CHECK(size < 2048 || adm.target >= 256);
	}
}

static void the_swell_between_bursts_is_not_room(void)
{
	struct strata_admission adm = { .target = 500 };
	unsigned long clock = 20000;

	strata_admission_track_size(&adm, 20000, clock);
	CHECK(strata_admission_has_room(&adm, 19000));
	REPEAT(100) {
		strata_admission_track_size(&adm, 18000, clock);
		strata_admission_track_size(&adm, 20000, clock += 2000);
		CHECK(!strata_admission_has_room(&adm, 17500));
		CHECK(strata_admission_has_room(&adm, 17000));
	}
	strata_admission_track_size(&adm, 60000, clock + 40000);
	CHECK(strata_admission_has_room(&adm, 50000));
}

static void decay_widens_the_horizon_until_it_stops(void)
{
	struct strata_admission adm = {};

	CHECK(strata_admission_horizon(&adm, 1000) == 1000);
	REPEAT(2000)
		strata_admission_observe(&adm, 64, 32, 1000, 16000);
	CHECK(gap(strata_admission_horizon(&adm, 1000), 2500) < 100);
	REPEAT(2000)
		strata_admission_observe(&adm, 64, 0, 1000, 16000);
	CHECK(strata_admission_horizon(&adm, 1000) == 1000);
}

static void run_tests(void)
{
	only_a_clearly_more_recent_folio_wins();
	refaults_vote_on_the_size_of_probation();
	the_target_stays_within_its_bounds();
	the_swell_between_bursts_is_not_room();
	decay_widens_the_horizon_until_it_stops();
}
