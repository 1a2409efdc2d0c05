// SPDX-License-Identifier: GPL-2.0
/*
 * A folio has no room for a time stamp, but a queue is in time order. So plot
 * the clock against the number of pages queued so far, keep the few points
 * that best describe the curve, and read off when the tail entered.
 */
#include <linux/limits.h>
#include <linux/string.h>

#include "timeline.h"

#define FRACTION_SHIFT	12

static void drop_mark(struct strata_timeline *line, unsigned int index)
{
	memmove(&line->marks[index], &line->marks[index + 1],
		(line->last - index) * sizeof(line->marks[0]));
	line->last--;
}

/* Twice the area that the curve gains or loses without @mark. */
static unsigned long significance(const struct strata_mark *mark)
{
	const struct strata_mark *prev = mark - 1, *next = mark + 1;
	unsigned long a = (mark->position - prev->position) * (next->clock - prev->clock);
	unsigned long b = (next->position - prev->position) * (mark->clock - prev->clock);

	return a > b ? a - b : b - a;
}

static unsigned int least_significant(const struct strata_timeline *line)
{
	unsigned long least = ULONG_MAX;
	unsigned int i, index = 1;

	for (i = 1; i < line->last; i++) {
		unsigned long area = significance(&line->marks[i]);

		if (area < least) {
			least = area;
			index = i;
		}
	}
	return index;
}

/* Record that the @nr_queued pages now in the queue had entered by @clock. */
void strata_timeline_mark(struct strata_timeline *line, unsigned long nr_queued,
			  unsigned long clock)
{
	unsigned long head = line->passed + nr_queued;
	unsigned int i;

	/*
	 * Pages also leave from the middle, unseen. Take them to have been
	 * the newest: a tail that looks too old is soon scanned and corrected,
	 * while one that looks too young could keep stale folios for ever.
	 */
	for (i = line->last; line->marks[i].position > head; i--)
		line->marks[i].position = head;

	while (line->last && line->marks[1].position <= line->passed)
		drop_mark(line, 0);
	if (line->last == STRATA_NR_MARKS - 1)
		drop_mark(line, least_significant(line));

	line->marks[++line->last] = (struct strata_mark) { head, clock };
}

/* When the page at the tail entered the queue. */
unsigned long strata_timeline_tail(const struct strata_timeline *line)
{
	const struct strata_mark *prev = line->marks, *next;
	unsigned long fraction;

	for (next = prev + 1; next <= &line->marks[line->last]; prev = next++) {
		if (next->position <= line->passed)
			continue;
		fraction = ((line->passed - prev->position) << FRACTION_SHIFT) /
			   (next->position - prev->position);
		return prev->clock + ((next->clock - prev->clock) * fraction >> FRACTION_SHIFT);
	}
	return prev->clock;
}
