"""A checkout whose scorecard is measured by made-up guests."""

import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from click.testing import CliRunner
from records import result

from bench import card, cases, command, measuring, publishing
from bench.card import Case, Family, Kind
from strata.comparison import compare, results
from strata.kbuild import engine, series
from strata.kbuild.build import Kernel
from strata.workloads import programs

CHECKOUT = Path(__file__).parents[1]
FIO = Case(name="fio", request="fio", disk="cloud", quick=True)
RING = Case(name="ring", request="ordinary:case=journal", seeds=1, also="pages_read")
FAMILIES = (
    Family(title="Servers", kind=Kind.REAL, cases=(FIO,)),
    Family(
        title="Loops", kind=Kind.SYNTHETIC, cases=(RING, FIO.model_copy(update={"quick": False}))
    ),
    Family(title="Large", kind=Kind.SYNTHETIC, tier=2, cases=(Case(name="log", request="log"),)),
)


@dataclass
class Checkout:
    root: Path
    # Seconds for an operation, by the contender's name.
    times: dict = field(default_factory=lambda: {"strata": 0.5, "mglru": 1, "classic": 2})
    booted: list = field(default_factory=list)
    after_each_boot: object = lambda: None

    def set_up(self, monkeypatch):
        shutil.copytree(CHECKOUT / "kernel", self.root / "kernel")
        (self.root / "docs").mkdir()
        for page in (publishing.PAGE, publishing.README):
            shutil.copyfile(CHECKOUT / page, self.root / page)
        self.git("init")
        self.commit()
        monkeypatch.setattr(publishing, "ROOT", self.root)
        monkeypatch.setattr(cases, "FAMILIES", FAMILIES)
        monkeypatch.setattr(measuring, "_kernel", self._kernel)
        monkeypatch.setattr(programs, "supply", lambda *_: programs.Supplies(versions={"fio": "3"}))
        monkeypatch.setattr(compare, "_measure", self._measure)
        monkeypatch.setattr(compare, "_fitting", lambda _: 1)
        monkeypatch.setattr(command.signal, "signal", lambda *_: None)

    def git(self, *words):
        who = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        return subprocess.check_output(["git", "-C", self.root, *who, *words], text=True).strip()

    def commit(self):
        self.git("add", ".")
        self.git("commit", "-m", "A change")

    def edit(self, pattern):
        for path in self.root.glob(f"kernel/{pattern}"):
            path.write_text(f"\n{path.read_text()}")

    def run(self, *words):
        self.booted.clear()
        return CliRunner().invoke(command.main, words, catch_exceptions=False)

    def card(self):
        return card.load(self.root / publishing.CARD)

    def text(self, page):
        return (self.root / page).read_text()

    def _kernel(self, platform, root):
        root = self.root / "kernel" if root == engine.ROOT else root
        on, off = (
            each(series.NEWEST_FIRST[0], root) + repr(platform)
            for each in (engine.identity, engine.identity_when_off)
        )
        return Kernel(Path(), "9.9.9", on, key_when_off=off)

    def _measure(self, ready, cancel):
        self.after_each_boot()
        side, seed = ready.run.contender, ready.job.seed
        self.booted.append(side.name)
        time = self.times.get(side.name, 1)
        time = time[seed - 1] if isinstance(time, list) else time
        known = [each for family in cases.FAMILIES for each in family.cases]
        titles = {name for each in known for name in (each.figure, each.tail, each.also)}
        given = {"case": ready.run.case.label, "parameters": ready.run.case.values, "seed": seed}
        given |= {"contender": side.name, "baseline": side.is_baseline, "kernel": "9.9.9"}
        given |= {"extra": dict.fromkeys(titles, time or 0), "oom_kills": time is None}
        made = result(side.engine, 1000, time and 1 / time, **given)
        ready.out.mkdir(exist_ok=True)
        results.store(made, ready.out / "run.json")
        return made
