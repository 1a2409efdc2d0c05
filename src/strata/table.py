"""A comparison as one table of text."""

import io
from collections.abc import Callable, Sequence
from statistics import fmean

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from strata.job import Engine
from strata.results import Result

Figure = Callable[[Result], float | None]
# The runs of one case, by engine.
Contest = dict[Engine, list[Result]]

_COUNTERS: dict[str, tuple[Figure, str]] = {
    "pages\nread": (lambda result: result.pages_read, ",.0f"),
    "swap\nin": (lambda result: result.pages_swapped_in, ",.0f"),
    "swap\nout": (lambda result: result.pages_swapped_out, ",.0f"),
    "ops/s": (lambda result: result.throughput, ",.1f"),
    "CPU\ns": (lambda result: result.cpu_seconds, ".2f"),
}


def render(results: Sequence[Result]) -> str:
    cases: dict[str, Contest] = {}
    for result in results:
        cases.setdefault(result.case, {}).setdefault(result.engine, []).append(result)
    extras = list(dict.fromkeys(title for result in results for title in result.extra))
    tables = [_summary(cases, extras), *(_details(*case) for case in cases.items())]
    texts = [_as_text(table) for table in tables if table.row_count]
    return "\n\n".join([*texts, "\n".join(_notes(results))]) + "\n"


def _new_table(labels: Sequence[str], figures: Sequence[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for label in labels:
        table.add_column(Text(label))
    for figure in figures:
        table.add_column(Text(figure), justify="right")
    return table


def _summary(cases: dict[str, Contest], extras: Sequence[str]) -> Table:
    headings = [*_COUNTERS, "OOM\nkills", "misses\nratio", "ops/s\nratio"]
    headings += ["\n".join(title.rsplit(" ", 1)) for title in extras]
    table = _new_table(["workload", "engine"], headings)
    for case, engines in cases.items():
        for position, (engine, runs) in enumerate(engines.items()):
            table.add_row(
                Text("" if position else _printable(case)),
                engine,
                *(_format(_mean(runs, figure), spec) for figure, spec in _COUNTERS.values()),
                _kills(runs),
                _ratio(runs, engines, _misses, min),
                _ratio(runs, engines, lambda result: result.throughput, max),
                *(_format(_mean(runs, _own(title)), ",.7g") for title in extras),
            )
        table.add_section()
    return table


def _details(case: str, engines: Contest) -> Table:
    table = _new_table([_printable(case)], list(engines))
    every_run = [run for runs in engines.values() for run in runs]
    for title in dict.fromkeys(title for run in every_run for title in run.details):
        means = (_mean(runs, _own(title)) for runs in engines.values())
        table.add_row(title, *(_format(mean, ",.0f") for mean in means))
    return table


def _as_text(table: Table) -> str:
    # Wide enough never to cut a figure, whatever the terminal.
    text = io.StringIO()
    Console(file=text, width=10_000, color_system=None).print(table)
    return "\n".join(line.rstrip() for line in text.getvalue().rstrip().splitlines())


def _notes(results: Sequence[Result]) -> list[str]:
    seeds = len({result.seed for result in results})
    units = dict.fromkeys(f"{result.unit} for {result.workload}" for result in results)
    notes = [
        f"Linux {results[0].kernel}, {'one run' if seeds == 1 else f'the mean of {seeds} runs'}."
        f" Ops are {', '.join(units)}.",
        "Ratios are to the better stock engine. Misses are pages read plus pages swapped in.",
    ]
    if any(result.clock == "virtual" for result in results):
        notes.append("Virtual time sees no cache misses, TLB cost or lock contention.")
    if real := dict.fromkeys(result.workload for result in results if result.clock == "real"):
        notes.append(f"Timed by the host's clock, under emulation: {', '.join(real)}.")
    return notes


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _own(title: str) -> Figure:
    return lambda result: (result.extra | result.details).get(title)


def _misses(result: Result) -> float:
    return (result.pages_read or 0) + (result.pages_swapped_in or 0)


def _mean(runs: Sequence[Result], figure: Figure) -> float | None:
    """None if any run was killed, since doing part of the work would look like a gain."""
    values = [value for run in runs if not run.oom_kills and (value := figure(run)) is not None]
    return fmean(values) if len(values) == len(runs) else None


def _kills(runs: Sequence[Result]) -> str:
    kills = sum(run.oom_kills for run in runs)
    return f"{kills} KILLED" if kills else "0"


def _ratio(
    runs: Sequence[Result],
    engines: Contest,
    figure: Figure,
    better: Callable[[list[float]], float],
) -> str:
    stock = [_mean(theirs, figure) for engine, theirs in engines.items() if engine.is_stock]
    finished = [value for value in stock if value is not None]
    value = _mean(runs, figure)
    if value is None or not finished or not better(finished):
        return "-"
    return f"{value / better(finished):.2f}"


def _format(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)
