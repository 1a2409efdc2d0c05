"""The import paths that the command's modules had before they were put in packages.

An old path gives the very module that the new one does, so that patching either patches both and
old pickles load. Nothing is imported until it is asked for.
"""

import importlib
import importlib.abc
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# A package's row covers the modules in it.
MOVED = {
    "strata.apt": "strata.system.apt",
    "strata.attach": "strata.kbuild.attach",
    "strata.build": "strata.kbuild.build",
    "strata.cache": "strata.system.cache",
    "strata.compare": "strata.comparison.compare",
    "strata.contenders": "strata.comparison.contenders",
    "strata.data": "strata.kbuild.data",
    "strata.deb": "strata.kbuild.deb",
    "strata.engine": "strata.kbuild.engine",
    "strata.errors": "strata.system.errors",
    "strata.host": "strata.system.host",
    "strata.initramfs": "strata.machine.initramfs",
    "strata.interpret": "strata.comparison.interpret",
    "strata.job": "strata.machine.job",
    "strata.kconfig": "strata.kbuild.kconfig",
    "strata.patterns": "strata.workloads.patterns",
    "strata.plugins": "strata.machine.plugins",
    "strata.process": "strata.system.process",
    "strata.profile": "strata.machine.profile",
    "strata.programs": "strata.workloads.programs",
    "strata.qemu": "strata.machine.qemu",
    "strata.recipe": "strata.kbuild.recipe",
    "strata.results": "strata.comparison.results",
    "strata.run": "strata.machine.run",
    "strata.runs": "strata.comparison.runs",
    "strata.series": "strata.kbuild.series",
    "strata.settings": "strata.system.settings",
    "strata.sizes": "strata.system.sizes",
    "strata.source": "strata.kbuild.source",
    "strata.suites": "strata.workloads.suites",
    "strata.table": "strata.report.table",
    "strata.traces": "strata.workloads.traces",
    "strata.userfile": "strata.system.userfile",
    "strata.verdicts": "strata.comparison.verdicts",
    "strata.vm": "strata.machine.vm",
    "strata.wording": "strata.report.wording",
}


def new_path(old: str) -> str | None:
    """None for a path that has not moved."""
    parts = old.split(".")
    moved = MOVED.get(".".join(parts[:2]))
    return ".".join([moved, *parts[2:]]) if moved else None


def attribute(name: str) -> ModuleType:
    """`strata.NAME`, for code that counted on another module having imported it."""
    if path := new_path(f"strata.{name}"):
        return importlib.import_module(path)
    raise AttributeError(f"module 'strata' has no attribute {name!r}")


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        new = new_path(fullname)
        if new is None or importlib.util.find_spec(new) is None:
            return None
        return ModuleSpec(fullname, self, loader_state=new)

    def exec_module(self, module: ModuleType) -> None:
        # An import gives whatever is in sys.modules afterwards. Returning the real module from
        # create_module() instead would overwrite its __spec__.
        assert module.__spec__
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.loader_state)


def install() -> None:
    # First, or Python would find a moved package's modules itself, and load each a second time.
    sys.meta_path.insert(0, _Importer())
