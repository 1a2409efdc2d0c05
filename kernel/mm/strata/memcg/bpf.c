// SPDX-License-Identifier: GPL-2.0
/*
 * A BPF program's say in heat.
 *
 * It cannot cause an OOM kill, because levels only order a sweep, and the stock
 * loop takes over from sweeps that fail. It cannot stall a reclaimer, because
 * it is refused unless the verifier has walked every step that it can take,
 * and they are few.
 */
#define pr_fmt(fmt) "strata: " fmt

#include <linux/bpf.h>
#include <linux/bpf_verifier.h>
#include <linux/btf.h>
#include <linux/filter.h>
#include <linux/strata_bpf.h>

#include "memcg.h"

/* As long as a classic filter may be. That takes about as long as reclaiming three pages. */
#define MAX_STEPS	BPF_MAXINSNS

static_assert((int)STRATA_BPF_COLD == STRATA_COLD && (int)STRATA_BPF_HOT == STRATA_HOT);

DEFINE_STATIC_KEY_FALSE(strata_bpf_key);
static struct strata_heat_ops __rcu *attached;
static DEFINE_MUTEX(attach_mutex);

static struct strata_heat_figures figures_of(struct lruvec *lruvec, unsigned long size,
					     unsigned long domain_rate)
{
	const struct strata_heat *heat = &strata_state(lruvec)->member.heat;
	struct cgroup *cgroup = lruvec_memcg(lruvec)->css.cgroup;

	return (struct strata_heat_figures) {
		.cgroup_id = cgroup_id(cgroup),
		.parent_id = cgroup_parent(cgroup) ? cgroup_id(cgroup_parent(cgroup)) : 0,
		.size = size,
		.evicted = heat->evicted >> STRATA_HEAT_SHIFT,
		.refaulted = heat->refaulted >> STRATA_HEAT_SHIFT,
		.grown = heat->grown >> STRATA_HEAT_SHIFT,
		.rate = strata_heat_rate(heat),
		.domain_rate = domain_rate,
		.refault_ns = heat->cost,
		.nid = lruvec_pgdat(lruvec)->node_id,
	};
}

unsigned long strata_bpf_decay(struct lruvec *lruvec, unsigned long size,
			       const struct strata_summary *summary)
{
	struct strata_heat_figures figures = figures_of(lruvec, size, summary->rate);
	unsigned long decay = summary->pressure;
	struct strata_heat_ops *ops;

	guard(rcu)();
	ops = rcu_dereference(attached);
	if (ops && ops->decay)
		decay = ops->decay(&figures, decay);
	return clamp(decay, STRATA_MIN_PRESSURE, STRATA_MAX_PRESSURE);
}

enum strata_level strata_bpf_level(struct lruvec *lruvec, enum strata_level ours,
				   const struct strata_summary *summary)
{
	struct strata_heat_figures figures =
		figures_of(lruvec, strata_state(lruvec)->member.heat.size, summary->rate);
	struct strata_heat_ops *ops;
	int level = ours;

	guard(rcu)();
	ops = rcu_dereference(attached);
	if (ops && ops->level)
		level = ops->level(&figures, ours);
	return level >= STRATA_COLD && level <= STRATA_HOT ? level : ours;
}

/* None of these sleeps, reclaims or calls back into the program. */
static const struct bpf_func_proto *allowed_helper(enum bpf_func_id id,
						   const struct bpf_prog *prog)
{
	switch (id) {
	case BPF_FUNC_map_lookup_elem:
	case BPF_FUNC_map_update_elem:
	case BPF_FUNC_map_delete_elem:
	case BPF_FUNC_get_prandom_u32:
	case BPF_FUNC_ktime_get_ns:
		return bpf_base_func_proto(id, prog);
	default:
		return NULL;
	}
}

/* A function, an iterator or a may_goto is verified once, however often it would run. */
static int check_program(const struct btf_type *type, const struct btf_member *member,
			 const struct bpf_prog *prog)
{
	const struct bpf_insn *insn;

	for (insn = prog->insnsi; insn < prog->insnsi + prog->len; insn++) {
		if (insn->code == (BPF_JMP | BPF_JCOND) ||
		    (insn->code == (BPF_JMP | BPF_CALL) && insn->src_reg)) {
			pr_info_ratelimited("a heat program may call only helpers, and has no may_goto\n");
			return -EINVAL;
		}
	}
	return prog->sleepable ? -EINVAL : 0;
}

/* Each member is a program's descriptor, or 0. By now the verifier has counted its steps. */
static int check_steps(const struct btf_type *type, const struct btf_member *member,
		       void *kernel_ops, const void *user_ops)
{
	int fd = *(const unsigned long *)(user_ops + __btf_member_bit_offset(type, member) / 8);
	struct bpf_prog *prog;
	u32 nr_steps;

	if (!fd)
		return 0;
	prog = bpf_prog_get(fd);
	if (IS_ERR(prog))
		return PTR_ERR(prog);
	nr_steps = prog->aux->verified_insns;
	bpf_prog_put(prog);
	if (nr_steps <= MAX_STEPS)
		return 0;
	pr_info_ratelimited("a heat program may take %d steps, not %u\n", MAX_STEPS, nr_steps);
	return -E2BIG;
}

static int attach(void *ops, struct bpf_link *link)
{
	guard(mutex)(&attach_mutex);
	if (rcu_access_pointer(attached))
		return -EEXIST;
	rcu_assign_pointer(attached, ops);
	static_branch_enable(&strata_bpf_key);
	return 0;
}

/* Each cgroup has the engine's level again from its next turn. */
static void detach(void *ops, struct bpf_link *link)
{
	guard(mutex)(&attach_mutex);
	static_branch_disable(&strata_bpf_key);
	RCU_INIT_POINTER(attached, NULL);
	synchronize_rcu();
}

static int prepare_types(struct btf *btf)
{
	return 0;
}

static u32 keep_decay(const struct strata_heat_figures *figures, u32 decay)
{
	return decay;
}

static int keep_level(const struct strata_heat_figures *figures, int level)
{
	return level;
}

/* BPF takes the members' signatures from these, for control-flow integrity. */
static struct strata_heat_ops signatures = { .decay = keep_decay, .level = keep_level };

static const struct bpf_verifier_ops verifier_ops = {
	.get_func_proto = allowed_helper,
	.is_valid_access = bpf_tracing_btf_ctx_access,
};

static struct bpf_struct_ops heat_ops = {
	.name = "strata_heat_ops",
	.owner = THIS_MODULE,
	.cfi_stubs = &signatures,
	.verifier_ops = &verifier_ops,
	.init = prepare_types,
	.check_member = check_program,
	.init_member = check_steps,
	.reg = attach,
	.unreg = detach,
};

void __init strata_bpf_init(void)
{
	if (register_bpf_struct_ops(&heat_ops, strata_heat_ops))
		pr_err("cannot register strata_heat_ops\n");
}
