"""The memory that each application needs under each engine."""

from bench import cases, tables
from bench.lab import ENGINES, STOCK, Lab


def memory_needed(lab: Lab) -> str:
    options = ("--disk=cloud", f"--precision={cases.SIZING_PRECISION}")
    needs = {
        name: lab.size(f"memory_needed/{name}", request, *options)
        for name, request in cases.ON_CLOUD.items()
    }
    ratios = {name: need["strata"] / min(need[e] for e in STOCK) for name, need in needs.items()}
    rows = [
        [name, *(f"{need[e] / 2**20:,g}" for e in ENGINES), f"{1 - r:.0%}", f"{r:.3f}"]
        for (name, need), r in zip(needs.items(), ratios.values(), strict=True)
    ]
    rows += tables.score_rows([tables.Score.of(ratios)], blanks=len(ENGINES) + 1)
    return tables.markdown(["MiB needed", *ENGINES, "Saved", "Ratio"], rows)
