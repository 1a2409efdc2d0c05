"""`strata record`: what a command or a cgroup asks of this machine's page cache."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from xopen import xopen

from strata.record import capture, events, files, tracefs
from strata.record.subjects import Subject
from strata.system.errors import StrataError
from strata.workloads.traces import recording

# The endings by which xopen chooses a compression.
_ENDINGS = (".zst", ".gz", ".xz", ".bz2")


@dataclass(frozen=True)
class Recorded:
    accesses: int
    files: int
    lost_events: int
    anon_bytes: int
    # The file systems whose writes this kernel can show.
    writes_seen_on: list[str]


def record(
    subject: Subject,
    out: Path,
    seconds: float | None,
    buffer_bytes: int,
    with_names: bool,
    notify: Callable[[str], None],
) -> Recorded:
    """Until the subject ends, the time is up or a signal comes. `out` appears whole, or not."""
    if out.is_dir():
        raise StrataError(f"{out} is a directory")
    if not out.absolute().parent.is_dir():
        raise StrataError(f"cannot write {out}: its directory does not exist")
    ending = out.suffix if out.suffix in _ENDINGS else _ENDINGS[0]
    with tempfile.TemporaryDirectory(prefix=".strata-", dir=out.absolute().parent) as scratch:
        # Parsing is slower than a busy program, so it waits until the end.
        spool, whole = Path(scratch, "events.zst"), Path(scratch, f"recording{ending}")
        with (
            capture.signals_noted() as signals,
            tracefs.instance(buffer_bytes) as instance,
            xopen(spool, "wb", compresslevel=1, threads=0) as spooled,
        ):
            writes_seen_on = events.enable(instance)
            notify("Recording; Ctrl-C ends it.")
            anon_bytes = capture.run(instance, subject, spooled, seconds, signals)
            lost = instance.lost_events()
        known = files.Files()
        with (
            xopen(spool, "rt", errors="replace", threads=0) as lines,
            xopen(whole, "wt", threads=0) as text,
        ):
            writer = recording.Writer(text)
            for each in events.accesses(lines):
                file = known.number(each.device, each.inode)
                if (each.device, each.inode) in subject.code:
                    writer.mark_as_code(file)
                writer.access(each.microseconds, file, each.kind, each.offset, each.size)
            facts = {"anon_bytes": anon_bytes, "readahead_bytes": known.readahead_bytes()}
            writer.finish(known.names() if with_names else {}, facts, lost)
        _deliver(whole, out)
    return Recorded(known.uses.total(), len(known.numbers), lost, anon_bytes, writes_seen_on)


def _deliver(whole: Path, out: Path) -> None:
    """A rename would replace a device or a pipe."""
    if out.exists() and not out.is_file():
        with whole.open("rb") as source, out.open("wb") as sink:
            shutil.copyfileobj(source, sink)
    else:
        whole.replace(out)
