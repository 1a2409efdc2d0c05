"""The release patch as a series that could be posted, with its cover letter."""

import difflib
import re
import subprocess
import tomllib
from collections.abc import Sequence
from email.utils import formataddr, formatdate
from fnmatch import fnmatchcase
from typing import Any

from strata.kbuild import engine
from strata.kbuild.series import Series
from strata.system.errors import StrataError

_PLAN = engine.ROOT / "release/series.toml"
# `make results` writes it.
FIGURES = engine.ROOT / "release/figures"
_WHOLE_ENGINE = ["Documentation/admin-guide/mm/strata.rst", "include/linux/strata*.h", "mm/strata/"]
# Our entry goes between these lines. Its line number need only be far from the start.
_ABOVE, _BELOW = "F:\tdrivers/net/ethernet/stmicro/stmmac/", "SUN HAPPY MEAL ETHERNET DRIVER"
_ITS_LINE = 26000

Author = tuple[str, str]


def author() -> Author:
    """As git would sign a commit in the current directory."""
    name, address = (
        subprocess.run(["git", "config", key], capture_output=True, text=True).stdout.strip()
        for key in ("user.name", "user.email")
    )
    if not (name and address):
        raise StrataError("a series needs its author: set git's user.name and user.email")
    return name, address


def mails(series: Series, who: Author) -> dict[str, str]:
    """By their file names, with the cover letter first."""
    plan = tomllib.loads(_PLAN.read_text())
    diffs = _by_file(engine.patch(series))
    whole = "".join(diffs.values()) + _maintainers(who, [], _WHOLE_ENGINE)
    total, covered = len(plan["patches"]), list[str]()
    found = {"0000-cover-letter.patch": _cover(plan, series, who, whole)}
    for number, patch in enumerate(plan["patches"], 1):
        own = [name for name in diffs if any(fnmatchcase(name, p) for p in patch["files"])]
        # checkpatch wants each patch that adds files to name them in MAINTAINERS.
        added = [p for p in patch["files"] if any(_adds(diffs[n], n, p) for n in own)]
        now = _WHOLE_ENGINE if number == total else sorted({*covered, *map(_as_pattern, added)})
        diff = _maintainers(who, covered, now) + "".join(diffs.pop(name) for name in own)
        covered = now
        body = f"{patch['body']}\nSigned-off-by: {who[0]} <{who[1]}>\n---\n{_stat(diff)}\n{diff}"
        stem = re.sub(r"[^\w.]+", "-", patch["subject"])[:52].strip("-")
        subject = f"[PATCH {number:02}/{total}] {patch['subject']}"
        found[f"{number:04}-{stem}.patch"] = _mail(who, subject, body)
    if diffs:
        raise StrataError(f"{_PLAN} has no patch for {', '.join(diffs)}")
    return found


def _by_file(patch: str) -> dict[str, str]:
    diffs = re.split(r"^(?=diff --git )", patch, flags=re.MULTILINE)[1:]
    return {diff.split()[3].removeprefix("b/"): diff for diff in diffs}


def _adds(diff: str, name: str, pattern: str) -> bool:
    return "\nnew file mode " in diff and fnmatchcase(name, pattern)


def _as_pattern(glob: str) -> str:
    """In MAINTAINERS, a star stops at a slash."""
    return glob.replace("mm/*", "mm/strata/")


def _maintainers(who: Author, before: Sequence[str], after: Sequence[str]) -> str:
    def lines(files: Sequence[str]) -> list[str]:
        heading = ["STRATA PAGE RECLAIM", f"M:\t{who[0]} <{who[1]}>", "L:\tlinux-mm@kvack.org"]
        entry = [*heading, "S:\tMaintained", *(f"F:\t{file}" for file in files), ""]
        return [f"{line}\n" for line in (_ABOVE, "", *(entry if files else ()), _BELOW)]

    names = ("a/MAINTAINERS", "b/MAINTAINERS")
    # With less context below than above, patch(1) would look only at the end of the file.
    context = 2 if before else 1
    diff = "".join(difflib.unified_diff(lines(before), lines(after), *names, n=context))
    diff = re.sub(r"(?m)^@@ -(\d+)(\S*) \+(\d+)", _moved_down, diff)
    return diff and f"diff --git {' '.join(names)}\n{diff}"


def _moved_down(hunk: re.Match[str]) -> str:
    return f"@@ -{int(hunk[1]) + _ITS_LINE}{hunk[2]} +{int(hunk[3]) + _ITS_LINE}"


def _stat(diff: str) -> str:
    # Within a repository, git would leave out what lies outside the current directory.
    command = ["git", "-C", "/", "apply", "--stat", "--summary"]
    return subprocess.run(command, input=diff, capture_output=True, text=True, check=True).stdout


def _mail(who: Author, subject: str, body: str) -> str:
    return (
        f"From {'0' * 40} Mon Sep 17 00:00:00 2001\n"
        f"From: {formataddr(who)}\nDate: {formatdate(localtime=True)}\nSubject: {subject}\n"
        "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
        f"Content-Transfer-Encoding: 8bit\n\n{body}"
    )


def _cover(plan: dict[str, Any], series: Series, who: Author, whole: str) -> str:
    subjects = "".join(f"  {patch['subject']}\n" for patch in plan["patches"])
    total = len(plan["patches"])
    base = engine.hooks(series).read_text().partition("\n")[0]
    parts = [
        *(plan[part] for part in ("motive", "design", "method")),
        FIGURES.read_text(),
        f"{who[0]} ({total}):\n{subjects}",
        _stat(whole),
        f"{base}\n",
    ]
    return _mail(who, f"[PATCH 00/{total}] {plan['subject']}", "\n".join(parts))
