"""Reading access traces as they are published."""

from collections import deque
from pathlib import Path

import numpy as np

from strata.system.errors import StrataError
from strata.workloads.patterns import Pages
from strata.workloads.traces import recording, source
from strata.workloads.traces.requests import Numbers, Reader, Requests

MAX_ACCESSES = 50_000_000


def load(
    path: Path, name: str = source.AUTO, first: int = 0, column: str = ""
) -> tuple[Reader, Requests]:
    """The trace's requests, or the `first` so many, in the format `name`."""
    with source.opened(path, name, column) as trace:
        parts = list(trace.chunks(min(first or MAX_ACCESSES + 1, MAX_ACCESSES + 1)))
        count = sum(map(len, parts))
        if count > MAX_ACCESSES:
            raise StrataError(f"{path} has over {MAX_ACCESSES:,} accesses; take fewer with first=N")
        # A recording's facts are at its end.
        if trace.reader.format == recording.NAME:
            deque(trace.chunks(), 0)
    if not any(part.count.any() for part in parts):
        raise StrataError(f"the trace {path} has no accesses")
    return trace.reader, Requests.joined(parts)


def to_pages(keys: Pages | Numbers, pages_per_key: int) -> Pages:
    """Close the gaps between the keys, keeping their order, and give each its pages."""
    check_accesses(keys.size * pages_per_key)
    ranks = np.unique(keys, return_inverse=True)[1]
    return (ranks[:, np.newaxis] * pages_per_key + np.arange(pages_per_key)).ravel()


def check_accesses(count: int) -> None:
    if count > MAX_ACCESSES:
        raise StrataError(
            f"the trace comes to over {MAX_ACCESSES:,} page accesses; lower first= or block="
        )
