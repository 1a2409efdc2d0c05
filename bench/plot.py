"""docs/ratios.svg: a row for each family, with a dot for every case."""

import io

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator

from bench import scores, tables
from bench.card import Card, Family, Kind

_TICKS = (0.1, 0.25, 0.5, 0.7, 1, 1.4, 2, 4, 10)
# Okabe and Ito's colours, as in the lab's reports.
_AHEAD, _BEHIND = "#0072b2", "#d55e00"


@matplotlib.rc_context({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "strata"})
def svg(card: Card) -> str:
    kinds = {kind: [each for each in card.families if each.kind == kind] for kind in Kind}
    panels = {kind: families for kind, families in kinds.items() if families}
    heights = [len(families) for families in panels.values()]
    figure = Figure(figsize=(9, 1.6 + 0.24 * sum(heights)), layout="constrained")
    grid = figure.subplots(len(panels), sharex=True, height_ratios=heights, squeeze=False)
    for (axes,), (kind, families) in zip(grid, panels.items(), strict=True):
        axes.set_title(kind, fontsize=9)
        _draw(axes, families)
    key = "Strata's time over the better stock engine's. A dot is a case, and a bar the mean."
    figure.supxlabel(f"{key}\n{tables.stamp(card).replace('`', '')}", fontsize=8)
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return "<svg" + text.getvalue().partition("<svg")[2]


def _draw(axes: Axes, families: list[Family]) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(FixedLocator(_TICKS))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_locator(NullLocator())
    for row, family in enumerate(families):
        ratios = {each.case.name: each.ratio for each in scores.of_family(family)}
        colours = [_BEHIND if each > 1 else _AHEAD for each in ratios.values()]
        axes.scatter([*ratios.values()], [row] * len(ratios), 22, colours, alpha=0.7, linewidths=0)
        if mean := scores.mean(ratios.items()):
            axes.vlines(mean.value, row - 0.35, row + 0.35, color="black")
    axes.set_yticks(range(len(families)), [each.title for each in families])
    axes.set_ylim(len(families) - 0.5, -0.5)
    axes.axvline(1, color="#888", linewidth=0.8, zorder=0)
    axes.spines[["top", "right"]].set_visible(False)
