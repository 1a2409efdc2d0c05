"""One function for each measured block of docs/results.md. It measures, and returns the block."""

from collections.abc import Callable

from bench.lab import Lab
from bench.sections.cgroups import equal_tenants, hot_tenant, many_cgroups, role_swap, top_refresh
from bench.sections.contention import contention
from bench.sections.mechanisms import aging, costs, locks, rules, tiers, walks
from bench.sections.ordinary import ordinary, ordinary_large, ordinary_sizes
from bench.sections.ports import ports
from bench.sections.pressure import aging_oom, dirty_writer, swappiness
from bench.sections.programs import (
    applications,
    cloud,
    compile_sweep,
    ideal_reads,
    node_crowd,
    node_heat,
    node_seeds,
    nvme,
    other_programs,
)
from bench.sections.replays import (
    large,
    lts,
    mapped,
    sizes,
    textbook,
    traces,
    unseen,
    untuned,
    variants,
)
from bench.sections.sizing import memory_needed
from bench.sections.unequal import cost_rules, unequal, unequal_tuned

SECTIONS: dict[str, Callable[[Lab], str]] = {
    section.__name__: section
    for section in (
        *(ordinary, ordinary_sizes, ordinary_large, unequal, unequal_tuned, cost_rules),
        *(traces, textbook, sizes, mapped, large, variants, untuned, unseen, lts, ports),
        *(applications, nvme, cloud, other_programs, memory_needed, ideal_reads),
        *(node_seeds, node_heat, node_crowd, compile_sweep),
        *(costs, locks, contention, rules, tiers, aging, walks),
        *(swappiness, dirty_writer, aging_oom, hot_tenant, role_swap, equal_tenants, many_cgroups),
        top_refresh,
    )
}
# Other names that the command takes.
ALIASES = {"held_out": "variants"}
