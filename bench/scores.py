"""From a case's runs to its ratios, by the lab's own statistics."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import geometric_mean

from bench.card import Case, Family
from strata.comparison import verdicts
from strata.comparison.results import Result
from strata.comparison.verdicts import Contest, Judgement, Metric
from strata.system.errors import StrataError

OURS = "strata"
# A stock run that is so much slower than it should be has met a pause.
PAUSE = 1.25


@dataclass(frozen=True)
class Score:
    """Each ratio is Strata's figure over that of the stock engine that is better on it."""

    case: Case
    ratio: float
    # Of the same figure, with its interval.
    judgement: Judgement
    tail: float | None
    misses: float
    met_a_pause: bool


@dataclass(frozen=True)
class Mean:
    """It never goes without its worst case."""

    value: float
    worst: float
    worst_case: str


def mean(ratios: Iterable[tuple[str, float | None]]) -> Mean | None:
    known = {name: ratio for name, ratio in ratios if ratio is not None}
    if not known:
        return None
    worst = max(known, key=known.__getitem__)
    return Mean(geometric_mean(known.values()), known[worst], worst)


def metric(name: str) -> Metric:
    """A workload's own figure, or a result's field. With no name, the time for an operation."""
    if not name:
        return Metric("time", lambda run: run.throughput and 1 / run.throughput)
    return verdicts.named(name, {} if name in Result.model_fields else {name: name})


def contest(case: Case) -> Contest:
    return verdicts.contests(case.runs)[case.name]


def judged(case: Case, by: Metric) -> Judgement:
    """A case without a ratio is an error, since a mean would have to leave it out."""
    sides = contest(case)
    if any(run.oom_kills for run in sides[OURS]):
        raise StrataError(f"{case.name}: Strata was OOM-killed")
    judgement = verdicts.against_best(OURS, sides, by)
    if not judgement or judgement.ratio is None:
        raise StrataError(f"{case.name}: no baseline finished with a figure for {by.title}")
    return judgement


def of_family(family: Family) -> list[Score]:
    for case in family.cases:
        for run in case.runs:
            if run.baseline and not run.oom_kills and (run.seconds or 0) < family.least_seconds:
                raise StrataError(
                    f"{case.name} is measured for {run.seconds:.2f} s under {run.contender}, and"
                    f" a case of {family.title!r} needs {family.least_seconds:g}"
                )
    return [_score(case) for case in family.cases]


def _score(case: Case) -> Score:
    figure = metric(case.figure)
    judged(case, figure)
    unpaused = _without_pauses(contest(case), figure)

    def steady(run: Result) -> float | None:
        return unpaused.get((run.contender, run.seed), figure.read(run))

    def misses(run: Result) -> float:
        return max(run.misses, verdicts.FEW_PAGES)

    main = judged(case, Metric(figure.title, steady))
    return Score(
        case,
        main.value / main.baseline_value,
        main,
        judged(case, metric(case.tail)).ratio if case.tail else None,
        judged(case, Metric("misses", misses, per_operation=True)).ratio or 0,
        bool(unpaused),
    )


def _without_pauses(sides: Contest, figure: Metric) -> dict[tuple[str, int], float]:
    """For each stock run that met a pause, what it would have taken without."""
    ours = {run.seed: figure.read(run) or 0 for run in sides[OURS]}
    unpaused = {}
    for name, runs in sides.items():
        if name == OURS or verdicts.mean(runs, figure.read) is None:
            continue
        theirs = {run.seed: figure.read(run) or 0 for run in runs}
        best = min(theirs, key=theirs.__getitem__)
        for seed, taken in theirs.items():
            # A seed that is harder for Strata too may well be more work.
            due = theirs[best] * (max(1, ours[seed] / ours[best]) if ours[best] else 1)
            if taken > PAUSE * due:
                unpaused[name, seed] = due
    return unpaused
