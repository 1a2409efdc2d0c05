"""Draining the trace buffer while the subject runs."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from strata.record.code import Code
from strata.record.subjects import Subject
from strata.record.tracefs import Instance

_PAUSE_SECONDS = 0.02
# Looking at a subject of many threads takes at most this part of a CPU.
_LOOKING_SHARE = 0.05
# And this much at the start, or a short command would be over before the second look.
_FREE_LOOKING_SECONDS = 0.25
# The kernel gives about a page at a time.
_READS_IN_A_ROW = 256


@contextmanager
def signals_noted() -> Iterator[list[int]]:
    """An exception could come in the middle of putting things back."""
    noted: list[int] = []
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {number: signal.getsignal(number) for number in endings}
    for number, handler in before.items():
        if (number, handler) != (signal.SIGHUP, signal.SIG_IGN):  # As under nohup.
            signal.signal(number, lambda number, frame: noted.append(number))
    try:
        yield noted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def run(
    instance: Instance,
    subject: Subject,
    code: Code,
    out: IO[bytes],
    seconds: float | None,
    signals: list[int],
) -> int:
    """Returns the most anonymous memory that the subject was seen to hold."""
    anon_bytes, next_look, free = 0, 0.0, _FREE_LOOKING_SECONDS
    with instance.pipe() as pipe:
        subject.start(instance)
        deadline = time.monotonic() + (seconds or math.inf)
        try:
            while not (signals or subject.is_over() or (now := time.monotonic()) > deadline):
                if now >= next_look:
                    # By CPU time, or a look that waited for a busy subject would put off the next.
                    used = time.thread_time()
                    anon_bytes = max(anon_bytes, subject.look(instance))
                    with code.newly_mapped(subject.borrowers) as new:
                        cost = time.thread_time() - used
                        free -= cost
                        next_look = now + (_PAUSE_SECONDS if free > 0 else cost / _LOOKING_SHARE)
                        # Once for each file, so it says nothing of what the next look will cost.
                        code.identify(new)
                if not _drain(pipe, out):
                    time.sleep(_PAUSE_SECONDS)
        finally:
            instance.set("tracing_on", 0)
            subject.stop()
        while _drain(pipe, out):
            pass
    return anon_bytes


def _drain(pipe: IO[bytes], out: IO[bytes]) -> bool:
    """Whether there may be more."""
    for _ in range(_READS_IN_A_ROW):
        if not (text := pipe.read(65536)):
            return False
        out.write(text)
    return True
