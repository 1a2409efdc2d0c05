"""Judging contenders against their baseline.

Runs with the same seed did the same work, so they are compared in pairs. A difference counts
only if its whole 95% interval lies beyond a margin: virtual time is so repeatable that
differences far too small to matter would otherwise be significant.
"""

import enum
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from strata.comparison.results import Result
from strata.system.errors import StrataError

MARGIN = 0.01
# Margins for figures near zero.
FEW_PAGES = 64
FEW_SECONDS = 0.02

# The runs of one case, by contender.
Contest = dict[str, list[Result]]


class Verdict(enum.StrEnum):
    BETTER = "better"
    WORSE = "worse"
    SAME = "no difference"
    # One run has no interval.
    UNKNOWN = "one run"


@dataclass(frozen=True)
class Metric:
    title: str
    read: Callable[[Result], float | None]
    lower_is_better: bool = True
    # A total, which a run of fixed length adds to by doing more work.
    per_operation: bool = False
    floor: float = 0


@dataclass(frozen=True)
class Judgement:
    case: str
    contender: str
    baseline: str
    metric: str
    value: float
    baseline_value: float
    verdict: Verdict
    # None if the baseline's figure is zero.
    ratio: float | None = None
    interval: tuple[float, float] | None = None


THROUGHPUT = Metric("ops/s", lambda run: run.throughput, lower_is_better=False)
MISSES = Metric(
    "misses",
    lambda run: None if None in (run.pages_read, run.pages_swapped_in) else run.misses,
    True,
    True,
    FEW_PAGES,
)
KILLS = Metric("OOM kills", lambda run: run.oom_kills)
# By the field of a result.
_STANDARD = {
    "throughput": THROUGHPUT,
    "misses": MISSES,
    "pages_read": Metric("pages read", lambda run: run.pages_read, True, True, FEW_PAGES),
    "pages_swapped_in": Metric("swap in", lambda run: run.pages_swapped_in, True, True, FEW_PAGES),
    "pages_swapped_out": Metric(
        "swap out", lambda run: run.pages_swapped_out, True, True, FEW_PAGES
    ),
    "memory_stall_seconds": Metric(
        "stall s", lambda run: run.memory_stall_seconds, True, True, FEW_SECONDS
    ),
    "disk_wait_seconds": Metric(
        "disk wait s", lambda run: run.disk_wait_seconds, True, True, FEW_SECONDS
    ),
    "cpu_seconds": Metric("CPU s", lambda run: run.cpu_seconds, True, True, FEW_SECONDS),
}


def named(name: str, own: Mapping[str, str]) -> Metric:
    """By a result's field or a table's heading. `own` has the title of each workload's metric."""
    known = dict(_STANDARD)
    known["seconds"] = Metric("seconds", lambda run: run.seconds, floor=FEW_SECONDS)
    known["system_seconds"] = Metric("kernel s", lambda run: run.system_seconds, floor=FEW_SECONDS)
    known["oom_kills"] = KILLS
    known |= {key: Metric(title, _extra(title)) for key, title in own.items()}
    if name.startswith("vmstat."):
        return Metric(name, lambda run: run.vmstat.get(name.removeprefix("vmstat."), 0))
    for key, metric in known.items():
        if name.casefold() in (key, metric.title.casefold()):
            return metric
    raise StrataError(f"there is no metric {name!r}; there are {', '.join(known)} and vmstat.NAME")


def contests(results: Sequence[Result]) -> dict[str, Contest]:
    cases: dict[str, Contest] = {}
    for result in results:
        cases.setdefault(result.case, {}).setdefault(result.contender, []).append(result)
    return cases


def judge(results: Sequence[Result]) -> list[Judgement]:
    return [
        judgement
        for contest in contests(results).values()
        for name, runs in contest.items()
        if not runs[0].baseline
        for judgement in _judge_contender(name, contest)
    ]


def against_best(name: str, contest: Contest, metric: Metric) -> Judgement | None:
    """Against the baseline that is best on `metric`. A side with a killed run has no figure."""
    runs = contest[name]
    rivals = [
        (rival, theirs)
        for rival, theirs in contest.items()
        if theirs[0].baseline and _has_figure(theirs, metric)
    ]
    if not rivals or not _has_figure(runs, metric):
        return None
    best = min if metric.lower_is_better else max
    rival, theirs = best(rivals, key=lambda each: fmean(_figure(r, metric) for r in each[1]))
    by_seed = {run.seed: run for run in theirs}
    pairs = [(run, by_seed[run.seed]) for run in runs if run.seed in by_seed]
    if not pairs:
        return None

    work = fmean(other.operations or 1 for _, other in pairs) if metric.per_operation else 1
    ours = [_figure(run, metric) * work for run, _ in pairs]
    base = [_figure(other, metric) * work for _, other in pairs]
    our_mean, base_mean = fmean(ours), fmean(base)
    verdict, interval = Verdict.UNKNOWN, None
    if len(pairs) > 1:
        low, high = mean_interval([a - b for a, b in zip(ours, base, strict=True)])
        margin = max(MARGIN * abs(base_mean), metric.floor)
        verdict = Verdict.SAME
        if low > margin or high < -margin:
            verdict = Verdict.BETTER if (high < 0) == metric.lower_is_better else Verdict.WORSE
        if base_mean > 0:
            interval = (1 + low / base_mean, 1 + high / base_mean)
    ratio = our_mean / base_mean if base_mean > 0 else None
    case = runs[0].case
    return Judgement(case, name, rival, metric.title, our_mean, base_mean, verdict, ratio, interval)


def mean(runs: Sequence[Result], figure: Callable[[Result], float | None]) -> float | None:
    """None if any run was killed, since doing part of the work would look like a gain."""
    values = [value for run in runs if not run.oom_kills and (value := figure(run)) is not None]
    return fmean(values) if values and len(values) == len(runs) else None


def mean_interval(values: Sequence[float]) -> tuple[float, float]:
    """Student's 95% interval."""
    # Loaded here, since it would double the time that every command takes to start.
    from scipy.special import stdtrit

    half = float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / math.sqrt(len(values))
    return fmean(values) - half, fmean(values) + half


def _judge_contender(name: str, contest: Contest) -> Iterator[Judgement]:
    if kills := judge_kills(name, contest):
        yield kills
    ways = {title: way for run in contest[name] for title, way in run.better.items()}
    own = [Metric(title, _extra(title), way == "lower") for title, way in ways.items()]
    judged = (against_best(name, contest, metric) for metric in (*_STANDARD.values(), *own))
    found = {each.metric: each for each in judged if each and (each.value or each.baseline_value)}
    # With only one kind of miss, their sum says nothing more.
    has_first_touches = any(run.first_touches for run in contest[name])
    if ("pages read" in found) + ("swap in" in found) + has_first_touches < 2:
        found.pop(MISSES.title, None)
    yield from found.values()


def judge_kills(name: str, contest: Contest) -> Judgement | None:
    """One kill is evidence enough, so this needs no repeats."""
    killed = {side: fmean(run.oom_kills > 0 for run in runs) for side, runs in contest.items()}
    baselines = [side for side, runs in contest.items() if runs[0].baseline]
    if not baselines:
        return None
    rival = min(baselines, key=lambda side: killed[side])
    ours, theirs = killed[name], killed[rival]
    if not ours and not theirs:
        return None
    verdict = Verdict.SAME if ours == theirs else Verdict.WORSE if ours > theirs else Verdict.BETTER
    case = contest[name][0].case
    return Judgement(case, name, rival, "OOM-killed %", 100 * ours, 100 * theirs, verdict)


def _extra(title: str) -> Callable[[Result], float | None]:
    return lambda run: run.extra.get(title)


def _has_figure(runs: Sequence[Result], metric: Metric) -> bool:
    return all(not run.oom_kills and metric.read(run) is not None for run in runs)


def _figure(run: Result, metric: Metric) -> float:
    return (metric.read(run) or 0) / ((run.operations or 1) if metric.per_operation else 1)
