// SPDX-License-Identifier: GPL-2.0
/*
 * replay read|mmap|mmap-random|anon TRACE PAGES FILE [THINK_US]
 *
 * Touches the pages that TRACE lists, as 32-bit numbers below PAGES.
 */
#include "common.h"

/* Going idle is slow to emulate, so the time to think is taken in lumps. */
#define ACCESSES_PER_SLEEP	256

static void think(size_t access, uint64_t microseconds)
{
	if (microseconds && access % ACCESSES_PER_SLEEP == 0)
		usleep(microseconds * ACCESSES_PER_SLEEP);
}

int main(int argc, char **argv)
{
	size_t length, pages, think_us;
	const uint32_t *trace;
	int trace_fd;

	if (argc != 5 && argc != 6)
		errx(2, "usage: replay read|mmap|mmap-random|anon TRACE PAGES FILE [THINK_US]");
	trace_fd = open_or_die(argv[2], O_RDONLY);
	length = lseek(trace_fd, 0, SEEK_END) / sizeof(*trace);
	trace = (const uint32_t *)map_or_die(trace_fd, length * sizeof(*trace));
	pages = parse_number(argv[3]);
	think_us = argv[5] ? parse_number(argv[5]) : 0;

	if (!strcmp(argv[1], "read")) {
		int file = open_or_die(argv[4], O_RDONLY);

		for (size_t i = 0; i < length; think(++i, think_us))
			read_page(file, trace[i]);
	} else if (!strcmp(argv[1], "mmap") || !strcmp(argv[1], "mmap-random")) {
		char *start = map_or_die(open_or_die(argv[4], O_RDONLY), pages * PAGE);

		if (strcmp(argv[1], "mmap") && madvise(start, pages * PAGE, MADV_RANDOM))
			err(1, "madvise");
		for (size_t i = 0; i < length; think(++i, think_us))
			load_page(start, trace[i]);
	} else if (!strcmp(argv[1], "anon")) {
		char *start = map_or_die(-1, pages * PAGE), *seen = map_or_die(-1, pages);

		for (size_t i = 0; i < length; think(++i, think_us)) {
			stamp_page(start, trace[i], !seen[trace[i]]);
			seen[trace[i]] = 1;
		}
	} else {
		errx(2, "no such way to replay: %s", argv[1]);
	}
	return 0;
}
