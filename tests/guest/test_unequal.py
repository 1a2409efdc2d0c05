"""Misses that cost unequally: what is measured, who pays, and the bounds on it."""

import re

import pytest

from tests.guest.harness import BLOCKS_A_PAGE, slow

# Pages in each of the two sets of `unequal`, and the uses of each while it measures.
SET = 24 * 256
USES = 3 * SET
# Of those, the misses when pages are merely counted: a third of each set is out.
EVEN = USES / 3

COSTS = """
cost_of() { tr ' ' '\\n' <$CGROUPS/$1/memory.strata_heat | sed -n "s/^$2=//p"; }
slow_disk() { make_disk $1 $(($2 * MiB)) $(latency $3); readahead $1 0; }
"""


@pytest.fixture
def case(workload):
    def run(name, more=""):
        read = workload(f"unequal:case={name},limit=32M{more}").extra
        return {side: read[side] / BLOCKS_A_PAGE for side in ("dear misses", "cheap misses")}

    return run


@pytest.mark.hooks
def test_each_way_of_waiting_is_measured(guest):
    figures = guest(f"""{COSTS}
        slow_disk seek 16 2000; slow_disk fault 16 500
        make_disk around $((64 * MiB)) $(latency 700)
        make_disk stream $((64 * MiB)) $(latency 1000); make_zram $((64 * MiB)); make_cgroup a 8M
        for disk in seek fault around stream; do
            echo $disk $(cat /sys/block/$disk/dev)
        done
        inside a workset open /dev/seek 16M random 6000
        inside a workset map /dev/fault 16M random 500 map /dev/around 64M random 200
        inside a ordinary read /dev/stream 1 >/dev/null
        inside a workset anon 12M touch 0 12M random 3000
        report anon $(cost_of a anon_cost_ns)
        report all_anon $(counter anon_cost_ns)
        cat /sys/kernel/debug/strata_costs
    """)

    def measured(disk, way, key):
        device = re.search(rf"^{disk} (\S+)$", figures.stdout, re.M)[1]
        return int(re.search(rf"^{device} {way} .*{key}=(\d+)", figures.stdout, re.M)[1]) / 1000

    assert measured("seek", "random", "page_ns") == pytest.approx(2000, rel=0.1)
    assert measured("fault", "fault", "page_ns") == pytest.approx(500, rel=0.1)
    assert measured("around", "fault", "wait_ns") == pytest.approx(700, rel=0.1)
    assert measured("stream", "stream", "page_ns") / BLOCKS_A_PAGE < 1000 / 16
    assert 3000 < figures["anon"] < 30_000
    assert figures["all_anon"] == pytest.approx(figures["anon"], rel=0.1)


def test_a_long_read_is_a_stream_wherever_it_starts(guest):
    figures = guest("""
        plain_disk filler 16; make_disk data $((64 * MiB)) $(latency 1000); make_cgroup a 8M
        inside a workset open /dev/filler 16M touch 0 16M
        # As grep reads the start of each file.
        for n in $(seq 30); do
            inside a dd if=/dev/data of=/dev/null bs=96K skip=$((n * 20)) count=1 2>/dev/null
        done
        grep "^$(cat /sys/block/data/dev) " /sys/kernel/debug/strata_costs | cut -d ' ' -f 2
    """)
    assert "stream" in figures.stdout
    assert "random" not in figures.stdout


@pytest.mark.hooks
def test_swap_on_a_disk_is_measured_for_tmpfs_too(guest):
    figures = guest(f"""{COSTS}
        make_swap $((64 * MiB)) 800; echo 0 >/proc/sys/vm/page-cluster; make_cgroup a 8M
        inside a sh -c 'yes | head -c 12000000 >/run/file'
        inside a workset open /run/file 11M random 3000
        report anon $(cost_of a anon_cost_ns)
    """)
    assert figures["anon"] == pytest.approx(800_000, rel=0.15)


def test_the_slow_disks_set_stays(case):
    figures = case("disks")
    assert figures["dear misses"] < 0.4 * EVEN
    assert figures["cheap misses"] < 0.7 * USES


@pytest.mark.slow
def test_with_cost_off_pages_are_counted(guest):
    figures = guest(f"""{COSTS}
        echo 0 >/sys/kernel/mm/strata/cost
        slow_disk dear 12 2000; slow_disk cheap 12 100; make_cgroup a 16M
        inside a workset open /dev/dear 12M open /dev/cheap 12M mix 40000
        report dear $(pages_read dear); report cheap $(pages_read cheap)
        report shown $(cost_of a file_cost_ns)
    """)
    assert figures["dear"] == pytest.approx(figures["cheap"], rel=0.05)
    assert figures["shown"] == 0


@pytest.mark.parametrize("name", ["fast-swap", slow("slow-swap"), slow("tenants")])
def test_the_cheaper_side_pays_and_keeps_the_rest_of_memory(case, name):
    figures = case(name)
    assert figures["dear misses"] < (0.35 if name == "tenants" else 0.16) * EVEN
    assert figures["cheap misses"] < 0.7 * USES


@pytest.mark.slow
def test_at_equal_cost_swappiness_decides(case):
    figures = case("even-swap", ",swappiness=190")
    assert figures["dear misses"] > 0.7 * (figures["dear misses"] + figures["cheap misses"])


@pytest.mark.hooks
def test_lookups_stay_beside_a_scan(case):
    assert case("lookups")["dear misses"] < 0.02 * 6 * SET


@pytest.mark.slow
def test_a_cheap_table_in_constant_use_stays(case):
    assert case("hot-table")["cheap misses"] < 0.02 * 40 * 16 * 256


@pytest.mark.slow
def test_a_heap_in_constant_use_does_not_thrash_on_zram(case):
    # A swapped page takes about a 60th of the time of one from the disk.
    figures = case("hot-heap")
    assert figures["cheap misses"] < 1.5 * figures["dear misses"]


def test_a_failing_disk_pins_nothing(guest):
    figures = guest(f"""{COSTS}
        slow_disk failing 12 500000; slow_disk sound 12 100; make_cgroup a 16M
        exec 4</dev/failing 5</dev/sound
        inside a workset open /dev/failing 12M open /dev/sound 12M mix 30000
        report cost $(cost_of a file_cost_ns)
        # At the largest discount, 32 uses of each page count as one.
        inside a workset open /dev/sound 12M random $((32 * 12 * 256))
        before=$(pages_read)
        inside a workset seed 2 open /dev/sound 12M random 10000
        report missed $(($(pages_read) - before))
    """)
    assert figures["cost"] <= 16_001_000
    assert figures["missed"] < 100


@pytest.mark.slow
def test_a_deep_queue_earns_a_tenant_nothing(guest):
    figures = guest(f"""{COSTS}
        make_disk data $((64 * MiB)) model=cloud memory_backed=1; make_ext4 data; readahead data 0
        for name in deep shallow; do
            dd if=/dev/zero of=/run/data/$name bs=1M count=12 oflag=direct 2>/dev/null
            make_cgroup $name 8M
        done
        for n in $(seq 16); do inside deep workset seed $n open /run/data/deep 12M random 1G & done
        inside shallow workset open /run/data/shallow 12M random 6000
        report deep $(cost_of deep file_cost_ns); report shallow $(cost_of shallow file_cost_ns)
    """)
    assert figures["deep"] == pytest.approx(figures["shallow"], rel=0.25)
