// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into memcaslap, which knows only TCP and UDP and seeds itself from the
 * clock. Every server's name resolves to the Unix socket $SOCKET, and the seed is $SEED.
 * Each request is timed until its reply begins, and the microseconds go to /run/times.
 */
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define MAX_SOCKETS	1024

/* By the socket. A connection has one request in flight. */
static long sent_us[MAX_SOCKETS];

static long now_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
	if (fd < MAX_SOCKETS && !sent_us[fd])
		sent_us[fd] = now_us();
	return syscall(SYS_sendmsg, fd, message, flags);
}

ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t length = syscall(SYS_read, fd, buffer, size);
	static FILE *times;

	if (length > 0 && fd < MAX_SOCKETS && sent_us[fd]) {
		if (!times)
			times = fopen("/run/times", "w");
		fprintf(times, "%ld\n", now_us() - sent_us[fd]);
		sent_us[fd] = 0;
	}
	return length;
}

int getaddrinfo(const char *node, const char *service, const struct addrinfo *hints,
		struct addrinfo **found)
{
	static struct sockaddr_un address = { .sun_family = AF_UNIX };
	static struct addrinfo answer = {
		.ai_family = AF_UNIX,
		.ai_socktype = SOCK_STREAM,
		.ai_addr = (struct sockaddr *)&address,
		.ai_addrlen = sizeof(address),
	};

	strncpy(address.sun_path, getenv("SOCKET"), sizeof(address.sun_path) - 1);
	*found = &answer;
	return 0;
}

void freeaddrinfo(struct addrinfo *found)
{
}

void srandom(unsigned int clock)
{
	srand(atoi(getenv("SEED")));
}
