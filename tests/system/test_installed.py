"""The command as pip installs it, run from outside the checkout."""

import base64
import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from strata import cli
from strata.kbuild import engine
from tests.lab.test_bisect import Repository

pytestmark = pytest.mark.system

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_every_command_works(kernel, linux, tmp_path, origin, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    used = set()

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)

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
    assert "Strata needs" in strata("size", small, "--engine=strata", "--precision=1")

    # Tracing is for guests only.
    there = shlex.quote(str(tmp_path / "venv/bin/strata"))
    record = f"{there} record -o /tmp/cat.zst cat {there} >/dev/null && base64 /tmp/cat.zst"
    (tmp_path / "cat.zst").write_bytes(base64.b64decode(strata("run", "sh", "-c", record)))
    used.add("record")
    assert json.loads(strata("trace", "cat.zst", "--json"))["reads"] > 0

    # A real bisection takes a build for each step, so this one ends at the first.
    unbuildable = Repository(tmp_path / "linux")
    unbuildable.grow("error: broken", "error: broken")
    with pytest.raises(subprocess.CalledProcessError) as failure:
        strata("bisect", "HEAD~", "HEAD", small, "--metric=pages_read", "--linux=linux")
    assert "must both give a figure" in failure.value.stderr
    assert used == set(cli.strata.commands)
