"""`strata compare` and `strata report`."""

import json
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from strata import report as reporting
from strata import workloads as known
from strata.cli.common import (
    DEFAULT_ENGINES,
    arch_option,
    build_kernel,
    cpu_option,
    engines_option,
    jobs_option,
    linux_option,
    messages,
    progress_bar,
    resumable,
    scale_option,
    timeout_option,
)
from strata.cli.workloads import complete_workload
from strata.comparison import check, compare, contenders, results, sweeping, verdicts
from strata.comparison.contenders import Contender
from strata.comparison.results import Result
from strata.comparison.runs import MAX_RUNS, Run, plan
from strata.kbuild import source
from strata.kbuild.build import Kernel
from strata.machine.disks import MODELS
from strata.report import letter, table
from strata.system import cache, host
from strata.system.arch import Arch
from strata.system.engines import Engine
from strata.system.errors import StrataError
from strata.system.text import printable
from strata.workloads import programs, trace
from strata.workloads.suites import SUITES

RUNS_TO_JUDGE = 3
REGRESSION_STATUS = 3


@click.command("compare")
@linux_option
@arch_option
@cpu_option
@engines_option
@click.option(
    "--contender",
    "contender_requests",
    metavar="NAME[:KEY=VALUE,...]",
    multiple=True,
    help=f"Any kernel; may be repeated. The keys are {', '.join(contenders.KEYS)}.",
)
@click.option("--suite", type=click.Choice(list(SUITES)), help="Add a standard selection.")
@scale_option
@click.option(
    "--disk",
    "disks",
    type=click.Choice(list(MODELS)),
    multiple=True,
    help="Put this model in place of the workloads' disks; may be repeated.",
)
@click.option(
    "--sweep",
    "sweeps",
    metavar="NAME=A,B,...",
    multiple=True,
    help="Vary a workload's parameter, a sysctl, a file under /sys, or `disk`, and plot it.",
)
@click.option(
    "--metric",
    "metric_names",
    metavar="NAME",
    multiple=True,
    help="What --sweep plots; may be repeated.  [default: throughput, misses]",
)
@click.option(
    "--runs",
    type=click.IntRange(1, 100),
    help=f"Runs, each with its seed.  [default: 1, or {RUNS_TO_JUDGE} with --fail-on-regression]",
)
@click.option(
    "--fail-on-regression",
    is_flag=True,
    help=f"Exit with status {REGRESSION_STATUS} if any verdict is `worse`.",
)
@click.option(
    "--accel",
    type=click.Choice(["tcg", "kvm"]),
    default="tcg",
    show_default=True,
    help="Emulate in virtual time, or run on the hardware in real time.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where results and logs go. Runs that are there already are not repeated."
    "  [default: a new directory in the cache]",
)
@click.option(
    "--profile",
    is_flag=True,
    help="Count the kernel's instructions by function, its rmap walks and its use of lru_lock.",
)
@click.option(
    "--yield",
    "yields",
    is_flag=True,
    help="With more parallel CPUs than cores, have one that spins give up its core.",
)
@click.option("--json", "as_json", is_flag=True, help="Print every result instead of the table.")
@jobs_option
@timeout_option
@click.argument(
    "requests", metavar="[WORKLOAD[:KEY=VALUE,...]]...", nargs=-1, shell_complete=complete_workload
)
def compare_command(
    linux: str | None,
    arch: Arch,
    cpu: str | None,
    engine_names: tuple[str, ...],
    contender_requests: tuple[str, ...],
    suite: str | None,
    scale: float,
    disks: tuple[str, ...],
    sweeps: tuple[str, ...],
    metric_names: tuple[str, ...],
    runs: int | None,
    fail_on_regression: bool,
    accel: str,
    out: Path | None,
    profile: bool,
    yields: bool,
    as_json: bool,
    jobs: int | None,
    timeout: int,
    requests: tuple[str, ...],
) -> None:
    """Run each workload on each contender, and print one table.

    A workload is a name from `strata workloads`, or a TOML file of your own. With none, a short
    selection runs.

    \b
    Examples:
      strata compare fio dirty-writer:limit=12M
      strata compare trace:file=multi2.trace.gz,block=8 --runs 3
      strata compare postgresql --disk cloud --disk nvme
      strata compare mysql --sweep vm.swappiness=10,60,150
      strata compare --suite quick --contender stock --contender mine:patch=my.patch
      strata compare app-switch --arch arm64-16k --cpu cortex-a35
      strata compare dirty-writer --contender 6.12 --contender 7.3
    """
    wanted = (*(SUITES[suite] if suite else ()), *requests) or known.DEFAULT_SELECTION
    if sweeps[1:] or (metric_names and not sweeps):
        raise click.UsageError("a comparison has one --sweep at most, and --metric goes with it")
    if len(metric_names) > sweeping.MAX_METRICS:
        raise click.UsageError(f"--metric may be given up to {sweeping.MAX_METRICS} times")
    cases = _cases(wanted, scale, disks, sweeping.parse(sweeps[0]) if sweeps else None)
    arch = arch.with_cpu(cpu)
    cases = [case.built_for(arch) for case in cases]
    titles = {key: title for case in cases for key, title in case.workload.titles.items()}
    metrics = [verdicts.named(name, titles) for name in metric_names] or sweeping.METRICS
    names = engine_names or (() if contender_requests else DEFAULT_ENGINES)
    field = contenders.line_up([Engine(name) for name in names], contender_requests, linux)
    runs = runs or (RUNS_TO_JUDGE if fail_on_regression else 1)
    if fail_on_regression and (
        runs < 2 or all(each.is_baseline for each in field) or not field[1:]
    ):
        raise StrataError("--fail-on-regression needs two runs, a baseline and another contender")
    how = (runs, timeout, accel == "kvm", profile, yields)
    planned = plan(cases, field, *how)
    if again := contenders.under_classic(field):
        planned += plan([case.under("classic") for case in cases], again, *how)
    if accel == "kvm":
        host.require_kvm()
    kernels = get_ready(planned, field, out)
    out = out or Path(tempfile.mkdtemp(prefix="compare-", dir=cache.directory("results")))
    messages.print(f"Running {len(planned)} guests; results and logs go to {out}")
    with resumable(out), progress_bar() as progress:
        task = progress.add_task("Comparing", total=len(planned))
        done = compare.execute(kernels, planned, out, lambda: progress.advance(task), jobs)
    if as_json:
        click.echo(json.dumps([result.model_dump(mode="json") for result in done], indent=2))
    else:
        click.echo(table.render(done), nl=False)
    if sweeps:
        sweeping.require_counters(done, metric_names)
        _plot_sweep(done, metrics, out / "sweep.svg")
    if fail_on_regression:
        _exit_if_worse(done)


def _cases(
    requests: Sequence[str], scale: float, disks: Sequence[str], sweep: sweeping.Sweep | None
) -> list[known.Case]:
    if sweep and sweep.name == sweeping.DISK and disks:
        raise click.UsageError("give the disks by --disk or by --sweep, not both")
    parse = sweep.cases if sweep else known.parse
    parsed = (case for request in dict.fromkeys(requests) for case in parse(request, scale))
    cases = (each for case in parsed for each in [*map(case.on, dict.fromkeys(disks))] or [case])
    distinct = {}
    for case in cases:
        distinct[case.label] = case
        if len(distinct) > MAX_RUNS:  # Planning refuses so many, and sweeps can make millions.
            break
    return list(distinct.values())


def _plot_sweep(done: Sequence[Result], metrics: Sequence[verdicts.Metric], path: Path) -> None:
    # matplotlib takes a second to load, which no other command should pay.
    from strata.report import plots

    results.write(path, plots.sweeps(done, metrics) or "")
    messages.print(f"Wrote {path}")


def get_ready(
    planned: Sequence[Run], field: Sequence[Contender], out: Path | None
) -> dict[str, Kernel]:
    """Check the host and `out`, get the programs, and build each contender's kernel."""
    cases = list({run.case.label: run.case for run in planned}.values())
    arch = cases[0].arch
    host.require([*arch.to_run, host.MKFS])
    makers = {f"mkfs.{disk.kind}" for case in cases for disk in case.workload.disks.values()}
    host.require(need for need in host.FOR_WORKLOADS if need.name in makers)
    if out:
        out.mkdir(parents=True, exist_ok=True)
        _refuse_strangers(out)
    for case in cases:
        check.commands(case)
    for case in cases:
        if case.workload.input == "trace" and case.values["file"]:
            messages.print(printable(trace.describe(case.values)))
        programs.supply(case, messages.print)
    return _kernels(field, arch)


def _refuse_strangers(out: Path) -> None:
    try:
        results.load_folder(out)
    except StrataError as error:
        raise StrataError(f"{out} holds results already that cannot be resumed: {error}") from error


def _kernels(field: Sequence[Contender], arch: Arch) -> dict[str, Kernel]:
    def key(side: Contender) -> tuple[str | None, str, bool]:
        return side.linux, side.revision, not side.recipe.with_strata

    # Every tree first, so that a wrong path does not wait for a build.
    trees = {each: _tree(*each) for each in dict.fromkeys(map(key, field))}
    return {
        each.name: build_kernel(trees[key(each)], replace(each.recipe, arch=arch)) for each in field
    }


def _tree(linux: str | None, revision: str, any_version: bool) -> source.Source:
    if revision:
        return source.at(linux or ".", revision, any_version)
    return source.get(linux, messages.print, any_version)


def _exit_if_worse(done: Sequence[Result]) -> None:
    worse = [each for each in verdicts.judge(done) if each.verdict == verdicts.Verdict.WORSE]
    for each in worse:
        where = f"{each.case}: {each.metric}"
        messages.print(printable(f"{where}: {each.contender} is worse than {each.baseline}"))
    if worse:
        sys.exit(REGRESSION_STATUS)


@click.command("report")
@click.argument(
    "folders",
    metavar="DIR...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
def report_command(folders: tuple[Path, ...]) -> None:
    """Write report.html into the first DIR, and print a table for a cover letter.

    Each DIR is the --out of a comparison, from this machine or another.

    \b
    Example:
      strata report run1 >table.txt
    """
    # matplotlib takes a second to load, which no other command should pay.
    from strata.report import page

    comparisons = reporting.gather(
        folders, lambda why: messages.print(printable(f"Left out: {why}"))
    )
    path = folders[0] / "report.html"
    results.write(path, page.render(comparisons))
    click.echo(letter.render(comparisons), nl=False)
    messages.print(f"Wrote {path}")
