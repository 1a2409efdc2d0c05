"""The scan budget, protection, proactive reclaim and the removal of cgroups."""

import pytest

from strata.system.engines import Engine
from tests.guest.harness import PAGE, PAGES_A_MIB

pytestmark = pytest.mark.hooks

MIB = 2**20
SIZES = (1, 2, 4, 8, 16)


def test_small_cgroups_are_scanned_in_proportion(guest):
    figures = guest(
        f"""
        for size in {" ".join(map(str, SIZES))}; do
            plain_disk d$size $size; make_cgroup c$size
            inside c$size workset open /dev/d$size ${{size}}M touch 0 ${{size}}M \
                sh "touch /run/c$size" hold &
            wait_for /run/c$size
        done
        plain_disk stream 1024; make_cgroup stream
        inside stream workset open /dev/stream 1024M touch 0 280M
        for size in {" ".join(map(str, SIZES))}; do
            report $size $(memory_stat c$size pgscan)
        done
        """,
        memory_bytes=256 * MIB,
    )
    shares = [figures[str(size)] / (size * PAGES_A_MIB) for size in SIZES]
    assert min(shares) > 0.05
    assert max(shares) < 0.6, f"an idle cgroup lost too much: {shares}"
    assert max(shares) < 1.3 * min(shares)


@pytest.mark.parametrize("limit", ["1M", "3M"])
def test_a_tiny_cgroup_makes_progress(guest, limit):
    figures = guest(f"""
        plain_disk data 16; make_cgroup a {limit}
        inside a workset map /dev/data 16M touch 0 16M open /dev/data 16M random 5000
        report scanned $(memory_stat a pgscan); report stolen $(memory_stat a pgsteal)
    """)
    assert 16 * PAGES_A_MIB < figures["stolen"] <= figures["scanned"] < 3 * figures["stolen"]


def test_memory_reclaim_takes_what_was_asked(guest):
    figures = guest("""
        make_zram $((256 * MiB)); plain_disk data 64
        make_cgroup p; make_cgroup p/a; make_cgroup p/b
        inside p/a workset anon 48M touch 0 48M sh 'touch /run/a' hold &
        inside p/b workset open /dev/data 64M touch 0 64M sh 'touch /run/b' hold &
        wait_for /run/a; wait_for /run/b
        for pages in 8 100 $((10 * MiB / PAGE_BYTES)) $((48000 * 1024 / PAGE_BYTES)); do
            before=$(memory_stat p pgsteal)
            echo $((pages * PAGE_BYTES)) >$CGROUPS/p/memory.reclaim
            # Statistics are flushed every two seconds.
            sleep 3
            report $pages $(($(memory_stat p pgsteal) - before))
        done
    """)
    for asked, taken in figures.items():
        assert int(asked) <= taken <= max(int(asked) * 1.05, int(asked) + 32)


PRESSURE = {
    "kswapd": "inside top/open workset open /dev/stream 512M touch 0 400M",
    "direct": """
        starve_kswapd; inside top/open workset open /dev/stream 512M touch 0 400M
        [ $(field /proc/vmstat pgsteal_direct) -gt 1000 ]""",
    "limit": """
        echo 80M >$CGROUPS/top/memory.max
        inside top/open workset open /dev/stream 512M touch 0 200M""",
    "proactive": """
        inside top/open workset open /dev/stream 512M touch 0 60M \
            sh 'echo 70M >$CGROUPS/top/memory.reclaim'""",
}


@pytest.mark.parametrize("path", PRESSURE)
def test_protection_holds_in_nested_cgroups(guest, path):
    figures = guest(
        f"""
        plain_disk stream 512; make_cgroup top; make_cgroup top/open
        for kind in min low; do
            plain_disk $kind 32; make_cgroup top/$kind; make_cgroup top/$kind/leaf
            echo 48M >$CGROUPS/top/memory.$kind
            echo 20M >$CGROUPS/top/$kind/memory.$kind
            echo 20M >$CGROUPS/top/$kind/leaf/memory.$kind
            inside top/$kind/leaf workset open /dev/$kind 32M touch 0 32M \
                sh "touch /run/$kind" hold &
            wait_for /run/$kind
        done
        {PRESSURE[path]}
        report min $(usage top/min/leaf); report low $(usage top/low/leaf)
        """,
        memory_bytes=192 * MIB,
    )
    for kind in ("min", "low"):
        # A cgroup's charge is known to within a CPU's stock of 64 pages.
        assert 20 * MIB - 64 * PAGE <= figures[kind] < 31 * MIB


def test_low_gives_way_before_a_kill_and_min_does_not(guest):
    figures = guest(
        """
        make_cgroup top 64M; make_cgroup top/greedy
        for kind in min low; do
            plain_disk $kind 20; make_cgroup top/$kind; echo 24M >$CGROUPS/top/$kind/memory.$kind
            inside top/$kind workset open /dev/$kind 20M touch 0 20M sh "touch /run/$kind" hold &
            wait_for /run/$kind
        done
        inside top/greedy workset anon 36M touch 0 36M
        report low $(usage top/low)
        inside top/greedy workset anon 60M touch 0 60M || report killed yes
        report min $(usage top/min)
        """,
        may_kill=True,
    )
    assert figures["low"] < 10 * MIB
    assert figures["min"] > 20 * MIB
    assert (figures["killed"], figures.oom_kills) == ("yes", 1)


def test_siblings_share_the_loss_when_low_gives_way(guest):
    figures = guest("""
        make_cgroup top 80M; make_cgroup top/greedy
        for name in first second third; do
            plain_disk $name 20; make_cgroup top/$name; echo 24M >$CGROUPS/top/$name/memory.low
            inside top/$name workset open /dev/$name 20M touch 0 20M sh "touch /run/$name" hold &
            wait_for /run/$name
        done
        inside top/greedy workset anon 48M touch 0 48M
        for name in first second third; do report $name $(usage top/$name); done
    """)
    assert max(figures.values()) < 12 * MIB
    assert min(figures.values()) > 9 * MIB


def test_a_removed_cgroup_leaves_its_cache_reclaimable(guest):
    figures = guest("""
        make_cgroup p; plain_disk data 96; exec 4</dev/data
        for n in 0 1 2; do
            make_cgroup p/c 24M
            inside p/c workset open /dev/data 96M touch $((n * 32))M 32M touch $((n * 32 + 24))M 8M
            age p/c; rmdir $CGROUPS/p/c; sleep 1; check
        done
        report before $(usage p)
        echo 100M >$CGROUPS/p/memory.reclaim || true
        report after $(usage p)
    """)
    assert figures["before"] > 66 * MIB
    assert figures["after"] < 2 * MIB


@pytest.mark.parametrize("version", [1, 2])
def test_a_charge_that_outlives_its_cgroup_fares_no_worse_than_under_stock(guest, version):
    # 7.3 hands the folios to the parent and leaves the counter full, so no engine can make room.
    script = """
        make_disk slow $((16 * MiB)) $(latency 2000000); make_cgroup a $((4 * MiB))
        # Whole pages, or it would wait to read the rest of each.
        inside a dd if=/dev/zero of=/dev/slow bs=$PAGE_BYTES count=$((8 * MiB / PAGE_BYTES)) &
        usleep 500000
        writer=$(cat $CGROUPS/a/cgroup.procs)
        report reclaiming $(grep -c try_charge_memcg /proc/$writer/stack)
        echo $writer >$CGROUPS/cgroup.procs
        # On v1, 6.12's classic LRU has killed the writer by now, and it is slow to end.
        until rmdir $CGROUPS/a; do usleep 100000; done
        status=0; wait $! || status=$?
        report dd $status
    """
    ours = guest(script, cgroup_version=version)
    theirs = guest(script, cgroup_version=version, engine=Engine.CLASSIC, may_kill=True)
    assert ours["reclaiming"] == 1
    assert ours["dd"] in (0, theirs["dd"])


def test_memory_reclaim_takes_the_oldest_cache(guest):
    figures = guest("""
        plain_disk data 32; exec 4</dev/data; make_cgroup a
        inside a workset open /dev/data 32M touch 0 32M
        echo 16M >$CGROUPS/a/memory.reclaim; start=$(pages_read)
        inside a workset open /dev/data 32M touch 17M 15M
        report read_again $(($(pages_read) - start)); report left $(usage a)
    """)
    assert figures["left"] < 18 * 2**20
    assert figures["read_again"] == 0


@pytest.mark.parametrize(("version", "parent"), [(2, ""), (2, "pods/"), (1, "pods/")])
def test_measuring_beside_a_crowd_of_cgroups_leaves_no_inodes_to_reclaim(guest, version, parent):
    script = f"""
        make_cgroup pods; for n in $(seq 63); do make_cgroup {parent}c$n; done
        report listed $(_statistics | grep -c 'memory.stat:pgfault ')
        for n in $(seq 64 100); do make_cgroup {parent}c$n; done; drop_caches
        before=$(cut -f 1 /proc/sys/fs/inode-nr); start_measuring
        report made $(($(cut -f 1 /proc/sys/fs/inode-nr) - before))
    """
    figures = guest(script, cgroup_version=version)
    assert figures["listed"] == 1 + 64
    assert figures["made"] < 100
