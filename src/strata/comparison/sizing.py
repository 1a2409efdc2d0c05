"""`strata size`: searching for the least memory in which each contender keeps a goal."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from strata.comparison.interpret import PAGE_BYTES
from strata.comparison.results import Result
from strata.system.errors import StrataError
from strata.system.sizes import format_size

# Limits are multiples of this, so that they print whole.
STEP_BYTES = 2**18
# Of a limit. A turnover under this is stored as 0.
NEXT_TO_NOTHING = 0.005

# Runs each contender at its limit, side by side.
Measure = Callable[[Mapping[str, int]], Mapping[str, Result]]


@dataclass(frozen=True)
class Goal:
    """Each is a ratio to the figure with ample memory. All that are given must hold."""

    throughput: float | None = None
    reads: float | None = None

    def is_kept(self, result: Result, ample: Result) -> bool:
        if not result.throughput or not ample.throughput:
            return False
        fast = not self.throughput or result.throughput >= self.throughput * ample.throughput
        return fast and (not self.reads or result.misses <= self.reads * ample.misses)

    def __str__(self) -> str:
        parts = [f"{self.throughput * 100:g}% of the throughput"] if self.throughput else []
        parts += [f"at most {self.reads:g} of the reads"] if self.reads else []
        return f"{' and '.join(parts)} with ample memory"


@dataclass
class Curve:
    # The least that has kept the goal, and the most below it that has not.
    limit_bytes: int
    too_small_bytes: int | None = None
    points: dict[int, Result] = field(default_factory=dict)

    def next_limit(self, least_bytes: int, precision: float) -> int | None:
        # No answer is a limit that the contender has not run in.
        unproven = None if self.limit_bytes in self.points else self.limit_bytes
        return self._narrowing(least_bytes, precision) or unproven

    def _narrowing(self, least_bytes: int, precision: float) -> int | None:
        """From above, since a run that thrashes takes long."""
        if self.too_small_bytes is None:
            return _half(self.limit_bytes, least_bytes) if self.limit_bytes > least_bytes else None
        if self.limit_bytes <= self.too_small_bytes * (1 + precision):
            return None
        middle = _rounded(math.sqrt(self.limit_bytes * self.too_small_bytes))
        return middle if self.too_small_bytes < middle < self.limit_bytes else None


@dataclass(frozen=True)
class Sizing:
    ample_bytes: int
    ample: Result
    curves: dict[str, Curve]


def search(
    measure: Measure,
    names: Sequence[str],
    goal: Goal,
    bounds: tuple[int, int, int],
    precision: float,
) -> Sizing:
    """`bounds` is the least limit, the one to start from and the most."""
    least, _, _ = bounds
    # Where nothing is reclaimed, no engine matters. So one reference does for all.
    reference = names[-1]
    ample_bytes, seen = _find_ample(lambda limit: measure({reference: limit})[reference], bounds)
    ample = seen[ample_bytes]
    curves = {name: Curve(ample_bytes) for name in names}
    curves[reference].points |= seen

    while limits := _next_limits(curves, least, precision):
        new = {name: limit for name, limit in limits.items() if limit not in curves[name].points}
        for name, result in (measure(new) if new else {}).items():
            curves[name].points[new[name]] = result
        for name, limit in limits.items():
            if goal.is_kept(curves[name].points[limit], ample):
                curves[name].limit_bytes = limit
            elif limit == ample_bytes:
                raise StrataError(f"{name} misses the goal even in {format_size(limit)}; ease it")
            else:
                curves[name].too_small_bytes = limit
    return Sizing(ample_bytes, ample, curves)


def _next_limits(curves: Mapping[str, Curve], least: int, precision: float) -> dict[str, int]:
    following = {name: curve.next_limit(least, precision) for name, curve in curves.items()}
    return {name: limit for name, limit in following.items() if limit}


def _find_ample(
    run: Callable[[int], Result], bounds: tuple[int, int, int]
) -> tuple[int, dict[int, Result]]:
    """The least limit in which nothing is reclaimed or read again, to within a factor of two."""
    least, start, most = bounds
    limit = max(least, _rounded(start))
    seen = {limit: run(limit)}
    if _is_ample(seen[limit], limit):
        while limit > least:
            half = _half(limit, least)
            seen[half] = run(half)
            if not _is_ample(seen[half], half):
                break
            limit = half
    while not _is_ample(seen[limit], limit):
        if limit * 2 > most:
            raise StrataError(
                f"the workload is still short of memory in {format_size(limit)}, and this machine"
                " has no room for twice that; make it smaller, as with --scale"
            )
        limit *= 2
        seen[limit] = run(limit)
    return limit, seen


def _is_ample(result: Result, limit: int) -> bool:
    # A warm-up may lose pages and then free room, so that they come back with no reclaim.
    refaults = sum(result.vmstat.get(f"workingset_refault_{type}", 0) for type in ("anon", "file"))
    return result.turnover == 0 and refaults * PAGE_BYTES < NEXT_TO_NOTHING * limit


def _half(limit: int, least: int) -> int:
    return max(least, _rounded(limit / 2))


def _rounded(size: float) -> int:
    """To a whole MiB where that is fine enough."""
    step = STEP_BYTES if size < 128 * STEP_BYTES else 4 * STEP_BYTES
    return round(size / step) * step
