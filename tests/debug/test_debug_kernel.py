import re

import pytest

from soak import rounds
from strata.kbuild import engine
from strata.machine import vm
from strata.machine.job import Job
from tests.guest.harness import Guests

pytestmark = pytest.mark.debug


def test_kunit(debug_kernel, tmp_path):
    job = Job("cat /sys/kernel/debug/kunit/strata_*/results", kernel_arguments=("kunit.enable=1",))
    results = vm.boot(debug_kernel.image, job, tmp_path).output("stdout")
    cases = re.findall(r"KUNIT_CASE\((\w+)\)", "".join(engine.files().values()))
    assert cases
    assert sorted(re.findall(r"^ +ok \d+ (\w+)$", results, re.M)) == sorted(cases), results


# An even seed is on cgroup v1, and an odd one on v2.
@pytest.mark.parametrize("seed", [1, 2])
def test_a_short_soak(debug_kernel, tmp_path, seed):
    events = rounds.run(debug_kernel, seed, 45, tmp_path)
    assert events["cgroup_removed"] >= 1
    assert events["pgsteal_anon"] + events["pgsteal_file"] > 1000


def test_writeback_from_zswap_is_no_refault(debug_kernel, tmp_path_factory):
    figures = Guests(debug_kernel, tmp_path_factory).script("""
        make_swap $((32 * MiB)) 0; echo 1 >/sys/module/zswap/parameters/enabled
        make_cgroup a 6M; echo 32K >$CGROUPS/a/memory.zswap.max
        inside a workset anon 16M touch 0 16M
        report written_back $(field /proc/vmstat zswpwb)
        report refaults $(($(counter refault_admitted) + $(counter refault_refused)))
    """)
    assert figures["written_back"] > 500
    assert figures["refaults"] < figures["written_back"] / 10


def test_each_tracepoint_fires_for_the_cgroup(debug_kernel, tmp_path_factory):
    figures = Guests(debug_kernel, tmp_path_factory).script("""
        mount -t tracefs tracefs /sys/kernel/tracing; cd /sys/kernel/tracing
        plain_disk data 4; make_cgroup top 3M; make_cgroup top/a
        report id $(stat -c %i $CGROUPS/top/a)
        echo 4096 >buffer_size_kb; echo 1 >events/strata/enable
        inside top/a workset open /dev/data 4M random 3000
        echo 0 >events/strata/enable; grep -o 'strata_[a-z]*: .*' trace
        report stolen $(field /proc/vmstat pgsteal_file)
    """)
    events = re.findall(rf"^strata_(\w+): cgroup={figures['id']:.0f} ", figures.stdout, re.M)
    assert set(events) == {"heat", "balance", "eviction", "admission", "aging"}
    assert events.count("eviction") == figures["stolen"]
