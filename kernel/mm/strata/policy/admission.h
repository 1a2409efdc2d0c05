/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STRATA_POLICY_ADMISSION_H
#define _STRATA_POLICY_ADMISSION_H

#include <linux/types.h>

/**
 * struct strata_admission - one type's admission test; valid when zeroed
 * @target: the pages that probation should hold
 * @min_size: the least size of the type in the last period, and in this one
 * @period_start: the clock when this period began
 * @visited: protected pages visited since @decay_share was updated
 * @decayed: those of them that lost a count
 * @decay_share: the moving average of @decayed per @visited
 * @decay_lap: the moving average of a lap's length, weighted by decays
 */
struct strata_admission {
	unsigned long target;
	unsigned long min_size[2];
	unsigned long period_start;
	unsigned long visited;
	unsigned long decayed;
	unsigned long decay_share;
	unsigned long decay_lap;
};

/**
 * struct strata_candidate - a folio that has come back
 * @origin: the tier or the enum strata_origin that it was evicted from
 * @distance: the clock's advance since its last known use
 * @horizon: see strata_admission_horizon()
 * @target: probation's present target
 */
struct strata_candidate {
	unsigned int origin;
	unsigned long distance;
	unsigned long horizon;
	unsigned long target;
};

void strata_admission_resize(struct strata_admission *adm, long change, unsigned long size);
void strata_admission_track_size(struct strata_admission *adm, unsigned long size,
				 unsigned long clock);
bool strata_admission_has_room(const struct strata_admission *adm, unsigned long protected);
void strata_admission_observe(struct strata_admission *adm, unsigned long visited,
			      unsigned long decayed, unsigned long lap, unsigned long size);
unsigned long strata_admission_horizon(const struct strata_admission *adm, unsigned long lap);
bool strata_admission_wins(const struct strata_candidate *cand);
int strata_admission_vote(const struct strata_candidate *cand);

#endif /* _STRATA_POLICY_ADMISSION_H */
