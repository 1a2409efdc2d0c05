/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STRATA_POLICY_SHARE_H
#define _STRATA_POLICY_SHARE_H

#include "admission.h"

/**
 * struct strata_share - how a type is divided between its queues; valid when zeroed
 * @target: the pages that probation should hold
 * @min_size: the least size of the type in the last period, and in this one
 * @period_start: the clock when this period began
 * @to_fill: the pages that loops have earned a place for
 * @guessed: the pages that were filled without that
 */
struct strata_share {
	unsigned long target;
	unsigned long min_size[2];
	unsigned long period_start;
	unsigned int to_fill;
	unsigned int guessed;
};

void strata_share_track_size(struct strata_share *share, unsigned long size, unsigned long clock);
void strata_share_adjust(struct strata_share *share, long votes, unsigned long nr_looped,
			 unsigned long nr_protected, unsigned long size);
unsigned long strata_share_room(const struct strata_share *share);
unsigned long strata_share_on_trust(const struct strata_share *share);
bool strata_share_fill(struct strata_share *share, unsigned long nr_pages, bool mapped);
int strata_share_vote(const struct strata_share *share, const struct strata_candidate *cand,
		      unsigned long size);
long strata_share_busy_votes(unsigned long nr_visited);
bool strata_is_looping(const struct strata_candidate *cand, unsigned long size);

#endif /* _STRATA_POLICY_SHARE_H */
