import numpy as np
import pytest
from records import result

from strata.comparison import verdicts
from strata.comparison.verdicts import Verdict


def runs(engine, throughputs, **changes):
    return [
        result(engine, 1000, value, seed=seed, **changes)
        for seed, value in enumerate(throughputs, 1)
    ]


def judged(results, metric="ops/s"):
    (judgement,) = (each for each in verdicts.judge(results) if each.metric == metric)
    return judgement


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [
        ([110, 221, 332], Verdict.SAME),
        ([150, 251, 352], Verdict.BETTER),
        ([50, 151, 249], Verdict.WORSE),
        ([100, 200, 300], Verdict.SAME),
        # Consistent, but too small to matter.
        ([101, 201, 301], Verdict.SAME),
        ([150], Verdict.UNKNOWN),
    ],
)
def test_runs_are_paired_by_seed(ours, verdict):
    assert judged(runs("strata", ours) + runs("mglru", [100, 200, 300])).verdict == verdict


def test_the_interval_is_students():
    # The differences have mean 20 and deviation 10, and t(0.975, 2) is 4.303.
    judgement = judged(runs("strata", [110, 120, 130]) + runs("mglru", [100] * 3))
    assert judgement.ratio == pytest.approx(1.2)
    assert judgement.interval == pytest.approx((0.9516, 1.4484), abs=1e-4)


def test_noise_is_seldom_called_a_difference():
    random = np.random.default_rng(1)
    trials = [
        judged(runs("strata", random.normal(100, 10, 3)) + runs("mglru", random.normal(100, 10, 3)))
        for _ in range(1000)
    ]
    assert 0.93 < np.mean([low < 1 < high for low, high in (t.interval for t in trials)]) < 0.97
    assert sum(trial.verdict != Verdict.SAME for trial in trials) < 60


def test_more_work_in_a_fixed_time_is_not_more_reading():
    ours = [result("strata", 2000, 20, seed=seed, operations=200) for seed in (1, 2)]
    theirs = [result("mglru", 1500, 10, seed=seed, operations=100) for seed in (1, 2)]
    judgement = judged(ours + theirs, "pages read")
    assert (judgement.verdict, judgement.ratio) == (Verdict.BETTER, pytest.approx(2 / 3))


@pytest.mark.parametrize(("pages", "verdict"), [(5, Verdict.SAME), (5000, Verdict.WORSE)])
def test_against_a_baseline_of_zero(pages, verdict):
    results = runs("strata", [1, 1], pages_swapped_out=pages) + runs("mglru", [1, 1])
    judgement = judged(results, "swap out")
    assert (judgement.verdict, judgement.ratio) == (verdict, None)


def test_a_workloads_own_metric_has_its_direction():
    own = {"better": {"P99": "lower"}}
    results = runs("strata", [1, 1], extra={"P99": 9}, **own)
    results += runs("mglru", [1, 1], extra={"P99": 5}, **own)
    assert judged(results, "P99").verdict == Verdict.WORSE


@pytest.mark.parametrize(("victim", "verdict"), [("strata", "worse"), ("mglru", "better")])
def test_one_kill_decides_and_hides_the_other_figures(victim, verdict):
    results = [result(e, 1, 1, oom_kills=int(e == victim)) for e in ("strata", "mglru")]
    assert [(j.metric, j.verdict) for j in verdicts.judge(results)] == [("OOM-killed %", verdict)]


@pytest.mark.parametrize(
    ("read", "swapped_in", "first_touches", "sums"),
    [(900, 0, 0, []), (0, 90, 0, []), (900, 90, 0, [990]), (0, 90, 9, [99]), (900, 90, 9, [999])],
)
def test_misses_are_judged_if_there_are_two_kinds(read, swapped_in, first_touches, sums):
    rest = {"pages_swapped_in": swapped_in, "details": {"first touches": first_touches}}
    judgements = verdicts.judge([result(engine, read, 1, **rest) for engine in ("strata", "mglru")])
    assert [each.value for each in judgements if each.metric == "misses"] == sums
