"""Strata's lab: builds kernels with the engine, boots them and compares reclaim engines.

The names here are the supported interface. Each is imported on first use, so that a script pays
only for the stages that it needs.
"""

import pkgutil
from typing import TYPE_CHECKING

_SUPPORTED = {
    "StrataError": "strata.system.errors:StrataError",
    "Engine": "strata.system.engines:Engine",
    "get_source": "strata.kbuild.source:get",
    "Recipe": "strata.kbuild.recipe:Recipe",
    "build_kernel": "strata.kbuild.build:build",
    "Kernel": "strata.kbuild.build:Kernel",
    "Job": "strata.machine.job:Job",
    "boot": "strata.machine.vm:boot",
    "Outcome": "strata.machine.vm:Outcome",
    "parse_workload": "strata.workloads:parse",
    "plan": "strata.comparison.runs:plan",
    "execute": "strata.comparison.compare:execute",
    "Result": "strata.comparison.results:Result",
    "load_results": "strata.comparison.results:load_folder",
    "judge": "strata.comparison.verdicts:judge",
    "Judgement": "strata.comparison.verdicts:Judgement",
    "Verdict": "strata.comparison.verdicts:Verdict",
}

if TYPE_CHECKING:
    from strata.comparison import results as _results
    from strata.comparison.compare import execute as execute
    from strata.comparison.results import Result as Result
    from strata.comparison.runs import plan as plan
    from strata.comparison.verdicts import Judgement as Judgement
    from strata.comparison.verdicts import Verdict as Verdict
    from strata.comparison.verdicts import judge as judge
    from strata.kbuild import build as _build
    from strata.kbuild import source as _source
    from strata.kbuild.build import Kernel as Kernel
    from strata.kbuild.recipe import Recipe as Recipe
    from strata.machine.job import Job as Job
    from strata.machine.vm import Outcome as Outcome
    from strata.machine.vm import boot as boot
    from strata.system.engines import Engine as Engine
    from strata.system.errors import StrataError as StrataError
    from strata.workloads import parse as _parse

    get_source = _source.get
    build_kernel = _build.build
    parse_workload = _parse
    load_results = _results.load_folder
else:
    __all__ = list(_SUPPORTED)

    def __getattr__(name: str) -> object:
        if name not in _SUPPORTED:
            raise AttributeError(f"module 'strata' has no attribute {name!r}")
        return pkgutil.resolve_name(_SUPPORTED[name])
