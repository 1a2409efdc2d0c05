"""The scorecard as Markdown tables."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from bench import scores
from bench.card import Card, Case, Family, Kind
from bench.scores import Mean, Score
from strata.comparison import verdicts
from strata.comparison.results import Result
from strata.report import wording

_ENGINES = {"strata": "Strata", "mglru": "MGLRU", "classic": "Classic"}


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A column with nothing in it is left out."""
    columns = [each for each in zip(headings, *rows, strict=True) if any(each[1:])]
    first, *rest = (f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
    return "\n".join([first, "|---|" + "--:|" * (len(columns) - 1), *rest])


def summary(families: Iterable[Family]) -> str:
    rows = []
    for family in families:
        scored = scores.of_family(family)
        time = scores.mean((each.case.name, each.ratio) for each in scored)
        tail = scores.mean((each.case.name, each.tail) for each in scored)
        rows.append([family.title, *_mean_and_worst(time), *_mean_and_worst(tail)])
    return markdown(["Ratio to stock", "Mean", "Worst case", "Tail, mean", "Tail, worst"], rows)


def stamp(card: Card) -> str:
    releases = sorted({run.kernel for run in card.runs()}, reverse=True)
    return f"Measured at commit `{card.commit}`, on Linux {listed(releases)}."


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def page(card: Card) -> str:
    return "\n\n".join(_parts(card))


def _parts(card: Card) -> Iterator[str]:
    yield stamp(card)
    for kind in Kind:
        if families := [family for family in card.families if family.kind == kind]:
            yield f"## {kind}"
            for family in families:
                yield from filter(None, [f"### {family.title}", family.note, _table(family)])
    yield "## The host"
    minutes = {
        tier: sum(_host_seconds(each) for each in card.families if each.tier == tier) / 60
        for tier in sorted({family.tier for family in card.families})
    }
    costs = listed([f"{taken:.0f} for tier {tier}" for tier, taken in minutes.items()])
    programs = ", ".join(f"{name} {version}" for name, version in sorted(card.programs.items()))
    yield f"{card.machine}. Minutes of one core for Strata's runs: {costs}."
    yield f"Programs: {programs}."


def _host_seconds(family: Family) -> float:
    runs = (run for case in family.cases for run in case.runs)
    return sum(run.host_seconds or 0 for run in runs if not run.baseline)


def _table(family: Family) -> str:
    scored = scores.of_family(family)
    means = (
        scores.mean((each.case.name, getattr(each, name)) for each in scored)
        for name in ("ratio", "tail", "misses")
    )
    time, tail, misses = (
        f"**{each.value:.2f}**, {each.worst:.2f}" if each else "" for each in means
    )
    foot = ["**Mean**, and worst", *[""] * (1 + len(_ENGINES)), time, "", tail, misses, ""]
    headings = ["Case", "Figure", *_ENGINES.values(), "Ratio", "95% interval", "Tail", "Misses"]
    return markdown([*headings, "Also"], [*map(_row, scored), foot])


def _row(score: Score) -> list[str]:
    case, sides = score.case, scores.contest(score.case)
    title, figure = _shown(case)
    also = scores.metric(case.also)
    return [
        case.name,
        title,
        *(_cell(sides[name], figure) for name in _ENGINES),
        f"{score.ratio:.2f}{'†' * score.met_a_pause}",
        wording.interval(score.judgement) if score.judgement.interval else "",
        "" if score.tail is None else f"{score.tail:.2f}",
        f"{score.misses:.2f}",
        case.also and f"{also.title}: {' / '.join(_cell(sides[n], also) for n in _ENGINES)}",
    ]


def _shown(case: Case) -> tuple[str, verdicts.Metric]:
    """A run that is one operation has a time, and others a rate."""
    if case.figure:
        return case.figure, scores.metric(case.figure)
    if fmean(run.operations or 1 for run in case.runs) == 1:
        return "seconds", scores.metric("seconds")
    return f"{case.runs[0].unit}/s", verdicts.THROUGHPUT


def _cell(runs: Sequence[Result], figure: verdicts.Metric) -> str:
    value = verdicts.mean(runs, figure.read)
    return "killed" if value is None else wording.number(value)


def _mean_and_worst(mean: Mean | None) -> list[str]:
    return [f"**{mean.value:.2f}**", f"{mean.worst:.2f} ({mean.worst_case})"] if mean else ["", ""]
