"""The scorecard in a few words, for the README and the cover letter."""

import textwrap
from collections.abc import Iterator

from bench import scores, tables
from bench.card import Card, Family, Kind
from bench.scores import Score
from strata.comparison import verdicts

# A gain has to be larger than a loss to be named, and to be sure as well.
GAIN, LOSS, WORSE_TAIL = 0.95, 1.03, 1.10
MOST_NAMED = 4
# Of the throughput with the most memory.
ENOUGH = 0.95

_DISKS = {"nvme": " on NVMe", "cloud": " on a cloud volume"}


def real_families(card: Card) -> list[Family]:
    return [each for each in card.families if each.kind == Kind.REAL and not each.is_curve]


def sentences(card: Card) -> str:
    wrapped = (textwrap.fill(f"- {each}", 110, subsequent_indent="  ") for each in _points(card))
    return "\n".join(wrapped)


def letter(card: Card) -> str:
    """In 72 columns."""
    lines = []
    for kind in Kind:
        lines += [f"{kind:<54} {'Mean':>6} {'Worst':>6}"]
        for family in (each for each in card.families if each.kind == kind):
            scored = scores.of_family(family)
            if mean := scores.mean((each.case.name, each.ratio) for each in scored):
                lines += [f"  {family.title:<52} {mean.value:6.2f} {mean.worst:6.2f}"]
    lines += ["", *textwrap.wrap(tables.stamp(card).replace("`", ""), 72)]
    return "".join(f"{line}\n" for line in lines)


def _points(card: Card) -> Iterator[str]:
    # A case may be in two families.
    real = {
        _name(each): each for family in real_families(card) for each in scores.of_family(family)
    }
    gains = {name: each.ratio for name, each in real.items() if _is_a_gain(each)}
    losses = {name: each.ratio for name, each in real.items() if each.ratio > LOSS}
    tails = {name: each.tail for name, each in real.items() if each.tail and each.tail > WORSE_TAIL}
    yield f"**Less time**, in {len(gains)} of {len(real)} cases of real programs{_named(gains)}"
    yield f"**No clear difference** in {len(real) - len(gains) - len(losses)}."
    yield f"**More time** in {len(losses)}{_named(losses)}"
    yield f"**Slower at the tail** in {len(tails)}{_named(tails)}"
    for curve in (each for each in card.families if each.is_curve):
        ours, theirs = _least_memory(curve)
        yield (
            f"**Memory saved: {1 - ours / theirs:.0%}.** For {ENOUGH:.0%} of its speed,"
            f" {curve.title.split()[0]} needs {ours} MiB under Strata, and {theirs} under stock."
        )


def _name(score: Score) -> str:
    return score.case.name + _DISKS.get(score.case.disk, "")


def _is_a_gain(score: Score) -> bool:
    return score.ratio < GAIN and score.judgement.verdict == verdicts.Verdict.BETTER


def _named(ratios: dict[str, float]) -> str:
    largest = sorted(ratios, key=lambda name: -abs(ratios[name] - 1))[:MOST_NAMED]
    named = tables.listed([f"{name} ({abs(ratios[name] - 1):.0%})" for name in largest])
    return f"{', most of all' if len(ratios) > MOST_NAMED else ':'} {named}." if named else "."


def _least_memory(curve: Family) -> tuple[int, int]:
    """For Strata and for the thriftier stock engine: the limit from which on it is fast enough."""
    speeds: dict[str, dict[int, float]] = {}
    for case in curve.cases:
        for name, runs in scores.contest(case).items():
            speed = verdicts.mean(runs, verdicts.THROUGHPUT.read) or 0
            speeds.setdefault(name, {})[case.limit_mib] = speed
    least = {}
    for name, by_limit in speeds.items():
        goal = ENOUGH * by_limit[max(by_limit)]
        too_small = max((limit for limit, speed in by_limit.items() if speed < goal), default=0)
        least[name] = min(limit for limit in by_limit if limit > too_small)
    return least.pop(scores.OURS), min(least.values())
