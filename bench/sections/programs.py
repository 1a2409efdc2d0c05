"""The tables of applications."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from bench import cases, ideal, pagetrace, tables
from bench.lab import ENGINES, Lab, Measured
from bench.tables import markdown, ratio
from strata import workloads
from strata.comparison import compare, verdicts
from strata.comparison.results import Result
from strata.comparison.runs import plan
from strata.machine.job import Job
from strata.system.engines import Engine
from strata.system.errors import StrataError

# A figure, and whether higher is better.
_RATIOS: dict[str, tuple[tables.Figure, bool]] = {
    "Ops/s ratio": (tables.throughput, True),
    "Misses ratio": (tables.misses_per_operation, False),
    "CPU ratio": (tables.cpu_per_operation, False),
}
_HEADINGS = [*(f"Ops/s, {engine}" for engine in ENGINES), *_RATIOS]


def applications(lab: Lab) -> str:
    measured = lab.compare("applications", cases.APPLICATIONS)
    seeds = _node_by_seed(lab)
    finished = [
        run
        for runs in (*measured.values(), *seeds.values())
        for run in runs.values()
        if not run.oom_kills
    ]
    programs = sorted({f"{k} {v}" for run in finished for k, v in run.programs.items()})
    averaged = measured | {"node": _mean_by_engine(seeds)}
    scores = [
        tables.score(averaged, figure, higher_is_better)
        for figure, higher_is_better in _RATIOS.values()
    ]
    rows = [_row(name, runs) for name, runs in averaged.items()]
    rows += tables.score_rows(scores, blanks=len(ENGINES))
    return "\n\n".join(
        [
            markdown(["Workload", *_HEADINGS], rows),
            f"Every run reclaimed at least {min(run.turnover or 0 for run in finished):.1f}"
            " times its limit while it was measured.",
            _own_figures(measured),
            f"Versions: {', '.join(programs)}.",
        ]
    )


def nvme(lab: Lab) -> str:
    return _servers(lab, "nvme")


def cloud(lab: Lab) -> str:
    return _servers(lab, "cloud")


def _servers(lab: Lab, disk: str) -> str:
    return _with_intervals({name: _on(lab, disk, each) for name, each in cases.ON_CLOUD.items()})


def other_programs(lab: Lab) -> str:
    return _with_intervals(
        {
            f"{name}, {disk}": _on(lab, disk, name)
            for name in cases.OTHER_PROGRAMS
            for disk in cases.DISKS
        }
    )


def _on(lab: Lab, disk: str, request: str) -> Measured:
    return lab.repeat(disk, request, cases.DISK_SEEDS, f"--disk={disk}")


def _with_intervals(by_seed: Mapping[str, Measured]) -> str:
    averaged = {name: _mean_by_engine(seeds) for name, seeds in by_seed.items()}
    rows = [[*_row(name, runs), _interval(by_seed[name])] for name, runs in averaged.items()]
    scores = [tables.score(averaged, *each) for each in _RATIOS.values()]
    rows += ([*row, ""] for row in tables.score_rows(scores, blanks=len(ENGINES)))
    headings = ["Workload", *_HEADINGS, "Ops/s ratio, 95% interval"]
    return f"{markdown(headings, rows)}\n\n{_own_figures(averaged)}"


def _interval(seeds: Measured) -> str:
    contest = {engine: [runs[engine] for runs in seeds.values()] for engine in ENGINES}
    judged = verdicts.against_best("strata", contest, verdicts.THROUGHPUT)
    if not (judged and judged.interval):
        raise StrataError(f"{contest['strata'][0].case} has no interval: too few runs finished")
    low, high = judged.interval
    return f"{low:.3f} to {high:.3f}"


def ideal_reads(lab: Lab) -> str:
    chosen = [next(workloads.parse(request)).on("cloud") for request in cases.ON_CLOUD.values()]
    runs = [*map(pagetrace.recording, plan(chosen, [Engine.CLASSIC], 1, Job.timeout_seconds))]
    out = lab.folder("ideal_reads")
    rows = []
    results = compare.execute(lab.kernel(), runs, out)
    for name, run, result in zip(cases.ON_CLOUD, runs, results, strict=True):
        trace = pagetrace.load(run, out)
        missed = ideal.misses(trace.pages, trace.capacity, trace.warm_up)
        reads = (count - trace.made for count in missed.values())
        cells = (f"{count:,} ({count / result.misses:.2f})" for count in reads)
        rows.append([name, f"{trace.capacity:,}", f"{result.misses:,.0f}", *cells])
    return markdown(["Workload", "Pages of memory", "classic", *ideal.POLICIES], rows)


def node_seeds(lab: Lab) -> str:
    seeds = _node_by_seed(lab)
    worst = (tables.score(seeds, *each).worst_cell() for each in _RATIOS.values())
    rows = [_row(name, runs) for name, runs in seeds.items()]
    rows.append(_row(tables.MEAN_OF_RUNS, _mean_by_engine(seeds)))
    rows.append([tables.WORST, *[""] * len(ENGINES), *worst])
    return markdown(["Run", *_HEADINGS], rows)


def _node_by_seed(lab: Lab) -> Measured:
    return lab.repeat("applications", cases.APPLICATIONS["node"], cases.NODE_SEEDS)


def _mean_by_engine(seeds: Measured) -> dict[str, Result]:
    return {engine: _mean([runs[engine] for runs in seeds.values()]) for engine in ENGINES}


def _mean(runs: Sequence[Result]) -> Result:
    """Of the fields that the tables use. An engine that was killed once counts as killed."""
    fields = ("throughput", "operations", "pages_read", "pages_swapped_in", "cpu_seconds")
    means = {name: fmean(getattr(run, name) or 0 for run in runs) for name in fields}
    kills = sum(run.oom_kills for run in runs)
    extra = {} if kills else {key: fmean(run.extra[key] for run in runs) for key in runs[0].extra}
    return runs[0].model_copy(update={**means, "extra": extra, "oom_kills": kills})


def _row(name: str, runs: Mapping[str, Result]) -> list[str]:
    return [
        name,
        *(tables.cell(runs[engine], _rounded_throughput, ",g") for engine in ENGINES),
        *(f"{ratio(runs, *each):.3f}" for each in _RATIOS.values()),
    ]


def _rounded_throughput(run: Result) -> float:
    return float(f"{tables.throughput(run):.5g}")


def _own_figures(measured: Measured) -> str:
    rows = (
        [f"{name}: {title}", *figures]
        for name, runs in measured.items()
        for title, *figures in tables.own_figures(runs)
        if name != "node"  # It has a table of its own.
    )
    return markdown(["The workloads' own figures", *ENGINES], rows)


def node_heat(lab: Lab) -> str:
    engines = [*ENGINES, "strata-noheat", "classic-heat"]
    runs = lab.compare("applications", {"node": "node"}, engines)["node"]
    histogram = (
        [bucket, *(f"{run.details.get(bucket, 0):.0f}" for run in runs.values())]
        for bucket in runs["strata"].details
    )
    return markdown(["", *engines], [*tables.own_figures(runs), *histogram])


def node_crowd(lab: Lab) -> str:
    columns = {
        "Requests a second": (tables.throughput, ".1f"),
        "P99, ms": (tables.own("P99 ms"), ",.0f"),
        "Jain's index": (tables.own("Jain's index"), ".4f"),
    }
    return tables.by_engine("Servers", lab.compare("applications", cases.NODE_CROWD), columns)


def compile_sweep(lab: Lab) -> str:
    measured = lab.compare("compile", cases.COMPILE_SWEEP, ["strata"])
    runs = [each["strata"] for each in measured.values()]
    rows = [
        ["File pages read", *(f"{run.pages_read:,}" for run in runs)],
        ["Pages swapped in", *(f"{run.pages_swapped_in:,}" for run in runs)],
        ["System seconds", *(f"{run.system_seconds:.2f}" for run in runs)],
    ]
    return markdown(["Swappiness", *measured], rows)
