"""The import paths from before the modules were put in packages."""

import ast
import importlib
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from strata import aliases
from strata.machine.job import Job

CHECKOUT = Path(__file__).parents[2]
_LINES = (Path(__file__).parent / "recorded/import_paths.txt").read_text().splitlines()
OFFERED = {path: names for path, *names in map(str.split, _LINES) if path != "#"}
assert len(OFFERED) == 63


def fresh_python(code):
    run = subprocess.run([sys.executable, "-Werror", "-c", code], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.split()


@pytest.mark.parametrize("path", OFFERED)
def test_an_old_path_gives_the_module_itself_with_its_names(path):
    module = importlib.import_module(path)
    assert [name for name in OFFERED[path] if not hasattr(module, name)] == []
    assert module is importlib.import_module(aliases.new_path(path) or path)
    assert module.__spec__.name == module.__name__ == (aliases.new_path(path) or path)


@pytest.mark.parametrize(
    ("statement", "found", "home"),
    [
        ("import strata.vm", "strata.vm.boot", "machine.vm.boot"),
        ("import strata", "strata.vm.boot", "machine.vm.boot"),
        ("from strata import vm", "vm", "machine.vm"),
        ("from strata.vm import boot", "boot", "machine.vm.boot"),
        ("import strata.source.debian", "strata.source.debian", "kbuild.source.debian"),
        ("from strata.programs import bundle", "bundle", "workloads.programs.bundle"),
        ("from strata.job import Engine", "Engine", "system.engines.Engine"),
        ("from strata.wording import printable", "printable", "system.text.printable"),
    ],
)
def test_each_way_to_import_as_the_first_import(statement, found, home):
    fresh_python(f"{statement}\nimport strata\nassert {found} is strata.{home}")


def test_an_old_pickle_loads():
    new = pickle.dumps(Job("true"), protocol=0)
    old = new.replace(b"strata.machine.job", b"strata.job")
    old = old.replace(b"strata.system.engines", b"strata.job")
    assert old.count(b"strata.job") == 2
    assert pickle.loads(old) == Job("true")


@pytest.mark.parametrize(
    "statement", ["import strata.nil", "import strata.source.nil", "from strata import nil"]
)
def test_what_never_was_is_an_import_error(statement):
    with pytest.raises(ImportError, match="nil"):
        exec(statement)


def test_an_old_path_loads_only_its_own_module():
    loaded = fresh_python("import sys, strata.sizes; print(*sys.modules)")
    ours = {name.removeprefix("strata.") for name in loaded if name.startswith("strata.")}
    assert ours == {"aliases", "sizes", "system", "system.sizes"}


def imported_paths(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}" for each in node.names)


def test_the_tests_use_no_old_path():
    """mypy refuses them in the rest of the tree."""
    uses = [
        (file, path) for file in CHECKOUT.glob("tests/**/*.py") for path in imported_paths(file)
    ]
    assert uses
    assert [f"{file}: {path}" for file, path in uses if aliases.new_path(path)] == []
