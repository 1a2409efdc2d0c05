"""One function for each marked block of docs/results.md. It measures, and returns the block."""

from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import geometric_mean

from bench import cases, ideal, tables, top
from bench.lab import ENGINES, STOCK, Lab, Measured, without
from bench.tables import markdown, misses, own, ratio
from strata.comparison.results import Result
from strata.report import plots
from strata.system.engines import Engine
from strata.workloads import trace

PAGE_BYTES = 4096
SERIES = ("7.3", "6.12")
PLOT = Path(__file__).parent.parent / "docs/ratios.svg"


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
    mean = geometric_mean(
        ratio(runs, misses) for each in columns.values() for runs in each.values()
    )
    return f"{tables.ratio_grid(columns)}\n\nThe geometric mean of all twelve is **{mean:.3f}**."


def large(lab: Lab) -> str:
    return tables.against_stock("Case", lab.compare("large", cases.LARGE), misses, with_mean=False)


def held_out(lab: Lab) -> str:
    return tables.against_stock("Case", lab.compare("held-out", cases.HELD_OUT), misses)


def lts(lab: Lab) -> str:
    measured = lab.compare("lts", cases.NINE, linux="6.12")
    return tables.against_stock("Case", measured, misses)


def applications(lab: Lab) -> str:
    measured = lab.compare("applications", cases.APPLICATIONS)
    rows = [
        [
            name,
            *(tables.cell(runs[engine], _rounded_throughput, ",g") for engine in ENGINES),
            f"{ratio(runs, tables.throughput, higher_is_better=True):.3f}",
            f"{ratio(runs, tables.misses_per_operation):.3f}",
            f"{ratio(runs, _cpu_per_operation):.3f}",
        ]
        for name, runs in measured.items()
    ]
    headings = [*(f"Ops/s, {engine}" for engine in ENGINES), "Ops/s ratio", "Misses ratio"]
    mean = geometric_mean(
        ratio(runs, tables.throughput, higher_is_better=True)
        for name, runs in measured.items()
        if name != "mongodb"
    )
    every_run = [run for runs in measured.values() for run in runs.values() if not run.oom_kills]
    programs = sorted({f"{k} {v}" for run in every_run for k, v in run.programs.items()})
    _plot(measured, lab.compare("traces", cases.NINE))
    return "\n\n".join(
        [
            markdown(["Workload", *headings, "CPU ratio"], rows),
            f"The geometric mean of the throughput ratios, without `mongodb`, is **{mean:.3f}**."
            f" Every run\nreclaimed at least {min(run.turnover or 0 for run in every_run):.1f}"
            " times its limit while it was measured.",
            _own_figures(measured),
            f"Versions: {', '.join(programs)}.",
        ]
    )


def _rounded_throughput(run: Result) -> float:
    return float(f"{tables.throughput(run):.5g}")


def _cpu_per_operation(run: Result) -> float:
    return (run.cpu_seconds or 0) / (run.operations or 1)


def _own_figures(measured: Measured) -> str:
    rows = (
        [f"{name}: {title}", *figures]
        for name, runs in measured.items()
        for title, *figures in tables.own_figures(runs)
        if name != "node"  # It has a table of its own.
    )
    return markdown(["The workloads' own figures", *ENGINES], rows)


def _plot(programs: Measured, replays: Measured) -> None:
    # A replay's throughput is set by its pauses.
    named = [
        run.model_copy(update={"case": name} | ({"throughput": None} if name in replays else {}))
        for name, runs in (programs | replays).items()
        for run in runs.values()
    ]
    svg = plots.ratios(named) or ""
    PLOT.write_text(svg[svg.index("<svg") :])


def node_heat(lab: Lab) -> str:
    engines = [*ENGINES, "strata-noheat", "classic-heat"]
    runs = lab.compare("applications", {"node": "node"}, engines)["node"]
    histogram = (
        [bucket, *(f"{run.details.get(bucket, 0):.0f}" for run in runs.values())]
        for bucket in runs["strata"].details
    )
    return markdown(["", *engines], [*tables.own_figures(runs), *histogram])


def compile_sweep(lab: Lab) -> str:
    measured = lab.compare("compile", cases.COMPILE_SWEEP, ["strata"])
    runs = [each["strata"] for each in measured.values()]
    rows = [
        ["File pages read", *(f"{run.pages_read:,}" for run in runs)],
        ["Pages swapped in", *(f"{run.pages_swapped_in:,}" for run in runs)],
        ["System seconds", *(f"{run.system_seconds:.2f}" for run in runs)],
    ]
    return markdown(["Swappiness", *measured], rows)


def costs(lab: Lab) -> str:
    measured = lab.compare("costs", cases.COSTS)
    figure = own("instructions a page")
    return tables.against_stock("Instructions for a page", measured, figure, with_mean=False)


def locks(lab: Lab) -> str:
    columns = {
        "Rmap walks": (own("rmap walks a page"), ".2f"),
        "`lru_lock` holds": (own("lru_lock holds a page"), ".3f"),
        "Instructions under it": (own("instructions under lru_lock a page"), ",.0f"),
    }
    measured = lab.compare("locks", cases.PROFILED, options=["--profile"])
    return tables.by_engine("For each reclaimed page", measured, columns)


def rules(lab: Lab) -> str:
    titles = {
        "EARLY_EVICTION": "Eviction from probation",
        "FREQUENCY": "Decaying frequency",
        "ADMISSION": "Admission",
        "FILLING": "Filling",
        "TIERS": "Tiers",
    }
    measured = lab.compare("traces", cases.RULE_ABLATION, ["strata"], [*map(without, titles)])
    return tables.ablation(measured, titles, {"": misses})


def aging(lab: Lab) -> str:
    titles = {
        "TYPE_FEEDBACK": "Feedback between anon and file",
        "LOOK_AROUND": "Look-around",
        "BLOOM": "The Bloom filter",
        "SKIP_IDLE_MM": "Skipping idle processes",
    }
    measured = lab.compare("aging", cases.AGING_ABLATION, ["strata"], [*map(without, titles)])
    figures = {": misses": tables.misses_per_operation, ": CPU": _cpu_per_operation}
    return tables.ablation(measured, titles, figures)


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
        for version, runs in lab.compare(f"oom-{linux}", by_version, engines, linux=linux).items()
    }


def hot_tenant(lab: Lab) -> str:
    measured = lab.compare("heat", cases.HOT_TENANT, ["strata", "classic-heat", *STOCK])
    return tables.by_contender("Settings", measured, own("hot pages"))


def role_swap(lab: Lab) -> str:
    swap = {"Turnovers of memory": "tenants:shape=swap"}
    measured = lab.compare("heat", swap, ["strata", "classic-heat"])
    return tables.by_contender("Recovery", measured, own("recovery turnovers"), ".2f")


def equal_tenants(lab: Lab) -> str:
    columns = {
        "Reads a second": (tables.throughput, ",.0f"),
        "Jain's index": (own("Jain's index"), ".4f"),
    }
    return tables.by_engine("Tenants", lab.compare("heat", {"32": "tenants:shape=equal"}), columns)


def many_cgroups(lab: Lab) -> str:
    columns = {
        "Direct reclaim, µs": (own("direct us"), ",.0f"),
        "Direct, ns a page": (own("direct ns/page"), ",.0f"),
        "kswapd, ns a page": (own("kswapd ns/page"), ",.0f"),
    }
    return tables.by_engine("Cgroups", lab.compare("heat", cases.MANY_CGROUPS), columns)


def top_refresh(lab: Lab) -> str:
    rows = []
    for name in ENGINES:
        times = [
            f"{each:.2f}" for each in top.refresh_seconds(Engine(name), lab.out / "top" / name)
        ]
        rows.append([name, *times, "-"][:3])
    return markdown(["Engine", "Refresh, s", "With `--age`, s"], rows)


SECTIONS: dict[str, Callable[[Lab], str]] = {
    section.__name__: section
    for section in (
        *(traces, textbook, sizes, mapped, large, held_out, lts),
        *(applications, node_heat, compile_sweep, costs, locks, rules, aging),
        *(swappiness, dirty_writer, aging_oom, hot_tenant, role_swap, equal_tenants, many_cgroups),
        top_refresh,
    )
}
