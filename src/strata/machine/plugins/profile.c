// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that counts the kernel's instructions from one call of a marker
 * to the next, and writes them to "profile.raw". Each argument is
 * ROLE=START-END, the addresses of a function in hexadecimal:
 *
 *   marker    starts the count, and then ends it
 *   lock      takes a spinlock
 *   unlock    releases one
 *   lru       calls a "lock" function for an lru_lock, and for nothing else
 *
 * The guest must have one CPU, in virtual time.
 */
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api.h"

#define ON_WRITES	2
#define KERNEL_TEXT	0xffffffff80000000UL
#define MAX_FUNCTIONS	64
#define MAX_LOCKS	4096

enum role { NONE, MARKER, LOCK, UNLOCK, LRU, NR_ROLES };

static const char * const role_names[NR_ROLES] = { "", "marker", "lock", "unlock", "lru" };

struct function {
	uint64_t start, end;
	enum role role;
};

struct block {
	struct block *next;
	uint64_t address, length, runs;
	enum role role;
};

struct lock {
	uint64_t address, taken_at;
};

static struct function functions[MAX_FUNCTIONS];
static struct lock lru_locks[MAX_LOCKS];
static size_t nr_functions, nr_lru_locks;

static struct block *blocks;
static enum role current_role, previous_role;
static uint64_t now, holds, held, longest;
static bool measuring;

static void start_counting(void)
{
	for (struct block *block = blocks; block; block = block->next)
		block->runs = 0;
	holds = 0;
	held = 0;
	longest = 0;
}

static void write_counts(void)
{
	FILE *out = fopen("profile.raw", "w");

	if (!out)
		err(1, "profile.raw");
	fprintf(out, "%lu %lu %lu\n", holds, held, longest);
	for (struct block *block = blocks; block; block = block->next) {
		if (block->runs)
			fprintf(out, "%lx %lu %lu\n", block->address, block->length, block->runs);
	}
	if (fclose(out))
		err(1, "profile.raw");
}

static void executed(unsigned int cpu, void *data)
{
	struct block *block = data;

	now += block->length;
	block->runs++;
	previous_role = current_role;
	current_role = block->role;
	if (block->role != MARKER)
		return;
	measuring = !measuring;
	if (measuring)
		start_counting();
	else
		write_counts();
}

static struct lock *lru_lock_at(uint64_t address)
{
	for (size_t i = 0; i < nr_lru_locks; i++) {
		if (lru_locks[i].address == address)
			return &lru_locks[i];
	}
	if (previous_role != LRU || current_role != LOCK || nr_lru_locks == MAX_LOCKS)
		return NULL;
	lru_locks[nr_lru_locks].address = address;
	return &lru_locks[nr_lru_locks++];
}

/* Of all that these functions write, a lock is taken as 4 bytes and released as 1. */
static void written(unsigned int cpu, uint32_t info, uint64_t address, void *data)
{
	struct lock *lock;

	if (1 << qemu_plugin_mem_size_shift(info) != (current_role == LOCK ? 4 : 1))
		return;
	lock = lru_lock_at(address);
	if (!lock)
		return;
	if (current_role == LOCK) {
		lock->taken_at = now;
		holds++;
	} else if (lock->taken_at) {
		held += now - lock->taken_at;
		if (now - lock->taken_at > longest)
			longest = now - lock->taken_at;
		/* A lock that is won by a trylock is released unpaired. */
		lock->taken_at = 0;
	}
}

static enum role role_at(uint64_t address)
{
	for (struct function *each = functions; each < functions + nr_functions; each++) {
		if (address == each->start ||
		    (each->role == LRU && address > each->start && address < each->end))
			return each->role;
	}
	return NONE;
}

static void translated(struct tb *tb)
{
	uint64_t address = qemu_plugin_tb_vaddr(tb);
	struct block *block;

	if (address < KERNEL_TEXT)
		return;
	block = malloc(sizeof(*block));
	if (!block)
		err(1, "profiling");
	*block = (struct block) { blocks, address, qemu_plugin_tb_n_insns(tb), 0, role_at(address) };
	blocks = block;

	qemu_plugin_register_vcpu_tb_exec_cb(tb, executed, 0, block);
	if (block->role != LOCK && block->role != UNLOCK)
		return;
	for (size_t i = 0; i < block->length; i++)
		qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(tb, i), written, 0,
						 ON_WRITES, NULL);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	for (int i = 0; i < argc; i++) {
		struct function *function = &functions[nr_functions++];
		char name[8];

		if (nr_functions > MAX_FUNCTIONS ||
		    sscanf(argv[i], "%7[a-z]=%lx-%lx", name, &function->start, &function->end) != 3)
			return -1;
		while (strcmp(name, role_names[function->role])) {
			if (++function->role == NR_ROLES)
				return -1;
		}
	}
	watch_translations(id);
	return 0;
}
