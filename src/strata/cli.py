"""The command layer: it parses and prints."""

import json
import signal
import sys
import tempfile
from pathlib import Path

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from strata import build, cache, compare, engine, host, run, series, source, table, workloads
from strata.errors import StrataError
from strata.job import Engine, Job
from strata.sizes import parse_size

MIN_GUEST_MEMORY = 96 * 2**20
ENGINE_NAMES = click.Choice([engine.value for engine in Engine])

messages = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)

linux_option = click.option(
    "--linux",
    metavar="SERIES|PATH",
    envvar="STRATA_LINUX",
    help="A supported series, or a source tree.  [default: the newest series to be had]",
)
timeout_option = click.option(
    "--timeout",
    type=click.IntRange(1),
    default=3600,
    show_default=True,
    metavar="SECONDS",
    help="When to call a guest hung, by the host's clock.",
)


def _progress() -> Progress:
    columns = (TextColumn("{task.description}"), BarColumn(), TaskProgressColumn())
    return Progress(
        *columns,
        TimeElapsedColumn(),
        console=messages,
        transient=True,
        disable=not messages.is_terminal,
    )


def _kernel(linux: str | None) -> build.Kernel:
    tree = source.get(linux, messages.print)
    with _progress() as progress:
        task = progress.add_task("Building", total=build.TYPICAL_OBJECTS, visible=False)

        def on_object() -> None:
            if not progress.tasks[0].visible:
                messages.print(f"Building Linux {tree.series.name} with Strata")
            progress.update(task, advance=1, visible=True)

        return build.build(tree, on_object)


def _guest_memory(text: str) -> int:
    size = parse_size(text)
    if size < MIN_GUEST_MEMORY:
        raise ValueError(f"a guest needs at least {MIN_GUEST_MEMORY >> 20}M")
    return size


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="strata-reclaim")
def strata() -> None:
    """Build Linux with the Strata reclaim engine, and compare it with the stock LRUs."""


@strata.command("doctor")
@click.option("--install-command", is_flag=True, help="Print only the command, if one is needed.")
def doctor_command(install_command: bool) -> None:
    """Say what this machine lacks, and how to install it."""
    if not install_command:
        host.require(host.EVERYTHING)
        click.echo("Nothing is missing.")
    elif absent := host.missing(host.EVERYTHING):
        click.echo(host.install_command(absent))


@strata.command("patch")
@click.option("--linux", metavar="SERIES", default=series.NEWEST_FIRST[0].name, show_default=True)
def patch_command(linux: str) -> None:
    """Print the engine and its hooks as one file for `patch -p1`."""
    click.echo(engine.patch(series.named(linux)), nl=False)


@strata.command("build")
@linux_option
def build_command(linux: str | None) -> None:
    """Build the lab's kernel, and print the path of its image."""
    host.require(host.TO_BUILD)
    click.echo(_kernel(linux).image)


@strata.command("run", context_settings={"allow_interspersed_args": False})
@linux_option
@click.option("--engine", "engine_name", type=ENGINE_NAMES, default="strata", show_default=True)
@click.option("--memory", type=_guest_memory, default="512M", show_default=True, metavar="SIZE")
@click.option("--cpus", type=click.IntRange(1, 8), default=1, show_default=True)
@timeout_option
@click.argument("command", nargs=-1, required=True)
def run_command(
    linux: str | None,
    engine_name: str,
    memory: int,
    cpus: int,
    timeout: int,
    command: tuple[str, ...],
) -> None:
    """Run COMMAND in a guest, and pass on its output and exit status.

    The guest sees the host's files read-only, and can write to /tmp and /run.

    \b
    Example:
      strata run --engine mglru -- cat /sys/kernel/mm/lru_gen/enabled
    """
    host.require(host.TO_BUILD + host.TO_BOOT)
    machine = Job("", Engine(engine_name), memory, cpus, timeout_seconds=timeout)
    image = _kernel(linux).image
    sys.exit(run.run_command(image, command, machine, sys.stdout.buffer, sys.stderr.buffer))


@strata.command("workloads")
def workloads_command() -> None:
    """List the workloads and their parameters."""
    for name, workload in workloads.load_all().items():
        click.echo(f"{name}: {workload.summary}")
        for key, parameter in workload.parameters.items():
            default = parameter.default or " ".join(parameter.sweep)
            choices = f": {', '.join(parameter.choices)}" if parameter.choices else ""
            click.echo(f"  {f'{key}={default}':<32} {parameter.help}{choices}")


@strata.command("compare")
@linux_option
@click.option(
    "--engine",
    "engine_names",
    type=ENGINE_NAMES,
    multiple=True,
    default=("strata", "mglru", "classic"),
    show_default=True,
    help="A contender; may be repeated.",
)
@click.option("--runs", type=click.IntRange(1, 100), default=1, help="Runs, each with its seed.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="A new or empty directory for the results and logs.  [default: one in the cache]",
)
@click.option("--json", "as_json", is_flag=True, help="Print every result instead of the table.")
@timeout_option
@click.argument("requests", metavar="[WORKLOAD[:KEY=VALUE,...]]...", nargs=-1)
def compare_command(
    linux: str | None,
    engine_names: tuple[str, ...],
    runs: int,
    out: Path | None,
    as_json: bool,
    timeout: int,
    requests: tuple[str, ...],
) -> None:
    """Run each workload on each engine, and print one table.

    With no workload, runs a short selection. `strata workloads` lists them all.

    \b
    Examples:
      strata compare fio dirty-writer:limit=12M
      strata compare trace:pattern=scan,via=mmap --runs 3
      strata compare trace:file=multi2.trace.gz,block=8
    """
    wanted = requests or workloads.DEFAULT_SELECTION
    cases = {case.label: case for request in wanted for case in workloads.parse(request)}
    engines = [Engine(name) for name in dict.fromkeys(engine_names)]
    planned = compare.plan(list(cases.values()), engines, runs, timeout)
    programs = {program for case in cases.values() for program in case.workload.needs}
    needs = (need for need in host.FOR_WORKLOADS if need.name in programs)
    host.require([*host.TO_BUILD, *host.TO_BOOT, *needs])
    if out:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.glob("*.json")):
            raise StrataError(f"{out} holds results already; name another directory")

    kernel = _kernel(linux)
    out = out or Path(tempfile.mkdtemp(prefix="compare-", dir=cache.directory("results")))
    messages.print(f"Running {len(planned)} guests; results and logs go to {out}")
    with _progress() as progress:
        task = progress.add_task("Comparing", total=len(planned))
        results = compare.execute(kernel, planned, out, lambda: progress.advance(task))
    if as_json:
        click.echo(json.dumps([result.model_dump(mode="json") for result in results], indent=2))
    else:
        click.echo(table.render(results), nl=False)


def main() -> None:
    # So that these too unwind the stack, which stops the guests and the builds.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        sys.exit(strata(prog_name="strata", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        click.echo(f"strata: interrupted; the logs are under {cache.directory('')}", err=True)
        sys.exit(128 + signal.SIGINT)
    except (StrataError, OSError) as error:
        click.echo(f"strata: {error}", err=True)
        sys.exit(1)
