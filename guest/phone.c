// SPDX-License-Identifier: GPL-2.0
/*
 * phone DISK APPS CODE HEAP ROUNDS SEED
 *
 * A model of a phone. Each app is a process in the cgroup app<N>, with CODE bytes
 * of DISK mapped and an anon heap of HEAP bytes. As people do, the user mostly goes
 * back to a recent app: the chance of the Nth most recent is as 1/N. A launch uses
 * the same half of the code and heap each time, and a tenth of the rest at random.
 * Then the app works in front for a while. A round is APPS launches. After
 * WARM_ROUNDS, the script's start_measuring is called and ROUNDS rounds are timed.
 */
#include "common.h"

#define MAX_APPS	64
#define WARM_ROUNDS	2
/* Code and objects that are used together lie together. */
#define CLUSTER_PAGES	8
#define FRONT_BURSTS	20
#define BURST_PAGES	100
#define BURST_GAP_US	8000

struct app {
	char *code, *heap;
	uint64_t code_pages, heap_pages, random;
};

static int in_launch_set(uint64_t cluster)
{
	return (cluster * 0x9e3779b97f4a7c15UL) >> 63;
}

/* A quarter of each page is noise, so zram shrinks it about as it does a real heap. */
static void fill_heap(struct app *app)
{
	for (uint64_t page = 0; page < app->heap_pages; page++) {
		uint32_t *words = (uint32_t *)(app->heap + page * PAGE);

		for (size_t i = 2; i < PAGE / 4 / sizeof(*words); i++)
			words[i] = random_below(&app->random, UINT32_MAX);
		stamp_page(app->heap, page, 1);
	}
}

static void use_page(struct app *app, uint64_t page)
{
	if (page < app->code_pages) {
		load_page(app->code, page);
		return;
	}
	page -= app->code_pages;
	stamp_page(app->heap, page, 0);
	if (page % 4 == 0)
		stamp_page(app->heap, page, 1);
}

static void launch(struct app *app)
{
	uint64_t clusters = (app->code_pages + app->heap_pages) / CLUSTER_PAGES;

	for (uint64_t cluster = 0; cluster < clusters; cluster++) {
		if (!in_launch_set(cluster) && random_below(&app->random, 10))
			continue;
		for (int page = 0; page < CLUSTER_PAGES; page++)
			use_page(app, cluster * CLUSTER_PAGES + page);
	}
}

static void work_in_front(struct app *app)
{
	for (int burst = 0; burst < FRONT_BURSTS; burst++) {
		for (int used = 0; used < BURST_PAGES; used++) {
			uint64_t page = random_below(&app->random, app->code_pages + app->heap_pages);

			if (in_launch_set(page / CLUSTER_PAGES))
				use_page(app, page);
		}
		usleep(BURST_GAP_US);
	}
}

static void signal_peer(int fd)
{
	if (write(fd, "", 1) != 1)
		err(1, "write");
}

static void wait_for_peer(int fd)
{
	char byte;

	if (read(fd, &byte, 1) != 1)
		errx(1, "an app or its launcher has ended");
}

static void run_app(int index, int disk, struct app app, int orders, int replies)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/fs/cgroup/app%d/cgroup.procs", index);
	dprintf(open_or_die(path, O_WRONLY), "0");
	app.code = map_or_die(disk, (index + 1) * app.code_pages * PAGE);
	app.code += index * app.code_pages * PAGE;
	if (mprotect(app.code, app.code_pages * PAGE, PROT_READ | PROT_EXEC))
		err(1, "mprotect");
	app.heap = map_or_die(-1, app.heap_pages * PAGE);
	app.random += index;
	fill_heap(&app);
	for (;;) {
		signal_peer(replies);
		wait_for_peer(orders);
		launch(&app);
		signal_peer(replies);
		work_in_front(&app);
	}
}

/* Bring one of the others to the front of @recent, and return it. */
static int choose_app(int *recent, int apps, uint64_t *seed)
{
	int rank, app;

	do
		rank = 1 + random_below(seed, apps - 1);
	while (random_below(seed, rank));
	app = recent[rank];
	memmove(recent + 1, recent, rank * sizeof(*recent));
	return recent[0] = app;
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_times(double *ms, size_t count)
{
	static const int percentiles[] = { 50, 90, 95 };
	double sum = 0;

	qsort(ms, count, sizeof(*ms), ascending);
	for (size_t i = 0; i < count; i++)
		sum += ms[i];
	printf("launches %zu\nmean %.1f\n", count, sum / count);
	for (int i = 0; i < 3; i++)
		printf("p%d %.1f\n", percentiles[i], ms[(count * percentiles[i] + 99) / 100 - 1]);
}

int main(int argc, char **argv)
{
	int orders[MAX_APPS], replies[MAX_APPS], recent[MAX_APPS], apps, rounds, disk;
	struct app app = {};
	uint64_t seed;
	double *ms;

	if (argc != 7)
		errx(2, "usage: phone DISK APPS CODE HEAP ROUNDS SEED");
	disk = open_or_die(argv[1], O_RDONLY);
	apps = parse_number(argv[2]);
	app.code_pages = parse_number(argv[3]) / PAGE;
	app.heap_pages = parse_number(argv[4]) / PAGE;
	rounds = parse_number(argv[5]);
	app.random = parse_number(argv[6]) * MAX_APPS;
	ms = calloc((size_t)apps * rounds, sizeof(*ms));
	if (apps < 2 || apps > MAX_APPS || !ms)
		errx(2, "too few or too many apps, or too many rounds");

	for (int index = 0; index < apps; index++) {
		int down[2], up[2];

		if (pipe(down) || pipe(up))
			err(1, "pipe");
		if (!fork())
			run_app(index, disk, app, down[0], up[1]);
		close(up[1]);
		orders[index] = down[1];
		replies[index] = up[0];
		wait_for_peer(replies[index]);
		recent[apps - 1 - index] = index;
	}

	seed = ~app.random;
	for (int round = -WARM_ROUNDS; round < rounds; round++) {
		if (!round)
			call_script("start_measuring");
		for (int turn = 0; turn < apps; turn++) {
			/* The first round opens each, so none is new while it is measured. */
			int index = round == -WARM_ROUNDS ? turn : choose_app(recent, apps, &seed);
			uint64_t start = now_ns();

			signal_peer(orders[index]);
			wait_for_peer(replies[index]);
			if (round >= 0)
				ms[round * apps + turn] = (now_ns() - start) / 1e6;
			wait_for_peer(replies[index]);
		}
	}
	print_times(ms, (size_t)apps * rounds);
	return 0;
}
