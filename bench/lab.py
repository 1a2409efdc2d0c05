"""Running `strata compare`, and naming its results as the tables do."""

import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from bench.cases import Cases
from strata.comparison import verdicts
from strata.comparison.results import Result
from strata.kbuild import engine

# By the case's name, and then by the contender's.
Measured = dict[str, dict[str, Result]]

STOCK = ("mglru", "classic")
ENGINES = ("strata", *STOCK)


@dataclass(frozen=True)
class Lab:
    traces: Path
    out: Path

    def compare(
        self,
        folder: str,
        cases: Cases,
        engines: Sequence[str] = ENGINES,
        options: Sequence[str] = (),
        linux: str = "7.3",
    ) -> Measured:
        """Runs that `folder` holds already are not repeated."""
        requests = [request.replace("TRACES", str(self.traces)) for request in cases.values()]
        command = [sys.executable, "-m", "strata", "compare", "--json", f"--linux={linux}"]
        command += [f"--out={self.out / folder}", *(f"--engine={name}" for name in engines)]
        printed = subprocess.check_output([*command, *options, *requests])
        contests = verdicts.contests(TypeAdapter(list[Result]).validate_json(printed))
        return {
            name: {contender: run for contender, (run,) in contest.items()}
            for name, contest in zip(cases, contests.values(), strict=True)
        }


def without(mechanism: str) -> str:
    """The option for a contender that lacks one of `enum strata_mechanism`, and bears its name."""
    body = engine.files()["mm/strata/strata.h"].partition("enum strata_mechanism {")[2]
    bit = re.findall(r"STRATA_(\w+),", body).index(mechanism)
    return f"--contender={mechanism}:engine=strata,boot=strata_disabled={1 << bit}"
