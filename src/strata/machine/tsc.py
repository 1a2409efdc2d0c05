"""The host's time-stamp counter, which an emulated guest in real time reads as its own."""

import functools
import subprocess
from pathlib import Path

from strata.machine import initramfs
from strata.system import cache
from strata.system.process import new_log

_SOURCE = Path(__file__).with_suffix(".c")


@functools.cache
def kilohertz() -> int:
    def fill(into: Path) -> None:
        log = new_log(cache.directory("logs") / "tsc.log")
        initramfs.compile_static(_SOURCE, into / "tsc", log)

    built = cache.entry(cache.directory("programs") / cache.digest([_SOURCE.read_bytes()]), fill)
    return int(subprocess.check_output([built / "tsc"]))
