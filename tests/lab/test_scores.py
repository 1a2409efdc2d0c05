"""The scorecard's cases, and how they are scored."""

import hashlib
import re

import pytest
from records import result

from bench import cases, headline, measuring, scores, traces
from bench.card import Card, Case, Family, Kind
from strata.comparison.results import Result
from strata.system.errors import StrataError

EVERY_CASE = [case for family in cases.FAMILIES for case in family.cases]


def case(name="a", limit_mib=0, **times):
    runs = (
        result(engine, 0, time and 1 / time, case=name, seed=seed, oom_kills=time is None)
        for engine, each in times.items()
        for seed, time in enumerate(each, 1)
    )
    return Case(name=name, request="", limit_mib=limit_mib, runs=tuple(runs))


def family(*its_cases, **more):
    return Family(title="SQLite by size", kind=Kind.REAL, cases=its_cases, **more)


def scored(**times):
    return scores.of_family(family(case(**times)))[0]


def sentences(*families):
    text = headline.sentences(Card(commit="", machine="", programs={}, families=families))
    return " ".join(text.split())


def test_each_case_is_one_of_the_labs_and_has_its_figures():
    for each in EVERY_CASE:
        titles = measuring.for_the_lab(each, each.request).workload.titles.values()
        named = {each.figure, each.tail, each.also} - {""} if not each.profile else set()
        assert named <= {*titles, *Result.model_fields}, each.name
        assert set(re.findall("TRACES/([^,]+)", each.request)) <= traces.PUBLISHED.keys()


@pytest.mark.parametrize("each", cases.FAMILIES, ids=lambda each: each.title)
def test_a_family_of_the_first_tier_has_one_quick_case(each):
    assert sum(one.quick for one in each.cases) == (each.tier == 1)
    assert len({one.name for one in each.cases}) == len(each.cases)


def test_the_ratio_is_to_the_better_stock_engine():
    assert scored(strata=[3, 3], mglru=[2, 2], classic=[4, 4]).ratio == pytest.approx(1.5)


def test_a_stock_engines_pause_is_no_gain():
    score = scored(strata=[1, 1, 1], mglru=[3, 1, 3], classic=[1.2, 1.2, 1.2])
    assert (score.ratio, score.met_a_pause) == (pytest.approx(1), True)


def test_stratas_own_pause_is_a_loss():
    score = scored(strata=[1, 4, 1], mglru=[1, 1, 1], classic=[2, 2, 2])
    assert (score.ratio, score.met_a_pause) == (pytest.approx(2), False)


def test_a_seed_that_is_more_work_is_no_pause():
    score = scored(strata=[1, 2, 1], mglru=[2, 4, 2], classic=[3, 6, 3])
    assert (score.ratio, score.met_a_pause) == (pytest.approx(0.5), False)


def test_a_stock_engine_that_was_killed_is_no_baseline():
    assert scored(strata=[2, 2], mglru=[4, 4], classic=[1, None]).ratio == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ({"strata": [None], "mglru": [1]}, "Strata was OOM-killed"),
        ({"strata": [1], "mglru": [None], "classic": [None]}, "no baseline finished"),
    ],
)
def test_a_case_without_a_ratio_is_not_passed_over(times, cause):
    with pytest.raises(StrataError, match=cause):
        scored(**times)


def test_a_measured_part_that_is_too_short_is_refused():
    with pytest.raises(StrataError, match=r"measured for 1\.00 s under mglru.* needs 2"):
        scores.of_family(family(case(strata=[1], mglru=[1]), least_seconds=2))


def test_a_mean_is_geometric_and_has_its_worst_case():
    assert scores.mean([("a", 0.25), ("b", 4), ("c", 1)]) == scores.Mean(pytest.approx(1), 4, "b")


def test_a_gain_is_named_only_if_it_is_sure_and_a_loss_always():
    said = sentences(
        family(
            case("sure", strata=[0.8] * 3, mglru=[1] * 3),
            case("luck", strata=[0.6, 0.8, 1], mglru=[1] * 3),
            case("loss", strata=[0.9, 1.1, 1.3], mglru=[1] * 3),
        )
    )
    assert "in 1 of 3 cases of real programs: sure (20%)." in said
    assert "**No clear difference** in 1. - **More time** in 1: loss (10%)." in said


def test_the_memory_that_is_needed_is_where_the_speed_stays():
    times = {100: (1, 2), 150: (1.2, 1), 200: (1, 1)}
    points = (case(str(mib), mib, strata=[a], mglru=[b]) for mib, (a, b) in times.items())
    said = sentences(family(*points, is_curve=True))
    assert "saved: -33%.** For 95% of its speed, SQLite needs 200 MiB under Strata, and 150" in said


def test_a_copy_of_a_trace_must_be_the_published_one(tmp_path, monkeypatch):
    origin = ("http://example.invalid", hashlib.sha256(b"7\n").hexdigest())
    monkeypatch.setattr(traces, "PUBLISHED", {"a.gz": origin})
    request, home = "trace:file=TRACES/a.gz,block=2", tmp_path / "cache"
    with pytest.raises(StrataError, match="No such file"):
        traces.supplied(request, tmp_path, home)
    (tmp_path / "a.gz").write_text("8\n")
    with pytest.raises(StrataError, match="does not match"):
        traces.supplied(request, tmp_path, home)
    (tmp_path / "a.gz").write_text("7\n")
    assert traces.supplied(request, tmp_path, home) == f"trace:file={home}/a.gz,block=2"
    assert (home / "a.gz").read_text() == "7\n"
