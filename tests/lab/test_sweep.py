"""`compare --sweep`, as far as the host goes."""

from xml.etree import ElementTree

import pytest
from records import result

from strata.comparison import sweeping
from strata.comparison.runs import plan
from strata.report import plots
from strata.system.engines import Engine
from strata.system.errors import StrataError


def planned(sweep, request="fio"):
    cases = list(sweeping.parse(sweep).cases(request, 1))
    return plan(cases, [Engine.STRATA], 1, 60)


def test_each_kind_of_name_reaches_the_guest():
    assert [run.limit_bytes >> 20 for run in planned("limit=32M, 48M")] == [32, 48]
    assert [run.job.disk for run in planned("disk=nvme,hdd")] == ["nvme", "hdd"]
    assert "set_knob /proc/sys/vm/page-cluster 3\n" in planned("vm.page-cluster=0,3")[1].job.script
    assert "set_knob /sys/a.b '$(c)'\n" in planned("/sys/a.b=$(c)")[0].job.script


@pytest.mark.parametrize(
    ("sweep", "request_", "cause"),
    [
        ("limit", "fio", "expected NAME=A,B"),
        ("limit=32M,,48M", "fio", "expected NAME=A,B"),
        ("limit=32M,32M", "fio", "a value is given twice"),
        ("limit=32M", "fio:limit=48M", "limit is given twice"),
        ("limt=32M", "fio", "no parameter 'limt'"),
        ("disk=ssd", "fio", "no disk 'ssd'"),
        ("/etc/x=1", "fio", "under /sys"),
    ],
)
def test_a_bad_sweep(sweep, request_, cause):
    with pytest.raises(StrataError, match=cause):
        planned(sweep, request_)


@pytest.mark.parametrize("sweep", ["limit=32M,48M", "disk=nvme,hdd", "vm.swappiness=1,10"])
def test_a_case_is_one_curve_for_each_contender(sweep):
    runs = [*planned(sweep), *planned(sweep, "fio:skew=1.2")]
    results = [
        result(engine, 10, 1, case=run.case.label, swept=run.case.swept)
        for run in runs
        for engine in ("strata", "mglru")
    ]
    name, _, values = sweep.partition("=")
    series = sweeping.series(results)
    assert list(series) == [("fio", name), ("fio:skew=1.2", name)]
    assert all(list(points) == values.split(",") for points in series.values())
    words = set(ElementTree.fromstring(plots.sweeps(results, sweeping.METRICS)).itertext())
    assert {name, *values.split(","), "strata", "mglru", "ops/s", "misses"} <= words


def test_a_misspelt_counter_is_not_plotted_as_zero():
    results = [result("strata", 10, 1), result("mglru", 10, 1, vmstat={"pgrefill": 7})]
    sweeping.require_counters(results, ["misses", "vmstat.pgrefill"])
    with pytest.raises(StrataError, match=r"'vmstat\.pgrefil' is no .*; vmstat\.pgrefill did"):
        sweeping.require_counters(results, ["vmstat.pgrefil"])
