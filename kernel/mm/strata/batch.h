/* SPDX-License-Identifier: GPL-2.0 */
/* One step of the reclaim loop: isolate.c fills a batch and evict.c empties it. */
#ifndef _STRATA_BATCH_H
#define _STRATA_BATCH_H

#include "bridge.h"
#include "folio.h"

/*
 * A visit that leaves its folio on the lists is cheap, but there may be a whole
 * lap of them to make. This many are allowed for each page wanted, which bounds
 * both the time under lru_lock and the latency of direct reclaim.
 */
#define STRATA_VISITS_PER_PAGE	16

/**
 * struct strata_batch - folios on their way out
 * @req: on whose behalf
 * @last_seq: the youngest generation to take from, or ULONG_MAX
 * @urgent: see struct strata_visit
 * @protected_first: whatever the queues' shares say
 * @folios: the isolated folios, with PG_active still naming their queue
 * @visited: pages that were looked at, not counting those skipped
 * @verdicts: pages by what became of them
 * @out: what the rest of mm is told
 */
struct strata_batch {
	const struct strata_request *req;
	unsigned long last_seq;
	bool urgent;
	bool protected_first;
	struct list_head folios;
	unsigned long visited;
	unsigned long verdicts[STRATA_NR_VERDICTS];
	struct strata_outcome out;
};

static inline enum strata_class strata_destination(enum strata_verdict verdict,
						   enum strata_class from)
{
	return verdict == STRATA_PROMOTE || verdict == STRATA_FILL ? STRATA_PROTECTED : from;
}

static inline struct strata_visit strata_batch_visit(const struct strata_batch *batch,
						     struct folio *folio)
{
	return (struct strata_visit) {
		.protected = folio_test_active(folio),
		.mapped = folio_mapped(folio),
		.urgent = batch->urgent || !strata_uses(STRATA_FREQUENCY),
	};
}

/* isolate.c */
void strata_isolate(struct strata_batch *batch);

/* evict.c */
void strata_evict(struct strata_batch *batch);

/* throttle.c */
bool strata_tend_writeback(const struct strata_batch *batch);
void strata_limit_isolation(const struct strata_request *req);

#endif /* _STRATA_BATCH_H */
