"""What reclaim does to those who did not ask for it: other disks, other nodes, and the caller."""

from pathlib import Path

import pytest

from strata.machine import qemu
from strata.system.engines import Engine
from tests.guest.harness import STOCK

MIB = 2**20


@pytest.mark.hooks
def test_dirty_folios_wake_only_their_own_disks_flusher(guest):
    # On cgroup v2 the writer may be throttled before reclaim ever meets its folios.
    script = """
        make_disk busy $((48 * MiB)) $(latency 1000); make_disk other $((8 * MiB))
        exec 4</dev/other; dd if=/dev/zero of=/dev/other bs=4k count=64
        make_cgroup a 8M; inside a dd if=/dev/zero of=/dev/busy bs=64k count=512
        report woken $(counter flusher_wakeups)
        report written $(awk '{ print $7 }' /sys/block/other/stat)
    """
    figures = guest(script, cgroup_version=1)
    assert figures["woken"] > 0
    assert figures["written"] == 0


@pytest.mark.hooks
@pytest.mark.needs("ACPI")
def test_a_charge_does_not_empty_the_fast_tier(guest):
    figures = guest(
        """
        echo 1 >/sys/kernel/mm/numa/demotion_enabled
        plain_disk data 64; exec 4</dev/data; make_cgroup a 48M
        inside a workset open /dev/data 64M touch 0 49M; sleep 3
        report fast $(awk -F'[ =]' '$1 == "file" { print $3 }' $CGROUPS/a/memory.numa_stat)
        """,
        memory_bytes=384 * MIB,
        qemu_arguments=qemu.two_tiers((192, 192)),
    )
    assert 36 * MIB < figures["fast"] < 48 * MIB


@pytest.mark.slow
def test_a_crowd_of_reclaimers_waits_for_isolated_folios_and_is_not_killed(guest):
    figures = guest(
        """
        make_slow_disk slow $((64 * MiB)) 10 $(latency 5000); make_cgroup a 4M
        for n in $(seq 0 7); do
            inside a dd if=/dev/zero of=/dev/slow bs=256k count=8 seek=$((n * 8)) 2>&1 &
        done
        wait; report stalls $(counter isolation_stalls)
        """,
        cgroup_version=1,
    )
    assert figures["stalls"] > 0


def test_a_wait_for_isolated_folios_ends_when_they_are_back(guest):
    figures = guest("""
        cd /sys/kernel/tracing; mount -t tracefs tracefs .; cd "$PWD"
        echo 1 >events/vmscan/mm_vmscan_throttled/enable
        make_zram $((16 * MiB)); make_cgroup a
        squeeze() {
            while [ -e /run/go ]; do echo 1M >$CGROUPS/a/memory.reclaim || usleep 500; done
        }
        touch /run/go; for n in 1 2 3; do squeeze 2>/dev/null & done
        inside a workset anon 128K $(printf "touch 0 128K sleep 500 %.0s" $(seq 1000))
        rm /run/go; wait
        sed -n 's/.*delayed=\\([0-9]*\\) .*ISOLATED/\\1/p' trace
    """)
    microseconds = [*map(int, figures.stdout.split())]
    assert len(microseconds) > 3
    # The kernel's timeout is 20 ms.
    assert sum(each < 20_000 for each in microseconds) > len(microseconds) / 2


@pytest.mark.slow
def test_thrashing_shows_in_psi_as_under_the_stock_engines(guest):
    script = """
        make_disk data $((12 * MiB)) $(latency 100); readahead data 0; make_cgroup a 8M
        inside a workset map /dev/data 12M random 25000 sh 'stalled=$(sed -n "s/some.*total=//p" \
            $CGROUPS/a/memory.pressure); report share $((stalled / $(pages_read)))'
    """
    ours, *stock = (guest(script, engine=each)["share"] for each in (Engine.STRATA, *STOCK))
    assert ours >= 0.95 * max(stock) > 10


def test_a_streams_refaults_are_no_stall_to_psi(guest):
    figures = guest(f"""
        make_disk data $((64 * MiB)) $(latency 100); make_cgroup a 8M
        inside a workset open /dev/data 64M {"touch 0 64M " * 3}; sleep 3
        report refaults $(memory_stat a workingset_refault_file)
        report stalls $(memory_stat a workingset_restore_file)
    """)
    assert figures["refaults"] > 5000
    assert figures["stalls"] < 0.01 * figures["refaults"]


@pytest.mark.slow
def test_healthy_reclaim_is_no_failure_to_vmpressure(guest, compiled):
    script = """
        plain_disk data 17; make_cgroup a 16M; exec 4</dev/data
        report medium $(inside a /job/listener $CGROUPS/a 'workset map /dev/data 17M random 80000')
    """
    files = {"listener": compiled(Path(__file__).with_name("pressure_listener.c"))}
    ours, *stock = (
        guest(script, engine=each, files=files, cgroup_version=1)["medium"]
        for each in (Engine.STRATA, *STOCK)
    )
    assert ours <= max(stock)
