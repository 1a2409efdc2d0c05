#include "check.h"
#include "share.h"
#include "use.h"

#define SIZE 16000

static struct strata_share settled(unsigned long target)
{
	return (struct strata_share) { .target = target, .min_size = { SIZE, SIZE } };
}

static int vote(unsigned int origin, unsigned long distance, unsigned long horizon)
{
	struct strata_share share = settled(500);

	return strata_share_vote(&share, &(struct strata_candidate) { origin, distance, horizon },
				 SIZE);
}

static void refaults_vote_on_the_size_of_probation(void)
{
	CHECK(vote(0, 4000, 8000) > 0);
	CHECK(vote(0, 9000, 8000) < 0);
	CHECK(vote(0, 2 * SIZE, 9 * SIZE) < 0);
	CHECK(vote(STRATA_FROM_PROTECTED, 4000, 8000) < 0);
	CHECK(vote(STRATA_FROM_UNREAD, 600, 0) > 0);
	CHECK(vote(STRATA_FROM_UNREAD, 9000, 8000) == 0);
	/* A log's consumer, behind a protected queue that is stale. */
	CHECK(vote(STRATA_FROM_UNREAD, 10000, 90000) > 0);
}

static void the_target_stays_within_its_bounds(void)
{
	struct strata_share share = {};

	REPEAT(10000) {
		unsigned long size = between(0, 1UL << between(1, 34));

		strata_share_track_size(&share, size, repeat * (1UL << 34));
		strata_share_adjust(&share, between(0, 2 * size) - size, between(0, 1U << 31),
				    between(0, size), size);
		CHECK(share.target >= size / 50 && share.target <= size - size / 8);
		CHECK(size < 2048 || share.target >= 256);
		CHECK(share.to_fill <= size && strata_share_room(&share) <= size - share.target);
	}
}

static void the_swell_between_bursts_is_not_room(void)
{
	struct strata_share share = { .target = 500 };
	unsigned long clock = 20000;

	strata_share_track_size(&share, 20000, clock);
	CHECK(strata_share_room(&share) > 19000);
	REPEAT(100) {
		strata_share_track_size(&share, 18000, clock);
		strata_share_track_size(&share, 20000, clock += 2000);
		CHECK(strata_share_room(&share) > 17000 && strata_share_room(&share) <= 17500);
	}
	strata_share_track_size(&share, 60000, clock + 40000);
	CHECK(strata_share_room(&share) > 50000);
}

static void only_a_loop_or_a_mapping_fills(void)
{
	struct strata_share share = settled(500);
	int filled = 0;

	CHECK(!strata_share_fill(&share, 1, false));
	CHECK(strata_share_fill(&share, 1, true));
	strata_share_adjust(&share, -10, 10, 0, SIZE);
	while (strata_share_fill(&share, 1, false))
		filled++;
	CHECK(filled == 640);

	CHECK(strata_is_looping(&(struct strata_candidate) { 0, 2 * SIZE, 100 }, SIZE));
	CHECK(!strata_is_looping(&(struct strata_candidate) { 0, 2 * SIZE, 3 * SIZE }, SIZE));
	CHECK(!strata_is_looping(&(struct strata_candidate) { 0, 50 * SIZE, 100 }, SIZE));
}

static void a_guess_is_taken_back_faster_than_what_was_earned(void)
{
	struct strata_share earned = settled(500), guessed = settled(500);

	strata_share_fill(&guessed, 15000, true);
	strata_share_adjust(&earned, 100, 0, 15000, SIZE);
	strata_share_adjust(&guessed, 100, 0, 15000, SIZE);
	CHECK(earned.target == 600 && guessed.target > 2000);
}

static void a_few_winners_make_the_protected_queue_pay(void)
{
	struct strata_share share = settled(500);

	CHECK(strata_share_on_trust(&share) == SIZE / 2);
	strata_share_adjust(&share, 1200, 0, SIZE / 2, SIZE);
	CHECK(share.target > SIZE / 2);
	CHECK(strata_share_on_trust(&share) == SIZE - share.target);
}

static void run_tests(void)
{
	refaults_vote_on_the_size_of_probation();
	the_target_stays_within_its_bounds();
	the_swell_between_bursts_is_not_room();
	only_a_loop_or_a_mapping_fills();
	a_guess_is_taken_back_faster_than_what_was_earned();
	a_few_winners_make_the_protected_queue_pay();
}
