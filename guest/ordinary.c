// SPDX-License-Identifier: GPL-2.0
/*
 * ordinary [on NODE] LOAD ARG...
 *
 * What everyday programs do to files. Reads and writes are of 64 KiB unless said.
 *
 *   now                          prints the microseconds since boot
 *   read FILE TIMES              from start to end; prints its longest wait for 1 MiB, in ms
 *   follow FILE LAG              two readers, one LAG behind the other
 *   log FILE SIZE LAG            appends at 30 MiB/s, and reads LAG behind
 *   journal FILE RING COMMITS SEED
 *                                random 8 KiB reads and writes, and a ring that is never read
 *   latest FILE SIZE AGE SEED    appends, and reads 4 KiB records of mean age AGE
 *   mapped FILE HEAP LAG SEED    uses a heap, and touches a mapped file twice, LAG apart. Unless
 *                                SEED is 0, its pieces of 256 KiB come in random order.
 *   lookups FILE SIZE TABLE OFFSET COUNT LAPS DROP SEED
 *                                scans TABLE from OFFSET, with COUNT random pages of FILE for
 *                                each read. If DROP is 1, the scan drops its cache.
 */
#include <linux/mempolicy.h>
#include <sys/syscall.h>

#include "common.h"

#define MIB		(1UL << 20)
#define CHUNK		(64UL << 10)
#define SYNC_BYTES	(4 * MIB)
#define LOG_RATE	(30 * MIB)

#define BLOCK			(8UL << 10)
#define READS_A_COMMIT		16
#define RING_BYTES_A_COMMIT	(32UL << 10)
#define READS_A_CHUNK		32
#define HEAP_TOUCHES_A_CHUNK	256
#define PIECE_PAGES		64

static char buffer[CHUNK];

static size_t size_of(int fd)
{
	return lseek(fd, 0, SEEK_END) / CHUNK * CHUNK;
}

static void get(int fd, size_t offset, size_t length)
{
	if (pread(fd, buffer, length, offset) != (ssize_t)length)
		err(1, "reading at %zu", offset);
}

static void put(int fd, size_t offset, size_t length)
{
	if (pwrite(fd, buffer, length, offset) != (ssize_t)length)
		err(1, "writing at %zu", offset);
}

/* Returns true if it has just synced. */
static int append(int fd, size_t offset, size_t length)
{
	put(fd, offset, length);
	if ((offset + length) % SYNC_BYTES)
		return 0;
	if (fdatasync(fd))
		err(1, "fdatasync");
	return 1;
}

static void print_time(char **args)
{
	printf("%lu\n", now_ns() / 1000);
}

static void read_through(char **args)
{
	int fd = open_or_die(args[0], O_RDONLY);
	uint64_t last = now_ns(), longest = 0;
	size_t size = size_of(fd);

	for (size_t times = parse_number(args[1]); times; times--) {
		for (size_t at = 0; at < size; at += CHUNK) {
			get(fd, at, CHUNK);
			if ((at + CHUNK) % MIB == 0) {
				uint64_t now = now_ns();

				longest = now - last > longest ? now - last : longest;
				last = now;
			}
		}
	}
	printf("%.3f\n", longest / 1e6);
}

static void follow(char **args)
{
	int leader = open_or_die(args[0], O_RDONLY), follower = open_or_die(args[0], O_RDONLY);
	size_t size = size_of(leader), lag = parse_number(args[1]) / CHUNK * CHUNK;

	for (size_t at = 0; at < size + lag; at += CHUNK) {
		if (at < size)
			get(leader, at, CHUNK);
		if (at >= lag)
			get(follower, at - lag, CHUNK);
	}
}

static void tail_log(char **args)
{
	int writer = open_or_die(args[0], O_WRONLY), consumer = open_or_die(args[0], O_RDONLY);
	size_t size = parse_number(args[1]), lag = parse_number(args[2]) / CHUNK * CHUNK;
	uint64_t start = now_ns();

	for (size_t at = 0; at < size; at += CHUNK) {
		if (append(writer, at, CHUNK)) {
			uint64_t due = start + at / MIB * 1000000000 / (LOG_RATE / MIB), now = now_ns();

			if (due > now)
				usleep((due - now) / 1000);
		}
		if (at >= lag)
			get(consumer, at - lag, CHUNK);
	}
}

static void journal(char **args)
{
	int data = open_or_die(args[0], O_RDWR), ring = open_or_die(args[1], O_WRONLY);
	size_t blocks = size_of(data) / BLOCK, ring_size = size_of(ring);
	uint64_t commits = parse_number(args[2]), seed = parse_number(args[3]);

	for (uint64_t commit = 0; commit < commits; commit++) {
		for (int nr = 0; nr < READS_A_COMMIT; nr++)
			get(data, random_below(&seed, blocks) * BLOCK, BLOCK);
		put(data, random_below(&seed, blocks) * BLOCK, BLOCK);
		append(ring, commit * RING_BYTES_A_COMMIT % ring_size, RING_BYTES_A_COMMIT);
	}
}

/* Exponential with a mean of @mean, by von Neumann's method, which needs no logarithm. */
static uint64_t exponential(uint64_t *seed, uint64_t mean)
{
	for (uint64_t whole = 0;; whole += mean) {
		uint64_t first = random_below(seed, mean), last = first, next;
		int run = 1;

		for (; (next = random_below(seed, mean)) < last; run++)
			last = next;
		if (run % 2)
			return whole + first;
	}
}

static void latest(char **args)
{
	int writer = open_or_die(args[0], O_WRONLY), reader = open_or_die(args[0], O_RDONLY);
	size_t size = parse_number(args[1]), mean = parse_number(args[2]) / PAGE;
	uint64_t seed = parse_number(args[3]);

	for (size_t at = 0; at < size; at += CHUNK) {
		size_t nr_pages = (at + CHUNK) / PAGE;

		append(writer, at, CHUNK);
		for (int nr = 0; nr < READS_A_CHUNK; nr++) {
			size_t age = exponential(&seed, mean);

			if (age < nr_pages)
				get(reader, (nr_pages - 1 - age) * PAGE, PAGE);
		}
	}
}

/* The numbers below @count, shuffled unless @seed is 0. */
static size_t *in_order_of(uint64_t seed, size_t count)
{
	size_t *order = (size_t *)map_or_die(-1, count * sizeof(*order));

	for (size_t last = 0; last < count; last++) {
		size_t other = seed ? random_below(&seed, last + 1) : last;

		order[last] = order[other];
		order[other] = last;
	}
	return order;
}

static size_t page_at(const size_t *pieces, size_t position)
{
	return pieces[position / PIECE_PAGES] * PIECE_PAGES + position % PIECE_PAGES;
}

static void mapped(char **args)
{
	int fd = open_or_die(args[0], O_RDONLY);
	size_t pages = size_of(fd) / PAGE, heap_pages = parse_number(args[1]) / PAGE;
	size_t lag = parse_number(args[2]) / PAGE, next = 0;
	char *file = map_or_die(fd, pages * PAGE), *heap = map_or_die(-1, heap_pages * PAGE);
	size_t *pieces = in_order_of(parse_number(args[3]), pages / PIECE_PAGES);

	for (size_t page = 0; page < heap_pages; page++)
		stamp_page(heap, page, 1);
	for (size_t at = 0; at < pages / PIECE_PAGES * PIECE_PAGES; at++) {
		load_page(file, page_at(pieces, at));
		if (at >= lag)
			load_page(file, page_at(pieces, at - lag));
		for (int nr = 0; nr < HEAP_TOUCHES_A_CHUNK * PAGE / CHUNK; nr++)
			stamp_page(heap, next++ % heap_pages, 0);
	}
}

static void lookups(char **args)
{
	int set = open_or_die(args[0], O_RDONLY), table = open_or_die(args[2], O_RDONLY);
	size_t pages = parse_number(args[1]) / PAGE, start = parse_number(args[3]);
	uint64_t count = parse_number(args[4]), drop = parse_number(args[6]);
	uint64_t seed = parse_number(args[7]);
	size_t end = size_of(table);

	for (size_t laps = parse_number(args[5]); laps; laps--) {
		for (size_t at = start; at < end; at += CHUNK) {
			get(table, at, CHUNK);
			/* A whole MiB, as a folio that is only partly in the range would stay. */
			if (drop && (at + CHUNK) % MIB == 0)
				posix_fadvise(table, at + CHUNK - MIB, MIB, POSIX_FADV_DONTNEED);
			for (uint64_t nr = 0; nr < count; nr++)
				get(set, random_below(&seed, pages) * PAGE, PAGE);
		}
	}
}

static void allocate_on(uint64_t node)
{
	unsigned long mask = 1UL << node;

	if (syscall(SYS_set_mempolicy, MPOL_PREFERRED, &mask, 8 * sizeof(mask)))
		err(1, "node %lu", node);
}

static const struct {
	const char *name;
	int nr_args;
	void (*run)(char **args);
} loads[] = {
	{ "now", 0, print_time },
	{ "read", 2, read_through }, { "follow", 2, follow }, { "log", 3, tail_log },
	{ "journal", 4, journal }, { "latest", 4, latest }, { "mapped", 4, mapped },
	{ "lookups", 8, lookups },
};

int main(int argc, char **argv)
{
	if (argc > 3 && !strcmp(argv[1], "on")) {
		allocate_on(parse_number(argv[2]));
		argc -= 2;
		argv += 2;
	}
	for (size_t i = 0; i < sizeof(loads) / sizeof(*loads); i++) {
		if (argc == loads[i].nr_args + 2 && !strcmp(argv[1], loads[i].name)) {
			loads[i].run(argv + 2);
			return 0;
		}
	}
	errx(2, "usage: ordinary [on NODE] LOAD ARG...");
}
