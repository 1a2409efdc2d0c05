// SPDX-License-Identifier: GPL-2.0
/*
 * workset STEP...
 *
 * Holds regions of memory and uses them step by step. Steps apply to the region
 * that was made or chosen last.
 *
 *   anon SIZE, huge SIZE    anonymous memory, in small or in huge pages
 *   map PATH SIZE           a mapped file
 *   exec PATH SIZE          a file that is mapped as code
 *   open PATH SIZE          a file that is used by read()
 *   use INDEX               go back to an earlier region
 *   touch OFFSET SIZE       each page of a range, in order
 *   stride COUNT            every COUNT-th page
 *   random COUNT            pages at random
 *   mix COUNT               pages at random from all regions
 *   replay PATH             the pages that a file lists, as 32-bit numbers
 *   advise cold|free|pageout|lock|random|sequential|noreuse OFFSET SIZE
 *   unmap                   drop the mapping, and make it again
 *   cachestat               print the file's pages: cached, evicted, and recently evicted
 *   io-flusher              become a task that serves a disk, and so may not wait for one
 *   sleepers COUNT AREAS    fork processes that each have so many mappings, and sleep
 *   forks COUNT             fork processes that exit at once, one after another
 *   seed NUMBER
 *   sh COMMAND              run a command, with the functions of lib.sh
 *   write PATH TEXT
 *   lap NAME                print the nanoseconds since the last lap
 *   own-lap NAME            likewise, less those in which other tasks had the CPU that it wanted
 *   sleep MICROSECONDS
 *   hold                    sleep until killed
 */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common.h"

/* The same on every architecture, and newer than some hosts' headers. */
#define NR_CACHESTAT	451

#define MAX_REGIONS	8
/* As much as a page table maps. */
#define HUGE_PAGE	(getpagesize() / sizeof(uint64_t) * getpagesize())

struct region {
	char *start;
	char *seen;
	int fd;
	size_t pages;
};

static struct region regions[MAX_REGIONS], *current;
static size_t nr_regions;
static uint64_t seed = 1;
static char **args;

static const char *word(void)
{
	if (!*args)
		errx(2, "a step is cut short");
	return *args++;
}

static size_t pages_arg(void)
{
	return parse_number(word()) / PAGE;
}

static void add_region(int fd)
{
	if (nr_regions == MAX_REGIONS)
		errx(2, "too many regions");
	current = &regions[nr_regions++];
	current->fd = fd;
	current->pages = pages_arg();
}

static void add_anon(int advice)
{
	char *start;

	add_region(-1);
	start = map_or_die(-1, current->pages * PAGE + HUGE_PAGE);
	current->start = start + (-(uintptr_t)start & (HUGE_PAGE - 1));
	current->seen = map_or_die(-1, current->pages);
	if (madvise(current->start, current->pages * PAGE, advice))
		err(1, "madvise");
}

static void touch(struct region *region, size_t page)
{
	if (!region || page >= region->pages)
		errx(2, "page %zu is outside the region", page);
	if (region->seen) {
		stamp_page(region->start, page, !region->seen[page]);
		region->seen[page] = 1;
	} else if (region->start) {
		load_page(region->start, page);
	} else {
		read_page(region->fd, page);
	}
}

static void mix(size_t count)
{
	size_t total = 0;

	for (size_t i = 0; i < nr_regions; i++)
		total += regions[i].pages;
	while (count--) {
		size_t page = random_below(&seed, total);
		struct region *region = regions;

		for (; page >= region->pages; region++)
			page -= region->pages;
		touch(region, page);
	}
}

static void replay(const char *path)
{
	FILE *trace = fdopen(open_or_die(path, O_RDONLY), "r");
	uint32_t page;

	while (fread(&page, sizeof(page), 1, trace))
		touch(current, page);
	fclose(trace);
}

static void advise(const char *advice)
{
	size_t first = pages_arg(), pages = pages_arg();
	char *start = current->start + first * PAGE;
	int failed;

	if (!strcmp(advice, "cold"))
		failed = madvise(start, pages * PAGE, MADV_COLD);
	else if (!strcmp(advice, "pageout"))
		failed = madvise(start, pages * PAGE, MADV_PAGEOUT);
	else if (!strcmp(advice, "free"))
		failed = madvise(start, pages * PAGE, MADV_FREE);
	else if (!strcmp(advice, "random"))
		failed = madvise(start, pages * PAGE, MADV_RANDOM);
	else if (!strcmp(advice, "sequential"))
		failed = madvise(start, pages * PAGE, MADV_SEQUENTIAL);
	else if (!strcmp(advice, "noreuse"))
		failed = errno = posix_fadvise(current->fd, first * PAGE, pages * PAGE,
					       POSIX_FADV_NOREUSE);
	else if (!strcmp(advice, "lock"))
		failed = mlock(start, pages * PAGE);
	else
		errx(2, "no such advice: %s", advice);
	if (failed)
		err(1, "advise %s", advice);
	if (!strcmp(advice, "free"))
		memset(current->seen + first, 0, pages);
}

static void print_cachestat(void)
{
	uint64_t whole_file[2] = {}, counts[5];

	if (syscall(NR_CACHESTAT, current->fd, whole_file, counts, 0))
		err(1, "cachestat");
	dprintf(STDOUT_FILENO, "%lu %lu %lu\n", counts[0], counts[3], counts[4]);
}

static void write_file(const char *path)
{
	int fd = open_or_die(path, O_WRONLY);
	const char *text = word();

	if (write(fd, text, strlen(text)) < 0)
		err(1, "%s", path);
	close(fd);
}

static void fork_sleepers(size_t count)
{
	size_t areas = parse_number(word()), size = getpagesize();
	char *start = map_or_die(-1, areas * size);

	/* Neighbours with one protection would merge. */
	for (size_t area = 0; area < areas; area += 2) {
		if (mprotect(start + area * size, size, PROT_READ))
			err(1, "mprotect");
	}
	while (count--) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			pause();
		}
	}
}

static void fork_and_reap(size_t count)
{
	while (count--) {
		pid_t child = fork();

		if (!child)
			_exit(0);
		if (child < 0 || waitpid(child, NULL, 0) < 0)
			err(1, "fork");
	}
}

static uint64_t ns_on_run_queue(void)
{
	static int fd;
	char text[64] = "";
	uint64_t ns;

	fd = fd ?: open_or_die("/proc/self/schedstat", O_RDONLY);
	if (pread(fd, text, sizeof(text) - 1, 0) < 0 || sscanf(text, "%*u %lu", &ns) != 1)
		err(1, "/proc/self/schedstat");
	return ns;
}

/* A clock that stops while the task waits for a CPU. */
static uint64_t own_ns(void)
{
	uint64_t queued, now;

	do {
		queued = ns_on_run_queue();
		now = now_ns();
	} while (queued != ns_on_run_queue());
	return now - queued;
}

static void lap(const char *name, uint64_t (*clock)(void))
{
	static uint64_t start;

	dprintf(STDOUT_FILENO, "%s %lu\n", name, start ? clock() - start : 0);
	start = clock();
}

static void step(const char *name)
{
	if (!strcmp(name, "anon")) {
		add_anon(MADV_NOHUGEPAGE);
	} else if (!strcmp(name, "huge")) {
		add_anon(MADV_HUGEPAGE);
	} else if (!strcmp(name, "open") || !strcmp(name, "map")) {
		add_region(open_or_die(word(), O_RDONLY));
		if (!strcmp(name, "map"))
			current->start = map_or_die(current->fd, current->pages * PAGE);
	} else if (!strcmp(name, "exec")) {
		add_region(open_or_die(word(), O_RDONLY));
		current->start = map_or_die(current->fd, current->pages * PAGE);
		if (mprotect(current->start, current->pages * PAGE, PROT_READ | PROT_EXEC))
			err(1, "mprotect");
	} else if (!strcmp(name, "io-flusher")) {
		if (prctl(PR_SET_IO_FLUSHER, 1, 0, 0, 0))
			err(1, "io-flusher");
	} else if (!strcmp(name, "sleepers")) {
		fork_sleepers(parse_number(word()));
	} else if (!strcmp(name, "forks")) {
		fork_and_reap(parse_number(word()));
	} else if (!strcmp(name, "seed")) {
		seed = parse_number(word());
	} else if (!strcmp(name, "sh")) {
		call_script(word());
	} else if (!strcmp(name, "write")) {
		write_file(word());
	} else if (!strcmp(name, "lap")) {
		lap(word(), now_ns);
	} else if (!strcmp(name, "own-lap")) {
		lap(word(), own_ns);
	} else if (!strcmp(name, "sleep")) {
		usleep(parse_number(word()));
	} else if (!strcmp(name, "hold")) {
		pause();
	} else if (!current) {
		errx(2, "%s needs a region", name);
	} else if (!strcmp(name, "use")) {
		current = &regions[parse_number(word()) % nr_regions];
	} else if (!strcmp(name, "touch")) {
		size_t first = pages_arg(), pages = pages_arg();

		for (size_t page = first; page < first + pages; page++)
			touch(current, page);
	} else if (!strcmp(name, "stride")) {
		size_t stride = parse_number(word()) ?: 1;

		for (size_t page = 0; page < current->pages; page += stride)
			touch(current, page);
	} else if (!strcmp(name, "random")) {
		for (size_t count = parse_number(word()); count; count--)
			touch(current, random_below(&seed, current->pages));
	} else if (!strcmp(name, "mix")) {
		mix(parse_number(word()));
	} else if (!strcmp(name, "replay")) {
		replay(word());
	} else if (!strcmp(name, "unmap")) {
		munmap(current->start, current->pages * PAGE);
		current->start = map_or_die(current->fd, current->pages * PAGE);
	} else if (!strcmp(name, "cachestat")) {
		print_cachestat();
	} else if (!strcmp(name, "advise")) {
		advise(word());
	} else {
		errx(2, "no such step: %s", name);
	}
}

int main(int argc, char **argv)
{
	for (args = argv + 1; *args;)
		step(word());
	return 0;
}
