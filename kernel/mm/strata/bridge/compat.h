/* SPDX-License-Identifier: GPL-2.0 */
/* How the supported kernel series differ. No other file tests a version. */
#ifndef _STRATA_COMPAT_H
#define _STRATA_COMPAT_H

#include <linux/memcontrol.h>
#include <linux/mmu_notifier.h>
#include <linux/pagemap.h>
#include <linux/rmap.h>
#include <linux/swap.h>
#include <linux/version.h>

#include "../../internal.h"

#define STRATA_SERIES(major, minor) \
	(LINUX_VERSION_MAJOR == (major) && LINUX_VERSION_PATCHLEVEL == (minor))

#if !STRATA_SERIES(6, 12) && !STRATA_SERIES(6, 18) && !STRATA_SERIES(7, 3)
#error "Strata supports Linux 6.12, 6.18 and 7.3"
#endif

/* What changed from 7.0 to 7.3. */
#if STRATA_SERIES(7, 3)

#include "../../page_alloc.h"

/* Scans and steals are an lruvec's statistics, and no longer events. */
#define STRATA_LRUVEC_COUNTS_SCANS
/* An isolated folio may be handed to its cgroup's parent, so putback finds the lruvec itself. */
#define STRATA_PUTBACK_LOCKS

#define strata_lock(lruvec)		lruvec_lock_irq(lruvec)
#define strata_unlock(lruvec)		lruvec_unlock_irq(lruvec)

#define strata_clear_young_pte(vma, addr, pte) \
	test_and_clear_young_ptes_notify(vma, addr, pte, 1)
#define strata_clear_young_pmd(vma, addr, pmd) \
	pmdp_test_and_clear_young_notify(vma, addr, pmd)

#define strata_vmpressure(gfp, order, args...)	vmpressure(gfp, order, args)

/* For workingset.c. Anon entries are the shorter ones, and one format serves both types. */
#define STRATA_TOKEN_MASK		EVICTION_MASK_ANON
#define strata_pack_shadow(args...)	pack_shadow(args, false)
#define strata_bucket_order(file)	bucket_order[file]

static inline int strata_folio_referenced(struct folio *folio, struct mem_cgroup *memcg,
					  bool *executable, bool *mlocked)
{
	vma_flags_t flags;
	int nr = folio_referenced(folio, false, memcg, &flags);

	*executable = vma_flags_test(&flags, VMA_EXEC_BIT);
	*mlocked = vma_flags_test(&flags, VMA_LOCKED_BIT);
	return nr;
}

#else

#define strata_lock(lruvec)		spin_lock_irq(&(lruvec)->lru_lock)
#define strata_unlock(lruvec)		spin_unlock_irq(&(lruvec)->lru_lock)

#define strata_clear_young_pte(vma, addr, pte)	ptep_clear_young_notify(vma, addr, pte)
#define strata_clear_young_pmd(vma, addr, pmd)	pmdp_clear_young_notify(vma, addr, pmd)

#define strata_vmpressure(gfp, order, args...)	((void)(order), vmpressure(gfp, args))

#define STRATA_TOKEN_MASK		EVICTION_MASK
#define strata_pack_shadow(args...)	pack_shadow(args)
#define strata_bucket_order(file)	((void)(file), bucket_order)

static inline int strata_folio_referenced(struct folio *folio, struct mem_cgroup *memcg,
					  bool *executable, bool *mlocked)
{
	unsigned long flags;
	int nr = folio_referenced(folio, false, memcg, &flags);

	*executable = flags & VM_EXEC;
	*mlocked = flags & VM_LOCKED;
	return nr;
}

#endif

/* From 6.18 to 7.0. */
#if LINUX_VERSION_MAJOR >= 7

#define STRATA_MEMCG_LINE		"memcg %llu %s\n"

#define strata_lazy_mmu_begin()		lazy_mmu_mode_enable()
#define strata_lazy_mmu_end()		lazy_mmu_mode_disable()
#define strata_shadow_id(memcg)		mem_cgroup_private_id(memcg)
#define strata_shadow_memcg(id)		mem_cgroup_from_private_id(id)
#define strata_memcg_get(id)		mem_cgroup_get_from_id(id)
#define strata_memcg_guarantees		mem_cgroup_protection
#define strata_offer_inode(inode)	inode_lru_list_add(inode)

#else

#define STRATA_MEMCG_LINE		"memcg %5llu %s\n"

#define strata_lazy_mmu_begin()		arch_enter_lazy_mmu_mode()
#define strata_lazy_mmu_end()		arch_leave_lazy_mmu_mode()
#define strata_shadow_id(memcg)		mem_cgroup_id(memcg)
#define strata_shadow_memcg(id)		mem_cgroup_from_id(id)
#define strata_offer_inode(inode)	inode_add_lru(inode)

static inline void strata_memcg_guarantees(struct mem_cgroup *target, struct mem_cgroup *memcg,
					   unsigned long *min, unsigned long *low,
					   unsigned long *usage)
{
	mem_cgroup_protection(target, memcg, min, low);
	*usage = *min || *low ? mem_cgroup_size(memcg) : 0;
}

/* The id that user space sees is the 16-bit one. */
static inline struct mem_cgroup *strata_memcg_get(u64 id)
{
	struct mem_cgroup *memcg;

	if (id > USHRT_MAX)
		return NULL;
	guard(rcu)();
	memcg = mem_cgroup_from_id(id);
	return mem_cgroup_tryget(memcg) ? memcg : NULL;
}

#endif

/* From 6.12 to 6.18. */
#if !STRATA_SERIES(6, 12)

#define STRATA_SWAPPINESS_LIMIT		SWAPPINESS_ANON_ONLY

#define strata_flags(folio)		(&(folio)->flags.f)
#define strata_is_devmap(level, entry)	((void)level##_val(entry), false)
#define strata_is_kernel_file(mapping)	test_bit(AS_KERNEL_FILE, &(mapping)->flags)

/* For vmscan.c. */
#define strata_can_demote(nid, sc, memcg)		can_demote(nid, sc, memcg)
#define strata_shrink_folio_list(memcg, args...)	shrink_folio_list(args, memcg)
#define strata_reclaimer_offset(sc)			reclaimer_offset(sc)

static inline pte_t *strata_map_ptes(struct mm_struct *mm, pmd_t *pmd, unsigned long addr,
				     pmd_t *seen, spinlock_t **ptl)
{
	return pte_offset_map_rw_nolock(mm, pmd, addr, seen, ptl);
}

#else

#define STRATA_SWAPPINESS_LIMIT		MAX_SWAPPINESS

#define strata_flags(folio)		(&(folio)->flags)
#define strata_is_devmap(level, entry)	level##_devmap(entry)
#define strata_is_kernel_file(mapping)	((void)(mapping), false)

#define strata_can_demote(nid, sc, memcg)		((void)(memcg), can_demote(nid, sc))
#define strata_shrink_folio_list(memcg, args...)	((void)(memcg), shrink_folio_list(args))
#define strata_reclaimer_offset(sc)			((void)(sc), reclaimer_offset())

static inline pte_t *strata_map_ptes(struct mm_struct *mm, pmd_t *pmd, unsigned long addr,
				     pmd_t *seen, spinlock_t **ptl)
{
	pte_t *pte;

	*seen = pmdp_get_lockless(pmd);
	/* This series does not tell sparse that a mapped table holds RCU. */
	__cond_lock(RCU, pte = pte_offset_map_nolock(mm, pmd, addr, ptl));
	return pte;
}

#endif

#endif /* _STRATA_COMPAT_H */
