"""Swappiness and OOM kills, on both series."""

from collections.abc import Sequence

from bench import cases, tables
from bench.lab import ENGINES, STOCK, Lab, Measured
from bench.tables import markdown

SERIES = ("7.3", "6.12")


def swappiness(lab: Lab) -> str:
    rows = []
    for linux in SERIES:
        measured = lab.compare(f"swappiness-{linux}", cases.SWAPPINESS, ["strata"], linux=linux)
        shares = (runs["strata"].extra["anon %"] for runs in measured.values())
        rows.append([linux, *(f"{share:.1f}%" for share in shares)])
    return markdown(["Swappiness", *cases.SWAPPINESS], rows)


def dirty_writer(lab: Lab) -> str:
    return tables.survival(_on_both_series(lab, cases.DIRTY_WRITER, ENGINES))


def aging_oom(lab: Lab) -> str:
    ours = _on_both_series(lab, cases.AGING_OOM, ["strata"])
    theirs = _on_both_series(lab, cases.SHORT_AGING_OOM, STOCK)
    return f"{tables.survival(ours)}\n\n{tables.survival(theirs)}"


def _on_both_series(lab: Lab, by_version: cases.Cases, engines: Sequence[str]) -> Measured:
    return {
        f"{linux}, cgroup {version}": runs
        for linux in SERIES
        for version, runs in lab.compare(
            f"oom-{linux}", by_version, engines, ["--yield"], linux
        ).items()
    }
