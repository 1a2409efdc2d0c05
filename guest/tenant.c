// SPDX-License-Identifier: GPL-2.0
/*
 * tenant read|mmap random|stream DISK PAGES READS SEED
 *
 * Reads pages until it has made READS reads, or with 0 until it gets SIGTERM.
 * Then prints its reads, its seconds, and how many reads took under 10 us, under
 * 100 us, and so on up to 100 ms, and longer. SIGUSR1 restarts the counts.
 */
#include <signal.h>

#include "common.h"

#define NR_BUCKETS	6
#define FIRST_BUCKET_NS	10000

static volatile sig_atomic_t stopped, restarted;

static void on_signal(int number)
{
	if (number == SIGTERM)
		stopped = 1;
	else
		restarted = 1;
}

static int bucket_of(uint64_t ns)
{
	int bucket = 0;

	for (uint64_t bound = FIRST_BUCKET_NS; ns >= bound && bucket < NR_BUCKETS - 1; bound *= 10)
		bucket++;
	return bucket;
}

int main(int argc, char **argv)
{
	uint64_t histogram[NR_BUCKETS] = {}, pages, limit, seed, reads, start, last;
	const char *mapping = NULL;
	int disk, streaming;

	if (argc != 7)
		errx(2, "usage: tenant read|mmap random|stream DISK PAGES READS SEED");
	signal(SIGTERM, on_signal);
	signal(SIGUSR1, on_signal);
	streaming = !strcmp(argv[2], "stream");
	disk = open_or_die(argv[3], O_RDONLY);
	pages = parse_number(argv[4]);
	limit = parse_number(argv[5]) ?: UINT64_MAX;
	seed = parse_number(argv[6]);
	if (!strcmp(argv[1], "mmap"))
		mapping = map_or_die(disk, pages * PAGE);

	start = last = now_ns();
	for (reads = 0; reads < limit && !stopped; reads++) {
		uint64_t page = streaming ? reads % pages : random_below(&seed, pages), now;

		if (restarted) {
			restarted = reads = 0;
			start = last;
			memset(histogram, 0, sizeof(histogram));
		}
		if (mapping)
			load_page(mapping, page);
		else
			read_page(disk, page);
		now = now_ns();
		histogram[bucket_of(now - last)]++;
		last = now;
	}

	printf("%lu %.6f", reads, (last - start) / 1e9);
	for (int bucket = 0; bucket < NR_BUCKETS; bucket++)
		printf(" %lu", histogram[bucket]);
	putchar('\n');
	return 0;
}
