/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included at the end of workingset.c. Strata's shadow entries keep that file's
 * layout, so that either engine finds a valid node in the other's.
 */
#ifdef CONFIG_STRATA

#include "bridge.h"
#include "compat.h"

unsigned int strata_workingset_token_bits(void)
{
	return fls_long(STRATA_TOKEN_MASK);
}

void *strata_workingset_pack(const struct strata_shadow *shadow)
{
	return strata_pack_shadow(shadow->memcg_id, shadow->pgdat, shadow->token,
				  shadow->workingset);
}

struct strata_shadow strata_workingset_unpack(void *entry)
{
	struct strata_shadow shadow;

	unpack_shadow(entry, &shadow.memcg_id, &shadow.pgdat, &shadow.token, &shadow.workingset);
	return shadow;
}

/* How far @lruvec's clock has run since the classic LRU wrote @shadow. */
unsigned long strata_workingset_classic_distance(const struct strata_shadow *shadow,
						 struct lruvec *lruvec, bool file)
{
	unsigned long now = atomic_long_read(&lruvec->nonresident_age) >> strata_bucket_order(file);

	return ((now - shadow->token) & STRATA_TOKEN_MASK) << strata_bucket_order(file);
}

#endif /* CONFIG_STRATA */
