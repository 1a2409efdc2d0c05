/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STRATA_POLICY_ADMISSION_H
#define _STRATA_POLICY_ADMISSION_H

#include <linux/types.h>

/**
 * struct strata_horizon - what the protected tail's idle time is made from; valid when zeroed
 * @lag: how long before they entered the queue its folios may have last been used
 * @decay_lap: the moving average of a lap's length, weighted by decays
 * @decay_share: the moving average of @decayed per @visited
 * @visited: protected pages visited since @decay_share was updated
 * @decayed: those of them that lost a count
 */
struct strata_horizon {
	unsigned long lag;
	unsigned long decay_lap;
	unsigned int decay_share;
	unsigned int visited;
	unsigned int decayed;
};

/**
 * struct strata_candidate - a folio that has come back
 * @origin: the tier or the enum strata_origin that it was evicted from
 * @distance: the clock's advance since its last known use
 * @horizon: see strata_horizon()
 * @lag: the part of @horizon that is only a presumption
 */
struct strata_candidate {
	unsigned int origin;
	unsigned long distance;
	unsigned long horizon;
	unsigned long lag;
};

void strata_horizon_note_entries(struct strata_horizon *hor, unsigned long entered,
				 unsigned long promoted, unsigned long probation_lap,
				 unsigned long nr_protected);
void strata_horizon_note_decay(struct strata_horizon *hor, unsigned long visited,
			       unsigned long decayed, unsigned long lap, unsigned long size);
unsigned long strata_horizon(const struct strata_horizon *hor, unsigned long lap);
void strata_stretch_distance(struct strata_candidate *cand, unsigned int discount);
bool strata_is_within_horizon(const struct strata_candidate *cand);
bool strata_admission_wins(const struct strata_candidate *cand);

#endif /* _STRATA_POLICY_ADMISSION_H */
