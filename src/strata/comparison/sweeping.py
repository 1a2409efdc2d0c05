"""`compare --sweep`: one case for each value of a parameter, a sysctl, a sysfs file or the disk."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from strata import workloads
from strata.comparison import verdicts
from strata.comparison.results import Result
from strata.comparison.verdicts import Contest
from strata.machine.disks import MODELS
from strata.system.errors import StrataError
from strata.workloads import Case

DISK = "disk"
METRICS = (verdicts.THROUGHPUT, verdicts.MISSES)
MAX_METRICS = 10
MAX_VALUES = 1000
MAX_LENGTH = 10_000


@dataclass(frozen=True)
class Sweep:
    name: str
    values: tuple[str, ...]

    def cases(self, request: str, scale: float) -> Iterator[Case]:
        for value in self.values:
            for case in self._at(request, scale, value):
                yield replace(case, swept=(self.name, value))

    def _at(self, request: str, scale: float, value: str) -> Iterator[Case]:
        if self.name == DISK:
            return (case.on(value) for case in workloads.parse(request, scale))
        if not (file := self._file()):
            return workloads.parse(request, scale, {self.name: value})
        return (
            replace(case, label=f"{case.label} with {self.name}={value}", knobs=((file, value),))
            for case in workloads.parse(request, scale)
        )

    def _file(self) -> str | None:
        if re.fullmatch(r"[\w-]+(\.[\w-]+)+", self.name):
            return f"/proc/sys/{self.name.replace('.', '/')}"
        return self.name if self.name.startswith(("/sys/", "/proc/sys/")) else None


def parse(text: str) -> Sweep:
    if len(text) > MAX_LENGTH or text.count(",") >= MAX_VALUES:
        raise StrataError(f"--sweep takes up to {MAX_VALUES:,} values in {MAX_LENGTH:,} characters")
    if not text.isprintable():
        raise StrataError(f"--sweep {text!r}: expected printable text in UTF-8")
    name, _, listed = (part.strip() for part in text.partition("="))
    values = tuple(value.strip() for value in listed.split(","))
    if not name or not all(values):
        raise StrataError(f"--sweep {text}: expected NAME=A,B,..., as in vm.swappiness=10,60")
    if len(set(values)) < len(values):
        raise StrataError(f"--sweep {text}: a value is given twice")
    if "/" in name and not name.startswith(("/sys/", "/proc/sys/")):
        raise StrataError(f"--sweep {text}: a file must be under /sys or /proc/sys")
    if name == DISK and (unknown := set(values) - MODELS.keys()):
        raise StrataError(f"there is no disk {min(unknown)!r}; there are {', '.join(MODELS)}")
    return Sweep(name, values)


def series(results: Sequence[Result]) -> dict[tuple[str, str], dict[str, Contest]]:
    """By what the cases have in common and what was varied; and then by its value."""
    found: dict[tuple[str, str], dict[str, Contest]] = {}
    for result in results:
        if result.swept:
            name, value = result.swept
            points = found.setdefault((_without(result.case, name, value), name), {})
            points.setdefault(value, {}).setdefault(result.contender, []).append(result)
    return found


def require_counters(results: Sequence[Result], metric_names: Sequence[str]) -> None:
    """A result has no counter that stayed the same, so a misspelt one would be plotted as 0."""
    changed = sorted({f"vmstat.{name}" for result in results for name in result.vmstat})
    for name in metric_names:
        if name.startswith("vmstat.") and name not in changed:
            like = "".join(f"; {each} did" for each in difflib.get_close_matches(name, changed, 1))
            raise StrataError(f"{name!r} is no counter, or changed in no run{like}")


def _without(label: str, name: str, value: str) -> str:
    setting = f" on {value}" if name == DISK else f"{name}={value}"
    before, _, after = label.rpartition(setting)
    return re.sub(r"([:,]| with )$", "", before) + after
