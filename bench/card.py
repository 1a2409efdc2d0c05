"""The scorecard as it is stored: what is measured, and the runs."""

import enum
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from strata.comparison import results
from strata.comparison.results import Result
from strata.system.errors import StrataError


class Kind(enum.StrEnum):
    REAL = "Real programs"
    SYNTHETIC = "Synthetic loads"
    COST = "The engine's own cost"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Platform(_Record):
    linux: str = "7.3"
    arch: str = "x86-64"
    debug: bool = False


class Case(_Record):
    name: str
    # As for `strata compare`.
    request: str
    # A model for every disk, and a limit that nothing else in the workload follows.
    disk: str = ""
    limit_mib: int = 0
    platform: Platform = Platform()
    profile: bool = False
    seeds: int = 3
    # These name metrics. Without the first, the case is judged by its time for an operation.
    figure: str = ""
    tail: str = ""
    also: str = ""
    # It is on the quick card.
    quick: bool = False
    runs: tuple[Result, ...] = ()


class Family(_Record):
    title: str
    kind: Kind
    cases: tuple[Case, ...]
    # Markdown, for above its table.
    note: str = ""
    tier: int = 1
    # A stock run that is measured for less is refused.
    least_seconds: float = 0
    # Its cases are one program at several limits.
    is_curve: bool = False


class Card(_Record):
    commit: str
    machine: str
    # The versions of the programs that ran.
    programs: dict[str, str]
    families: tuple[Family, ...]

    def runs(self) -> Iterator[Result]:
        return (run for family in self.families for case in family.cases for run in case.runs)

    def store(self, path: Path) -> None:
        results.write(path, self.model_dump_json(exclude_defaults=True) + "\n")


def load(path: Path) -> Card:
    try:
        return Card.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise StrataError(f"{path} is no scorecard: {results.cause(error)}") from error


_KEPT = {
    *("workload", "engine", "contender", "baseline", "seed", "kernel", "build", "clock", "unit"),
    *("oom_kills", "throughput", "operations", "seconds", "cpu_seconds", "system_seconds", "extra"),
    *("pages_read", "pages_swapped_in", "pages_swapped_out", "turnover", "host_seconds"),
    *("memory_stall_seconds", "disk_wait_seconds"),
}


def slim(run: Result, case: Case, key: str) -> Result:
    """Without the timeline, the kernel's statistics and the host's paths."""
    details = {"first touches": run.first_touches} if run.first_touches else {}
    kept = run.model_dump(include=_KEPT)
    return Result(case=case.name, parameters={}, details=details, identity=key, **kept)
