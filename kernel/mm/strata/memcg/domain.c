// SPDX-License-Identifier: GPL-2.0
/* The page that holds a domain's sweepers, and who may use which. */
#include "memcg.h"

/* Most cgroups have no children and never need one. */
struct strata_domain *strata_domain_of(struct lruvec *lruvec)
{
	struct strata_domain **slot = &strata_state(lruvec)->domain;
	struct strata_domain *other, *domain = READ_ONCE(*slot);

	if (domain)
		return domain;
	domain = (void *)get_zeroed_page(__GFP_HIGH | __GFP_NOWARN);
	if (!domain)
		return NULL;
	domain->summary = STRATA_FIRST_SUMMARY;

	other = cmpxchg(slot, NULL, domain);
	if (other)
		free_page((unsigned long)domain);
	return other ?: domain;
}

void strata_exit_memcg(struct mem_cgroup *memcg)
{
	int nid;

	for_each_node(nid)
		free_page((unsigned long)strata_state(&memcg->nodeinfo[nid]->lruvec)->domain);
}

/* The first one free, so that a lone reclaimer keeps to one. */
struct strata_sweeper *strata_claim_sweeper(struct strata_domain *domain)
{
	unsigned int i;

	for (i = 0; i < STRATA_NR_SWEEPERS; i++) {
		struct strata_sweeper *sweeper = &domain->sweepers[i];

		if (test_and_set_bit_lock(i, domain->busy))
			continue;
		if (i && !sweeper->css_id) {
			/* Set out just past the busy one. Its totals are only an estimate. */
			*sweeper = data_race(sweeper[-1]);
			sweeper->turn = 0;
		}
		return sweeper;
	}
	return NULL;
}

void strata_release_sweeper(struct strata_domain *domain, struct strata_sweeper *sweeper)
{
	clear_bit_unlock(sweeper - domain->sweepers, domain->busy);
}
