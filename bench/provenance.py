"""Which commit and kernel produced a table."""

import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from strata.system.errors import StrataError

DIRTY = "-dirty"
# What can change a figure. The pages are not among them, so committing a table loses no runs.
_INPUTS = ("bench", "guest", "kernel", "src")
_GUEST_INPUTS = ("guest", "src/strata/machine", "src/strata/workloads")


def commit(root: Path) -> str:
    """The last commit to what is measured, marked if the tree has changed since."""
    last = _git(root, "log", "-1", "--abbrev=7", "--format=%h")
    if not last:
        raise StrataError(f"{root} has no commit for the tables to name")
    return last + (DIRTY if _git(root, "status", "--porcelain", "--untracked-files=all") else "")


def has_same_guests(root: Path, other: str) -> bool:
    """Whether a stock engine would meet the same tools and scripts at the commit `other`."""
    # A name that ends in DIRTY is no commit, so git fails and its runs are not borrowed.
    command = ["git", "-C", str(root), "diff", "--quiet", other, "--", *_GUEST_INPUTS]
    return not subprocess.run(command, stderr=subprocess.DEVNULL, check=False).returncode


def stamp(commits: Iterable[str], releases: Iterable[str]) -> str:
    names = [f"`{each}`" for each in dict.fromkeys(commits)]
    noun = "commit" if len(names) == 1 else "commits"
    kernels = _listed(sorted(set(releases), reverse=True))
    return f"Measured at {noun} {_listed(names)} on Linux {kernels}."


def joint_stamp(blocks: Sequence[str]) -> str:
    """For what is drawn from these blocks, each of which ends with its stamp."""
    return stamp(commits_of(blocks), re.findall(r"\d+\.\d+[\w.+-]*\w", _stamps(blocks)))


def commits_of(blocks: Sequence[str]) -> list[str]:
    return re.findall(rf"`([0-9a-f]{{7,}}(?:{DIRTY})?)`", _stamps(blocks))


def _stamps(blocks: Sequence[str]) -> str:
    return " ".join(block.rpartition("\n\n")[2] for block in blocks)


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "-C", str(root), *arguments, "--", *_INPUTS]
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError) as error:
        raise StrataError(f"each table names its commit, and git finds none in {root}") from error
