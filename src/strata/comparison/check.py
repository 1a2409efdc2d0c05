"""What a run of a workload would find wrong with its file, found without a kernel."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from strata import workloads
from strata.comparison import runs
from strata.kbuild.source import Notify
from strata.system import host, userfile
from strata.system.engines import Engine
from strata.system.errors import StrataError
from strata.workloads import Case, programs

# These are settled before any `when` table is looked at.
_FIXED_KEYS = ("parameters", "when")


def thoroughly(request: str, notify: Notify) -> list[str]:
    """Raises what would stop a run, and returns what it would only warn of."""
    cases = list(workloads.parse(request))
    cases += [variant for case in cases[:1] for variant in _variants(case)]
    found = [doubt for run in runs.plan(cases, [Engine.STRATA], 1, 0) for doubt in doubts(run)]
    for case in cases:
        programs.require(case, notify)
    return list(dict.fromkeys(found))


def doubts(run: runs.Run) -> list[str]:
    """Where a run is not quite what the file says. A slip in its commands is an error."""
    case = run.case
    found = [*run.doubts, *(f"{case.path}: {each}" for each in _unused(case))]
    for key, shell, text in _commands(case):
        _parse(case.path, key, shell, text)
    return found


def _variants(case: Case) -> Iterator[Case]:
    for name, choices in case.workload.when.items():
        for choice in choices:
            yield case.given(name, choice)


def _unused(case: Case) -> Iterator[str]:
    for name, choices in case.workload.when.items():
        for choice, changes in choices.items():
            for key in (key for key in _FIXED_KEYS if key in changes):
                yield f"when.{name}.{choice}.{key}: has no effect in a `when` table"
    for name, metric in case.workload.metrics.items():
        if metric.pattern is None and metric.take != "last":
            yield f"metrics.{name}.take: has no effect without a pattern"


def _commands(case: Case) -> Iterator[tuple[str, list[str], str]]:
    """Each with its key, and the shell that runs it."""
    workload, guests = case.workload, [host.find("busybox") or "busybox", "sh"]
    if workload.script:
        yield "script", guests, userfile.read_text(case.directory / workload.script)
    for number, step in enumerate(workload.steps, 1):
        yield f"steps.{number}.run", guests, step.run
        yield f"steps.{number}.ready", guests, step.ready
    for name, stage in workload.prepare.items():
        yield f"prepare.{name}.run", ["bash"], stage.run
    for name, command in workload.versions.items():
        yield f"versions.{name}", ["sh"], command


def _parse(path: Path, key: str, shell: list[str], text: str) -> None:
    parsed = subprocess.run([*shell, "-n"], input=text, capture_output=True, text=True)
    if parsed.returncode:
        said = parsed.stderr.strip().partition("\n")[0].partition(": ")[2]
        raise StrataError(f"{path}: {key}: {said}")
