// SPDX-License-Identifier: GPL-2.0
/* Taking over from MGLRU at boot. */
#define pr_fmt(fmt) "strata: " fmt

#include "../memcg/memcg.h"
#include "abi.h"

DEFINE_STATIC_KEY_FALSE(strata_owner_key);

bool strata_requested __initdata = IS_ENABLED(CONFIG_STRATA_DEFAULT_ON);

static int __init parse_strata(char *value)
{
	if (kstrtobool(value, &strata_requested))
		pr_warn("ignoring strata=%s: expected on or off\n", value);
	return 1;
}
__setup("strata=", parse_strata);

/* MGLRU has been drained, and will not register its files. */
void __init strata_start(void)
{
	strata_shadow_init();
	static_branch_enable(&strata_owner_key);
	strata_switch(true);
	strata_sysfs_init();
	strata_debugfs_init();
	strata_costs_init();
	if (IS_ENABLED(CONFIG_MEMCG) && !mem_cgroup_disabled())
		strata_heat_init();
	if (IS_ENABLED(CONFIG_STRATA_BPF))
		strata_bpf_init();
	if (IS_ENABLED(CONFIG_STRATA_DEBUG))
		strata_debug_init();
	pr_info("in charge of page reclaim\n");
}
