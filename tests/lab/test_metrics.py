"""Each built-in workload's patterns, against output recorded from its program."""

from pathlib import Path

import pytest

from strata import workloads
from strata.workloads import limits, metrics
from strata.workloads.schema import Metric

RECORDED = Path(__file__).parent / "recorded"
BUILT_IN = workloads.load_all()

EXPECTED = {
    "app-switch": {"operations": 60, "mean": 36.9, "p50": 33.8, "p90": 47.7, "p95": 71.2},
    "fio": {"operations": 200000},
    "memcached": {"operations": 2656},
    "mongodb": {"operations": 4000, "read_p99": 21327},
    "mysql": {"operations": 500, "latency": 18.61},
    "node": {"operations": 147, "requests": 147, "p99": 711.3, "jain": 0.9697},
    "postgresql": {"operations": 16000},
    "rocksdb": {"operations": 24000, "p99": 2315.38},
    "sqlite": {"operations": 20000},
    "stress-ng": {"operations": 143},
}


def recorded(name):
    return (RECORDED / f"{name}.txt").read_text()


def test_every_parser_has_a_recording():
    parsers = {n for n, w in BUILT_IN.items() if any(m.pattern for m in w.metrics.values())}
    assert parsers == EXPECTED.keys()


@pytest.mark.parametrize("name", EXPECTED)
def test_figures(name):
    assert metrics.read(BUILT_IN[name].metrics, recorded(name)).figures == EXPECTED[name]


@pytest.mark.parametrize("name", EXPECTED)
def test_silence_is_not_a_result(name):
    with pytest.raises(ValueError, match="matches nothing"):
        metrics.read(BUILT_IN[name].metrics, "")


def test_a_histogram():
    readings = metrics.read(BUILT_IN["node"].metrics, recorded("node"))
    assert sum(readings.details.values()) == readings.figures["operations"]
    assert "100 to 300 ms" in readings.details


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("fio", "err= 0", "err= 5"),
        ("memcached", "get_misses: 0", "get_misses: 5"),
        ("memcached", "evictions: 0", "evictions: 5"),
        ("mongodb", "UPDATE -", "UPDATE_ERROR -"),
        ("mysql", "ignored errors:                      0", "ignored errors:      5"),
        ("node", "errors 0", "errors 5"),
        ("postgresql", "failed transactions: 0", "failed transactions: 5"),
    ],
)
def test_the_clients_errors_fail_the_run(name, old, new):
    with pytest.raises(ValueError, match="the client saw"):
        metrics.read(BUILT_IN[name].metrics, recorded(name).replace(old, new))


def test_a_comma_only_groups_thousands():
    rate = {"rate": Metric(pattern=r"rate (\S+)")}
    assert metrics.read(rate, "rate 1,234,567.5").figures == {"rate": 1234567.5}
    with pytest.raises(ValueError, match="expected a number, not '1,5'"):
        metrics.read(rate, "rate 1,5")


def test_a_name_that_comes_twice_is_summed_if_asked():
    for take, total in (("last", 2), ("sum", 3)):
        bins = {"bins": Metric(pattern=r"(\w) (\d)", take=take)}
        assert metrics.read(bins, "a 1\nb 5\na 2").details == {"a": total, "b": 5}


def test_a_pattern_that_backtracks_for_ever_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PATTERN_SECONDS", 0.1)
    with pytest.raises(ValueError, match=r"metrics\.rate: the pattern takes over"):
        metrics.read({"rate": Metric(pattern=r"(\d+)+x")}, "1" * 100)
