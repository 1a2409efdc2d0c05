"""What a result says of its run: the waits, and the guest's setup."""

import pytest

from strata.comparison.setup import Disk
from strata.report import caption
from tests.guest.harness import BLOCKS_A_PAGE

MIB = 2**20
# As many faults whatever the size of a page, so that the run spans several samples.
HEAP = "workset anon 32M" + " touch 0 32M" * 3 * BLOCKS_A_PAGE


@pytest.mark.parametrize(
    "swap", ['kind = "zram"', 'kind = "disk", zswap = true'], ids=["zram", "zswap"]
)
def test_a_wait_for_compressed_memory_is_a_stall_and_no_disk_wait(workload, tmp_path, swap):
    (tmp_path / "load.toml").write_text(f"""
        swap = {{ size = "128M", {swap} }}
        cgroups.load.limit = "16M"
        steps = [{{ measure = true, cgroup = "load", run = "{HEAP}" }}]
    """)
    run = workload(str(tmp_path / "load.toml"))
    assert run.pages_swapped_in > 16 * 256
    assert run.memory_stall_seconds > 0.2 * run.seconds
    assert run.system_seconds > 0.6 * run.seconds
    assert run.disk_wait_seconds < 0.1 * run.memory_stall_seconds
    # The plots show the same figure, up to their last sample.
    assert 0.5 < run.timeline.stalled_seconds[-1] / run.memory_stall_seconds <= 1.01
    place = "disk swap, behind zswap" if "zswap" in swap else "zram"
    assert caption.of([run]).endswith(f"; swap on {place}.")


def test_the_setup_is_what_the_guest_had_and_not_what_was_asked_first(workload, tmp_path):
    (tmp_path / "load.toml").write_text("""
        guest.memory = "256M"
        disks.cloud = { size = "1G", kind = "zeroes", model = "cloud", readahead = 0 }
        disks.slow = { size = "8M", kind = "raw", bandwidth = "2M", latency_us = 0 }
        disks.tree = { size = "128M", kind = "btrfs", latency_us = 30, readahead = "64K" }
        swap = { size = "8M", kind = "disk", model = "nvme" }
        cgroups."a/b".limit = "16M"
        steps = [
            { run = "echo 24M >$CGROUPS/a/b/memory.max; readahead slow 16" },
            { run = "test $(cat /sys/class/bdi/btrfs-*/read_ahead_kb) = 64" },
            { measure = true, run = "true" },
        ]
    """)
    setup = workload(str(tmp_path / "load.toml")).setup
    assert 200 * MIB < setup.memory_bytes < 256 * MIB
    assert (setup.cpus, setup.limits, setup.swap) == (1, {"/a/b": 24 * MIB}, ["swap"])
    assert setup.disks == {
        "cloud": Disk(model="cloud", readahead_bytes=0),
        "slow": Disk(latency_us=0, bytes_a_second=2 * MIB, readahead_bytes=16384),
        "tree": Disk(latency_us=30, readahead_bytes=65536),
        "swap": Disk(model="nvme"),
    }
