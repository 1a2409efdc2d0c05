"""Booting the kernel under test, for a script or for a built-in workload."""

import os
import re
from dataclasses import dataclass, replace

import pytest

from strata import workloads
from strata.comparison import compare
from strata.comparison.runs import plan
from strata.kbuild import engine
from strata.kbuild.build import Kernel
from strata.machine import vm
from strata.machine.job import Job
from strata.system.arch import ARCHES
from strata.system.engines import Engine

ARCH = ARCHES[os.environ.get("STRATA_ARCH", "x86-64")].with_cpu(os.environ.get("STRATA_CPU"))
# The kernel counts in its own pages. Disks, loads and results count in 4 KiB.
PAGE = ARCH.page_bytes
BLOCKS_A_PAGE = PAGE // 4096
PAGES_A_MIB = 2**20 // PAGE
# What one page table maps, and so the size of a huge page.
TABLE_MIB = PAGE // 8 // PAGES_A_MIB
# What a test can ask for with the mark `needs`.
HAS = {
    "KVM": ARCH.is_native,
    "ACPI": ARCH.is_native,
    "a time-stamp counter": ARCH.is_native,
    "the host's programs": ARCH.is_native,
    "the profiler": ARCH.is_native,
    "non-leaf accessed bits": ARCH.is_native,
    # These models are of Armv8.0.
    "hardware access flags": not re.fullmatch("cortex-a(35|53|57|72)", ARCH.cpu),
}
CAPABILITIES = 1 + 2 * HAS["hardware access flags"] + 4 * HAS["non-leaf accessed bits"]
needs_the_walk = pytest.mark.needs("hardware access flags")
STOCK = (Engine.MGLRU, Engine.CLASSIC)

MECHANISMS = engine.mechanisms()

PRELUDE = """
STATS=/sys/kernel/mm/strata/stats
LRU_GEN=/sys/kernel/debug/lru_gen
ENABLED=/sys/kernel/mm/lru_gen/enabled
# A stride that touches each page table once.
TABLE=$((PAGE_BYTES / 8 * PAGE_BYTES / 4096))
counter() { field $STATS "$1"; }
memory_stat() { field "$CGROUPS/$1/memory.stat" "$2"; }
usage() { cat "$CGROUPS/$1/memory.current"; }
check() { [ "$(cat /sys/kernel/debug/strata/check)" = ok ]; }

# The kernel turns huge pages off on a machine as small as a guest.
allow_huge_pages() { echo madvise >/sys/kernel/mm/transparent_hugepage/enabled; }

# A disk with no delay and no readahead, so that each page read is one miss.
plain_disk() { make_disk "$1" $(($2 * MiB)); readahead "$1" 0; }

# The lines of lru_gen for one cgroup, and what commands need from them. Dead ones have id 0.
generations() { awk -v path="/$1" '$1 == "memcg" { on = $2 && $3 == path } on' $LRU_GEN; }
memcg_id() { generations "$1" | awk 'NR == 1 { print $2 }'; }
max_seq() { generations "$1" | awk 'END { print $1 }'; }
age() { echo "+ $(memcg_id "$1") 0 $(max_seq "$1") $2 $3" >$LRU_GEN; }

# wait_for FILE: until a background step has made it.
wait_for() { until [ -e "$1" ]; do usleep 10000; done; }
"""


def slow(*values):
    """A test's case that `make test` leaves to `make test-all`."""
    return pytest.param(*values, marks=pytest.mark.slow)


def missed(where, reason):
    """A bound that the engine steadily misses `where` that is true. Meeting it then fails."""
    return pytest.mark.xfail(where, reason=reason, strict=True, raises=AssertionError)


class Figures(dict):
    """What a script reported, as numbers where they are numbers."""

    def __init__(self, outcome):
        numeric = re.compile(r"-?\d+(\.\d+)?").fullmatch
        super().__init__({k: float(v) if numeric(v) else v for k, v in outcome.figures.items()})
        self.oom_kills = outcome.oom_kills
        self.stdout = outcome.output("stdout")


@dataclass(frozen=True)
class Guests:
    """A run that breaks raises no AssertionError, so it cannot pass for an expected failure."""

    kernel: Kernel
    folders: pytest.TempPathFactory
    # For every boot.
    kernel_arguments: tuple[str, ...] = ()

    def script(self, script, without=None, may_kill=False, files=None, **machine):
        """Run a script, with the mechanism `without` turned off. Every run ends in the check."""
        # In lib.sh, so that workset's `sh` steps have it too.
        start = "cat /job/prelude >>/lib.sh; . /job/prelude\n"
        if without:
            start += f"echo {1 << MECHANISMS.index(without)} >/sys/kernel/debug/strata/disabled\n"
        files = {"prelude": PRELUDE.encode(), **(files or {})}
        machine.setdefault("timeout_seconds", 900)
        job = self._completed(Job(start + script, files=files, **machine))
        outcome = vm.boot(self.kernel.image, job, self.folders.mktemp("guest"))
        if outcome.status:
            pytest.fail(f"the script failed: {outcome.output('stderr')}\n{outcome.figures}")
        if outcome.oom_kills and not may_kill:
            pytest.fail(f"an OOM kill: see {outcome.directory / 'console.log'}")
        return Figures(outcome)

    def workload(self, request, engine=Engine.STRATA):
        """Run one case of a workload, and return its result."""
        (run,) = plan([workloads.only(request).built_for(ARCH)], [engine], 1, 900)
        run = replace(run, job=self._completed(run.job))
        return compare.measure(self.kernel, run, self.folders.mktemp("workload"))

    def _completed(self, job):
        arguments = (*job.kernel_arguments, *self.kernel_arguments)
        return replace(job, kernel_arguments=arguments, yields=True, arch=ARCH)
