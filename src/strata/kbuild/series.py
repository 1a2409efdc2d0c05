"""The kernel series that the engine supports."""

import re
from dataclasses import dataclass
from pathlib import Path

from strata.system.errors import StrataError


@dataclass(frozen=True)
class Series:
    name: str
    debian_suite: str
    # Options of the lab's kernel that this series spells in its own way.
    config: str


NEWEST_FIRST = (
    Series("7.3", "trixie-backports", "CONFIG_SYSCTL=y\n"),
    Series("6.18", "trixie-backports", "CONFIG_PROC_SYSCTL=y\nCONFIG_PREEMPT_VOLUNTARY=y\n"),
    Series("6.12", "trixie", "CONFIG_PROC_SYSCTL=y\nCONFIG_PREEMPT_VOLUNTARY=y\n"),
)


def is_name(text: str) -> bool:
    """Whether `text` is written as a series is, supported or not."""
    return re.fullmatch(r"\d+(\.\d+)+", text) is not None


def named(name: str) -> Series:
    """A release, as in 7.3.8, names its series."""
    for series in NEWEST_FIRST:
        if re.fullmatch(rf"{re.escape(series.name)}(\.\d+)?", name):
            return series
    supported = ", ".join(series.name for series in NEWEST_FIRST)
    raise StrataError(f"Linux {name} is not supported; the supported series are {supported}")


def of_tree(tree: Path, any_version: bool = False) -> Series:
    """With `any_version`, a series that the engine does not support will do."""
    makefile = tree / "Makefile"
    text = makefile.read_text(errors="replace") if makefile.is_file() else ""
    return of_makefile(text, tree, any_version)


def of_makefile(text: str, tree: object, any_version: bool = False) -> Series:
    found = re.search(r"^VERSION = (\d+)\nPATCHLEVEL = (\d+)$", text, re.MULTILINE)
    if not found:
        raise StrataError(f"{tree} is not a Linux source tree: no Makefile there gives a version")
    name = ".".join(found.groups())
    if any_version and all(series.name != name for series in NEWEST_FIRST):
        return Series(name, "", "".join(series.config for series in NEWEST_FIRST))
    return named(name)
