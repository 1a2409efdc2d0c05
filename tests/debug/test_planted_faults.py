"""Each case plants a fault in the engine, and sees the tests catch it."""

import difflib

import pytest

from strata import workloads
from strata.comparison import compare
from strata.kbuild import build, engine
from strata.kbuild.recipe import Patch, Recipe
from strata.machine import vm
from strata.machine.job import Job
from strata.system.engines import Engine
from strata.system.errors import StrataError

pytestmark = pytest.mark.planted

RECLAIM = Job("""
    make_disk data $((32 * MiB)); make_cgroup a 8M
    inside a workset open /dev/data 32M random 10000
""")


def planted(linux, name, right, wrong, debug=False):
    path = f"mm/strata/{name}"
    text = engine.files()[path]
    assert right in text
    lines = (each.splitlines(True) for each in (text, text.replace(right, wrong)))
    patch = Patch("fault", "".join(difflib.unified_diff(*lines, f"a/{path}", f"b/{path}")).encode())
    return build.build(linux, recipe=Recipe(patches=(patch,), debug=debug))


def kills_of_a_dirty_writer(kernel, out):
    cases = list(workloads.parse("dirty-writer:size=40M,limit=12M,cgroup=1"))
    (run,) = compare.plan(cases, [Engine.STRATA], 1, 900)
    return compare.measure(kernel, run, out).oom_kills


def test_without_a_fault_both_loads_pass(kernel, debug_kernel, tmp_path):
    assert vm.boot(debug_kernel.image, RECLAIM, tmp_path).status == 0
    assert kills_of_a_dirty_writer(kernel, tmp_path) == 0


def test_a_leaked_counter(linux, tmp_path):
    kernel = planted(linux, "aging.c", "\tif (!older->nr_pages)\n", "\tif (!older->nr_pages++)\n")
    with pytest.raises(StrataError, match=r"WARNING: .*check\.c"):
        vm.boot(kernel.image, RECLAIM, tmp_path)


def test_a_skipped_lock(linux, tmp_path):
    unlocked = "#define strata_lock(l) local_irq_disable()\n"
    unlocked += "#define strata_unlock(l) local_irq_enable()\n"
    start = "void strata_isolate("
    undefined = "#undef strata_lock\n#undef strata_unlock\n"
    kernel = planted(linux, "isolate.c", start, undefined + unlocked + start, debug=True)
    with pytest.raises(StrataError, match=r"WARNING: .*isolate"):
        vm.boot(kernel.image, RECLAIM, tmp_path)


def test_dropped_throttling(linux, tmp_path):
    # The flusher's wakeup goes too: with the wait alone gone, vmscan's own waits save the writer.
    kernel = planted(linux, "throttle.c", "!strata_uses(STRATA_FLUSH_AND_THROTTLE)", "true")
    assert kills_of_a_dirty_writer(kernel, tmp_path) > 0
