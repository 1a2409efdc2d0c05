// SPDX-License-Identifier: GPL-2.0
/*
 * The page tables that are worth a visit. The walk that closes generation n
 * reads filter n, and writes the tables that paid off into filter n + 1.
 * Look-around adds to the one that the next walk reads. A false positive costs
 * one table's scan and a false negative some rmap walks, so there is no lock.
 *
 * The bitmaps hang off MGLRU's idle mm_state, which frees them with the memcg.
 */
#include <linux/bitmap.h>
#include <linux/hash.h>

#include "walk.h"

/*
 * 4 KiB, which also is the size that MGLRU would have left behind. With two
 * probes, 4,096 tables (8 GiB in use) give 5% false positives, and 16,384 give 40%.
 */
#define FILTER_ORDER	15
#define FILTER_BITS	BIT(FILTER_ORDER)
#define NR_PROBES	2

static unsigned long **filter_for(struct lruvec *lruvec, unsigned long seq)
{
	return &lruvec->mm_state.filters[seq % NR_BLOOM_FILTERS];
}

static unsigned int probe(pmd_t *pmd, int nr)
{
	return (hash_ptr(pmd, NR_PROBES * FILTER_ORDER) >> (nr * FILTER_ORDER)) % FILTER_BITS;
}

void strata_bloom_add(struct lruvec *lruvec, unsigned long seq, pmd_t *pmd)
{
	unsigned long *bits = READ_ONCE(*filter_for(lruvec, seq));
	int nr;

	for (nr = 0; bits && nr < NR_PROBES; nr++) {
		if (!test_bit(probe(pmd, nr), bits))
			set_bit(probe(pmd, nr), bits);
	}
}

/* With no filter, every table is worth a visit. */
bool strata_bloom_has(struct lruvec *lruvec, unsigned long seq, pmd_t *pmd)
{
	unsigned long *bits = READ_ONCE(*filter_for(lruvec, seq));
	int nr;

	for (nr = 0; bits && nr < NR_PROBES; nr++) {
		if (!test_bit(probe(pmd, nr), bits))
			return false;
	}
	return true;
}

/* The caller holds STRATA_AGING. */
void strata_bloom_reset(struct lruvec *lruvec, unsigned long seq)
{
	unsigned long **filter = filter_for(lruvec, seq);

	if (*filter) {
		bitmap_zero(*filter, FILTER_BITS);
		return;
	}
	/* Look-around must not see the pointer before the zeroes. */
	smp_store_release(filter, bitmap_zalloc(FILTER_BITS, __GFP_NOMEMALLOC | __GFP_NOWARN));
	if (!*filter)
		strata_count(STRATA_STAT_FILTER_FAILURES, 1);
}
