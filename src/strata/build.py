"""Building the lab's kernel, cached by all that goes into it."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from strata import cache, engine, host, kconfig, series
from strata.attach import attach
from strata.errors import StrataError
from strata.kconfig import Options
from strata.process import new_log, run_logged
from strata.recipe import WITH_STRATA, Recipe
from strata.source import Source

LAB_CONFIG = Path(__file__).parent / "data" / "lab.config"
# About how many objects a full build compiles. Only the progress bar relies on it.
TYPICAL_OBJECTS = 1450

_KEPT = {
    "arch/x86/boot/bzImage": "bzImage",
    "System.map": "System.map",
    ".config": "config",
    "include/config/kernel.release": "release",
}


@dataclass(frozen=True)
class Kernel:
    image: Path
    release: str
    key: str

    @property
    def symbols(self) -> Path:
        return self.image.with_name("System.map")


def build(
    source: Source, on_object: Callable[[], None] = lambda: None, recipe: Recipe = WITH_STRATA
) -> Kernel:
    config = LAB_CONFIG.read_text() + source.series.config
    compiler = subprocess.run(["gcc", "--version"], capture_output=True, check=True).stdout
    ours = engine.patch(source.series) if recipe.with_strata else ""
    inputs = [source.identity, ours + recipe.patch_hash, config + recipe.config]
    key = cache.digest([*inputs, compiler, *_KEPT.values()])
    entry = cache.entry(
        cache.directory("kernels") / key,
        lambda into: _compile(source, recipe, config, into, on_object),
    )
    return Kernel(entry / "bzImage", (entry / "release").read_text().strip(), key)


def _compile(
    source: Source, recipe: Recipe, config: str, into: Path, on_object: Callable[[], None]
) -> None:
    # The hooks edit mmzone.h, so sharing a workspace would rebuild everything at each turn.
    flavour = "" if recipe.with_strata else "-stock"
    workspace = cache.directory("trees") / (cache.digest([str(source.tree)]) + flavour)
    if any(character in str(workspace) for character in " :"):
        raise StrataError(f"kbuild cannot work in {workspace}: set STRATA_CACHE to a plainer path")
    tree, objects = workspace / "linux", workspace / "objects"
    make = ["make", "-C", str(tree), f"O={objects}", f"-j{host.cores()}"]

    def count_objects(line: str) -> None:
        if line.startswith(("  CC ", "  AS ")):
            on_object()

    with cache.lock(workspace):
        cache.require_space(into, 0.3 if objects.exists() else 2.5)
        objects.mkdir(parents=True, exist_ok=True)
        log = new_log(workspace / "build.log")
        attach(source, recipe, tree, log)
        _configure(make, objects, *_options(source, recipe, config), log)
        run_logged([*make, "bzImage"], log, "the kernel did not build", on_line=count_objects)
        for built, name in _KEPT.items():
            shutil.copyfile(objects / built, into / name)


def _options(source: Source, recipe: Recipe, config: str) -> tuple[Options, Options]:
    """The options to ask for, and those among them that the kernel must take."""
    labs, users = kconfig.parse(config, LAB_CONFIG), kconfig.parse(recipe.config, "the fragment")
    if not recipe.with_strata:
        labs = {name: value for name, value in labs.items() if not name.startswith("CONFIG_STRATA")}
    # A fragment or another series may take away what some of the lab's options depend on.
    if users or source.series not in series.NEWEST_FIRST:
        return labs | users, users
    return labs, {name: value for name, value in labs.items() if value != "n"}


def _configure(
    make: list[str], objects: Path, wanted: Options, required: Options, log: Path
) -> None:
    failure = "cannot configure the kernel"
    config = objects / ".config"
    run_logged([*make, "tinyconfig"], log, failure)
    with config.open("a") as merged:
        merged.write(kconfig.render(wanted))
    run_logged([*make, "olddefconfig"], log, failure)
    if dropped := kconfig.unmet(required, kconfig.parse(config.read_text(), config)):
        raise StrataError(f"{failure}: it does not take {', '.join(dropped)}", log)
