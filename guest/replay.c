// SPDX-License-Identifier: GPL-2.0
/*
 * replay read|mmap|mmap-random|anon TRACE PAGES DISK
 *
 * Touches the pages that TRACE lists, as 32-bit numbers below PAGES.
 */
#include "common.h"

int main(int argc, char **argv)
{
	const uint32_t *trace;
	size_t length, pages;
	int trace_fd;

	if (argc != 5)
		errx(2, "usage: replay read|mmap|mmap-random|anon TRACE PAGES DISK");
	trace_fd = open_or_die(argv[2], O_RDONLY);
	length = lseek(trace_fd, 0, SEEK_END) / sizeof(*trace);
	trace = (const uint32_t *)map_or_die(trace_fd, length * sizeof(*trace));
	pages = parse_number(argv[3]);

	if (!strcmp(argv[1], "read")) {
		int disk = open_or_die(argv[4], O_RDONLY);

		for (size_t i = 0; i < length; i++)
			read_page(disk, trace[i]);
	} else if (!strcmp(argv[1], "mmap") || !strcmp(argv[1], "mmap-random")) {
		char *start = map_or_die(open_or_die(argv[4], O_RDONLY), pages * PAGE);

		if (strcmp(argv[1], "mmap") && madvise(start, pages * PAGE, MADV_RANDOM))
			err(1, "madvise");
		for (size_t i = 0; i < length; i++)
			load_page(start, trace[i]);
	} else if (!strcmp(argv[1], "anon")) {
		char *start = map_or_die(-1, pages * PAGE), *seen = map_or_die(-1, pages);

		for (size_t i = 0; i < length; i++) {
			stamp_page(start, trace[i], !seen[trace[i]]);
			seen[trace[i]] = 1;
		}
	} else {
		errx(2, "no such way to replay: %s", argv[1]);
	}
	return 0;
}
