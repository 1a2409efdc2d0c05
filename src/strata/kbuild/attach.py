"""Keeping a private copy of a source tree, with the engine and any patches attached.

A file is rewritten only if its content changes, so that make rebuilds no more than it must.
"""

import shutil
import tempfile
from pathlib import Path

from strata.kbuild import engine
from strata.kbuild.recipe import Patch, Recipe
from strata.kbuild.source import NOT_SOURCE, Source
from strata.system.errors import StrataError
from strata.system.process import run_logged

ENGINE_DIRECTORY = "mm/strata"


def attach(source: Source, recipe: Recipe, copy: Path, log: Path) -> None:
    hooked = _hooked(source, recipe.engine, log) if recipe.with_strata else {}
    added = engine.files(recipe.engine) if recipe.with_strata else {}
    ours = {name: text.encode() for name, text in added.items()} | hooked
    stamp = copy.with_name("copied")
    identity = "\n".join([source.identity, *hooked])
    is_stale = not stamp.exists() or stamp.read_text() != identity
    # Without the stamp, the next build restores whatever is changed from here on.
    stamp.unlink(missing_ok=True)

    if is_stale:
        excluded = [f"--exclude={name}" for name in (*NOT_SOURCE, *(f"/{name}" for name in ours))]
        mirror = ["rsync", "-rlp", "--chmod=u+w", "--checksum", "--delete", *excluded]
        run_logged([*mirror, f"{source.tree}/", copy], log, "cannot copy the source tree")

    for path in (copy / ENGINE_DIRECTORY).rglob("*") if ours else ():
        if path.is_file() and path.relative_to(copy).as_posix() not in ours:
            path.unlink()
    for name, content in ours.items():
        write_if_changed(copy / name, content)

    # kbuild refuses to build elsewhere from a tree that has been built in.
    if (copy / ".config").exists() or (copy / "include/config").exists():
        run_logged(["make", "mrproper"], log, "cannot clean the copy of the tree", cwd=copy)
    for patch in recipe.patches:
        _apply(patch, copy, log)
    if not recipe.patches:
        stamp.write_text(identity)


def _apply(patch: Patch, copy: Path, log: Path) -> None:
    file = copy.with_name("applying.patch")
    file.write_bytes(patch.content)
    command = ["patch", "-p1", "-f", "--fuzz=0", "--no-backup-if-mismatch", "-r", "-", "-i"]
    run_logged([*command, file], log, f"{patch.name} does not apply", cwd=copy)


def write_if_changed(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _hooked(source: Source, root: Path, log: Path) -> dict[str, bytes]:
    """The kernel's files that the hooks edit, as they are once edited."""
    names = engine.hooked_files(source.series, root)
    if (source.tree / ENGINE_DIRECTORY).exists():
        raise StrataError(f"{source.tree} has Strata in it already; name a tree without the patch")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            if not (source.tree / name).is_file():
                raise StrataError(f"the hooks do not apply: {source.tree} has no {name}")
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source.tree / name, Path(scratch, name))
        # With fuzz, a hook could land in the wrong function and still compile.
        command = ["patch", "-p1", "-fs", "--fuzz=0", "-i", str(engine.hooks(source.series, root))]
        failure = f"the hooks for Linux {source.series.name} do not apply to {source.tree}"
        run_logged(command, log, failure, cwd=Path(scratch))
        return {name: Path(scratch, name).read_bytes() for name in names}
