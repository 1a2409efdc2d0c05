"""`strata compare`: the planned runs, with a guest on each of the host's cores."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from pydantic import ValidationError

from strata.comparison import interpret, results
from strata.comparison.results import Result
from strata.comparison.runs import Run
from strata.kbuild.build import Kernel
from strata.machine import profile, vm
from strata.machine.job import Job
from strata.system import cache, host
from strata.system.errors import StrataError
from strata.workloads import programs
from strata.workloads.programs import Supplies


@dataclass(frozen=True)
class Ready:
    """A run with its kernel, its programs, and the folder for its result."""

    run: Run
    kernel: Kernel
    job: Job
    versions: dict[str, str]
    out: Path
    position: tuple[int, int] = (0, 0)

    @classmethod
    def of(cls, run: Run, kernel: Kernel, supplies: Supplies, out: Path) -> Self:
        return cls(run, kernel, run.supplied(supplies), supplies.versions, out)

    @property
    def identity(self) -> str:
        return cache.digest([self.kernel.key, self.inputs])

    @property
    def inputs(self) -> str:
        """Of all that goes into the run but its kernel."""
        return cache.digest([vm.identity(self.job), repr(self.run.case.workload.metrics)])


def execute(
    kernels: Kernel | Mapping[str, Kernel],
    runs: Sequence[Run],
    out: Path,
    on_done: Callable[[], None] = lambda: None,
    jobs: int | None = None,
) -> list[Result]:
    """Make the runs that `out` lacks, storing each as it comes. A failure stops every guest.

    `kernels` is one for all contenders, or one for each by its name. Without `jobs`, as many
    guests run at once as the host has cores and memory for.
    """
    cases = {run.case.label: run.case for run in runs}
    supplies = {label: programs.supply(case) for label, case in cases.items()}
    names = list(dict.fromkeys(run.contender.name for run in runs))
    ready = []
    for run in runs:
        label, name = run.case.label, run.contender.name
        kernel = kernels if isinstance(kernels, Kernel) else kernels[name]
        position = (list(cases).index(label), names.index(name))
        ready.append(replace(Ready.of(run, kernel, supplies[label], out), position=position))
    with reserved(out):
        done = _reusable(ready, out)
        for _ in done:
            on_done()
        remaining = [each for each in ready if each.run.name not in done]

        def keep(each: Ready, result: Result) -> None:
            done[each.run.name] = result
            on_done()

        make(remaining, keep, jobs)
    return [done[run.name] for run in runs]


@contextmanager
def reserved(out: Path) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / ".lock", timeout=0):
            yield
    except Timeout as error:
        raise StrataError(f"another comparison is writing to {out}") from error


def make(
    ready: Sequence[Ready], on_done: Callable[[Ready, Result], None], jobs: int | None = None
) -> None:
    """Run each, and store its result in its folder."""
    # A guest in real time is measured by the host's clock, so it has the host to itself.
    virtual = [each for each in ready if not each.job.in_real_time]
    _side_by_side(virtual, jobs or _fitting(virtual), on_done)
    _side_by_side([each for each in ready if each.job.in_real_time], 1, on_done)


def measure(kernel: Kernel, run: Run, out: Path, cancel: threading.Event | None = None) -> Result:
    return _measure(Ready.of(run, kernel, programs.supply(run.case), out), cancel)


def _reusable(ready: Sequence[Ready], out: Path) -> dict[str, Result]:
    stored = results.load_folder(out)
    if other := {result.machine for result in stored.values()} - {host.description(), ""}:
        raise StrataError(f"{out} holds results from {min(other)}; name another directory")
    reusable = {}
    for each in ready:
        name, contender = each.run.name, each.run.contender
        for file, result in stored.items():
            other_kernel = result.contender == contender.name and result.build != each.kernel.key
            if other_kernel or (file == name and result.identity != each.identity):
                raise StrataError(
                    f"{out} holds results already, from another kernel or workload ({file}.json);"
                    " name another directory"
                )
        if name in stored:
            # This command may list them in another order, or against another baseline.
            place = {"position": each.position, "baseline": contender.is_baseline}
            reusable[name] = stored[name].model_copy(update=place)
    for name, result in reusable.items():
        if result != stored[name]:
            results.store(result, out / f"{name}.json")
    return reusable


def _fitting(ready: Sequence[Ready]) -> int:
    largest = max((each.job.memory_bytes for each in ready), default=1)
    return max(1, min(host.cores(), int(host.memory_bytes() * 0.8) // largest))


def _side_by_side(
    ready: Sequence[Ready], guests: int, on_done: Callable[[Ready, Result], None]
) -> None:
    # Longest first, so that no core idles at the end.
    ready = sorted(ready, key=lambda each: -(each.run.case.workload.minutes or 1))
    cancel = threading.Event()
    with ThreadPoolExecutor(guests) as pool:
        try:
            pending = {pool.submit(_measure, each, cancel): each for each in ready}
            for future in as_completed(pending):
                on_done(pending[future], future.result())
        except BaseException:
            cancel.set()
            pool.shutdown(cancel_futures=True)
            raise


def _measure(ready: Ready, cancel: threading.Event | None) -> Result:
    run, kernel, job, out = ready.run, ready.kernel, ready.job, ready.out
    contender, recipe = run.contender, run.contender.recipe
    if job.profile:
        job = replace(job, qemu_arguments=profile.qemu_arguments(kernel))
    started = time.monotonic()
    try:
        outcome = vm.boot(kernel.image, job, out / "logs" / run.name, cancel)
        figures = interpret.figures(run, outcome)
        if job.profile and not outcome.oom_kills:
            reclaimed = float(outcome.figures["pages_reclaimed"])
            figures["extra"] |= profile.collect(kernel, outcome.directory, reclaimed)
    except StrataError as error:
        error.set_in(f"{run.case.label} on {contender.name}")
        raise
    record = dict(
        case=run.case.label,
        workload=run.case.name,
        parameters=run.case.values,
        unit=run.case.workload.unit,
        seed=job.seed,
        disk=job.disk,
        programs=ready.versions,
        contender=contender.name,
        baseline=contender.is_baseline,
        position=ready.position,
        engine=job.engine,
        kernel=kernel.release,
        build=kernel.key,
        source=kernel.origin,
        commit=kernel.commit,
        swept=run.case.swept,
        with_strata=recipe.with_strata,
        patches=[patch.name for patch in recipe.patches],
        patch_hash=recipe.patch_hash,
        config=recipe.config,
        config_hash=_keep_config(kernel, out),
        boot=contender.boot,
        clock="real" if job.in_real_time else "virtual",
        accel="kvm" if job.kvm else "tcg",
        arch=job.arch.name,
        cpu=job.arch.cpu,
        machine=host.description(),
        host_seconds=round(time.monotonic() - started, 1),
        identity=ready.identity,
        **figures,
    )
    try:
        result = Result.model_validate(record)
    except ValidationError as error:
        where = f"{run.case.label} on {contender.name}"
        raise StrataError(f"{where}: {results.cause(error)}", outcome.directory) from error
    results.store(result, out / f"{run.name}.json")
    return result


def _keep_config(kernel: Kernel, out: Path) -> str:
    config = kernel.image.with_name("config").read_bytes()
    digest = cache.digest([config])
    (out / "logs" / f"{digest}.config").write_bytes(config)
    return digest
