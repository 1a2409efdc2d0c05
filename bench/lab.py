"""Running `strata compare`, and naming its results as the tables do."""

import json
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from bench import document, provenance
from bench.cases import Cases
from strata.comparison import results, verdicts
from strata.comparison.results import Result
from strata.kbuild import build, engine, source
from strata.kbuild.recipe import Recipe

# By the case's name, and then by the contender's.
Measured = dict[str, dict[str, Result]]

STOCK = ("mglru", "classic")
ENGINES = ("strata", *STOCK)


class NoTracesError(Exception):
    """A table lacks a published trace. It is skipped whole, or its mean would leave that out."""


@dataclass(frozen=True)
class Lab:
    traces: Path | None
    out: Path
    commit: str
    # Whether another commit's runs of the stock engines will do.
    reuses_stock: bool = False
    # The releases of the kernels that have run, and the commits whose stock runs were taken.
    releases: set[str] = field(default_factory=set)
    lenders: set[str] = field(default_factory=set)

    def folder(self, name: str) -> Path:
        """Each commit has its own, so a stored run is not credited to a later one."""
        return self.out / self.commit / name

    def kernel(self, debug: bool = False) -> build.Kernel:
        """For a section that boots its own guests."""
        kernel = build.build(source.get("7.3", print), recipe=Recipe(debug=debug))
        self.releases.add(kernel.release)
        return kernel

    def compare(
        self,
        folder: str,
        cases: Cases,
        engines: Sequence[str] = ENGINES,
        options: Sequence[str] = (),
        linux: str = "7.3",
    ) -> Measured:
        """Runs that `folder` holds already are not repeated."""
        runs = self._run(folder, list(cases.values()), engines, [f"--linux={linux}", *options])
        return {
            name: {contender: run for contender, (run,) in contest.items()}
            for name, contest in zip(cases, verdicts.contests(runs).values(), strict=True)
        }

    def repeat(self, folder: str, request: str, seeds: int, *options: str) -> Measured:
        """Each seed as a case."""
        measured: Measured = {}
        options = ("--linux=7.3", f"--runs={seeds}", *options)
        for run in self._run(folder, [request], ENGINES, options):
            measured.setdefault(f"seed {run.seed}", {})[run.contender] = run
        return measured

    def size(self, folder: str, request: str, *options: str) -> dict[str, int]:
        """The least limit for each engine, in bytes."""
        command = [sys.executable, "-m", "strata", "size", "--json", "--linux=7.3"]
        command += [f"--out={self.folder(folder)}", *options, request]
        found = json.loads(subprocess.check_output(command))
        self.releases.update(
            run.kernel for run in results.load_folder(self.folder(folder)).values()
        )
        return {name: found["engines"][name]["limit_bytes"] for name in ENGINES}

    def _run(
        self, folder: str, requests: Sequence[str], engines: Sequence[str], options: Sequence[str]
    ) -> list[Result]:
        stock = [name for name in engines if name in STOCK]
        others = [name for name in engines if name not in STOCK]
        if self.reuses_stock and stock and others:
            ours = self._measure(folder, requests, others, options)
            if theirs := self.stored_beside(ours, folder, stock):
                return ours + theirs
        return self._measure(folder, requests, engines, options)

    def stored_beside(self, ours: list[Result], folder: str, stock: list[str]) -> list[Result]:
        """One commit's runs of `stock` in all the settings of `ours`, or none."""
        wanted = {(_setting(run), name) for run in ours for name in stock}
        for path in sorted(self.out.glob(f"*/{folder}")):
            if not provenance.has_same_guests(document.ROOT, path.parent.name):
                continue
            stored = results.load_folder(path).values()
            found = [run for run in stored if (_setting(run), run.contender) in wanted]
            if len(found) == len(wanted):
                self.lenders.add(path.parent.name)
                return found
        return []

    def _measure(
        self, folder: str, requests: Sequence[str], engines: Sequence[str], options: Sequence[str]
    ) -> list[Result]:
        files = re.findall(r"TRACES/([^,\s]+)", " ".join(requests))
        if not all(self.traces and (self.traces / file).exists() for file in files):
            raise NoTracesError
        command = [sys.executable, "-m", "strata", "compare", "--json"]
        command += [f"--out={self.folder(folder)}", *(f"--engine={name}" for name in engines)]
        command += options
        command += [request.replace("TRACES", str(self.traces)) for request in requests]
        runs = TypeAdapter(list[Result]).validate_json(subprocess.check_output(command))
        self.releases.update(run.kernel for run in runs)
        return runs


def _setting(run: Result) -> str:
    same = {"case", "parameters", "seed", "disk", "programs", "kernel", "config_hash", "machine"}
    return run.model_dump_json(include=same)


def without(mechanism: str) -> str:
    """The option for a contender that lacks one of `enum strata_mechanism`, and bears its name."""
    body = engine.files()["mm/strata/strata.h"].partition("enum strata_mechanism {")[2]
    bit = re.findall(r"STRATA_(\w+),", body).index(mechanism)
    return f"--contender={mechanism}:engine=strata,boot=strata_disabled={1 << bit}"
