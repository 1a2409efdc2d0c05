"""The cache directory. An entry appears by a rename, so one that exists is whole."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import platformdirs
from filelock import FileLock

from strata.system.errors import HostError


def root() -> Path:
    return Path(os.environ.get("STRATA_CACHE") or platformdirs.user_cache_dir("strata")).absolute()


def directory(name: str) -> Path:
    path = root() / name
    path.mkdir(parents=True, exist_ok=True)
    return path


def digest(parts: Iterable[str | bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(os.fsencode(part)).digest())
    return total.hexdigest()[:20]


def lock(path: Path) -> FileLock:
    return FileLock(path.with_name(path.name + ".lock"))


def entry(path: Path, fill: Callable[[Path], object]) -> Path:
    """Return the directory `path`, having `fill` make its contents if it is missing."""
    with lock(path):
        if not path.exists():
            partial = path.with_name(path.name + ".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                fill(partial)
                partial.rename(path)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return path


def require_space(path: Path, gibibytes: float) -> None:
    free = shutil.disk_usage(path).free / 2**30
    if free < gibibytes:
        raise HostError(
            f"the disk of {path} is too full: {gibibytes:g} GiB are needed and {free:.1f} are"
            " free. Make room, or put STRATA_CACHE or --out on another disk"
        )
