"""The gains that Strata is for, counted in pages at a quarter of the usual size."""

import pytest

from strata.workloads import patterns
from tests.guest.harness import PAGE, STOCK, missed

QUARTER = "scale=0.25,limit=16M,latency=0"


def against_the_better_stock_engine(workload, case):
    # With no pause the guest's clock hardly moves, and the classic LRU goes by stale statistics.
    request = f"trace:pattern={case},think=100,{QUARTER}"
    return workload(request).pages_read / min(workload(request, each).pages_read for each in STOCK)


# Plain LRU is the best policy for a set that moves, so there the aim is a tie.
BOUNDS = {"zipf": 1.0, "scan": 1.0, "shift": 1.03}


@pytest.mark.parametrize("pattern", BOUNDS)
@pytest.mark.hooks
def test_reads_fewer_pages_than_the_better_stock_engine(workload, pattern):
    ratio = against_the_better_stock_engine(workload, pattern)
    assert ratio < BOUNDS[pattern], f"{ratio:.3f} of the better stock engine's reads"


@pytest.mark.hooks
@missed(PAGE > 4096, "1.054 of MGLRU's reads with pages of 16 KiB")
def test_a_mapped_set_that_moves_is_followed_as_under_the_better_stock_engine(workload):
    assert against_the_better_stock_engine(workload, "shift,via=mmap") <= 1.03


@pytest.mark.parametrize("via", ["read", "mmap", "mmap-random", "anon"])
def test_a_loop_keeps_a_stable_part(workload, via):
    result = workload(f"trace:pattern=loop,via={via},{QUARTER}")
    # Under LRU every access misses.
    assert result.pages_read + result.pages_swapped_in < 0.6 * 51_200


def test_first_touches_of_anon_count_as_misses(workload):
    result = workload("trace:pattern=loop,via=anon,scale=0.05")
    assert result.misses == 1024


@pytest.mark.slow
def test_a_random_mapping_keeps_its_hot_pages(workload):
    plain, random = (workload(f"trace:via={via},{QUARTER}") for via in ("mmap", "mmap-random"))
    assert random.pages_read == pytest.approx(plain.pages_read, rel=0.02)


@pytest.mark.slow
def test_readahead_over_ext4_reads_fewer_pages_than_the_better_stock_engine(workload):
    request = f"trace:pattern=loop,fs=ext4,readahead=128K,think=100,{QUARTER}"
    ours, theirs = workload(request), min(workload(request, each).pages_read for each in STOCK)
    assert 5120 < ours.pages_read < 0.6 * theirs
    assert ours.seconds > 51_200 * 100e-6


@pytest.mark.slow
def test_identical_runs_agree(workload):
    first, second = (workload("trace:scale=0.1,limit=8M").pages_read for _ in range(2))
    assert first == pytest.approx(second, rel=0.01)


def replayed(guest, pattern, without):
    pages = patterns.generate(pattern, seed=1, scale=0.25)
    script = f"""
        plain_disk data 256; make_cgroup a 16M
        inside a replay read /job/trace {pages.max() + 1} /dev/data
        report misses $(pages_read)
    """
    return guest(script, without, files={"trace": pages.astype("<u4").tobytes()})["misses"]


@pytest.mark.parametrize(
    ("mechanism", "pattern", "loss"),
    [
        ("EARLY_EVICTION", "loop", 1.1),
        ("ADMISSION", "shift", 1.1),
        ("FILLING", "loop", 1.1),
    ],
)
def test_each_rule_pays(guest, mechanism, pattern, loss):
    assert replayed(guest, pattern, mechanism) > loss * replayed(guest, pattern, None)


@missed(PAGE > 4096, "all of it is read again with pages of 16 KiB")
def test_a_set_that_was_used_for_long_outlasts_a_pause(guest):
    # Each MiB of this is read often enough to be protected, and then never again.
    brief = [f"use 1 {f'touch {at}M 1M ' * 5}" for at in range(42)]
    use = "use 0 touch 0 2M touch 0 2M "
    steps = "".join(use + brief[at] + brief[at + 1] for at in range(0, 32, 2)) + "".join(brief[32:])
    script = f"""
        plain_disk hot 2; plain_disk brief 42; make_cgroup a 8M
        inside a workset open /dev/hot 2M open /dev/brief 42M {steps} \
            sh 'pages_read hot >/run/before' {use}
        report again $(($(pages_read hot) - $(cat /run/before)))
    """
    assert guest(script)["again"] < 0.1 * 512
    assert guest(script, "FREQUENCY")["again"] > 0.9 * 512


@pytest.mark.parametrize("how", ["open", "map"])
def test_probation_shields_a_hot_set_from_a_scan(guest, how):
    figures = guest(f"""
        plain_disk hot 10; plain_disk cold 64; make_cgroup a 16M
        inside a workset {how} /dev/hot 10M random 20000 {how} /dev/cold 64M touch 0 16M \
            use 0 random 20000 use 1 touch 16M 48M use 0 touch 0 10M
        report hot $(pages_read hot)
    """)
    assert figures["hot"] < 1.2 * 2560


def test_tiers_stop_promoting_what_never_returns(guest):
    # A stream that is read twice in a row, beside a hot set that is used once a turnover.
    steps = " ".join(
        f"use 1 touch {at}K 128K touch {at}K 128K"
        + (" use 0 touch 0 3M" if at % (8 * 1024) == 0 else "")
        for at in range(0, 128 * 1024, 128)
    )
    script = f"""
        plain_disk hot 3; plain_disk stream 128; make_cgroup a 8M
        inside a workset open /dev/hot 3M open /dev/stream 128M {steps}
        report hot $(pages_read hot)
        report promoted $(counter promoted)
        report sampled $(counter file_tier1_i_evicted)
    """
    tiered, untiered = guest(script), guest(script, "TIERS")
    assert tiered["hot"] < untiered["hot"] / 2
    assert tiered["promoted"] < untiered["promoted"] / 2
    assert tiered["sampled"] > 0
