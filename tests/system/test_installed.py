"""The command as pip installs it, run from outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from strata import cli
from strata.kbuild import engine

pytestmark = pytest.mark.system

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_every_command_works(kernel, linux, tmp_path, origin, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    used = set()

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    def strata(*arguments):
        used.add(arguments[0])
        return run(tmp_path / "venv/bin/strata", *arguments)

    run(sys.executable, "-m", "venv", "venv")
    wanted = f"git+{CHECKOUT.as_uri()}"
    if origin == "wheel":
        run("venv/bin/pip", "wheel", "--no-deps", CHECKOUT)
        (wanted,) = tmp_path.glob("*.whl")
    run("venv/bin/pip", "install", "--no-compile", wanted)

    assert strata("doctor") == "Nothing is missing.\n"
    assert strata("patch", "--linux", linux.series.name) == engine.patch(linux.series)
    assert "CONFIG_STRATA=y" in strata("patch", "--fragment")
    assert strata("build") == f"{kernel.image}\n"
    assert strata("run", "cat", "/sys/kernel/mm/strata/heat") == "1\n"
    assert "mongodb" in strata("workloads")
    small = "trace:pattern=loop,scale=0.05,limit=4M"
    assert "mglru" in strata("compare", small, "--out", "results")
    assert "strata" in strata("report", "results")
    assert "data:image/svg+xml" in (tmp_path / "results/report.html").read_text()
    assert json.loads(strata("top", "--json", "--interval", "0.1"))["cgroups"]
    assert "complete" in strata("completion", "bash")
    assert used == set(cli.strata.commands)
