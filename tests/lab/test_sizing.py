"""The search of `strata size`, on made-up curves."""

import pytest
from command import assert_refused, strata
from records import result

from strata import workloads
from strata.comparison import runs, sizing
from strata.comparison.sizing import Goal
from strata.report import plots
from strata.system.engines import Engine
from strata.system.errors import StrataError

MIB = 2**20


def search(needs, goal, start=64, most=4096, whole=100, short=(500, 90)):
    """Under its need, an engine has the reads and the throughput of `short`."""
    tried = []

    def measure(limits):
        tried.extend(limits.items())
        return {
            name: result(
                name,
                *((100, 100) if limit >= needs[name] * MIB else short),
                turnover=float(limit < whole * MIB),
            )
            for name, limit in limits.items()
        }

    found = sizing.search(measure, list(needs), goal, (MIB, start * MIB, most * MIB), 0.05)
    assert len(tried) == len(set(tried))
    return found


@pytest.mark.parametrize("start", [3, 64, 1000])
@pytest.mark.parametrize("goal", [Goal(throughput=0.95), Goal(reads=1.05)])
def test_each_need_is_found_from_any_start(goal, start):
    needs = {"strata": 21, "mglru": 77}
    found = search(needs, goal, start)
    assert 100 * MIB <= found.ample_bytes < 200 * MIB
    for name, curve in found.curves.items():
        assert curve.too_small_bytes < needs[name] * MIB <= curve.limit_bytes
        assert curve.limit_bytes <= 1.05 * curve.too_small_bytes
    assert "mglru" in plots.curves(found)


def test_a_contender_runs_with_ample_memory_only_if_that_is_its_answer():
    found = search({"strata": 21, "classic": 128, "mglru": 77}, Goal(reads=1.05))
    assert found.ample_bytes not in found.curves["strata"].points
    assert found.curves["classic"].limit_bytes == found.ample_bytes
    assert found.ample_bytes in found.curves["classic"].points


def test_a_limit_that_pinched_only_in_the_warm_up_is_not_ample():
    def measure(limits):
        (limit,) = limits.values()
        lost = 2000 * (limit < 120 * MIB)
        vmstat = {"workingset_refault_file": lost}
        return {"strata": result("strata", 100 + lost, 1, turnover=0, vmstat=vmstat)}

    found = sizing.search(measure, ["strata"], Goal(reads=1.05), (MIB, 108 * MIB, 2**32), 0.05)
    assert found.ample_bytes == 216 * MIB
    assert found.curves["strata"].limit_bytes >= 120 * MIB


@pytest.mark.parametrize(("seconds", "is_kept"), [(0.042, True), (0.043, False)])
def test_a_short_run_is_held_to_the_same_goal(seconds, is_kept):
    ample, run = (result("strata", 0, 192 / each, seconds=each) for each in (0.04, seconds))
    assert Goal(throughput=0.95).is_kept(run, ample) == is_kept


def test_a_killed_run_keeps_no_goal():
    found = search({"strata": 30}, Goal(reads=1.05), short=(0, None))
    assert found.curves["strata"].limit_bytes >= 30 * MIB


def test_a_goal_that_any_limit_keeps():
    curve = search({"strata": 30}, Goal(throughput=0.5)).curves["strata"]
    assert (curve.limit_bytes, curve.too_small_bytes) == (MIB, None)


def test_no_answer_is_made_up():
    with pytest.raises(StrataError, match="still short of memory in 128M"):
        search({"strata": 30}, Goal(reads=1.05), most=200, whole=500)
    with pytest.raises(StrataError, match="strata misses the goal even in 128M"):
        search({"strata": 300, "mglru": 30}, Goal(reads=1.05))


def test_only_the_limit_varies():
    (case,) = workloads.parse("mysql")
    usual, tight = runs.plan([case, case.within(40 * MIB)], [Engine.STRATA], 1, 9)
    assert usual.job.memory_bytes - tight.job.memory_bytes == 8 * MIB
    added = set(tight.job.script.splitlines()) ^ set(usual.job.script.splitlines())
    assert added == {f"echo {40 * MIB} >$CGROUPS/server/memory.max"}


def test_a_limit_that_a_script_sets_is_refused(tmp_path):
    (tmp_path / "w.toml").write_text('[[steps]]\nmeasure = true\nrun = "make_cgroup a 9M"')
    with pytest.raises(StrataError, match="in a script"):
        runs.limit_bounds(*workloads.parse(f"{tmp_path}/w.toml"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ordinary"], "several cases"),
        (["fio", "--reads", "nan"], "--reads"),
        (["fio", "--throughput", "95"], "--throughput"),
    ],
)
def test_bad_requests(arguments, cause):
    assert_refused(strata("size", *arguments), cause)
