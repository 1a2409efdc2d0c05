/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STRATA_POLICY_TIMELINE_H
#define _STRATA_POLICY_TIMELINE_H

/* Eight segments put the tail within an eighth of an even queue, which is the margin of a tie. */
#define STRATA_NR_MARKS	9

/* The first @position pages ever queued had all entered by @clock. */
struct strata_mark {
	unsigned long position;
	unsigned long clock;
};

/**
 * struct strata_timeline - when a queue's pages entered it; valid when zeroed
 * @passed: the position of the tail, which the owner advances as it scans
 * @last: the index of the newest mark
 * @marks: in time order, from the last one at or before the tail
 */
struct strata_timeline {
	unsigned long passed;
	unsigned int last;
	struct strata_mark marks[STRATA_NR_MARKS];
};

void strata_timeline_mark(struct strata_timeline *line, unsigned long nr_queued,
			  unsigned long clock);
unsigned long strata_timeline_tail(const struct strata_timeline *line);

#endif /* _STRATA_POLICY_TIMELINE_H */
