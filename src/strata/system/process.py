"""Running the host's tools, with their output in a log."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from strata.system.errors import HostError, StrataError

Command = Sequence[str | Path]

_DISK_FULL = "No space left"
_TELLING_LINE = re.compile(
    rf"{_DISK_FULL}|\berror\b|undefined reference|FAILED|can't find file|^E: |\*\*\*"
)


def run_logged(
    command: Command,
    log: Path,
    failure: str,
    cwd: Path | None = None,
    on_line: Callable[[str], None] = lambda line: None,
    variables: Mapping[str, str] | None = None,
) -> str:
    """Return the command's output, or raise `failure` with the line that best explains it."""
    lines: list[str] = []
    with (
        log.open("a", buffering=1) as record,
        subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, "LC_ALL": "C", **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            process_group=0,
        ) as child,
    ):
        try:
            record.write(f"$ {shlex.join(map(str, command))}\n")
            for line in child.stdout or ():
                record.write(line)
                lines.append(line)
                on_line(line)
        except BaseException:
            # SIGTERM, so that make deletes the files it was halfway through.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGTERM)
            raise
    if child.returncode:
        last = lines[-1] if lines else f"exit status {child.returncode}"
        cause = next(filter(_TELLING_LINE.search, lines), last)
        is_full = any(_DISK_FULL in line for line in lines)
        raise (HostError if is_full or child.returncode < 0 else StrataError)(
            f"{failure}: {cause.strip()}", log
        )
    return "".join(lines)


def new_log(path: Path) -> Path:
    path.write_text("")
    return path
