"""The tables of traces and patterns."""

from bench import cases, ideal, tables
from bench.lab import Lab
from bench.tables import markdown, misses, ratio
from strata.workloads import trace

PAGE_BYTES = 4096


def traces(lab: Lab) -> str:
    return tables.against_stock("Case", lab.compare("traces", cases.NINE), misses)


def textbook(lab: Lab) -> str:
    rows = []
    for name, runs in lab.compare("traces", cases.NINE).items():
        run = runs["strata"]
        capacity = int(run.parameters["limit"]) // PAGE_BYTES
        counts = ideal.misses(trace.accesses(run.parameters, run.seed), capacity)
        rows.append([name, *(f"{n:,} ({misses(run) / n:.2f})" for n in counts.values())])
    return markdown(["Case", *ideal.POLICIES], rows)


def sizes(lab: Lab) -> str:
    return tables.ratio_grid(
        {name: lab.compare("sizes", each) for name, each in cases.SIZES.items()}
    )


def mapped(lab: Lab) -> str:
    columns = {name: lab.compare("mapped", each) for name, each in cases.MAPPED.items()}
    overall = tables.Score.of(
        {
            f"{name}, {title}": ratio(runs, misses)
            for title, measured in columns.items()
            for name, runs in measured.items()
        }
    )
    return (
        f"{tables.ratio_grid(columns)}\n\nOver all the columns, the geometric mean is"
        f" {overall.mean_cell()} and the worst case {overall.worst_cell('.2f')}."
    )


def large(lab: Lab) -> str:
    return tables.against_stock("Case", lab.compare("large", cases.LARGE), misses)


def variants(lab: Lab) -> str:
    return tables.against_stock("Case", lab.compare("variants", cases.VARIANTS), misses)


def untuned(lab: Lab) -> str:
    return tables.against_stock("Case", lab.compare("untuned", cases.UNTUNED), misses)


def unseen(lab: Lab) -> str:
    return tables.against_stock("Case", lab.compare("unseen", cases.UNSEEN), misses)


def lts(lab: Lab) -> str:
    measured = lab.compare("lts", cases.NINE, linux="6.12")
    return tables.against_stock("Case", measured, misses)
