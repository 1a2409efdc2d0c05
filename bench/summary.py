"""The headline figures. They are read from the page's tables, so they cannot differ from them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from statistics import geometric_mean

from bench import cases, document, provenance, tables


@dataclass(frozen=True)
class Family:
    title: str
    ratios: dict[str, float]
    mean: float
    higher_is_better: bool = False
    # Where its table was measured.
    commits: str = ""

    def ends(self) -> tuple[str, str]:
        """The names of its best case and its worst."""
        ranked = sorted(self.ratios, key=self.ratios.__getitem__, reverse=self.higher_is_better)
        return ranked[0], ranked[-1]

    def label(self, case: str) -> str:
        return f"{self.ratios[case]:.2f} ({case})"


@dataclass(frozen=True)
class Summary:
    time: list[Family]
    misses: list[Family]
    throughput: list[Family]
    stamp: str

    def markdown(self) -> str:
        parts = (_table(title, families) for title, families in self.panels().items())
        return "\n\n".join([*parts, self.stamp])

    def panels(self) -> dict[str, list[Family]]:
        return {
            "Time (lower is better)": self.time,
            "Misses (lower is better)": self.misses,
            "Throughput (higher is better)": self.throughput,
        }


def read(blocks: Mapping[str, str]) -> Summary:
    used: list[str] = []

    def column(title: str, block: str, heading: str = "Ratio", higher: bool = False) -> Family:
        used.append(blocks[block])
        family = _family(title, document.first_table(blocks[block])[heading], higher)
        commits = ", ".join(f"`{each}`" for each in provenance.commits_of([blocks[block]]))
        return replace(family, commits=commits)

    time = [
        column(f"Ordinary work, {len(cases.ORDINARY)} cases", "ordinary", "Time ratio"),
        column(f"Unequal costs, {len(cases.UNEQUAL)} cases", "unequal", "Time ratio"),
        *(column(f"Ten cases on {port}", "ports", f"Time on {port}") for port in cases.PORTS),
    ]
    nine = column("Nine traces by `read()`, in 64 MiB", "traces")
    mapped = [column(heading, "mapped", heading) for heading in cases.MAPPED]
    misses = [
        nine,
        _part("The eight without the loop", nine, leaving=["loop"]),
        _part("The five published ones", nine, leaving=cases.PATTERNS),
        *(column(f"The nine, with {heading}", "sizes", heading) for heading in cases.SIZES),
        column("The nine, on Linux 6.12", "lts"),
        column("Seven variants of them", "variants"),
        column("Eight published traces that it was not tuned on", "untuned"),
        column("Six more, first run on the finished engine", "unseen"),
        _joined("Four patterns, mapped or anonymous", mapped),
        column("Four patterns, in 1.5 GiB", "large"),
        column(f"A hot tenant beside streams, {len(cases.HOT_TENANT)} settings", "hot_tenant"),
        column("Ten application loads", "applications", "Misses ratio"),
    ]
    throughput = [
        column("Ten application loads", "applications", "Ops/s ratio", higher=True),
        *(
            column(f"{title}, five runs each", block, "Ops/s ratio", higher=True)
            for block, title in (
                ("nvme", "Seven servers on NVMe"),
                ("cloud", "Seven servers on a cloud volume"),
                ("other_programs", "Four other programs on both"),
            )
        ),
    ]
    return Summary(time, misses, throughput, provenance.joint_stamp(used))


def _family(title: str, cells: Mapping[str, str], higher_is_better: bool) -> Family:
    # A cell is a ratio, or a count with its ratio in brackets.
    ratios = {name: float(re.findall(r"\d+\.\d+", cell)[0]) for name, cell in cells.items()}
    del ratios[tables.WORST]
    mean = ratios.pop(tables.MEAN if tables.MEAN in ratios else tables.MEAN_OF_RUNS)
    return Family(title, ratios, mean, higher_is_better)


def _part(title: str, whole: Family, leaving: Iterable[str]) -> Family:
    """To stand under the whole, and show how much its mean owes to a few cases."""
    ratios = {name: ratio for name, ratio in whole.ratios.items() if name not in leaving}
    return replace(whole, title=title, ratios=ratios, mean=geometric_mean(ratios.values()))


def _joined(title: str, columns: list[Family]) -> Family:
    """The columns are of one table, so their means weigh the same."""
    ratios = {f"{name}, {each.title}": r for each in columns for name, r in each.ratios.items()}
    mean = geometric_mean(each.mean for each in columns)
    return Family(title, ratios, mean, commits=columns[0].commits)


def _table(title: str, families: list[Family]) -> str:
    rows = []
    for family in families:
        best, worst = map(family.label, family.ends())
        rows.append([family.title, f"**{family.mean:.2f}**", worst, best, family.commits])
    return tables.markdown([title, "Mean", tables.WORST, "Best case", "Commit"], rows, labels=5)
