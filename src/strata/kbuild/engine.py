"""The engine's source, as files and as one patch."""

import re
import subprocess
from itertools import chain
from pathlib import Path

from strata.kbuild.series import Series
from strata.system import cache, shipped

ROOT = shipped.KERNEL
# The options that a kernel needs to boot with Strata on.
FRAGMENT = ROOT / "release/strata.config"
_SEEN_BY_STOCK = ("include/", "mm/strata/Kconfig")


def files(root: Path = ROOT) -> dict[str, str]:
    """The files that the engine adds, by their path in a kernel tree."""
    paths = [
        path
        for part in ("include", "mm")
        for path in (root / part).rglob("*")
        if path.suffix in (".c", ".h") or path.name in ("Kconfig", "Makefile")
    ]
    return dict(sorted((path.relative_to(root).as_posix(), path.read_text()) for path in paths))


def mechanisms() -> list[str]:
    """Those of `enum strata_mechanism`, in the order of their bits in `strata_disabled`."""
    body = files()["mm/strata/strata.h"].partition("enum strata_mechanism {")[2]
    return re.findall(r"STRATA_(\w+),", body.partition("}")[0])


def hooks(series: Series, root: Path = ROOT) -> Path:
    return root / "hooks" / f"{series.name}.patch"


def hooked_files(series: Series, root: Path = ROOT) -> list[str]:
    lines = hooks(series, root).read_text().splitlines()
    return [line.removeprefix("+++ b/") for line in lines if line.startswith("+++ b/")]


def patch(series: Series) -> str:
    """The release patch. A shell script makes it, so that packagers need no Python."""
    return subprocess.check_output(["sh", ROOT / "release/make-patch", series.name], text=True)


def identity(series: Series, root: Path = ROOT) -> str:
    """Changes whenever what is compiled does."""
    return cache.digest([hooks(series, root).read_text(), *chain(*files(root).items())])


def identity_when_off(series: Series, root: Path = ROOT) -> str:
    """Changes whenever what the stock engines run through does: the hooks, and their headers."""
    shared = (text for name, text in files(root).items() if name.startswith(_SEEN_BY_STOCK))
    return cache.digest([hooks(series, root).read_text(), *shared])
