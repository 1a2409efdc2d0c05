"""Building the lab's kernel, cached by all that goes into it."""

import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from strata import cache, engine
from strata.attach import attach
from strata.errors import StrataError
from strata.process import new_log, run_logged
from strata.source import Source

LAB_CONFIG = Path(__file__).parent / "data" / "lab.config"
# About how many objects a full build compiles. Only the progress bar relies on it.
TYPICAL_OBJECTS = 1200


@dataclass(frozen=True)
class Kernel:
    image: Path
    release: str
    key: str


def build(source: Source, on_object: Callable[[], None] = lambda: None) -> Kernel:
    config = LAB_CONFIG.read_text() + source.series.config
    compiler = subprocess.run(["gcc", "--version"], capture_output=True, check=True).stdout
    key = cache.digest([source.identity, engine.patch(source.series), config, compiler])
    entry = cache.entry(
        cache.directory("kernels") / key, lambda into: _compile(source, config, into, on_object)
    )
    return Kernel(entry / "bzImage", (entry / "release").read_text().strip(), key)


def _compile(source: Source, config: str, into: Path, on_object: Callable[[], None]) -> None:
    workspace = cache.directory("trees") / cache.digest([str(source.tree)])
    if any(character in str(workspace) for character in " :"):
        raise StrataError(f"kbuild cannot work in {workspace}: set STRATA_CACHE to a plainer path")
    tree, objects = workspace / "linux", workspace / "objects"
    make = ["make", "-C", str(tree), f"O={objects}", f"-j{len(os.sched_getaffinity(0))}"]

    def count_objects(line: str) -> None:
        if line.startswith(("  CC ", "  AS ")):
            on_object()

    with cache.lock(workspace):
        cache.require_space(into, 0.3 if objects.exists() else 2.5)
        objects.mkdir(parents=True, exist_ok=True)
        log = new_log(workspace / "build.log")
        attach(source, tree, log)
        _configure(make, objects, config, log)
        run_logged([*make, "bzImage"], log, "the kernel did not build", on_line=count_objects)
        shutil.copyfile(objects / "arch/x86/boot/bzImage", into / "bzImage")
        shutil.copyfile(objects / ".config", into / "config")
        shutil.copyfile(objects / "include/config/kernel.release", into / "release")


def _configure(make: list[str], objects: Path, config: str, log: Path) -> None:
    failure = "cannot configure the kernel"
    run_logged([*make, "tinyconfig"], log, failure)
    with (objects / ".config").open("a") as merged:
        merged.write(config)
    run_logged([*make, "olddefconfig"], log, failure)

    wanted = {line for line in config.splitlines() if line.startswith("CONFIG_")}
    if dropped := wanted - set((objects / ".config").read_text().splitlines()):
        raise StrataError(f"{failure}: it does not take {', '.join(sorted(dropped))}", log)
