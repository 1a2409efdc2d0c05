"""Reclaim for a whole machine: it does as much as is needed, and then stops."""

from statistics import fmean

import pytest

from strata.system.engines import Engine
from tests.guest.harness import PAGES_A_MIB, TABLE_MIB, slow

MIB = 2**20

WATERMARKS = """
    # watermark min|low|high: in pages, over all zones.
    watermark() { awk -v w=$1 '$1 == w && NF == 2 { n += $2 } END { print n }' /proc/zoneinfo; }
    free_pages() { field /proc/vmstat nr_free_pages; }
    kswapd_ticks() { awk '{ print $14 + $15 }' /proc/$(pidof kswapd0)/stat; }
"""


ROUNDS = 6
RUNAWAYS = f"""
    make_zram $((16 * MiB)); make_disk code $((4 * MiB)) $(latency 100)
    # Each lap is a use of all of the probe's memory, and a pause.
    laps=$(printf "use 0 touch 0 4M use 1 touch 0 2M sleep 5000 lap lap %.0s" $(seq 100))
    for round in $(seq {ROUNDS}); do
        workset map /dev/code 4M touch 0 4M anon 2M touch 0 2M sh "touch /run/$round" lap start \
            $laps >/run/laps & probe=$!
        wait_for /run/$round
        if workset anon 1G touch 0 1G; then false; fi
        kill -0 $probe; wait $probe
        sort -n -k 2 /run/laps | awk 'END {{ print $2 / 1e6 }}'
        [ $round != 1 ] || report swapped $(field /proc/vmstat pswpout)
    done
"""


# The longest stall of a boot varies twofold under each engine, with where in a lap the kills fall.
BOOTS = 10


@pytest.mark.hooks
def test_a_runaway_is_killed_alone_and_stalls_little(guest):
    machine = {"may_kill": True, "memory_bytes": 80 * MIB}
    runs = {
        engine: [guest(RUNAWAYS, engine=engine, seed=seed + 1, **machine) for seed in range(BOOTS)]
        for engine in (Engine.STRATA, Engine.CLASSIC, Engine.MGLRU)
    }
    stalls, classic, mglru = (
        [max(map(float, run.stdout.split())) for run in boots] for boots in runs.values()
    )
    message = f"stalled {stalls} ms, against {mglru} and {classic}"
    assert fmean(stalls) <= fmean(classic), message
    assert max(stalls) <= 1.5 * max(mglru), message
    assert {run.oom_kills for run in runs[Engine.STRATA]} == {ROUNDS}
    assert min(run["swapped"] for run in runs[Engine.STRATA]) > 0.95 * 16 * PAGES_A_MIB


def test_kswapd_sleeps_when_nothing_can_be_reclaimed(guest):
    figures = guest(
        WATERMARKS
        + """
        echo 2000 >/proc/sys/vm/watermark_scale_factor; drop_caches
        # Just after boot, much that is free is on the CPU's own lists, which the counter omits.
        free=$(($(free_pages) + $(awk '$1 == "count:" { n += $2 } END { print n }' /proc/zoneinfo)))
        size=$(((free - ($(watermark min) + $(watermark low)) / 2) * PAGE_BYTES))
        workset anon $size touch 0 $size sh 'touch /run/ready' hold &
        wait_for /run/ready; sleep 2
        report free $(free_pages); report low $(watermark low); report min $(watermark min)
        report woken $(field /proc/vmstat pageoutrun)
        before=$(kswapd_ticks)
        for n in $(seq 50); do usleep 100000; done
        report ticks $(($(kswapd_ticks) - before))
        """,
        memory_bytes=128 * MIB,
    )
    assert figures["min"] < figures["free"] < figures["low"]
    assert figures["woken"] > 0
    assert figures["ticks"] <= 2


# A boost raises the watermarks now and then, against fragmentation. 15000 is the kernel's default.
# With a cgroup to choose among, kswapd sweeps.
@pytest.mark.parametrize("setup", ["", slow("make_cgroup a")])
@pytest.mark.parametrize(("boost", "excess_mib"), [(0, 2), slow(15000, 12)])
def test_kswapd_stops_near_the_high_watermark(guest, boost, excess_mib, setup):
    figures = guest(
        WATERMARKS
        + f"sysctl -q -w vm.watermark_boost_factor={boost}; {setup}"
        + """
        make_disk data $((768 * MiB)) $(latency 500); exec 4</dev/data
        workset open /dev/data 768M touch 0 256M
        for at in $(seq 256 32 736); do
            workset open /dev/data 768M touch ${at}M 32M; usleep 200000; free_pages
        done >/run/free
        report median $(sort -n /run/free | sed -n 8p); report high $(watermark high)
        report most $(sort -n /run/free | tail -n 1)
        report by_kswapd $(field /proc/vmstat pgsteal_kswapd)
        """,
        memory_bytes=256 * MIB,
    )
    assert figures["by_kswapd"] > 400 * PAGES_A_MIB
    assert figures["median"] < figures["high"] + 2 * PAGES_A_MIB, "too much was freed"
    assert figures["most"] < figures["high"] + excess_mib * PAGES_A_MIB, "too much was freed"


@pytest.mark.slow
def test_a_wakeup_for_a_huge_page_does_not_evict_all_that_the_watermarks_come_to(guest):
    figures = guest(
        WATERMARKS
        + """
        sysctl -q -w vm.watermark_scale_factor=1000 vm.watermark_boost_factor=0
        allow_huge_pages; echo defer >/sys/kernel/mm/transparent_hugepage/defrag
        plain_disk data 256; exec 4</dev/data; make_cgroup a
        # In random order, so that no huge page is left free.
        inside a workset open /dev/data 256M random 150000; sleep 1
        before=$(field /proc/vmstat pgsteal_kswapd); runs=$(field /proc/vmstat pageoutrun)
        inside a workset huge 64M stride $TABLE sleep 1000000
        report evicted $(($(field /proc/vmstat pgsteal_kswapd) - before))
        report runs $(($(field /proc/vmstat pageoutrun) - runs)); report high $(watermark high)
        report huge $(field /proc/vmstat thp_fault_alloc)
        """,
        memory_bytes=192 * MIB,
    )
    assert figures["runs"] > 0
    assert figures["evicted"] < TABLE_MIB * PAGES_A_MIB * figures["huge"] + figures["high"] / 2


def test_watermarks_raised_above_free_memory_are_met_by_swapping(guest):
    figures = guest(
        WATERMARKS
        + """
        make_zram $((256 * MiB))
        workset anon 160M touch 0 160M sh 'touch /run/ready' hold &
        wait_for /run/ready; report before $(free_pages)
        echo 110000 >/proc/sys/vm/min_free_kbytes; workset anon 4M touch 0 4M
        report after $(free_pages); report min $(watermark min)
        """,
        memory_bytes=256 * MIB,
    )
    assert figures["before"] < figures["min"] < figures["after"]


@pytest.mark.hooks
@pytest.mark.slow
def test_slab_gives_way_to_a_burst_of_anon(guest):
    figures = guest(
        """
        slab() { field /proc/vmstat nr_slab_reclaimable; }
        make_disk data $((48 * MiB)) memory_backed=1
        host mkfs.ext4 -q -O ^has_journal -N 120000 -I 128 /dev/data 2>/dev/null
        mkdir /run/data; mount -o noinit_itable /dev/data /run/data
        total=$(($(field /proc/meminfo MemTotal:) * 1024 / PAGE_BYTES)); batch=0
        while [ $(slab) -lt $((total * 7 / 10)) ]; do
            batch=$((batch + 1)); mkdir /run/data/$batch
            awk -v dir=/run/data/$batch \
                'BEGIN { for (n = 0; n < 2000; n++) { printf "" >dir "/" n; close(dir "/" n) } }'
            # With the cache gone, nothing is reclaimed before the burst.
            sync; echo 1 >/proc/sys/vm/drop_caches
        done
        report before $(slab)
        workset anon 48M touch 0 48M sleep 1000000 sh 'touch /run/ready' hold &
        wait_for /run/ready; report after $(slab)
        """,
        memory_bytes=176 * MIB,
    )
    # Inodes are freed a grace period late, which allows some overshoot. All of them would be 2.3.
    lost = (figures["before"] - figures["after"]) / (48 * PAGES_A_MIB)
    assert 0 < lost < 1.25, f"slab lost {lost:.2f} of the burst"


def test_kernel_memory_takes_the_cache_of_the_lower_zones(guest):
    figures = guest(
        """
        lower() {
            awk '$1 == "Node" { zone = $4 }
                 zone != "Movable" && /nr_zone_(in)?active_file/ { n += $2 }
                 END { print n }' /proc/zoneinfo
        }
        # A block device's own cache cannot be moved, so it lies in the lower zones.
        make_disk raw $((128 * MiB)); exec 4</dev/raw
        make_disk big $((512 * MiB)) memory_backed=1; make_ext4 big; truncate -s 400M /run/big/file
        workset open /run/big/file 400M touch 0 400M open /dev/raw 128M touch 0 128M touch 0 128M
        report before $(lower)
        # Each touch takes a page table.
        workset anon $((32 * MiB / PAGE_BYTES * TABLE * 4))K stride $TABLE \
            sh 'report tables $(field /proc/vmstat nr_page_table_pages)'
        report skipped $(field /proc/vmstat pgskip_movable)
        """,
        memory_bytes=512 * MIB,
        kernel_arguments=("kernelcore=128M",),
    )
    assert figures["before"] > figures["tables"] > 32 * PAGES_A_MIB
    assert figures["skipped"] > 0
