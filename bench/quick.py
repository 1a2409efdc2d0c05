"""The quick card: what a change to the engine has moved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench import scores, tables
from bench.card import Case, Family
from strata.comparison import verdicts
from strata.comparison.contenders import Contender
from strata.comparison.verdicts import Judgement, Verdict
from strata.kbuild import engine
from strata.report import wording
from strata.system.engines import Engine
from strata.system.errors import StrataError

# Two give an interval too wide to show anything.
SEEDS = 3


@dataclass(frozen=True)
class Change:
    family: str
    judgement: Judgement


def cases_of(families: Sequence[Family], whole: Sequence[str] = ()) -> list[tuple[str, Case]]:
    """With their families' titles. Words in `whole` take, instead, each case that has one."""
    chosen = [
        (family.title, case.model_copy(update={"seeds": SEEDS}))
        for family in families
        for case in family.cases
        if (_has_one(f"{family.title}: {case.name}", whole) if whole else case.quick)
    ]
    if not chosen:
        raise StrataError(f"no family or case has {' or '.join(map(repr, whole))} in its name")
    return chosen


def _has_one(name: str, words: Sequence[str]) -> bool:
    return any(word.casefold() in name.casefold() for word in words)


def ours(without: str = "") -> Contender:
    """This tree's engine. It may lack one of `enum strata_mechanism`."""
    if not without:
        return Contender(scores.OURS, Engine.STRATA)
    known = engine.mechanisms()
    if without.upper() not in known:
        raise StrataError(f"there is no mechanism {without!r}; there are {', '.join(known)}")
    bit = 1 << known.index(without.upper())
    return Contender(scores.OURS, Engine.STRATA, boot=f"strata_disabled={bit}")


def changes(family: str, case: Case) -> Iterator[Change]:
    sides = scores.contest(case)
    if kills := verdicts.judge_kills(scores.OURS, sides):
        yield Change(family, kills)
    for name in (case.figure, case.tail) if case.tail else (case.figure,):
        if judgement := verdicts.against_best(scores.OURS, sides, scores.metric(name)):
            yield Change(family, judgement)


def report(found: Sequence[Change], since: str) -> str:
    rows = [
        [
            f"{each.family}: {each.judgement.case}",
            each.judgement.metric,
            wording.ratio(each.judgement),
            wording.interval(each.judgement),
            "" if each.judgement.verdict == Verdict.SAME else each.judgement.verdict,
        ]
        for each in found
    ]
    moved = sum(each.judgement.verdict != Verdict.SAME for each in found)
    table = tables.markdown(["Case", "Figure", "Ratio", "95% interval", "Moved"], rows)
    return f"{table}\n\n{moved} of {len(found)} figures moved beyond their noise since {since}."
