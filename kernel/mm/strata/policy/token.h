/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What Strata keeps in a shadow entry: where the folio was evicted from, and
 * the clock at its last known use. Any bit pattern decodes, since entries
 * outlive a switch of engines.
 */
#ifndef _STRATA_POLICY_TOKEN_H
#define _STRATA_POLICY_TOKEN_H

#include "use.h"

#define STRATA_ORIGIN_BITS	3

/*
 * The stamp spans so many turnovers of memory. An entry that outlives that wraps,
 * and passes for recent one time in 64. The price is 6 of the stamp's bits.
 */
#define STRATA_STAMP_TURNOVERS	64

/**
 * struct strata_token_format - how the clock is fitted into a token
 * @stamp_bits: the bits of the clock that are kept
 * @shift: the low bits of the clock that are dropped
 */
struct strata_token_format {
	unsigned int stamp_bits;
	unsigned int shift;
};

/* Give up resolution until the stamp spans enough turnovers of @nr_pages. */
static inline struct strata_token_format strata_token_format(unsigned int token_bits,
							     unsigned long nr_pages)
{
	struct strata_token_format format = { .stamp_bits = token_bits - STRATA_ORIGIN_BITS };

	while ((STRATA_STAMP_TURNOVERS * nr_pages) >> (format.stamp_bits + format.shift))
		format.shift++;
	return format;
}

static inline unsigned long strata_token_pack(struct strata_token_format format,
					      unsigned int origin, unsigned long clock)
{
	unsigned long stamp = (clock >> format.shift) & ((1UL << format.stamp_bits) - 1);

	return stamp << STRATA_ORIGIN_BITS | origin;
}

static inline unsigned int strata_token_origin(unsigned long token)
{
	unsigned int origin = token & ((1U << STRATA_ORIGIN_BITS) - 1);

	return origin < STRATA_NR_ORIGINS ? origin : STRATA_FROM_UNREAD;
}

static inline unsigned long strata_token_distance(struct strata_token_format format,
						  unsigned long token, unsigned long clock)
{
	unsigned long steps = (clock >> format.shift) - (token >> STRATA_ORIGIN_BITS);

	return (steps & ((1UL << format.stamp_bits) - 1)) << format.shift;
}

#endif /* _STRATA_POLICY_TOKEN_H */
