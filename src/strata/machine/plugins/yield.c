// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin for a guest with more parallel CPUs than the host has cores. A
 * CPU that spins is waiting for another, so it gives up its core.
 */
#include <sched.h>

#include "api.h"

#define PAGE	4096

static void spinning(unsigned int cpu, void *data)
{
	sched_yield();
}

/* PAUSE is f3 90, and ends its block. */
static void translated(struct tb *tb)
{
	struct insn *last = qemu_plugin_tb_get_insn(tb, qemu_plugin_tb_n_insns(tb) - 1);
	const unsigned char *code = qemu_plugin_insn_haddr(last);

	if (code && qemu_plugin_insn_size(last) == 2 && (uintptr_t)(code + 1) % PAGE &&
	    code[0] == 0xf3 && code[1] == 0x90)
		qemu_plugin_register_vcpu_tb_exec_cb(tb, spinning, 0, NULL);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	watch_translations(id);
	return 0;
}
