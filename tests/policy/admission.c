#include "admission.h"
#include "check.h"
#include "use.h"

static bool wins(unsigned int origin, unsigned long distance)
{
	return strata_admission_wins(&(struct strata_candidate) { origin, distance, 8000 });
}

static void only_a_clearly_more_recent_folio_wins(void)
{
	CHECK(wins(0, 4000));
	CHECK(wins(STRATA_FROM_PROTECTED, 4000));
	CHECK(!wins(0, 7900));
	CHECK(!wins(0, 90000));
	CHECK(!wins(STRATA_FROM_UNREAD, 1));
}

static void the_lag_is_no_help_to_a_folio_that_was_protected(void)
{
	CHECK(strata_admission_wins(&(struct strata_candidate) { 0, 4000, 8000, 4000 }));
	CHECK(!strata_admission_wins(&(struct strata_candidate) { STRATA_FROM_PROTECTED, 4000,
								  8000, 4000 }));
}

static unsigned long stretched(unsigned int origin, unsigned long distance)
{
	struct strata_candidate cand = { origin, distance };

	strata_stretch_distance(&cand, 3);
	return cand.distance;
}

static void a_cheap_folio_seems_further_off_unless_it_left_unread(void)
{
	CHECK(stretched(0, 1000) == 8000);
	CHECK(stretched(STRATA_FROM_PROTECTED, -1UL / 2) > -1UL / 2);
	CHECK(stretched(STRATA_FROM_UNREAD, 1000) == 1000);
}

static void decay_widens_the_horizon_until_it_stops(void)
{
	struct strata_horizon hor = {};

	CHECK(strata_horizon(&hor, 1000) == 1000);
	REPEAT(2000)
		strata_horizon_note_decay(&hor, 64, 32, 1000, 16000);
	CHECK(gap(strata_horizon(&hor, 1000), 2500) < 100);
	REPEAT(2000)
		strata_horizon_note_decay(&hor, 64, 0, 1000, 16000);
	CHECK(strata_horizon(&hor, 1000) == 1000);
}

static void promotion_widens_it_by_probations_lap_and_renewal_does_not(void)
{
	struct strata_horizon hor = {};

	for (unsigned long queued = 500; queued <= 8000; queued += 500)
		strata_horizon_note_entries(&hor, 500, 500, 16000, queued);
	CHECK(gap(strata_horizon(&hor, 1000), 17000) < 50);
	REPEAT(200)
		strata_horizon_note_entries(&hor, 500, 0, 16000, 8000);
	CHECK(gap(strata_horizon(&hor, 1000), 1000) < 50);
}

static void run_tests(void)
{
	only_a_clearly_more_recent_folio_wins();
	the_lag_is_no_help_to_a_folio_that_was_protected();
	a_cheap_folio_seems_further_off_unless_it_left_unread();
	decay_widens_the_horizon_until_it_stops();
	promotion_widens_it_by_probations_lap_and_renewal_does_not();
}
