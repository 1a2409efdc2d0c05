"""From what a guest reported to the figures of a result."""

from posixpath import dirname
from typing import Any

from strata.comparison import setup
from strata.comparison.results import Timeline
from strata.comparison.runs import Run
from strata.machine.vm import Outcome
from strata.system.errors import StrataError
from strata.workloads import metrics

PAGE_BYTES = 4096
# What the guest puts before the names of details, of the sampler's rows, and of statistics.
CHANGE = "change:"
DETAIL = "detail:"
SAMPLE = "sample:"

_COUNTERS = (
    "pages_read",
    "pages_swapped_in",
    "pages_swapped_out",
    "seconds",
    "cpu_seconds",
    "system_seconds",
    "memory_stall_seconds",
    "disk_wait_seconds",
)


def figures(run: Run, outcome: Outcome) -> dict[str, Any]:
    """The fields of `Result` that were measured."""
    reported = _numbers(outcome)
    fields: dict[str, Any] = {name: reported.get(name) for name in _COUNTERS}
    fields |= {"oom_kills": outcome.oom_kills, "throughput": None}
    try:
        fields |= {"timeline": _timeline(outcome), "setup": setup.read(outcome.figures)}
    except (ValueError, OverflowError) as error:
        raise StrataError(
            f"the lab keeps the reports that start with {SAMPLE} and {setup.PREFIX} for itself",
            outcome.directory / "verdict",
        ) from error
    fields |= _changes(reported)
    if outcome.oom_kills:
        return fields
    _check(outcome, reported)

    declared = run.case.workload.metrics
    try:
        readings = metrics.read(declared, outcome.output("stdout"))
    except ValueError as error:
        raise StrataError(str(error), outcome.directory / "stdout") from error
    reported |= readings.figures
    operations = reported.get("operations", 1)
    if operations <= 0:
        raise StrataError("the workload did no operations", outcome.directory / "stdout")
    shown = {name: title for name, title in run.case.workload.titles.items() if name in reported}
    details = {
        name.removeprefix(DETAIL).replace("_", " "): value
        for name, value in reported.items()
        if name.startswith(DETAIL)
    }
    return fields | {
        "operations": operations,
        "throughput": operations / reported["seconds"],
        "turnover": round(reported["pages_reclaimed"] * PAGE_BYTES / run.limit_bytes, 2),
        "extra": {title: reported[name] for name, title in shown.items()},
        "better": {title: way for name, title in shown.items() if (way := declared[name].better)},
        "details": details | readings.details,
    }


def _changes(reported: dict[str, float]) -> dict[str, Any]:
    files: dict[str, dict[str, int]] = {}
    for name, value in reported.items():
        if name.startswith(CHANGE):
            file, _, key = name.removeprefix(CHANGE).rpartition(":")
            files.setdefault(file, {})[key] = int(value)
    vmstat = files.pop("vmstat", {})
    return {"vmstat": vmstat, "memory_stat": {dirname(file): each for file, each in files.items()}}


def _numbers(outcome: Outcome) -> dict[str, float]:
    numbers = {}
    for name, text in outcome.figures.items():
        if text and not name.startswith((SAMPLE, setup.PREFIX)):
            try:
                numbers[name] = metrics.number(f"the report {name}", text)
            except ValueError as error:
                raise StrataError(str(error), outcome.directory / "verdict") from error
    return numbers


def _check(outcome: Outcome, reported: dict[str, float]) -> None:
    log = outcome.directory / "stderr"
    if outcome.status:
        said = outcome.output("stderr").strip().splitlines()
        step = f" in step {reported['step']:.0f}" if "step" in reported else ""
        last = f": {said[-1][:200]}" if said else ""
        raise StrataError(f"the workload failed{step} with status {outcome.status}{last}", log)
    if not {"seconds", "host_requests", "pages_reclaimed"} <= reported.keys():
        raise StrataError("the workload ended without measuring", log)
    if reported["seconds"] <= 0:
        raise StrataError("the lab keeps the report named seconds for itself", log)
    if reported["host_requests"]:
        raise StrataError(
            "the workload read the host's files while it measured, which spoils the guest's clock;"
            " list them under `needs` or `carry`",
            log,
        )


def _timeline(outcome: Outcome) -> Timeline:
    rows = [
        [int(word) for word in text.split()]
        for name, text in outcome.figures.items()
        if name.startswith(SAMPLE)
    ]
    if not rows:
        return Timeline()
    microseconds, anon, file, kibibytes_in, stalled = zip(*rows, strict=True)
    return Timeline(
        seconds=[(each - microseconds[0]) / 1e6 for each in microseconds],
        anon_pages=list(anon),
        file_pages=list(file),
        pages_in=[(each - kibibytes_in[0]) // 4 for each in kibibytes_in],
        stalled_seconds=[(each - stalled[0]) / 1e6 for each in stalled],
    )
