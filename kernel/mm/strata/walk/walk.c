// SPDX-License-Identifier: GPL-2.0
/*
 * Aging by page-table walk. Three tests keep its cost with the hot pages: an mm
 * must have run, a table's own accessed bit must be set, and the table must be
 * in the Bloom filter. Whatever they wrongly skip, rmap finds before eviction.
 */
#include <linux/pagewalk.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/shmem_fs.h>

#include "walk.h"

/**
 * struct walk - one pass over the mms of a cgroup
 * @harvest: where the accessed bits go
 * @flags: STRATA_WALK_*
 * @seq: the generation being closed
 * @trust_nonleaf: in this mm, an old PMD entry means an old table
 * @cleared: the PMD entry cleared last, whose table may go on in the next VMA
 * @resume: where to go on after letting go of mmap_lock
 * @counts: what has been met so far
 */
struct walk {
	struct strata_harvest harvest;
	unsigned int flags;
	unsigned long seq;
	bool trust_nonleaf;
	pmd_t *cleared;
	unsigned long resume;
	struct strata_walk_counts counts;
};

static int test_vma(unsigned long start, unsigned long end, struct mm_walk *args)
{
	struct vm_area_struct *vma = args->vma;
	struct walk *walk = args->private;
	unsigned int holds = STRATA_WALK_FILE;

	if (!vma_is_accessible(vma) || !strata_vma_is_harvestable(vma))
		return 1;
	if (vma_is_anonymous(vma) || vma_is_shmem(vma))
		holds = STRATA_WALK_ANON;
	else if (vma->anon_vma)
		holds |= STRATA_WALK_ANON;
	return !(walk->flags & holds);
}

static void visit_huge(struct walk *walk, struct vm_area_struct *vma, pmd_t *pmd,
		       unsigned long addr)
{
	spinlock_t *ptl = pmd_lockptr(vma->vm_mm, pmd);

	if (!spin_trylock(ptl)) {
		strata_count(STRATA_STAT_WALK_CONTENDED, 1);
		return;
	}
	walk->counts.entries++;
	walk->counts.young += strata_harvest_huge_pmd(&walk->harvest, vma, pmd, addr);
	spin_unlock(ptl);
}

static void clear_nonleaf(struct walk *walk, struct vm_area_struct *vma, pmd_t *pmd,
			  unsigned long addr)
{
	spinlock_t *ptl = pmd_lockptr(vma->vm_mm, pmd);

	if (!spin_trylock(ptl))
		return;
	if (pmd_present(pmdp_get(pmd)) && !pmd_leaf(pmdp_get(pmd)))
		pmdp_test_and_clear_young(vma, addr, pmd);
	spin_unlock(ptl);
	walk->cleared = pmd;
}

/* Returns true if the next walk should come here too. */
static bool visit_table(struct walk *walk, struct vm_area_struct *vma, pmd_t *pmd,
			unsigned long addr, unsigned long end)
{
	unsigned int nr_young = 0;
	spinlock_t *ptl;
	pmd_t seen;
	pte_t *pte;

	pte = strata_map_ptes(vma->vm_mm, pmd, addr, &seen, &ptl);
	if (!pte)
		return false;
	if (!spin_trylock(ptl)) {
		pte_unmap(pte);
		strata_count(STRATA_STAT_WALK_CONTENDED, 1);
		return true;
	}
	/* The table may have been taken out before we had its lock. */
	if (pmd_same(seen, pmdp_get_lockless(pmd)))
		nr_young = strata_harvest_ptes(&walk->harvest, vma, pte, addr, end);
	pte_unmap_unlock(pte, ptl);

	walk->counts.tables++;
	walk->counts.entries += PHYS_PFN(end - addr);
	walk->counts.young += nr_young;
	return strata_worth_walking(nr_young, PHYS_PFN(end - addr));
}

static bool is_promising(struct walk *walk, pmd_t *pmd, pmd_t entry)
{
	if (walk->trust_nonleaf && !pmd_young(entry) && pmd != walk->cleared) {
		strata_count(STRATA_STAT_WALK_OLD_TABLES, 1);
		return false;
	}
	if ((walk->flags & STRATA_WALK_FORCE) || !strata_uses(STRATA_BLOOM) ||
	    strata_bloom_has(walk->harvest.lruvec, walk->seq, pmd))
		return true;
	strata_count(STRATA_STAT_WALK_FILTERED_TABLES, 1);
	return false;
}

static int visit_pmd(pmd_t *pmd, unsigned long addr, unsigned long end, struct mm_walk *args)
{
	struct walk *walk = args->private;
	pmd_t entry = pmdp_get_lockless(pmd);

	if (!pmd_present(entry))
		return 0;

	if (pmd_leaf(entry)) {
		if (IS_ENABLED(CONFIG_TRANSPARENT_HUGEPAGE) &&
		    (pmd_young(entry) || mm_has_notifiers(args->mm)))
			visit_huge(walk, args->vma, pmd, addr);
	} else if (is_promising(walk, pmd, entry)) {
		if (IS_ENABLED(CONFIG_ARCH_HAS_NONLEAF_PMD_YOUNG) && walk->trust_nonleaf)
			clear_nonleaf(walk, args->vma, pmd, addr);
		if (visit_table(walk, args->vma, pmd, addr, end)) {
			strata_bloom_add(walk->harvest.lruvec, walk->seq + 1, pmd);
			walk->counts.kept++;
		}
	}

	if (!need_resched() && !mmap_lock_is_contended(args->mm))
		return 0;
	walk->resume = end;
	return -EAGAIN;
}

static const struct mm_walk_ops walk_ops = {
	.test_walk = test_vma,
	.pmd_entry = visit_pmd,
	.walk_lock = PGWALK_RDLOCK,
};

/* Returns false if the walk did not get to the end of @mm. */
static bool walk_mm(struct walk *walk, struct mm_struct *mm)
{
	int err;

	walk->resume = FIRST_USER_ADDRESS;
	walk->cleared = NULL;
	do {
		/* A reclaimer may hold this very lock. */
		if (walk->flags & STRATA_WALK_SORT ? mmap_read_lock_killable(mm) :
						     !mmap_read_trylock(mm))
			return false;
		walk->trust_nonleaf = !(walk->flags & STRATA_WALK_FORCE) &&
				      (strata_caps() & STRATA_CAP_NONLEAF) && !mm_has_notifiers(mm);
		/* With no users left, the mm is being torn down. */
		err = atomic_read(&mm->mm_users) ?
		      walk_page_range(mm, walk->resume, ULONG_MAX, &walk_ops, walk) : 0;
		mmap_read_unlock(mm);
		cond_resched();
	} while (err == -EAGAIN);
	return true;
}

/*
 * The list of mms and the cursor are MGLRU's, and so is the code that steps the
 * cursor back when its mm exits. Returns the next mm with a reference, or NULL.
 */
static struct mm_struct *next_mm(struct lruvec *lruvec, bool first)
{
	struct lru_gen_mm_list *mms = strata_vmscan_mm_list(lruvec_memcg(lruvec));
	struct list_head **cursor = &lruvec->mm_state.head;
	struct mm_struct *mm = NULL;

	spin_lock(&mms->lock);
	*cursor = first ? mms->fifo.next : (*cursor)->next;
	if (*cursor != &mms->fifo) {
		mm = list_entry(*cursor, struct mm_struct, lru_gen.list);
		mmgrab(mm);
	}
	spin_unlock(&mms->lock);
	return mm;
}

/* The caller holds STRATA_AGING. */
void strata_walk(struct lruvec *lruvec, unsigned int flags)
{
	/* A context switch sets all the bits, and each node's walk clears its own. */
	int node_bit = lruvec_pgdat(lruvec)->node_id % BITS_PER_LONG;
	bool all = (flags & STRATA_WALK_FORCE) || !strata_uses(STRATA_SKIP_IDLE_MM);
	struct walk walk = {
		.harvest = { .lruvec = lruvec, .sort = flags & STRATA_WALK_SORT },
		.flags = flags,
		.seq = strata_state(lruvec)->max_seq,
	};
	struct mm_struct *mm;

	strata_bloom_reset(lruvec, walk.seq + 1);
	for (mm = next_mm(lruvec, true); mm; mm = next_mm(lruvec, false)) {
		bool ran = test_and_clear_bit(node_bit, &mm->lru_gen.bitmap) || mm == current->mm;

		if (!ran && !all) {
			strata_count(STRATA_STAT_WALK_IDLE_MMS, 1);
		} else if (!walk_mm(&walk, mm)) {
			set_bit(node_bit, &mm->lru_gen.bitmap);
			strata_count(STRATA_STAT_WALK_CONTENDED, 1);
		}
		mmdrop(mm);
		if (fatal_signal_pending(current))
			break;
		cond_resched();
	}

	strata_state(lruvec)->last_walk = walk.counts;
	strata_count(STRATA_STAT_WALK_TABLES, walk.counts.tables);
	strata_count(STRATA_STAT_WALK_YOUNG, walk.counts.young);
}
