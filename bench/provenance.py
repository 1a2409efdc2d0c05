"""Which commit is measured."""

import subprocess
from pathlib import Path

from bench import publishing
from strata.system.errors import StrataError

DIRTY = "-dirty"
# What can change a figure. What shows the figures is not among it.
_INPUTS = ("bench", "guest", "kernel", "src", f":!{publishing.LETTER}")


def commit(root: Path) -> str:
    """The last commit to what is measured, marked if the tree has changed since."""
    last = _git(root, "log", "-1", "--abbrev=7", "--format=%h")
    if not last:
        raise StrataError(f"{root} has no commit for the scorecard to name")
    return last + (DIRTY if _git(root, "status", "--porcelain", "--untracked-files=all") else "")


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "-C", str(root), *arguments, "--", *_INPUTS]
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError) as error:
        raise StrataError(f"a scorecard names its commit, and git finds none in {root}") from error
