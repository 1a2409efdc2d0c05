/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What passes between the engine and the two bridges, which are compiled into
 * vmscan.c and workingset.c to reach those files' private parts.
 */
#ifndef _STRATA_BRIDGE_H
#define _STRATA_BRIDGE_H

#include <linux/mm.h>
#include <linux/vmstat.h>

struct scan_control;

/**
 * struct strata_request - one call to reclaim from one lruvec
 * @sc: for the bridge alone
 * @lruvec: where to reclaim from
 * @target: the cgroup whose limit was hit, or NULL
 * @goal: the pages to reclaim in this call
 * @usage: the cgroup's charge, if @protection is set
 * @protection: the effective memory.min or memory.low
 * @gfp_mask: the allocation's context
 * @priority: scan 1/2^priority of the pages
 * @max_zone: the highest zone that is of use
 * @swappiness: from 0 to 200, or 201 for anon alone
 * @proactive: asked for by user space, and not for want of memory
 * @may_swap: anon may be evicted, and has somewhere to go
 * @may_unmap: mapped folios may be evicted
 * @may_stall: the caller may be made to wait for writeback
 * @writers_unthrottled: cgroup v1, where only reclaim slows a writer down
 */
struct strata_request {
	struct scan_control *sc;
	struct lruvec *lruvec;
	struct mem_cgroup *target;
	unsigned long goal;
	unsigned long usage;
	unsigned long protection;
	gfp_t gfp_mask;
	int priority;
	int max_zone;
	int swappiness;
	bool proactive;
	bool may_swap;
	bool may_unmap;
	bool may_stall;
	bool writers_unthrottled;
};

/**
 * struct strata_outcome - what one batch came to, in pages
 * @type: anon or file
 * @wanted: asked for
 * @skipped: passed over, as being in too high a zone
 * @refilled: visited in the protected queue
 * @activated: moved from probation to the protected queue
 * @deactivated: taken from the protected queue to be evicted
 * @isolated: taken off the lists
 * @victims: those of @isolated that were given to shrink_folio_list()
 * @lapped: those of @victims that have waited a whole lap for the disk
 * @reclaimed: freed or demoted
 * @stat: from shrink_folio_list()
 */
struct strata_outcome {
	int type;
	unsigned long wanted;
	unsigned long skipped;
	unsigned long refilled;
	unsigned long activated;
	unsigned long deactivated;
	unsigned long isolated;
	unsigned long victims;
	unsigned long lapped;
	unsigned long reclaimed;
	struct reclaim_stat stat;
};

struct strata_shadow {
	int memcg_id;
	struct pglist_data *pgdat;
	unsigned long token;
	bool workingset;
};

/* From the bridges to the engine. */
extern bool strata_requested;
extern bool strata_heat_enabled;
void strata_start(void);
bool strata_has_folios(struct lruvec *lruvec);
unsigned long strata_scan_size(const struct strata_request *req, unsigned long *pages);
void strata_reclaim(const struct strata_request *req);
int strata_reclaim_generations(const struct strata_request *req, unsigned long seq);
bool strata_sweep(const struct strata_request *req);
void strata_enforce_min_ttl(const struct strata_request *req);

/* bridge_vmscan.h */
void strata_vmscan_shrink(const struct strata_request *req, struct list_head *folios,
			  struct strata_outcome *outcome);
void strata_vmscan_putback(const struct strata_request *req, struct list_head *folios);
void strata_vmscan_account(const struct strata_request *req, struct strata_outcome *outcome);
int strata_vmscan_evict(struct lruvec *lruvec, unsigned long seq, int swappiness,
			unsigned long nr_pages);
bool strata_vmscan_member(const struct strata_request *domain, struct lruvec *lruvec,
			  struct strata_request *req);
unsigned long strata_vmscan_shrink_member(const struct strata_request *req, int priority,
					  unsigned long goal, unsigned long *scanned);
bool strata_vmscan_balanced(const struct strata_request *req);
bool strata_vmscan_can_swap(struct lruvec *lruvec);
unsigned long strata_vmscan_lru_size(struct lruvec *lruvec, enum lru_list lru, int max_zone);
struct lru_gen_mm_list *strata_vmscan_mm_list(struct mem_cgroup *memcg);

/* bridge_workingset.h */
unsigned int strata_workingset_token_bits(void);
void *strata_workingset_pack(const struct strata_shadow *shadow);
struct strata_shadow strata_workingset_unpack(void *entry);
unsigned long strata_workingset_classic_distance(const struct strata_shadow *shadow,
						 struct lruvec *lruvec, bool file);

#endif /* _STRATA_BRIDGE_H */
