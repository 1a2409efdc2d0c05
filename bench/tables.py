"""Results as Markdown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Self

from bench.lab import ENGINES, STOCK, Measured
from strata.comparison.results import Result
from strata.system.errors import StrataError

Figure = Callable[[Result], float]

KILLED = "OOM-killed"
MEAN = "Geometric mean"
MEAN_OF_RUNS = "Mean"
WORST = "Worst case"


@dataclass(frozen=True)
class Score:
    """The mean of some ratios, which never goes without the worst of them."""

    mean: float
    worst: float
    worst_case: str

    @classmethod
    def of(cls, ratios: Mapping[str, float], higher_is_better: bool = False) -> Self:
        name = (min if higher_is_better else max)(ratios, key=ratios.__getitem__)
        return cls(geometric_mean(ratios.values()), ratios[name], name)

    def mean_cell(self) -> str:
        return f"**{self.mean:.3f}**"

    def worst_cell(self, spec: str = ".3f") -> str:
        return f"**{self.worst:{spec}}** ({self.worst_case})"


def misses(run: Result) -> float:
    """Anonymous memory's first touches count, as a file's first reads do."""
    return (run.pages_read or 0) + (run.pages_swapped_in or 0) + run.details.get("first touches", 0)


def misses_per_operation(run: Result) -> float:
    return misses(run) / (run.operations or 1)


def cpu_per_operation(run: Result) -> float:
    return (run.cpu_seconds or 0) / (run.operations or 1)


def throughput(run: Result) -> float:
    return run.throughput or 0


def own(title: str) -> Figure:
    return lambda run: run.extra[title]


def ratio(runs: Mapping[str, Result], figure: Figure, higher_is_better: bool = False) -> float:
    """Strata's figure over that of the better stock engine, among those that finished."""
    ours, finished = runs["strata"], [runs[name] for name in STOCK if not runs[name].oom_kills]
    if ours.oom_kills or not finished:
        raise StrataError(f"{ours.case} has no ratio: Strata or both stock engines were OOM-killed")
    best = max if higher_is_better else min
    return figure(ours) / best(map(figure, finished))


def score(measured: Measured, figure: Figure, higher_is_better: bool = False) -> Score:
    """Over every case. One that has no ratio is an error, and is not passed over."""
    ratios = {name: ratio(runs, figure, higher_is_better) for name, runs in measured.items()}
    return Score.of(ratios, higher_is_better)


def score_rows(scores: Sequence[Score], blanks: int = 0, spec: str = ".3f") -> list[list[str]]:
    """The foot of a table whose last columns are ratios."""
    return [
        [MEAN, *[""] * blanks, *(each.mean_cell() for each in scores)],
        [WORST, *[""] * blanks, *(each.worst_cell(spec) for each in scores)],
    ]


def cell(run: Result, figure: Figure, spec: str = ",.0f") -> str:
    return KILLED if run.oom_kills else format(figure(run), spec)


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    rule = "|" + "---|" * labels + "--:|" * (len(headings) - labels)
    first, *rest = (f"| {' | '.join(row)} |" for row in (headings, *rows))
    return "\n".join([first, rule, *rest])


def against_stock(
    title: str, measured: Measured, figure: Figure, engines: Sequence[str] = ENGINES
) -> str:
    rows = [
        [name, *(cell(runs[engine], figure) for engine in engines), f"{ratio(runs, figure):.3f}"]
        for name, runs in measured.items()
    ]
    rows += score_rows([score(measured, figure)], blanks=len(engines))
    return markdown([title, *engines, "Ratio"], rows)


def ratio_grid(columns: Mapping[str, Measured]) -> str:
    """The same cases in several settings: Strata's misses, and their ratio."""
    names = next(iter(columns.values()))
    rows = [
        [name, *(_misses_and_ratio(column[name]) for column in columns.values())] for name in names
    ]
    rows += score_rows([score(column, misses) for column in columns.values()], spec=".2f")
    return markdown(["Case", *columns], rows)


def _misses_and_ratio(runs: Mapping[str, Result]) -> str:
    return f"{misses(runs['strata']):,.0f} ({ratio(runs, misses):.2f})"


def by_contender(title: str, measured: Measured, figure: Figure, spec: str = ",.0f") -> str:
    rows = (
        [name, *(cell(run, figure, spec) for run in runs.values())]
        for name, runs in measured.items()
    )
    return markdown([title, *next(iter(measured.values()))], rows)


def own_figures(runs: Mapping[str, Result]) -> list[list[str]]:
    """A row for each of a workload's own figures."""
    titles = dict.fromkeys(title for run in runs.values() for title in run.extra)
    return [[title, *(cell(run, own(title), ",.5g") for run in runs.values())] for title in titles]


def survival(measured: Measured) -> str:
    rows = ([name, *map(_fate, runs.values())] for name, runs in measured.items())
    return markdown(["Linux", *next(iter(measured.values()))], rows)


def _fate(run: Result) -> str:
    return KILLED if run.oom_kills else f"{run.operations:,.0f} {run.unit}"


def by_engine(title: str, measured: Measured, columns: Mapping[str, tuple[Figure, str]]) -> str:
    """A row for each run. A column is a figure and its format."""
    rows = (
        ["" if position else name, engine, *(cell(run, f, spec) for f, spec in columns.values())]
        for name, runs in measured.items()
        for position, (engine, run) in enumerate(runs.items())
    )
    return markdown([title, "Engine", *columns], rows, labels=2)


def ablation(measured: Measured, titles: Mapping[str, str], figures: Mapping[str, Figure]) -> str:
    """Each figure without a mechanism, over the whole engine's."""
    columns = {
        f"{name}{suffix}": (runs, figure)
        for name, runs in measured.items()
        for suffix, figure in figures.items()
    }
    rows = (
        [title, *(_over(runs[mechanism], runs["strata"], f) for runs, f in columns.values())]
        for mechanism, title in titles.items()
    )
    return markdown(["Without", *columns], rows)


def _over(run: Result, whole: Result, figure: Figure) -> str:
    return cell(run, lambda each: figure(each) / figure(whole), ".3f")
