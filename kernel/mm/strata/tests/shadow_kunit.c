// SPDX-License-Identifier: GPL-2.0
/* What a shadow entry holds, and what a refault makes of it. */
#include "../policy/token.h"
#include "fixture.h"

static struct strata_shadow evict(struct kunit *test)
{
	test_visit(test);
	KUNIT_ASSERT_TRUE(test, xa_is_value(test_entry(test)));
	return strata_workingset_unpack(test_entry(test));
}

static void the_fields_do_not_overlap(struct kunit *test)
{
	unsigned int full;

	/* Each field with all of its bits or none, in every combination. */
	for (full = 0; full < 8; full++) {
		struct strata_shadow out, in = {
			.memcg_id = full & 1 ? BIT(MEM_CGROUP_ID_SHIFT) - 1 : 0,
			.token = full & 2 ? BIT(strata_workingset_token_bits()) - 1 : 0,
			.workingset = full & 4,
			.pgdat = NODE_DATA(first_memory_node),
		};
		void *entry = strata_workingset_pack(&in);

		KUNIT_EXPECT_TRUE(test, xa_is_value(entry));
		out = strata_workingset_unpack(entry);
		KUNIT_EXPECT_EQ(test, out.memcg_id, in.memcg_id);
		KUNIT_EXPECT_EQ(test, out.token, in.token);
		KUNIT_EXPECT_EQ(test, out.workingset, in.workingset);
		KUNIT_EXPECT_PTR_EQ(test, out.pgdat, in.pgdat);
	}
}

static void distance_survives_the_stamp_wrapping(struct kunit *test)
{
	unsigned long nr_pages;

	for (nr_pages = SZ_1K; nr_pages <= SZ_1T; nr_pages *= 32) {
		struct strata_token_format format =
			strata_token_format(strata_workingset_token_bits(), nr_pages);
		unsigned long then = BIT(format.stamp_bits + format.shift) - 1;
		struct strata_shadow shadow = {
			.pgdat = NODE_DATA(first_memory_node),
			.token = strata_token_pack(format, STRATA_FROM_PROTECTED, then),
		};
		void *entry = strata_workingset_pack(&shadow);
		unsigned long token = strata_workingset_unpack(entry).token;

		KUNIT_EXPECT_EQ(test, strata_token_origin(token), STRATA_FROM_PROTECTED);
		KUNIT_EXPECT_EQ(test, strata_token_distance(format, token, then + 32 * nr_pages),
				32 * nr_pages);
	}
}

static void the_entry_says_where_the_folio_came_from(struct kunit *test)
{
	struct strata_shadow shadow;

	test_read_in(test, 0);
	KUNIT_EXPECT_EQ(test, strata_token_origin(evict(test).token), STRATA_FROM_UNREAD);

	folio_mark_accessed(test_read_in(test, 0));
	shadow = evict(test);
	KUNIT_EXPECT_EQ(test, strata_token_origin(shadow.token), 0);
	KUNIT_EXPECT_FALSE(test, shadow.workingset);
	KUNIT_EXPECT_EQ(test, shadow.memcg_id, strata_shadow_id(lruvec_memcg(test_lruvec())));
	KUNIT_EXPECT_PTR_EQ(test, shadow.pgdat, lruvec_pgdat(test_lruvec()));
}

static void a_protected_folio_comes_back_as_working_set(struct kunit *test)
{
	struct strata_shadow shadow;

	test_protected_folio(test);
	shadow = evict(test);
	KUNIT_EXPECT_EQ(test, strata_token_origin(shadow.token), STRATA_FROM_PROTECTED);
	KUNIT_EXPECT_TRUE(test, shadow.workingset);
	KUNIT_EXPECT_TRUE(test, folio_test_workingset(test_read_in(test, 0)));
}

static void the_entry_of_a_dead_cgroup_earns_nothing(struct kunit *test)
{
	struct strata_shadow shadow;
	struct folio *folio;

	if (mem_cgroup_disabled())
		kunit_skip(test, "needs memory cgroups");

	test_protected_folio(test);
	shadow = evict(test);
	shadow.memcg_id = BIT(MEM_CGROUP_ID_SHIFT) - 1;
	xa_store_irq(&test_mapping(test)->i_pages, 0, strata_workingset_pack(&shadow), GFP_KERNEL);

	folio = test_read_in(test, 0);
	KUNIT_EXPECT_FALSE(test, folio_test_active(folio));
	KUNIT_EXPECT_FALSE(test, folio_test_workingset(folio));
}

/* The classic LRU's entries outlive a switch, and their token is any number. */
static void any_token_has_an_origin(struct kunit *test)
{
	unsigned long token;

	for (token = 0; token < BIT(STRATA_ORIGIN_BITS + 1); token++)
		KUNIT_EXPECT_LT(test, strata_token_origin(token), STRATA_NR_ORIGINS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_fields_do_not_overlap),
	KUNIT_CASE(distance_survives_the_stamp_wrapping),
	KUNIT_CASE(the_entry_says_where_the_folio_came_from),
	KUNIT_CASE(a_protected_folio_comes_back_as_working_set),
	KUNIT_CASE(the_entry_of_a_dead_cgroup_earns_nothing),
	KUNIT_CASE(any_token_has_an_origin),
	{}
};

static struct kunit_suite suite = {
	.name = "strata_shadow",
	.init = test_open_file,
	.exit = test_close_file,
	.test_cases = cases,
};

kunit_test_suite(suite);
