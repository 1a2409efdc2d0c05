"""Booting a guest for one job, and deciding whether the run can be believed."""

import re
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from strata.machine import initramfs, qemu
from strata.machine.job import Job
from strata.system import cache, host
from strata.system.errors import HostError, StrataError

POLL_SECONDS = 0.02

_KERNEL_COMPLAINT = re.compile(
    r"WARNING:|BUG:|kernel BUG|Oops|Kernel panic|general protection|UBSAN:"
    r"|INFO: task .* blocked|detected (expedited )?stall|register non-static key"
)
_IGNORED_PARAMETER = re.compile(r"strata: ignoring .*")
_TAINT_WARN = 1 << 9


class CancelledError(Exception):
    """The guest was stopped because its caller gave up."""


@dataclass(frozen=True)
class Outcome:
    status: int
    # From boot to power-off.
    oom_kills: int
    # What the script passed to `report`.
    figures: dict[str, str]
    directory: Path

    def output(self, port: str) -> str:
        return (self.directory / port).read_text(errors="replace")


def boot(
    image: Path,
    job: Job,
    directory: Path,
    cancel: threading.Event | None = None,
    on_poll: Callable[[], None] = lambda: None,
) -> Outcome:
    """Run `job`, leaving its logs in `directory`. Only the script's own failure is no error."""
    directory.mkdir(parents=True, exist_ok=True)
    cache.require_space(directory, 0.1)
    for name in (*qemu.PORTS, "console.log"):
        (directory / name).write_bytes(b"")
    try:
        initramfs.write(job, directory / "initramfs")
        finished = _run_qemu(image, job, directory, cancel or threading.Event(), on_poll)
    finally:
        (directory / "initramfs").unlink(missing_ok=True)

    console = directory / "console.log"
    lines = console.read_text(errors="replace").splitlines()
    if complaint := next(filter(_KERNEL_COMPLAINT.search, lines), None):
        raise StrataError(f"the guest's kernel failed: {complaint.strip()}", console)
    if ignored := next(filter(None, map(_IGNORED_PARAMETER.search, lines)), None):
        raise StrataError(f"the guest did not boot as asked: {ignored[0].strip()}", console)
    if not finished:
        raise StrataError(
            f"the guest hung, or needs more than its {job.timeout_seconds:g} seconds", console
        )
    return _read_verdict(directory)


def identity(job: Job) -> str:
    """Changes with all that decides what a guest does, but its kernel."""
    plain = replace(job, timeout_seconds=0, files={})
    # A parallel guest's command has a clock rate that is measured anew each time.
    command = qemu.command(Path(), replace(plain, parallel=False))
    lab = [host.qemu_version(), *command, initramfs.identity(job.arch)]
    return cache.digest([*lab, repr(plain), *job.files, *job.files.values()])


def _run_qemu(
    image: Path, job: Job, directory: Path, cancel: threading.Event, on_poll: Callable[[], None]
) -> bool:
    """Returns False if time ran out."""
    deadline = time.monotonic() + job.timeout_seconds
    log = directory / "qemu.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(
            qemu.command(image, job),
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        ) as guest,
    ):
        try:
            while guest.poll() is None:
                if cancel.wait(POLL_SECONDS):
                    raise CancelledError
                if time.monotonic() > deadline:
                    return False
                on_poll()
        finally:
            guest.kill()
    on_poll()
    # QEMU drops what it cannot write, so a full disk would pass for a guest's failure.
    cache.require_space(directory, 0.001)
    if guest.returncode < 0:
        name = signal.Signals(-guest.returncode).name
        raise HostError(f"QEMU failed: it was killed by {name}", log)
    if guest.returncode:
        said = log.read_text(errors="replace").strip().splitlines()
        raise HostError(f"QEMU failed: {said[-1] if said else f'status {guest.returncode}'}", log)
    return True


def _read_verdict(directory: Path) -> Outcome:
    console = directory / "console.log"
    lines = (directory / "verdict").read_text(errors="replace").splitlines()
    figures = {name: value for name, _, value in (line.partition(" ") for line in lines)}
    if not {"status", "invariants", "tainted", "oom_kills"} <= figures.keys():
        raise StrataError("the guest stopped without a verdict", console)
    if (invariants := figures.pop("invariants")) != "ok":
        raise StrataError(f"the engine's invariant check failed: {invariants}", console)
    if int(figures.pop("tainted")) & _TAINT_WARN:
        raise StrataError("the guest's kernel gave a warning", console)
    return Outcome(int(figures.pop("status")), int(figures.pop("oom_kills")), figures, directory)
