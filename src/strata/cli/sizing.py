"""`strata size`."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import click

from strata import workloads
from strata.cli.common import (
    DEFAULT_ENGINES,
    disk_option,
    engines_option,
    finite,
    jobs_option,
    linux_option,
    messages,
    resumable,
    scale_option,
    timeout_option,
)
from strata.cli.comparing import get_ready
from strata.cli.workloads import complete_workload
from strata.comparison import compare, contenders, results, runs, sizing
from strata.comparison.results import Result
from strata.comparison.runs import plan
from strata.comparison.sizing import Goal, Sizing
from strata.system import cache
from strata.system.engines import Engine
from strata.system.sizes import format_size
from strata.system.text import printable

# A replay has no work of its own, so its throughput says only how slow its disk was made.
_FOR_TRACES, _FOR_PROGRAMS = Goal(reads=1.05), Goal(throughput=0.95)
_TITLES = {"strata": "Strata", "mglru": "MGLRU", "classic": "the classic LRU"}


@click.command("size")
@linux_option
@engines_option
@click.option(
    "--throughput",
    type=click.FloatRange(0, 1, min_open=True),
    callback=finite,
    metavar="RATIO",
    help=f"The least, over that with ample memory.  [default: {_FOR_PROGRAMS.throughput}]",
)
@click.option(
    "--reads",
    type=click.FloatRange(1),
    callback=finite,
    metavar="RATIO",
    help=f"The most, likewise.  [default, for a trace: {_FOR_TRACES.reads}]",
)
@click.option(
    "--precision",
    type=click.FloatRange(0, 1),
    callback=finite,
    default=0.05,
    show_default=True,
    metavar="RATIO",
    help="Stop when the answer is known to within so much.",
)
@scale_option
@disk_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the plot, results and logs go. Runs that are there already are not repeated."
    "  [default: a new directory in the cache]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the limits and curves as JSON.")
@jobs_option
@timeout_option
@click.argument("request", metavar="WORKLOAD[:KEY=VALUE,...]", shell_complete=complete_workload)
def size_command(
    linux: str | None,
    engine_names: tuple[str, ...],
    throughput: float | None,
    reads: float | None,
    precision: float,
    scale: float,
    disk: str | None,
    out: Path | None,
    as_json: bool,
    jobs: int | None,
    timeout: int,
    request: str,
) -> None:
    """Find the least memory in which each engine keeps a goal.

    It varies the limit of the workload's cgroup, or else the guest's memory, and nothing else.

    \b
    Examples:
      strata size trace:file=strata.rec.zst,limit=512M
      strata size sqlite --disk cloud --throughput 0.9
    """
    case = workloads.only(request, scale)
    case = case.on(disk) if disk else case
    goal = _FOR_TRACES if case.workload.input == "trace" else _FOR_PROGRAMS
    goal = Goal(throughput, reads) if throughput or reads else goal
    engines = [Engine(name) for name in engine_names or DEFAULT_ENGINES]
    field = {each.name: each for each in contenders.line_up(engines, (), linux)}
    bounds = runs.limit_bounds(case)
    kernels = get_ready(plan([case], engines[:1], 1, timeout), list(field.values()), out)
    folder = out or Path(tempfile.mkdtemp(prefix="size-", dir=cache.directory("results")))
    messages.print(f"Results and logs go to {folder}")

    def measure(limits: Mapping[str, int]) -> dict[str, Result]:
        messages.print("Trying", ", ".join(f"{n} in {format_size(s)}" for n, s in limits.items()))
        planned = [
            run
            for name, limit in limits.items()
            for run in plan([case.within(limit)], [field[name]], 1, timeout)
        ]
        return dict(zip(limits, compare.execute(kernels, planned, folder, jobs=jobs), strict=True))

    with resumable(folder):
        found = sizing.search(measure, list(field), goal, bounds, precision)
    # matplotlib takes a second to load, which no other command should pay.
    from strata.report import plots

    results.write(folder / "size.svg", plots.curves(found))
    messages.print(f"Wrote {folder / 'size.svg'}")
    click.echo(_as_json(case.label, goal, found) if as_json else _as_text(case.label, goal, found))


def _as_json(label: str, goal: Goal, found: Sizing) -> str:
    engines = {
        name: {
            "limit_bytes": curve.limit_bytes,
            "too_small_bytes": curve.too_small_bytes,
            "curve": [
                {"limit_bytes": limit, "throughput": each.throughput, "misses": each.misses}
                for limit, each in sorted(curve.points.items())
            ],
        }
        for name, curve in found.curves.items()
    }
    whole = {"workload": label, "goal": asdict(goal), "ample_bytes": found.ample_bytes}
    return json.dumps(whole | {"engines": engines}, indent=2)


def _as_text(label: str, goal: Goal, found: Sizing) -> str:
    first, *rest = (
        f"{_TITLES.get(name, name)} needs {curve.limit_bytes / 2**20:,g} MiB"
        + " or less" * (curve.too_small_bytes is None)
        for name, curve in found.curves.items()
    )
    verdict = f"{first} where {' and '.join(rest)}" if rest else first
    return f"{printable(label)}, to keep {goal}:\n{verdict[0].upper()}{verdict[1:]}."
