"""`strata bisect`."""

import json
import sys
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

import click

from strata import workloads
from strata.cli.common import (
    ENGINE_NAMES,
    build_kernel,
    disk_option,
    jobs_option,
    messages,
    resumable,
    scale_option,
    timeout_option,
)
from strata.cli.comparing import get_ready
from strata.cli.workloads import complete_workload
from strata.comparison import compare, verdicts
from strata.comparison.bisecting import Bisection, Step, UntestableError
from strata.comparison.contenders import Contender
from strata.comparison.results import Result
from strata.comparison.runs import Run, plan
from strata.kbuild import source
from strata.kbuild.build import Kernel
from strata.kbuild.recipe import Recipe
from strata.kbuild.source import git
from strata.machine import vm
from strata.system import cache
from strata.system.engines import Engine
from strata.system.errors import HostError, StrataError
from strata.system.text import printable

UNDECIDED_STATUS = 3


@dataclass
class _Bench:
    """Measures commits. Kernels are cached and runs are stored, so a repeat costs nothing."""

    repository: Path
    case: workloads.Case
    engine: Engine
    metric: verdicts.Metric
    out: Path
    jobs: int | None
    timeout: int
    kernels: dict[str, Kernel] = field(default_factory=dict)
    # One for each seed so far.
    planned: list[Run] = field(default_factory=list)

    def __call__(self, commit: str, seeds: int) -> list[float]:
        side = Contender(commit[:12], self.engine, recipe=Recipe(not self.engine.is_stock))
        if len(self.planned) < seeds:
            self.planned = plan([self.case], [self.engine], seeds, self.timeout)
        planned = [replace(run, contender=side) for run in self.planned[:seeds]]
        try:
            if commit not in self.kernels:
                tree = source.at(str(self.repository), commit, self.engine.is_stock)
                self.kernels[commit] = build_kernel(tree, side.recipe)
            done = compare.execute(self.kernels[commit], planned, self.out, jobs=self.jobs)
        except StrataError as error:
            # Only a build or a guest that has left a log can be blamed on the commit.
            if isinstance(error, HostError) or not error.log:
                raise
            raise UntestableError(f"{commit[:12]}: {error}") from error
        return [self._figure(run) for run in done]

    def _figure(self, run: Result) -> float:
        value = self.metric.read(run)
        if run.oom_kills and self.metric is not verdicts.KILLS:
            raise UntestableError(f"{run.contender} was OOM-killed; see --metric oom_kills")
        if value is None:
            raise UntestableError(f"{run.contender} reported no {self.metric.title}")
        return value


@click.command("bisect")
@click.option(
    "--linux",
    metavar="PATH",
    default=".",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The kernel's git repository.  [default: the current directory]",
)
@click.option(
    "--metric",
    "metric_name",
    required=True,
    metavar="NAME",
    help="Such as throughput, pages_read, cpu_seconds, vmstat.pgscan_direct or the workload's own.",
)
@click.option("--engine", "engine_name", type=ENGINE_NAMES, default="mglru", show_default=True)
@scale_option
@disk_option
@click.option(
    "--runs",
    type=click.IntRange(2, 100),
    default=7,
    show_default=True,
    help="The most for one commit, if its verdict stays unclear.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where results and logs go.  [default: in the cache, where the same command finds them]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the commits and steps as JSON.")
@jobs_option
@timeout_option
@click.argument("good")
@click.argument("bad")
@click.argument("request", metavar="WORKLOAD[:KEY=VALUE,...]", shell_complete=complete_workload)
def bisect_command(
    linux: Path,
    metric_name: str,
    engine_name: str,
    scale: float,
    disk: str | None,
    runs: int,
    out: Path | None,
    as_json: bool,
    jobs: int | None,
    timeout: int,
    good: str,
    bad: str,
    request: str,
) -> None:
    """Find the commit between GOOD and BAD that moved a metric, up or down.

    It builds in the cache, and leaves your checkout alone. Repeat the command to resume.

    \b
    Example:
      strata bisect v7.2 HEAD fio --metric pages_read --engine classic --linux ~/linux
    """
    case = workloads.only(request, scale)
    case = case.on(disk) if disk else case
    engine, metric = Engine(engine_name), verdicts.named(metric_name, case.workload.titles)
    repository = git.top(linux)
    first, last = git.resolve(repository, good), git.resolve(repository, bad)
    if first == last or not git.is_ancestor(repository, first, last):
        raise StrataError(f"GOOD must be an ancestor of BAD, and {good} is none of {bad}")
    (sample,) = plan([case], [engine], 1, timeout)
    key = cache.digest([str(repository), case.label, vm.identity(sample.job)])
    out = out or cache.directory("results") / f"bisect-{key}"
    get_ready([sample], [], out)
    messages.print(f"Results and logs go to {out}")

    bench = _Bench(repository, case, engine, metric, out, jobs, timeout, planned=[sample])
    search = Bisection(first, last, bench, partial(git.suspects, repository), runs)
    steps = []
    with resumable(out):
        for step in search.steps(metric.floor):
            steps.append(step)
            messages.print(_as_text(step, git.describe(repository, step.commit), metric.title))
    left = search.left()
    if as_json:
        click.echo(json.dumps({"commits": left, "steps": [*map(asdict, steps)]}, indent=2))
    else:
        click.echo(_conclusion([git.describe(repository, each) for each in left], steps))
    sys.exit(UNDECIDED_STATUS if left[1:] else 0)


def _as_text(step: Step, commit: str, title: str) -> str:
    runs = "one run" if step.runs == 1 else f"{step.runs} runs"
    figure = [] if step.value is None else [f"{title} {step.value:,.7g} in {runs}"]
    parts = [*figure, *step.doubt.splitlines()]
    return printable(f"{step.verdict:<7} {commit}: {'; '.join(parts)}")


def _conclusion(commits: list[str], steps: list[Step]) -> str:
    lines = [f"The first bad commit is {commits[0]}"]
    if commits[1:]:
        lines = ["Some commits could not be tested. The first bad one is among:", *commits]
    if any(step.doubt and step.runs for step in steps):
        lines.append("Some verdicts were unclear: more than one commit may have moved the metric.")
    return "\n".join(map(printable, lines))
