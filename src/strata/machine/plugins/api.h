/* SPDX-License-Identifier: GPL-2.0 */
/* What the plugins call in QEMU. Distributions do not all ship qemu-plugin.h. */
#ifndef PLUGINS_API_H
#define PLUGINS_API_H

#include <stddef.h>
#include <stdint.h>

struct tb;
struct insn;
typedef void executed_fn(unsigned int cpu, void *data);
typedef void accessed_fn(unsigned int cpu, uint32_t info, uint64_t address, void *data);
void qemu_plugin_register_vcpu_tb_exec_cb(struct tb *tb, executed_fn *callback, int flags,
					  void *data);
void qemu_plugin_register_vcpu_mem_cb(struct insn *insn, accessed_fn *callback, int flags, int rw,
				      void *data);
size_t qemu_plugin_tb_n_insns(const struct tb *tb);
uint64_t qemu_plugin_tb_vaddr(const struct tb *tb);
struct insn *qemu_plugin_tb_get_insn(const struct tb *tb, size_t index);
size_t qemu_plugin_insn_size(const struct insn *insn);
void *qemu_plugin_insn_haddr(const struct insn *insn);
unsigned int qemu_plugin_mem_size_shift(uint32_t info);

int qemu_plugin_version = PLUGIN_VERSION;

/* Each plugin has one, for every new block of the guest's code. */
static void translated(struct tb *tb);

/* This is the only call of ours that differs among versions. */
#if PLUGIN_VERSION >= 7
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(struct tb *, void *),
					   void *data);

static void on_translation(struct tb *tb, void *data)
{
	translated(tb);
}

#define watch_translations(id)	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation, NULL)
#else
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, struct tb *));

static void on_translation(uint64_t id, struct tb *tb)
{
	translated(tb);
}

#define watch_translations(id)	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation)
#endif

#endif
