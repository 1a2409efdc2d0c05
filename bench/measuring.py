"""Getting each run from the store, or else from a guest."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bench import card, traces
from bench.card import Case, Platform
from strata import workloads
from strata.cli.common import build_kernel, messages
from strata.comparison import compare, interpret, results, runs
from strata.comparison.compare import Ready
from strata.comparison.contenders import Contender
from strata.comparison.results import Result
from strata.kbuild import source
from strata.kbuild.build import Kernel
from strata.kbuild.recipe import Recipe
from strata.machine import profile, sysroot
from strata.system import cache, host
from strata.system.arch import ARCHES
from strata.workloads import metrics, programs

# In a request, it stands for the folder of the workloads that only the scorecard has.
OWN = "BENCH"
_TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class Store:
    # It has a folder for each run, named by the run's key.
    out: Path
    # A folder with copies of the published traces.
    traces: Path | None = None
    # The runs of the scorecard in the checkout.
    published: Sequence[Result] = ()
    # Of the programs that the cases so far have needed.
    versions: dict[str, str] = field(default_factory=dict)

    def measure(self, cases: Sequence[Case], sides: Sequence[Contender]) -> list[Case]:
        """The cases with their runs. Only those that are not kept are made."""
        planned = [self._plan(case, sides) for case in cases]
        wanted = {each.out.name: each for its_runs in planned for each in its_runs}
        with compare.reserved(self.out):
            found = self._kept(wanted)
            lacking = [each for key, each in wanted.items() if key not in found]
            messages.print(f"{len(found)} runs are kept, and {len(lacking)} are to be made")

            def keep(ready: Ready, result: Result) -> None:
                found[ready.out.name] = result
                which = f"{result.case} on {result.contender}, seed {result.seed}"
                messages.print(f"{len(found)}/{len(wanted)} {which}: {result.host_seconds} s")

            compare.make(lacking, keep)
        return [
            case.model_copy(update={"runs": tuple(_as_asked(found, case, each) for each in ready)})
            for case, ready in zip(cases, planned, strict=True)
        ]

    def _kept(self, wanted: dict[str, Ready]) -> dict[str, Result]:
        found = {run.identity: run for run in self.published if run.identity in wanted}
        for key, ready in wanted.items():
            for run in results.load_folder(ready.out).values():
                found[key] = run
        return found

    def _plan(self, case: Case, sides: Sequence[Contender]) -> list[Ready]:
        request = traces.supplied(case.request, self.traces, cache.directory("traces"))
        chosen = for_the_lab(case, request)
        planned = runs.plan([chosen], sides, case.seeds, _TIMEOUT_SECONDS, profile=case.profile)
        supplies = programs.supply(chosen, messages.print)
        self.versions.update(supplies.versions if chosen.arch.is_native else {})
        kernels = {side.name: _kernel(case.platform, side.recipe.engine) for side in sides}
        ready = (Ready.of(run, kernels[run.contender.name], supplies, Path()) for run in planned)
        return [replace(each, out=self.out / _key(each)) for each in ready]


def for_the_lab(case: Case, request: str) -> workloads.Case:
    chosen = workloads.only(request.replace(OWN, str(Path(__file__).with_name("workloads"))))
    chosen = chosen.built_for(ARCHES[case.platform.arch])
    chosen = chosen.on(case.disk) if case.disk else chosen
    return chosen.within(case.limit_mib << 20) if case.limit_mib else chosen


@functools.cache
def _kernel(platform: Platform, engine: Path) -> Kernel:
    arch = ARCHES[platform.arch]
    host.require(host.EVERYTHING + arch.to_run)
    if not arch.is_native:
        sysroot.get(notify=messages.print)
    recipe = Recipe(debug=platform.debug, arch=arch, engine=engine)
    return build_kernel(source.get(platform.linux, messages.print), recipe)


def _key(ready: Ready) -> str:
    """Of all that can change the run's figures."""
    kernel = ready.kernel.key_when_off if ready.job.engine.is_stock else ready.kernel.key
    readers = (Path(str(each.__file__)).read_bytes() for each in (interpret, metrics, profile))
    machine = host.description() if ready.job.in_real_time else ""
    return cache.digest([kernel, ready.inputs, machine, *readers])


def _as_asked(found: dict[str, Result], case: Case, ready: Ready) -> Result:
    """A kept run may have been made for another case, or under another name."""
    key, side = ready.out.name, ready.run.contender
    named = found[key].model_copy(update={"contender": side.name, "baseline": side.is_baseline})
    return card.slim(named, case, key)
