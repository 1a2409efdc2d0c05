"""The page-table walk and look-around."""

import math
from pathlib import Path

import pytest

from tests.guest.harness import PAGES_A_MIB, TABLE_MIB, needs_the_walk

pytestmark = pytest.mark.hooks

MIB = 2**20

# After "+", what it found young is in the generation that it closed.
SECOND_YOUNGEST = """
cat >>/lib.sh <<'END'
report_young() {
    set -- $1 $(generations a | tail -n 2 | head -n 1)
    report $1_anon $4; report $1_file $5
}
END
"""

WORKING_SET = f"""{SECOND_YOUNGEST}
    allow_huge_pages; plain_disk data 64; make_cgroup a
    inside a workset KIND 96M touch 0 96M map /dev/data 64M touch 0 64M sh 'age a 1; age a 1' \
        touch 8M 20M use 0 touch 32M 40M sh 'age a 1; report_young hot'
    report huge $(field /proc/vmstat thp_fault_alloc)
"""


@pytest.mark.parametrize("kind", ["anon", "huge"])
@needs_the_walk
def test_the_generations_give_the_working_set(guest, kind):
    figures = guest(WORKING_SET.replace("KIND", kind))
    assert figures["huge"] == (96 // TABLE_MIB if kind == "huge" else 0)
    # A huge page is in use as a whole.
    hot_mib = 40 if kind == "anon" else math.ceil(40 / TABLE_MIB) * TABLE_MIB
    assert figures["hot_anon"] == pytest.approx(hot_mib * PAGES_A_MIB, rel=0.05)
    assert figures["hot_file"] == pytest.approx(20 * PAGES_A_MIB, rel=0.05)


def test_nothing_is_found_with_the_walk_off(guest):
    figures = guest("echo 5 >$ENABLED" + WORKING_SET.replace("KIND", "anon"))
    assert figures["hot_anon"] + figures["hot_file"] < PAGES_A_MIB


@pytest.mark.needs("KVM")
def test_accesses_by_a_kvm_guest_are_found(guest, compiled):
    figures = guest(
        f"""{SECOND_YOUNGEST}
        make_cgroup a
        inside a /job/toucher '. /lib.sh; age a 1 0; report_young guest'
        """,
        files={"toucher": compiled(Path(__file__).with_name("kvm_toucher.c"))},
    )
    assert figures["guest_anon"] == pytest.approx(8 * PAGES_A_MIB, rel=0.05)


def test_aging_alone_leaves_the_active_sizes(guest):
    figures = guest("""
        make_zram $((64 * MiB)); plain_disk data 40; make_cgroup a
        sizes='sleep 3; echo $(memory_stat a active_anon) $(memory_stat a active_file)'
        inside a workset anon 200M touch 0 200M map /dev/data 40M touch 0 40M \
            sh "echo 4M >$CGROUPS/a/memory.reclaim; $sizes" \
            sh "age a; $sizes" touch 0 20M sh "for n in 1 2 3 4 5; do age a; $sizes; done"
    """)
    rows = [list(map(int, line.split())) for line in figures.stdout.splitlines()]
    assert len(rows) == 7
    for sizes in zip(*rows, strict=True):
        assert max(sizes) - min(sizes) < 2.4 * MIB


def walk_counts(guest, cold, prologue="", without=None):
    """The third walk over 16 MiB that is hot and `cold` MiB that is not."""
    return guest(
        f"""{prologue}
        make_cgroup a
        inside a workset anon {cold}M touch 0 {cold}M anon 16M touch 0 16M sh 'age a 1 0' \
            touch 0 16M sh 'age a 1 0' touch 0 16M sh 'age a 1 0' touch 0 16M sh '
            tables=$(counter walk_tables); merged=$(counter merged_folios); age a 1 0
            report tables $(($(counter walk_tables) - tables))
            report merged $(($(counter merged_folios) - merged))'
        """,
        without,
    )


@needs_the_walk
def test_the_work_of_aging_follows_the_hot_pages(guest):
    small, large = walk_counts(guest, 24), walk_counts(guest, 240)
    assert 16 / TABLE_MIB <= large["tables"] <= small["tables"] + 1
    assert large["merged"] < PAGES_A_MIB


@pytest.mark.needs("non-leaf accessed bits")
def test_nonleaf_bits_skip_idle_tables(guest):
    assert walk_counts(guest, 120, without="BLOOM")["tables"] < 30
    assert walk_counts(guest, 120, "echo 3 >$ENABLED", "BLOOM")["tables"] > 60


@needs_the_walk
def test_the_bloom_filter_skips_sparse_tables(guest):
    script = """
        make_cgroup a
        inside a workset anon $((100 * TABLE * 4))K stride $TABLE sh 'age a 1 0' stride $TABLE sh '
            before=$(counter walk_tables); age a 1 0
            report tables $(($(counter walk_tables) - before))'
    """
    assert guest(script)["tables"] < 20
    assert guest(script, "BLOOM")["tables"] >= 100


@needs_the_walk
def test_an_mm_that_has_not_run_is_skipped(guest):
    script = """
        echo 3 >$ENABLED; make_cgroup a
        inside a workset anon 40M touch 0 40M sh 'touch /run/ready' hold &
        wait_for /run/ready; sleep 1; age a 1 0
        before=$(counter walk_tables); age a 1 0; report tables $(($(counter walk_tables) - before))
    """
    assert guest(script)["tables"] == 0
    assert guest(script, "SKIP_IDLE_MM")["tables"] >= 40 / TABLE_MIB


@needs_the_walk
def test_look_around_feeds_the_filter(guest):
    script = """
        make_zram $((64 * MiB)); make_cgroup a
        inside a workset anon 16M touch 0 16M sh 'age a 1 0; age a 1 0' touch 0 16M \
            sh 'echo 256K >$CGROUPS/a/memory.reclaim' touch 0 16M sh '
            before=$(counter walk_young); age a 1 0
            report young $(($(counter walk_young) - before))
            report rmap_walks $(counter rmap_walks)'
    """
    around, alone = guest(script), guest(script, "LOOK_AROUND")
    assert around["young"] > 400 > alone["young"]
    assert around["rmap_walks"] < alone["rmap_walks"] / 2


@needs_the_walk
def test_reclaim_walks_by_itself_and_spares_rmap(guest):
    script = """
        plain_disk hot 12; plain_disk cold 64; make_cgroup a 20M
        inside a workset map /dev/hot 12M map /dev/hot 12M map /dev/cold 24M mix 60000
        report rmap_walks $(counter rmap_walks); report young $(counter walk_young)
    """
    walking, not_walking = guest(script), guest("echo 1 >$ENABLED" + script)
    assert walking["young"] > 5000
    assert not_walking["young"] == 0
    assert walking["rmap_walks"] < not_walking["rmap_walks"]


def test_a_heap_that_is_hardly_scanned_is_not_walked(guest):
    figures = guest("""
        make_zram $((32 * MiB)); make_disk stream $((192 * MiB)); make_cgroup a 32M
        echo 1 >/proc/sys/vm/swappiness
        inside a ordinary mapped /dev/stream $((16 * MiB)) $((2 * MiB)) 0
        report agings $(counter agings); report young $(counter walk_young)
    """)
    assert figures["agings"] > 8
    # Each walk of the heap would find all of it young.
    assert figures["young"] < figures["agings"] * 16 * PAGES_A_MIB / 2
