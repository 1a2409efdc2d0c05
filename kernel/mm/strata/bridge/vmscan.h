/* SPDX-License-Identifier: GPL-2.0 */
/* Included at the end of vmscan.c: the only Strata code that sees a scan_control. */
#ifdef CONFIG_STRATA

#include "bridge.h"
#include "compat.h"

#if STRATA_SERIES(7, 3)

#define strata_vmpressure(sc, args...)	vmpressure((sc)->gfp_mask, (sc)->order, args)

static unsigned int strata_shrink_list(struct lruvec *lruvec, struct list_head *folios,
				       struct scan_control *sc, struct reclaim_stat *stat)
{
	return shrink_folio_list(folios, lruvec_pgdat(lruvec), sc, stat, true,
				 lruvec_memcg(lruvec));
}

void strata_vmscan_putback(const struct strata_request *req, struct list_head *folios)
{
	move_folios_to_lru(folios);
}

static void strata_protection(struct strata_request *req, unsigned long *min, unsigned long *low)
{
	mem_cgroup_protection(req->target, lruvec_memcg(req->lruvec), min, low, &req->usage);
}

static void strata_account_series(struct lruvec *lruvec, struct scan_control *sc,
				  const struct strata_outcome *out)
{
	int who = reclaimer_offset(sc);

	mod_lruvec_state(lruvec, PGSCAN_KSWAPD + who, out->isolated);
	mod_lruvec_state(lruvec, PGSCAN_ANON + out->type, out->isolated);
	mod_lruvec_state(lruvec, PGSTEAL_KSWAPD + who, out->reclaimed);
	mod_lruvec_state(lruvec, PGSTEAL_ANON + out->type, out->reclaimed);
	if (out->stat.nr_demoted)
		mod_lruvec_state(lruvec, PGDEMOTE_KSWAPD + who, out->stat.nr_demoted);
	if (out->refilled)
		mod_lruvec_state(lruvec, PGREFILL, out->refilled);
}

#elif STRATA_SERIES(6, 12)

#define strata_vmpressure(sc, args...)	vmpressure((sc)->gfp_mask, args)

static unsigned int strata_shrink_list(struct lruvec *lruvec, struct list_head *folios,
				       struct scan_control *sc, struct reclaim_stat *stat)
{
	return shrink_folio_list(folios, lruvec_pgdat(lruvec), sc, stat, true);
}

/* Here an isolated folio cannot change its memcg. */
void strata_vmscan_putback(const struct strata_request *req, struct list_head *folios)
{
	strata_lock(req->lruvec);
	move_folios_to_lru(req->lruvec, folios);
	strata_unlock(req->lruvec);
}

static void strata_protection(struct strata_request *req, unsigned long *min, unsigned long *low)
{
	struct mem_cgroup *memcg = lruvec_memcg(req->lruvec);

	mem_cgroup_protection(req->target, memcg, min, low);
	if (*min || *low)
		req->usage = mem_cgroup_size(memcg);
}

/* /proc/vmstat leaves out what cgroups do to stay within their limits. */
static void strata_count_event(struct lruvec *lruvec, struct scan_control *sc,
			       enum vm_event_item item, unsigned long nr)
{
	count_memcg_events(lruvec_memcg(lruvec), item, nr);
	if (!cgroup_reclaim(sc))
		count_vm_events(item, nr);
}

static void strata_account_series(struct lruvec *lruvec, struct scan_control *sc,
				  const struct strata_outcome *out)
{
	int who = reclaimer_offset();

	strata_count_event(lruvec, sc, PGSCAN_KSWAPD + who, out->isolated);
	strata_count_event(lruvec, sc, PGSTEAL_KSWAPD + who, out->reclaimed);
	count_vm_events(PGSCAN_ANON + out->type, out->isolated);
	count_vm_events(PGSTEAL_ANON + out->type, out->reclaimed);
	if (out->stat.nr_demoted)
		mod_lruvec_state(lruvec, PGDEMOTE_KSWAPD + who, out->stat.nr_demoted);
	if (out->refilled)
		strata_count_event(lruvec, sc, PGREFILL, out->refilled);

	sc->nr.unqueued_dirty += out->stat.nr_unqueued_dirty;
	sc->nr.file_taken += out->type ? out->isolated : 0;
}

#endif

/* The engine has looked at the references already, and counts the scan itself. */
void strata_vmscan_shrink(const struct strata_request *req, struct list_head *folios,
			  struct strata_outcome *out)
{
	unsigned long nr_scanned = req->sc->nr_scanned;

	out->reclaimed = strata_shrink_list(req->lruvec, folios, req->sc, &out->stat);
	req->sc->nr_scanned = nr_scanned;
}

static void strata_count_move(struct lruvec *lruvec, enum vm_event_item item, unsigned long nr)
{
	if (!nr)
		return;
	count_vm_events(item, nr);
	count_memcg_events(lruvec_memcg(lruvec), item, nr);
}

static void strata_trace(struct lruvec *lruvec, struct scan_control *sc,
			 struct strata_outcome *out)
{
	int nid = lruvec_pgdat(lruvec)->node_id;

	trace_mm_vmscan_lru_isolate(sc->reclaim_idx, sc->order, out->wanted,
				    out->isolated + out->skipped, out->skipped, out->isolated,
				    out->type * LRU_FILE);
	if (out->refilled)
		trace_mm_vmscan_lru_shrink_active(nid, out->refilled,
						  out->refilled - out->deactivated,
						  out->deactivated,
						  out->refilled - out->deactivated,
						  sc->priority, out->type);
	if (out->isolated)
		trace_mm_vmscan_lru_shrink_inactive(nid, out->isolated, out->reclaimed,
						    &out->stat, sc->priority, out->type);
}

/* shrink_node() throttles by these sums, and kswapd sets its priority by them. */
void strata_vmscan_account(const struct strata_request *req, struct strata_outcome *out)
{
	struct scan_control *sc = req->sc;

	sc->nr_scanned += out->isolated;
	sc->nr_reclaimed += out->reclaimed;
	sc->nr.taken += out->isolated;
	sc->nr.immediate += out->stat.nr_immediate;
	sc->nr.writeback += out->stat.nr_writeback;
	sc->nr.congested += out->stat.nr_congested;
	sc->nr.dirty += out->stat.nr_dirty;

	strata_account_series(req->lruvec, sc, out);
	strata_count_move(req->lruvec, PGACTIVATE, out->activated);
	strata_count_move(req->lruvec, PGDEACTIVATE, out->deactivated);
	strata_trace(req->lruvec, sc, out);
}

static unsigned long strata_goal(struct scan_control *sc)
{
	/*
	 * These walks start at the same cgroup each time, and go on to the last.
	 * If they shared one goal, the first cgroups would pay for all the others.
	 */
	if (current_is_kswapd() || sc->memcg_full_walk)
		return sc->nr_to_reclaim;
	if (sc->nr_reclaimed < sc->nr_to_reclaim)
		return sc->nr_to_reclaim - sc->nr_reclaimed;
	/* The goal is met, so the caller is making room for compaction. */
	return sc->order ? SWAP_CLUSTER_MAX : 0;
}

static struct strata_request strata_request(struct lruvec *lruvec, struct scan_control *sc)
{
	struct mem_cgroup *memcg = lruvec_memcg(lruvec);

	return (struct strata_request) {
		.sc = sc,
		.lruvec = lruvec,
		.target = sc->target_mem_cgroup,
		.goal = strata_goal(sc),
		.gfp_mask = sc->gfp_mask,
		.priority = sc->priority,
		.max_zone = sc->reclaim_idx,
		.swappiness = sc_swappiness(sc, memcg),
		.proactive = sc->proactive,
		.may_swap = sc->may_swap &&
			    can_reclaim_anon_pages(memcg, lruvec_pgdat(lruvec)->node_id, sc),
		.may_unmap = sc->may_unmap,
		.may_stall = current_may_throttle() && !sc->hibernation_mode,
		.writers_unthrottled = !writeback_throttling_sane(sc),
	};
}

static void strata_protect(struct strata_request *req)
{
	unsigned long min, low;

	strata_protection(req, &min, &low);
	req->protection = req->sc->memcg_low_reclaim ? min : max(min, low);
	/* Ask for a pass that ignores memory.low, should this one fail. */
	if (req->protection > min)
		req->sc->memcg_low_skipped = 1;
}

/* Returns false if the classic lists may hold folios too. */
bool strata_shrink_lruvec(struct lruvec *lruvec, struct scan_control *sc)
{
	if (strata_has_folios(lruvec)) {
		struct strata_request req = strata_request(lruvec, sc);

		strata_protect(&req);
		strata_reclaim(&req);
	}
	return strata_enabled();
}

#ifdef CONFIG_MEMCG

/* A cgroup's protection is a share of its parent's, and a sweep may start anywhere. */
static void strata_refresh_protection(struct mem_cgroup *target, struct mem_cgroup *memcg)
{
	struct mem_cgroup *done = target ?: root_mem_cgroup, *next;

	while (done != memcg) {
		for (next = memcg; parent_mem_cgroup(next) != done; next = parent_mem_cgroup(next))
			;
		mem_cgroup_calculate_protection(target, next);
		done = next;
	}
}

/* Fill @req for one lruvec of @domain. Returns false if it is wholly protected. */
bool strata_vmscan_member(const struct strata_request *domain, struct lruvec *lruvec,
			  struct strata_request *req)
{
	strata_refresh_protection(domain->target, lruvec_memcg(lruvec));
	*req = strata_request(lruvec, domain->sc);
	strata_protect(req);
	return !req->protection || req->usage > req->protection;
}

/* Run whichever engine is on, as if @priority and @goal were the caller's. */
unsigned long strata_vmscan_shrink_member(const struct strata_request *req, int priority,
					  unsigned long goal, unsigned long *scanned)
{
	struct scan_control *sc = req->sc;
	unsigned long before = sc->nr_scanned, reclaimed = 0;

	swap(sc->nr_reclaimed, reclaimed);
	swap(sc->nr_to_reclaim, goal);
	sc->priority = priority;
	shrink_lruvec(req->lruvec, sc);
	sc->priority = req->priority;
	swap(sc->nr_to_reclaim, goal);
	swap(sc->nr_reclaimed, reclaimed);

	sc->nr_reclaimed += reclaimed;
	*scanned = sc->nr_scanned - before;
	if (!sc->proactive)
		strata_vmpressure(sc, lruvec_memcg(req->lruvec), false, *scanned, reclaimed);
	return reclaimed;
}

/* Whether the caller is kswapd, and has done all that it was woken for. */
bool strata_vmscan_balanced(const struct strata_request *req)
{
	struct scan_control *sc = req->sc;

	/* Reclaim for boosted watermarks, which may not swap, starts out balanced. */
	if (!current_is_kswapd() || !sc->may_swap ||
	    !pgdat_balanced(lruvec_pgdat(req->lruvec), sc->order, sc->reclaim_idx))
		return false;
	/* Or kswapd would take the early stop for a failure, and raise the pressure. */
	sc->nr_to_reclaim = min(sc->nr_to_reclaim, sc->nr_scanned);
	return true;
}

/* Returns false to leave the choice among cgroups to the stock loop. */
bool strata_shrink_memcgs(struct pglist_data *pgdat, struct scan_control *sc)
{
	struct mem_cgroup *top = sc->target_mem_cgroup ?: root_mem_cgroup;
	struct strata_request req;

	if (mem_cgroup_disabled() || !READ_ONCE(strata_heat_enabled) ||
	    list_empty(&top->css.children))
		return false;
	/* These are the retries before an OOM kill. */
	if (sc->memcg_full_walk || sc->memcg_low_reclaim)
		return false;

	req = strata_request(mem_cgroup_lruvec(top, pgdat), sc);
	return strata_sweep(&req);
}

#endif /* CONFIG_MEMCG */

/* Returns false if the classic LRU has lists to balance. */
bool strata_age_node(struct pglist_data *pgdat, struct scan_control *sc)
{
	struct strata_request req;

	if (!strata_enabled())
		return false;

	/* Fragmentation, which is also what boosts the watermarks, is not thrashing. */
	if (!sc->order && sc->may_swap) {
		req = strata_request(mem_cgroup_lruvec(NULL, pgdat), sc);
		strata_enforce_min_ttl(&req);
	}
	return true;
}

/* The "-" command. A negative @swappiness stands for the cgroup's own. */
int strata_vmscan_evict(struct lruvec *lruvec, unsigned long seq, int swappiness,
			unsigned long nr_pages)
{
	struct scan_control sc = {
		.target_mem_cgroup = lruvec_memcg(lruvec),
		.nr_to_reclaim = nr_pages,
		.gfp_mask = GFP_KERNEL,
		.priority = DEF_PRIORITY,
		.reclaim_idx = MAX_NR_ZONES - 1,
		.proactive = 1,
		.may_swap = 1,
		.may_unmap = 1,
		.may_writepage = 1,
	};
	struct strata_request req = strata_request(lruvec, &sc);
	unsigned int saved = memalloc_noreclaim_save();
	int err;

	if (swappiness >= 0)
		req.swappiness = swappiness;
	set_task_reclaim_state(current, &sc.reclaim_state);
	err = strata_reclaim_generations(&req, seq);
	set_task_reclaim_state(current, NULL);
	memalloc_noreclaim_restore(saved);
	return err;
}

bool strata_vmscan_can_swap(struct lruvec *lruvec)
{
	return can_reclaim_anon_pages(lruvec_memcg(lruvec), lruvec_pgdat(lruvec)->node_id, NULL);
}

unsigned long strata_vmscan_lru_size(struct lruvec *lruvec, enum lru_list lru, int max_zone)
{
	return lruvec_lru_size(lruvec, lru, max_zone);
}

struct lru_gen_mm_list *strata_vmscan_mm_list(struct mem_cgroup *memcg)
{
	return get_mm_list(memcg);
}

bool __init strata_take_over(void)
{
	if (!strata_requested)
		return false;
	lru_gen_change_state(false);
	strata_start();
	return true;
}

#endif /* CONFIG_STRATA */
