"""Building the lab's kernel, cached by all that goes into it."""

import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from strata.kbuild import engine, kconfig, series
from strata.kbuild.attach import attach
from strata.kbuild.kconfig import Options
from strata.kbuild.recipe import WITH_STRATA, Recipe
from strata.kbuild.source import Source
from strata.system import cache, host
from strata.system.errors import StrataError
from strata.system.process import new_log, run_logged

LAB_CONFIG = Path(__file__).parent / "data" / "lab.config"
DEBUG_CONFIG = LAB_CONFIG.with_name("debug.config")
ARM64_CONFIG = LAB_CONFIG.with_name("arm64.config")
# About how many objects a full build compiles. Only the progress bar relies on it.
TYPICAL_OBJECTS = 1450

_KEPT = {
    "System.map": "System.map",
    ".config": "config",
    "include/config/kernel.release": "release",
}


@dataclass(frozen=True)
class Kernel:
    image: Path
    release: str
    key: str
    # As its Source has them.
    origin: str = ""
    commit: str = ""
    # The same for kernels that differ only in code that strata=off never runs.
    key_when_off: str = ""

    @property
    def symbols(self) -> Path:
        return self.image.with_name("System.map")


@dataclass(frozen=True)
class Workspace:
    """A configured copy of a source tree."""

    make: list[str]
    tree: Path
    objects: Path
    log: Path


def build(
    source: Source, on_object: Callable[[], None] = lambda: None, recipe: Recipe = WITH_STRATA
) -> Kernel:
    compiler = subprocess.check_output([f"{recipe.arch.tool_prefix}gcc", "--version"])
    image = _image(recipe).name
    config = _config(source, recipe) + recipe.config

    def key_of(identity: Callable[[series.Series, Path], str]) -> str:
        ours = identity(source.series, recipe.engine) if recipe.with_strata else ""
        inputs = [source.identity, ours + recipe.patch_hash, config]
        return cache.digest([*inputs, compiler, image, *_KEPT.values()])

    key, key_when_off = key_of(engine.identity), key_of(engine.identity_when_off)
    entry = cache.entry(
        cache.directory("kernels") / key, lambda into: _compile(source, recipe, into, on_object)
    )
    release = (entry / "release").read_text().strip()
    return Kernel(entry / image, release, key, source.origin, source.commit, key_when_off)


@contextmanager
def workspace(
    source: Source, recipe: Recipe, flavour: str, make_arguments: Sequence[str] = ()
) -> Iterator[Workspace]:
    """Each `flavour` keeps its own objects from one use to the next."""
    if not recipe.arch.is_native:
        flavour += f"-{recipe.arch.name}"
        make_arguments = ["ARCH=arm64", f"CROSS_COMPILE={recipe.arch.tool_prefix}", *make_arguments]
    root = cache.directory("trees") / (cache.digest([str(source.home)]) + flavour)
    if any(character in str(root) for character in " :"):
        raise StrataError(f"kbuild cannot work in {root}: set STRATA_CACHE to a plainer path")
    tree, objects = root / "linux", root / "objects"
    make = ["make", "-C", str(tree), f"O={objects}", f"-j{host.cores()}", *make_arguments]
    with cache.lock(root):
        cache.require_space(root.parent, 0.3 if objects.exists() else 2.5)
        objects.mkdir(parents=True, exist_ok=True)
        log = new_log(root / "build.log")
        with source.present():
            attach(source, recipe, tree, log)
        _configure(make, objects, source, recipe, log)
        yield Workspace(make, tree, objects, log)


def _compile(source: Source, recipe: Recipe, into: Path, on_object: Callable[[], None]) -> None:
    def count_objects(line: str) -> None:
        if line.startswith(("  CC ", "  AS ")):
            on_object()

    host.require([host.PAHOLE] * recipe.debug)
    # The hooks edit mmzone.h, so sharing a workspace would rebuild everything at each turn.
    flavour = ("" if recipe.with_strata else "-stock") + ("-debug" if recipe.debug else "")
    with workspace(source, recipe, flavour) as here:
        failure = "the kernel did not build"
        image = _image(recipe)
        run_logged([*here.make, image.name], here.log, failure, on_line=count_objects)
        for built, name in (_KEPT | {str(image): image.name}).items():
            shutil.copyfile(here.objects / built, into / name)


def _image(recipe: Recipe) -> Path:
    return Path("arch/x86/boot/bzImage" if recipe.arch.is_native else "arch/arm64/boot/Image")


def _config(source: Source, recipe: Recipe) -> str:
    debug = DEBUG_CONFIG.read_text() if recipe.debug else ""
    config = LAB_CONFIG.read_text() + source.series.config + debug
    if recipe.arch.is_native:
        return config
    return (
        f"{config}{ARM64_CONFIG.read_text()}CONFIG_ARM64_{recipe.arch.page_bytes >> 10}K_PAGES=y\n"
    )


def _options(source: Source, recipe: Recipe) -> tuple[Options, Options]:
    """The options to ask for, and those among them that the kernel must take."""
    users = kconfig.parse(recipe.config, "the fragment")
    if recipe.base is not None:
        return kconfig.parse(recipe.base, "the config") | users, users
    labs = kconfig.parse(_config(source, recipe), LAB_CONFIG)
    if not recipe.with_strata:
        labs = {name: value for name, value in labs.items() if not name.startswith("CONFIG_STRATA")}
    # A fragment or another series may take away what some of the lab's options depend on.
    if users or source.series not in series.NEWEST_FIRST:
        return labs | users, users
    return labs, {name: value for name, value in labs.items() if value != "n"}


def _configure(make: list[str], objects: Path, source: Source, recipe: Recipe, log: Path) -> None:
    failure = "cannot configure the kernel"
    wanted, required = _options(source, recipe)
    config = objects / ".config"
    config.unlink(missing_ok=True)
    if recipe.base is None:
        run_logged([*make, "tinyconfig"], log, failure)
    with config.open("a") as merged:
        merged.write(kconfig.render(wanted))
    run_logged([*make, "olddefconfig"], log, failure)
    if dropped := kconfig.unmet(required, kconfig.parse(config.read_text(), config)):
        raise StrataError(f"{failure}: it does not take {', '.join(dropped)}", log)
