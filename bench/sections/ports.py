"""A subset of the cases, on another series and another architecture."""

from bench import cases, tables
from bench.lab import Lab
from strata.comparison.results import Result


def _time(run: Result) -> float:
    """Where a workload times itself, that is finer than the lab's hundredths of a second."""
    return run.extra.get("elapsed us") or 1 / tables.throughput(run)


def ports(lab: Lab) -> str:
    columns = {}
    for port, (linux, arch) in cases.PORTS.items():
        options = [f"--arch={arch}"]
        measured = lab.compare(f"ports/{port}", cases.PORTED, options=options, linux=linux)
        columns[f"Time on {port}"] = measured, _time
        columns[f"Misses on {port}"] = measured, tables.misses_per_operation
    rows = [
        [name, *(f"{tables.ratio(runs[name], figure):.3f}" for runs, figure in columns.values())]
        for name in cases.PORTED
    ]
    rows += tables.score_rows([tables.score(*column) for column in columns.values()])
    return tables.markdown(["Ratio", *columns], rows)
