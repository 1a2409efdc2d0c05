"""The tables of ordinary work."""

from bench import cases, tables
from bench.lab import ENGINES, Lab
from bench.tables import cell, markdown, misses, own, ratio

_ELAPSED = "elapsed us"


def ordinary(lab: Lab) -> str:
    # Misses get no ratio, since a stock engine often has next to none.
    measured = lab.compare("ordinary", cases.ORDINARY)
    rows = [
        [name, *(cell(runs[each], misses) for each in ENGINES), f"{ratio(runs, own(_ELAPSED)):.3f}"]
        for name, runs in measured.items()
    ]
    rows += tables.score_rows([tables.score(measured, own(_ELAPSED))], blanks=len(ENGINES))
    figures = (
        [f"{name}: {title}", *cells]
        for name, runs in measured.items()
        for title, *cells in tables.own_figures(runs)
        if title != _ELAPSED
    )
    headings = ["Case", *(f"Misses, {each}" for each in ENGINES), "Time ratio"]
    return f"{markdown(headings, rows)}\n\n{markdown(['Own figures', *ENGINES], figures)}"
