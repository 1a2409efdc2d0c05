"""A write to memory.reclaim ends when it gets a signal."""

from pathlib import Path

import pytest

from tests.guest.harness import STOCK, slow

pytestmark = pytest.mark.hooks

BOUND_US = 50_000

INTERRUPT = """
    make_cgroup top; make_cgroup top/a
    # interrupt MICROSECONDS...: in the cgroup and in its parent, after each of these.
    interrupt() {
        for delay; do
            for name in top/a top; do /job/interrupter $CGROUPS/$name/memory.reclaim 1G $delay; done
        done >/run/waits
        report longest $(sort -n /run/waits | tail -n 1)
    }
"""
SWAPS = {
    "zram": "make_zram $((256 * MiB))",
    "cloud": "make_swap $((256 * MiB)) 0 model=cloud",
    **{
        f"{rate} MiB/s": f"make_slow_disk swap $((256 * MiB)) {rate} memory_backed=1"
        "; mkswap /dev/swap >/dev/null; swapon /dev/swap"
        for rate in (1, 20)
    },
}


@pytest.fixture
def run(guest, compiled):
    files = {"interrupter": compiled(Path(__file__).with_name("interrupter.c"))}
    return lambda script: guest(INTERRUPT + script, files=files, memory_bytes=2**30)


@pytest.mark.parametrize("swap", ["1 MiB/s", "cloud", slow("20 MiB/s"), slow("zram")])
def test_whatever_the_swaps_speed(run, swap):
    delays = "3000 100000 777000" if swap.endswith("MiB/s") else "3000 30000 100000"
    figures = run(f"""{SWAPS[swap]}
        inside top/a workset anon 256M touch 0 256M sh ': >/run/ready' hold &
        wait_for /run/ready; interrupt {delays}; report swapped $(field /proc/vmstat pswpout)
    """)
    assert figures["swapped"] > 100
    assert figures["longest"] < BOUND_US


def test_a_burst_that_slow_swap_lets_through_does_not_make_it_fast(run):
    figures = run(f"""{SWAPS["1 MiB/s"]}
        # The first batch is one page, which the disk takes at once.
        inside top/a workset anon 32M touch 0 32M advise cold 0 $PAGE_BYTES \
            sh ': >/run/ready' hold &
        wait_for /run/ready; interrupt 100000; report swapped $(field /proc/vmstat pswpout)
    """)
    assert figures["longest"] < BOUND_US


@pytest.mark.parametrize("disk", ["cloud", "nvme"])
def test_fast_swap_is_kept_as_busy_as_by_a_stock_engine(guest, disk):
    script = f"""
        make_swap $((128 * MiB)) 0 model={disk}; make_cgroup a
        inside a workset anon 64M touch 0 64M sleep 2100000 \
            lap start write $CGROUPS/a/memory.reclaim 48M lap took >&3
        report written $(vm_pages pswpout)
    """
    ours, stock = guest(script), [guest(script, engine=each) for each in STOCK]
    assert ours["took"] < 1.1 * min(each["took"] for each in stock)
    assert ours["written"] < 1.1 * min(each["written"] for each in stock)


def test_while_it_waits_for_dirty_cache_and_slab_does_not_pay_for_it(run):
    figures = run("""
        make_disk files $((16 * MiB)) memory_backed=1; make_ext4 files
        make_slow_disk slow $((64 * MiB)) 1; exec 4</dev/slow
        inside top/a dd if=/dev/zero of=/dev/slow bs=1M count=8 2>/dev/null
        interrupt 3000 100000 333000; sync

        plain_disk data 256; exec 5</dev/data
        inside top/a workset open /dev/data 256M touch 0 256M
        inside top/a awk 'BEGIN { for (n = 0; n < 20000; n++) getline < ("/run/files/" n) }'
        slab() { sleep 3; report $1 $(memory_stat top slab_reclaimable); }
        slab before; /job/interrupter $CGROUPS/top/a/memory.reclaim 1G 1000 >/dev/null; slab after
    """)
    assert figures["longest"] < BOUND_US
    assert figures["after"] > 0.9 * figures["before"] > 2**20
