"""docs/ratios.svg: the summary, with a dot for every case."""

import io
import textwrap

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from bench.summary import Family, Summary

_TICKS = (0.25, 0.35, 0.5, 0.7, 1, 1.4)
# Okabe and Ito's colours, as in the lab's reports.
_AHEAD, _BEHIND = "#0072b2", "#d55e00"


@matplotlib.rc_context({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "strata"})
def svg(summary: Summary) -> str:
    panels = summary.panels()
    heights = [len(families) for families in panels.values()]
    figure = Figure(figsize=(10, 1.6 + 0.24 * sum(heights)), layout="constrained")
    column = figure.subplots(len(panels), sharex=True, height_ratios=heights)
    for axes, (title, families) in zip(column, panels.items(), strict=True):
        axes.set_title(title, fontsize=9)
        _draw(axes, families)
    key = "Strata over the better stock engine. A dot is a case, orange if lost. A bar is the mean."
    stamp = textwrap.fill(summary.stamp.replace("`", ""), 150)
    figure.supxlabel(f"{key}\n{stamp}", fontsize=8)
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return "<svg" + text.getvalue().partition("<svg")[2]


def _draw(axes: Axes, families: list[Family]) -> None:
    for row, family in enumerate(families):
        ratios = list(family.ratios.values())
        lost = (each < 1 if family.higher_is_better else each > 1 for each in ratios)
        colours = [_BEHIND if each else _AHEAD for each in lost]
        axes.scatter(ratios, [row] * len(ratios), s=22, c=colours, alpha=0.7, linewidths=0)
        axes.vlines(family.mean, row - 0.35, row + 0.35, color="black")
    axes.set_yticks(range(len(families)), [each.title.replace("`", "") for each in families])
    axes.set_ylim(len(families) - 0.5, -0.5)
    axes.set_xscale("log")
    axes.set_xticks(_TICKS, [f"{tick:g}" for tick in _TICKS])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.axvline(1, color="#888", linewidth=0.8, zorder=0)
    axes.spines[["top", "right"]].set_visible(False)
    figures = [f"mean {each.mean:.2f}, worst {each.label(each.ends()[1])}" for each in families]
    margin = axes.secondary_yaxis("right")
    margin.set_yticks(range(len(families)), figures)
    margin.tick_params(length=0)
    margin.spines["right"].set_visible(False)
