/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Strata decides what to evict, from whom and how much. It frees plain clean
 * cache itself, and leaves all other eviction to shrink_folio_list().
 *
 * Each lruvec has two queues for anon and two for file:
 *
 *	new --> [ probation ] --> evicted --> refault --+-- lost --> probation
 *	                     |                          |
 *	       reused, or a loop fills it           won admission
 *	                     v                          |
 *	           +--> [ protected ] <-----------------+
 *	           |                 |
 *	           +-- used lately --+--> evicted
 *
 * All four are cut into the same four generations. A folio enters at the head
 * of the youngest and is visited at the tail of the oldest. An access only sets
 * bits in its flags; policy/use.h says what a visit makes of them.
 *
 * A folio is in one of these states:
 *
 *	tag	PG_active
 *	0	either		isolated, unevictable, or on the classic LRU
 *	1-4	clear		on probation, in slot tag - 1, counted as inactive
 *	1-4	set		protected, in slot tag - 1, counted as active
 *
 * The tag is MGLRU's generation field. While it is set, it and PG_active change
 * only under lru_lock and together with the list, so the counters are exact.
 *
 * Lock order:
 *
 *	cgroup_mutex, CPU hotplug, memory hotplug, strata_switch_mutex
 *	  STRATA_AGING (only ever tried)
 *	    mmap_lock (reclaim only tries it)
 *	      page table lock (the walk only tries it)
 *	        lru_lock
 */
#ifndef _STRATA_STRATA_H
#define _STRATA_STRATA_H

#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/mm_inline.h>
#include <linux/strata.h>
#include <linux/zswap.h>

#include "abi/stats.h"
#include "bridge/compat.h"
#include "bridge/engine.h"
#include "policy/balance.h"
#include "policy/budget.h"
#include "policy/cost/bill.h"
#include "policy/cost/discount.h"
#include "policy/memcg/heat.h"
#include "policy/share.h"
#include "policy/timeline.h"

/* MGLRU's number: its field in folio->flags holds them, and its users expect no more. */
#define STRATA_NR_GENS	4

/* Moves under one hold of lru_lock, when whole lists are moved: shorter than a scan's hold. */
#define STRATA_MOVES_PER_LOCK	256

/* Half way down the priorities, those who should pay have shown that they cannot. */
#define STRATA_LAST_CHOOSY_PRIORITY	(DEF_PRIORITY / 2)

/* Each priority above this one has been tried. After it, reclaim has failed. */
#define STRATA_LAST_PRIORITY		0

/* The value is that of PG_active. */
enum strata_class { STRATA_PROBATION, STRATA_PROTECTED, STRATA_NR_CLASSES };

/* One generation of one queue. The oldest folio entered no earlier than @born. */
struct strata_slot {
	struct list_head folios;
	unsigned long nr_pages;
	unsigned long born;
};

/**
 * struct strata_queue - a FIFO of folios
 * @slots: its generations, in no order
 * @slot_of: the slot of each sequence number, modulo STRATA_NR_GENS
 * @nr_pages: the sum over @slots
 * @tail_clock: when the tail entered, as of the last scan
 * @timeline: where @tail_clock comes from
 */
struct strata_queue {
	struct strata_slot slots[STRATA_NR_GENS];
	u8 slot_of[STRATA_NR_GENS];
	unsigned long nr_pages;
	unsigned long tail_clock;
	struct strata_timeline timeline;
};

/* What batches, evictions and refaults report without the lock, for the next scan to collect. */
struct strata_pending {
	atomic_long_t evicted[STRATA_NR_ORIGINS];
	atomic_long_t refaulted[STRATA_NR_TIERS];
	atomic_long_t refaulted_recent;
	atomic64_t billed_ns;
	atomic_t billed;
	atomic_t billed_prompt;
	atomic_t votes;
	atomic_t looped;
	atomic_t refilled;
	atomic_t decayed;
	atomic_t entered;
	atomic_t promoted;
};

/**
 * struct strata_type - the anon or the file half of an lruvec
 * @queues: probation and protected
 * @share: probation's target, and the protected queue's room
 * @horizon: what admission goes by
 * @tiers: the refault rates of probation's tiers
 * @bill: what its refaults cost
 * @pending: events not yet in @share, @horizon, @bill and the rates
 * @reused_pages: about how many of probation's pages have been read again
 * @promoted_tiers: a bit for each tier that earns promotion
 * @nr_reused: counts reused folios, to pick the tiers' samples
 * @tail_in_use: the last scan found no idle protected folio to displace
 */
struct strata_type {
	struct strata_queue queues[STRATA_NR_CLASSES];
	struct strata_share share;
	struct strata_horizon horizon;
	struct strata_rate tiers[STRATA_NR_TIERS];
	struct strata_bill bill;
	struct strata_pending pending;
	atomic_long_t reused_pages;
	u8 promoted_tiers;
	u8 nr_reused;
	bool tail_in_use;
};

/* What a walk met: leaf entries, the young ones, tables, and those worth another visit. */
struct strata_walk_counts {
	unsigned long entries;
	unsigned long young;
	unsigned int tables;
	unsigned int kept;
};

/**
 * struct strata_member - an lruvec as one of several that share memory
 * @heat: as of its last turn in a sweep
 * @evicted: pages evicted since then
 * @refaulted: near refaults since then
 * @domain_size: as of its last turn; a refault within this distance is near
 * @credit: fractions of a turn; see policy/budget.c
 * @slab_pressure: what its shrinkers have yet to be told
 * @share: its part of the domain's evictions, out of STRATA_RATE_ONE
 * @domain_rate: what its level was judged against
 */
struct strata_member {
	struct strata_heat heat;
	atomic_long_t evicted;
	atomic_long_t refaulted;
	unsigned long domain_size;
	long credit;
	u32 slab_pressure;
	u16 share;
	u16 domain_rate;
};

/**
 * struct strata_failing - times, in jiffies, that reclaimers share without a lock
 * @since: when reclaim first failed over unwritten pages, or 0 if it has freed some since
 * @at: when it last did
 * @lending_until: for so long the cgroup may be charged past its limit
 */
struct strata_failing {
	unsigned long since;
	unsigned long at;
	unsigned long lending_until;
};

/**
 * struct strata_pacing - what proactive reclaimers share without a lock
 * @unpaced_until: the swap was fast when last timed, and is trusted until these jiffies
 * @abandoned_pfn: a write that a signal kept its reclaimer from awaiting, or 0
 * @fast_bytes: what swap has written since it was last found slow
 */
struct strata_pacing {
	unsigned long unpaced_until;
	unsigned long abandoned_pfn;
	unsigned int fast_bytes;
};

/* Bits in strata_state.flags. */
enum {
	STRATA_AGING,		/* somebody is opening a generation */
	STRATA_WALKING,		/* the walk for it has begun */
	STRATA_WALKED,		/* and is done */
	STRATA_MET_MAPPED,	/* eviction found accessed bits, so a walk would pay */
	STRATA_MET_BEFORE,	/* it found some in the last generation */
	STRATA_HASTENED,	/* it found none then, and now little else: age at once */
	STRATA_CROWDED,		/* a reclaimer is waiting for isolated folios to come back */
};

/**
 * struct strata_state - Strata's part of an lruvec
 * @types: anon and file
 * @rates: each type's rate of refaults that more memory would have saved
 * @discounts: for cache that is cheap to read again
 * @max_seq: the youngest generation
 * @born: when each generation was opened, in jiffies
 * @clock: pages inserted so far, as of the last scan
 * @nr_known: the pages on the lists that @clock has counted
 * @nr_isolated: the pages that reclaimers have off the lists
 * @nr_visited: pages visited since the youngest generation was opened
 * @nr_anon_visited: the anon pages among those
 * @credit: see policy/budget.c
 * @anon_lead: see policy/balance.c
 * @flags: the bits above
 * @last_walk: for lru_gen_full; written under STRATA_AGING
 * @walk_address: where the walk goes on in its mm; likewise
 * @failing: see batch/failing.c
 * @pacing: see batch/pacing.c
 * @member: its heat, which memcg/ keeps without a lock
 * @domain: the sweeps of the cgroups below it, once there has been one
 * @domain_rate: the refaults per eviction in those cgroups, as of the last sweep
 * @enabled: folios are added here and not to the classic lists
 *
 * Written under lru_lock, except the atomics, @flags, @failing, @pacing,
 * @credit, @anon_lead and the sums in @discounts. A race may lose an update to the
 * last three, which costs a batch's fairness or a sample.
 */
struct strata_state {
	struct strata_type types[STRATA_NR_TYPES];
	struct strata_rate rates[STRATA_NR_TYPES];
	struct strata_discounts discounts;
	unsigned long max_seq;
	unsigned long born[STRATA_NR_GENS];
	unsigned long clock;
	atomic_long_t nr_known;
	atomic_long_t nr_isolated;
	unsigned long nr_visited;
	unsigned long nr_anon_visited;
	long credit;
	long anon_lead;
	unsigned long flags;
	struct strata_walk_counts last_walk;
	unsigned long walk_address;
	struct strata_failing failing;
	struct strata_pacing pacing;
	struct strata_member member;
	struct strata_domain *domain;
	u16 domain_rate;
	bool enabled;
};

static_assert(sizeof(struct strata_state) <= sizeof(struct strata_storage));
static_assert(BIT(LRU_GEN_WIDTH) > STRATA_NR_GENS);
static_assert(STRATA_FILE == WORKINGSET_FILE && STRATA_MAX_SWAPPINESS == MAX_SWAPPINESS);

#define strata_for_each_type(type)	\
	for ((type) = 0; (type) < STRATA_NR_TYPES; (type)++)
/* Runs once, with NULL, if there are no memcgs. Do not break out of it. */
#define strata_for_each_memcg(memcg)	\
	for (bool __begun = false; strata_next_memcg(&(memcg), &__begun); )

static inline bool strata_next_memcg(struct mem_cgroup **memcg, bool *begun)
{
	bool is_first = !*begun;

	*begun = true;
	*memcg = mem_cgroup_iter(NULL, is_first ? NULL : *memcg, NULL);
	return is_first || *memcg;
}

static inline struct strata_state *strata_state(struct lruvec *lruvec)
{
	return (struct strata_state *)&lruvec->strata;
}

static inline bool strata_has_children(struct mem_cgroup *memcg)
{
#ifdef CONFIG_MEMCG
	return !list_empty(&memcg->css.children);
#else
	return false;
#endif
}

static inline enum lru_list strata_lru(int type, enum strata_class class)
{
	return type * LRU_FILE + class * LRU_ACTIVE;
}

static inline unsigned long strata_min_seq(const struct strata_state *state)
{
	return READ_ONCE(state->max_seq) - (STRATA_NR_GENS - 1);
}

static inline struct strata_slot *strata_slot(struct strata_queue *queue, unsigned long seq)
{
	return &queue->slots[queue->slot_of[seq % STRATA_NR_GENS]];
}

static inline unsigned long strata_type_size(const struct strata_type *type)
{
	return READ_ONCE(type->queues[STRATA_PROBATION].nr_pages) +
	       READ_ONCE(type->queues[STRATA_PROTECTED].nr_pages);
}

static inline unsigned long strata_size(const struct strata_state *state)
{
	return strata_type_size(&state->types[STRATA_ANON]) +
	       strata_type_size(&state->types[STRATA_FILE]);
}

/*
 * @nr_pages that were used again leave probation. Only reuse by read() has been
 * counted, and some folios leave unseen, so the count is kept within its bounds.
 */
static inline void strata_forget_reuse(struct strata_type *type, long nr_pages)
{
	long old = atomic_long_read(&type->reused_pages);
	long new = clamp_t(long, old - nr_pages, 0, type->queues[STRATA_PROBATION].nr_pages);

	if (new != old)
		atomic_long_add(new - old, &type->reused_pages);
}

/* Read and reset, without a write if there is nothing to take. */
static inline long strata_take(atomic_long_t *counter)
{
	return atomic_long_read(counter) ? atomic_long_xchg(counter, 0) : 0;
}

static inline int strata_take_int(atomic_t *counter)
{
	return atomic_read(counter) ? atomic_xchg(counter, 0) : 0;
}

/* Nobody waits for these, so they may take as long as it takes. */
static inline bool strata_is_background(const struct strata_request *req)
{
	return current_is_kswapd() || req->proactive;
}

/* zswap brings a folio back only to send it on to the disk, from reclaim or from its worker. */
static inline bool strata_is_zswap_writeback(struct folio *folio)
{
	return !folio_is_file_lru(folio) && !zswap_never_enabled() &&
	       ((current->flags & PF_MEMALLOC) || !current->mm);
}

/* The oldest generation up to @limit with a folio of @queue in it, or NULL. */
static inline struct strata_slot *strata_oldest_slot(struct strata_state *state,
						     struct strata_queue *queue,
						     unsigned long limit)
{
	unsigned long first = strata_min_seq(state), seq;

	for (seq = first; seq <= min(limit, first + STRATA_NR_GENS - 1); seq++) {
		if (!list_empty(&strata_slot(queue, seq)->folios))
			return strata_slot(queue, seq);
	}
	return NULL;
}

/* The bits of /sys/kernel/mm/lru_gen/enabled. */
#define STRATA_CAP_CORE		BIT(0)
#define STRATA_CAP_WALK		BIT(1)
#define STRATA_CAP_NONLEAF	BIT(2)

/* What user space has set in sysfs. */
extern unsigned int strata_wanted_caps;
extern unsigned int strata_min_ttl_ms;
extern bool strata_heat_enabled;
extern bool strata_cost_enabled;

/* What is both asked for and possible. */
static inline unsigned int strata_caps(void)
{
	unsigned int caps = READ_ONCE(strata_wanted_caps) & ~STRATA_CAP_CORE;

	if (!arch_has_hw_pte_young())
		caps &= ~STRATA_CAP_WALK;
	if (!arch_has_hw_nonleaf_pmd_young())
		caps &= ~STRATA_CAP_NONLEAF;
	return caps | (strata_enabled() ? STRATA_CAP_CORE : 0);
}

/* What a refault of @type has lately cost for a page, or 0 if pages are to be counted. */
static inline unsigned int strata_refault_ns(const struct strata_state *state, int type)
{
	if (!READ_ONCE(strata_cost_enabled) || !strata_enabled())
		return 0;
	return READ_ONCE(state->types[type].bill.page_ns);
}

static inline unsigned int strata_largest_discount(const struct strata_state *state)
{
	return READ_ONCE(strata_measuring) ? READ_ONCE(state->discounts.shifts[0]) : 0;
}

/* What a test can turn off, by its bit in /sys/kernel/debug/strata/disabled. */
enum strata_mechanism {
	STRATA_ADMISSION,
	STRATA_FILLING,
	STRATA_FREQUENCY,
	STRATA_TIERS,
	STRATA_TYPE_FEEDBACK,
	STRATA_LOOK_AROUND,
	STRATA_BLOOM,
	STRATA_SKIP_IDLE_MM,
	STRATA_FLUSH_AND_THROTTLE,
	STRATA_EARLY_EVICTION,
	STRATA_WRITER_REFRESH,
	STRATA_DISCOUNTS,
	STRATA_TYPE_COST,
	STRATA_MEMBER_COST,
	STRATA_DROPPING,
	STRATA_IDLE_RUNS,
	STRATA_LENDING,
	STRATA_NR_MECHANISMS
};

extern unsigned long strata_disabled_mechanisms;

static inline bool strata_uses(enum strata_mechanism mechanism)
{
	return !IS_ENABLED(CONFIG_STRATA_DEBUG) ||
	       !(READ_ONCE(strata_disabled_mechanisms) & BIT(mechanism));
}

/* aging.c */
int strata_age(struct lruvec *lruvec, unsigned long seq, unsigned int walk_flags);
long strata_age_a_step(struct lruvec *lruvec, unsigned int walk_flags, long allowance);
bool strata_needs_aging(struct strata_state *state);

/* feedback.c */
void strata_collect_feedback(struct strata_state *state, int type);
void strata_age_feedback(struct strata_state *state);

/* quota.c */
unsigned long strata_eligible(const struct strata_request *req, int type, enum strata_class class);
bool strata_restrict_types(const struct strata_request *req, unsigned long *pages);
unsigned long strata_scan_size(const struct strata_request *req, const struct strata_quota *quota,
			       unsigned long *pages);

/* reclaim.c */
int strata_evict_generations(struct lruvec *lruvec, unsigned long seq, int swappiness,
			     unsigned long nr_pages);

/* shadow.c */
void strata_shadow_init(void);
void strata_heat_refault(struct lruvec *lruvec, unsigned long distance, long nr_pages);

#endif /* _STRATA_STRATA_H */
