"""`strata compare`: every case on every engine, with a guest on each of the host's cores."""

import os
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from pathlib import Path

from strata import cache, vm
from strata.build import Kernel
from strata.errors import StrataError
from strata.job import Engine, Job
from strata.results import Result
from strata.workloads import Case

# The guest's clock is read in hundredths of a second.
CLOCK_STEP = 0.01
# What a script puts before the name of a figure for Result.details.
DETAIL = "detail:"


@dataclass(frozen=True)
class Run:
    case: Case
    job: Job

    @property
    def name(self) -> str:
        """Fit for a file's name, and different for each run."""
        readable = re.sub(r"[^\w=-]+", "-", self.case.label, flags=re.ASCII)[:60]
        return f"{readable}.{cache.digest([self.case.label])[:6]}.{self.job.engine}.{self.job.seed}"


def plan(
    cases: Sequence[Case], engines: Sequence[Engine], runs: int, timeout_seconds: float
) -> list[Run]:
    """Read every input now, so that a bad one is refused before anything is built."""
    jobs = ((case, case.job(seed)) for case in cases for seed in range(1, runs + 1))
    return [
        Run(case, replace(job, engine=engine, timeout_seconds=timeout_seconds))
        for case, job in jobs
        for engine in engines
    ]


def execute(
    kernel: Kernel, runs: Sequence[Run], out: Path, on_done: Callable[[], None] = lambda: None
) -> list[Result]:
    """Store each result in `out` as it comes. The first failure stops every guest."""
    cancel = threading.Event()
    cores = len(os.sched_getaffinity(0))
    # A guest in real time is measured by the host's clock, so it has the host to itself.
    shifts = ((False, cores), (True, 1))
    results = {}
    for parallel, guests in shifts:
        with ThreadPoolExecutor(guests) as pool:
            try:
                pending = {
                    pool.submit(measure, kernel, run, out, cancel): run.name
                    for run in runs
                    if run.job.parallel == parallel
                }
                for future in as_completed(pending):
                    results[pending[future]] = future.result()
                    on_done()
            except BaseException:
                cancel.set()
                pool.shutdown(cancel_futures=True)
                raise
    return [results[run.name] for run in runs]


def measure(kernel: Kernel, run: Run, out: Path, cancel: threading.Event | None = None) -> Result:
    try:
        outcome = vm.boot(kernel.image, run.job, out / "logs" / run.name, cancel)
        result = _interpret(kernel, run, outcome)
    except StrataError as error:
        raise StrataError(f"{run.case.label} on {run.job.engine}: {error}") from error
    partial = out / f"{run.name}.partial"
    partial.write_text(result.model_dump_json(indent=2) + "\n")
    partial.rename(out / f"{run.name}.json")
    return result


def _interpret(kernel: Kernel, run: Run, outcome: vm.Outcome) -> Result:
    figures = {name: float(value) for name, value in outcome.figures.items() if value}
    measured = {"operations", "seconds"} <= figures.keys()
    if not outcome.oom_kills and (outcome.status or not measured):
        said = outcome.output("stderr").strip().splitlines()
        cause = said[-1] if said else f"exit status {outcome.status}"
        raise StrataError(f"the workload failed: {cause}", outcome.directory / "stderr")

    throughput = None
    if not outcome.oom_kills:
        throughput = figures["operations"] / max(figures["seconds"], CLOCK_STEP)
    columns = run.case.workload.columns
    counters = ("pages_read", "pages_swapped_in", "pages_swapped_out", "seconds", "cpu_seconds")
    return Result.model_validate(
        {
            "case": run.case.label,
            "workload": run.case.name,
            "parameters": run.case.values,
            "engine": run.job.engine,
            "seed": run.job.seed,
            "kernel": kernel.release,
            "build": kernel.key,
            "clock": "real" if run.job.parallel else "virtual",
            "unit": run.case.workload.unit,
            "oom_kills": outcome.oom_kills,
            "throughput": throughput,
            **{name: figures.get(name) for name in counters},
            "extra": {title: figures[name] for name, title in columns.items() if name in figures},
            "details": {
                name.removeprefix(DETAIL).replace("_", " "): value
                for name, value in figures.items()
                if name.startswith(DETAIL)
            },
        }
    )
