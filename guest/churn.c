// SPDX-License-Identifier: GPL-2.0
/*
 * churn FILE FILE_SIZE ANON_SIZE WORKERS ROUNDS
 *
 * WORKERS processes re-read a mapped file, with pauses, while as many threads
 * fill and free ANON_SIZE between them. All the threads reclaim at once.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common.h"

#define PAUSE_US	120000
#define MAX_WORKERS	256

static size_t pages_per_thread, rounds;
static pthread_barrier_t all_full;

static void reread(const char *start, size_t pages)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		for (size_t page = 0; page < pages; page++)
			load_page(start, page);
		usleep(PAUSE_US);
	}
}

static void *fill_and_free(void *unused)
{
	for (size_t round = 0; round < rounds; round++) {
		char *start = map_or_die(-1, pages_per_thread * PAGE);

		for (size_t page = 0; page < pages_per_thread; page++)
			stamp_page(start, page, 1);
		/* So that every round reaches the full size. */
		pthread_barrier_wait(&all_full);
		munmap(start, pages_per_thread * PAGE);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_WORKERS];
	size_t file_size, workers;
	const char *file;

	if (argc != 6)
		errx(2, "usage: churn FILE FILE_SIZE ANON_SIZE WORKERS ROUNDS");
	file_size = parse_number(argv[2]);
	file = map_or_die(open_or_die(argv[1], O_RDONLY), file_size);
	workers = parse_number(argv[4]);
	if (!workers || workers > MAX_WORKERS)
		errx(2, "WORKERS must be from 1 to %d", MAX_WORKERS);
	pages_per_thread = parse_number(argv[3]) / PAGE / workers;
	rounds = parse_number(argv[5]);

	for (size_t i = 0; i < workers; i++) {
		pid_t reader = fork();

		if (reader < 0)
			err(1, "fork");
		if (!reader)
			reread(file, file_size / PAGE);
	}

	pthread_barrier_init(&all_full, NULL, workers);
	for (size_t i = 0; i < workers; i++) {
		errno = pthread_create(&threads[i], NULL, fill_and_free, NULL);
		if (errno)
			err(1, "pthread_create");
	}
	for (size_t i = 0; i < workers; i++)
		pthread_join(threads[i], NULL);
	if (waitpid(-1, NULL, WNOHANG))
		errx(1, "a reader died");
	return 0;
}
