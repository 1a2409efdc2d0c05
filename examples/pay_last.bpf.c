// SPDX-License-Identifier: GPL-2.0
/*
 * Latency-critical pods pay last. A pod is critical while its cgroup's id is a
 * key of the map `critical`. Among the others, the engine's heat still counts.
 */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

/* So that the program fits a kernel that has more figures. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
#include <linux/strata_bpf.h>
#pragma clang attribute pop

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1024);
	__type(key, __u64);
	__type(value, __u8);
} critical SEC(".maps");

static __always_inline int is_critical(__u64 cgroup_id)
{
	return bpf_map_lookup_elem(&critical, &cgroup_id) != NULL;
}

SEC("struct_ops/level")
int BPF_PROG(pod_level, const struct strata_heat_figures *figures, int level)
{
	/* A pod's memory is in its containers, which are its children. */
	if (is_critical(figures->cgroup_id) || is_critical(figures->parent_id))
		return STRATA_BPF_HOT;
	return level == STRATA_BPF_HOT ? STRATA_BPF_WARM : level;
}

SEC(".struct_ops")
struct strata_heat_ops pay_last = {
	.level = (void *)pod_level,
};
