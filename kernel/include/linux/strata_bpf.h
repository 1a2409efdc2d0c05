/* SPDX-License-Identifier: GPL-2.0 */
/* What a BPF program sees of a cgroup's heat, and what it may decide. */
#ifndef _LINUX_STRATA_BPF_H
#define _LINUX_STRATA_BPF_H

#include <linux/types.h>

/* Each level is scanned 32 times less than the one before it. */
enum strata_bpf_level { STRATA_BPF_COLD = -1, STRATA_BPF_WARM, STRATA_BPF_HOT };

/**
 * struct strata_heat_figures - one cgroup on one node, as its turn begins
 * @cgroup_id: on v2, the inode number of its directory
 * @parent_id: likewise, or 0 for the root
 * @size: its pages that are open to a scan
 * @evicted: a fading sum of its pages evicted
 * @refaulted: and of those that soon came back
 * @grown: and of the pages that it gained
 * @rate: its refaults for 1024 pages evicted or gained
 * @domain_rate: the same, for all the cgroups that it competes with
 * @refault_ns: what a refaulted page has lately cost it, or 0
 * @nid: the node
 */
struct strata_heat_figures {
	__u64 cgroup_id;
	__u64 parent_id;
	__u64 size;
	__u64 evicted;
	__u64 refaulted;
	__u64 grown;
	__u32 rate;
	__u32 domain_rate;
	__u32 refault_ns;
	__s32 nid;
};

/**
 * struct strata_heat_ops - a program's say; each is given the engine's own answer
 * @decay: the share of the sums to forget at this turn, out of 2^20. It is
 *	   clamped between a 1024th and a half.
 * @level: an &enum strata_bpf_level. Any other value leaves the engine's.
 */
struct strata_heat_ops {
	__u32 (*decay)(const struct strata_heat_figures *figures, __u32 decay);
	int (*level)(const struct strata_heat_figures *figures, int level);
};

#endif /* _LINUX_STRATA_BPF_H */
