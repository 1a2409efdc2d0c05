"""The generations in debugfs's lru_gen, which Strata and MGLRU both serve."""

import errno
import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from strata.top.cgroups import PAGE_BYTES, TYPES

# When aging needs a fifth, older generations are merged into the fourth, whatever its age says.
_DATED_GENERATIONS = 3

# By type, and then by the window's seconds: the bytes used within it.
WorkingSet = dict[str, dict[int, int]]


@dataclass(frozen=True)
class Generation:
    number: int
    age_ms: int
    # By TYPES.
    pages: tuple[int, int]


@dataclass(frozen=True)
class Lruvec:
    memcg_id: int
    path: str
    node: int
    # The oldest comes first.
    generations: list[Generation] = field(default_factory=list)


def read(lru_gen: Path) -> list[Lruvec]:
    lruvecs: list[Lruvec] = []
    memcg_id, path = 0, "/"
    # A cgroup's name may hold any byte but a newline.
    for line in lru_gen.read_bytes().split(b"\n"):
        if line.startswith(b"memcg"):
            number, _, name = line.removeprefix(b"memcg").lstrip().partition(b" ")
            memcg_id, path = int(number), os.fsdecode(name) or "/"
            # The pages of a removed cgroup count as its parent's.
            path = path if memcg_id else posixpath.dirname(path)
        elif line.startswith(b" node"):
            lruvecs.append(Lruvec(memcg_id, path, int(line.split()[1])))
        elif line:
            seq, age_ms, anon, file = map(int, line.split())
            lruvecs[-1].generations.append(Generation(seq, age_ms, (anon, file)))
    return lruvecs


def age(lru_gen: Path, lruvecs: Iterable[Lruvec]) -> list[Lruvec]:
    """Have the kernel scan page tables and open generations. Returns those that it cannot find."""
    unknown = []
    with lru_gen.open("wb", buffering=0) as commands:
        for each in lruvecs:
            # Anon too, even with no swap; and every page table, not only the likely ones.
            command = f"+ {each.memcg_id} {each.node} {each.generations[-1].number} 1 1\n"
            try:
                commands.write(command.encode())
            except OSError as error:
                if error.errno == errno.EINVAL:
                    unknown.append(each)
                elif error.errno != errno.EEXIST:  # Reclaim has aged it since.
                    raise
    return unknown


def working_sets(lruvecs: Iterable[Lruvec], windows: Sequence[int]) -> dict[str, WorkingSet]:
    """By cgroup, with its descendants. A generation counts in the windows that it was opened in."""
    sets: dict[str, WorkingSet] = defaultdict(
        lambda: {kind: dict.fromkeys(windows, 0) for kind in TYPES}
    )
    for lruvec in lruvecs:
        totals = [sets[path] for path in _lineage(lruvec.path)]
        for generation in lruvec.generations[-_DATED_GENERATIONS:]:
            for kind, pages in zip(TYPES, generation.pages, strict=True):
                for seconds in windows if pages else ():
                    for total in totals if generation.age_ms <= 1000 * seconds else ():
                        total[kind][seconds] += pages * PAGE_BYTES
    return dict(sets)


def _lineage(path: str) -> Iterator[str]:
    yield "/"
    while path.strip("/"):
        yield path
        path = path.rpartition("/")[0]
