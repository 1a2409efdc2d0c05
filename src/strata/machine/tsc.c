// SPDX-License-Identifier: GPL-2.0
/* Prints the rate of the host's time-stamp counter, in kHz. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

struct reading {
	unsigned long long ticks;
	double ms;
};

/* The tightest of many, since a busy host can take the CPU away between the two clocks. */
static struct reading read_both(void)
{
	unsigned long long least = -1ULL;
	struct reading best = {};

	for (int attempt = 0; attempt < 100; attempt++) {
		unsigned long long before = __rdtsc(), gap;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC, &now);
		gap = __rdtsc() - before;
		if (gap < least) {
			least = gap;
			best = (struct reading) { before, now.tv_sec * 1e3 + now.tv_nsec / 1e6 };
		}
	}
	return best;
}

int main(void)
{
	struct reading first = read_both(), last;

	usleep(20000);
	last = read_both();
	printf("%.0f\n", (last.ticks - first.ticks) / (last.ms - first.ms));
	return 0;
}
