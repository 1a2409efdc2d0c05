import os
import subprocess
from pathlib import Path

import pytest
from command import assert_refused, strata

from strata import workloads
from strata.comparison.runs import plan
from strata.machine import initramfs, qemu
from strata.system import host
from strata.system.engines import Engine
from strata.system.errors import StrataError
from strata.system.sizes import parse_size
from strata.workloads import trace


@pytest.mark.parametrize("text", ["1536M", "1536MiB", "1536 mb", "1.5g", "1572864K", "1610612736"])
def test_sizes(text):
    assert parse_size(text) == 1536 * 2**20


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ("fiio", "no workload 'fiio'"),
        ("fio:limt=1G", "no parameter 'limt'"),
        ("fio:limit", "expected KEY=VALUE"),
        ("fio:limit=lots", "limit=lots: expected a size"),
        ("fio:limit=64", "from 16M to 16G"),
        ("fio:reads=1.5", "whole number"),
        ("fio:skew=nan", "a finite number"),
        ("tenants:readahead=128", "expected a multiple of 4K"),
        ("fio:size=1G,size=2G", "given twice"),
        ("trace:via=magic", "one of read, mmap"),
        ("trace:file=missing.gz", "missing.gz"),
        ("trace:file=a,pattern=loop", "not both"),
    ],
)
def test_bad_requests_are_refused_before_any_build(request_, cause, empty_cache):
    assert_refused(strata("compare", request_), cause)
    assert not empty_cache.exists()


def test_a_sweep_expands_unless_it_is_pinned():
    swept = list(workloads.parse("swappiness:limit=16M"))
    assert [case.values["swappiness"] for case in swept] == [10, 60, 100, 150, 190]
    assert swept[0].label == "swappiness:limit=16M,swappiness=10"
    assert len(list(workloads.parse("swappiness:swappiness=5"))) == 1


def test_a_comma_may_be_part_of_a_file_name():
    (case,) = workloads.parse("trace:file=a,b.txt,block=8")
    assert (case.values["file"], case.values["block"]) == ("a,b.txt", 8)


def test_values_stay_text_in_the_shell():
    text = 'it\'s $(false) `x` "q"\n;*'
    script = initramfs.assignments({"value": text}) + 'printf %s "$value"'
    assert subprocess.run(["sh", "-c", script], capture_output=True, text=True).stdout == text


def test_results_are_not_overwritten(tmp_path):
    (tmp_path / "old.json").write_text("{}")
    assert_refused(strata("compare", "dirty-writer", "--out", tmp_path), "holds results already")


def test_the_list_gives_needs_and_times():
    listing = strata("workloads", "mongodb").stdout
    assert "min a run. Needs mongodb 8.* (conda-forge)" in listing


@pytest.mark.parametrize("flags", [["--runs", "1"], ["--engine", "strata"], ["--engine", "mglru"]])
def test_a_regression_check_that_could_not_fail_is_refused(flags, empty_cache):
    assert_refused(strata("compare", "fio", "--fail-on-regression", *flags), "needs two runs")


def test_kvm_runs_in_real_time(monkeypatch):
    (run,) = plan(list(workloads.parse("fio")), [Engine.STRATA], 1, 60, kvm=True)
    words = qemu.command(Path("image"), run.job)
    assert "kvm" in words
    assert "-icount" not in words
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(StrataError, match="/dev/kvm"):
        host.require_kvm()


def accesses(settings, seed=1):
    (case,) = workloads.parse(f"trace:scale=0.01,{settings}")
    return trace.accesses(case.values, seed)


def test_a_part_of_a_trace(tmp_path):
    (tmp_path / "keys").write_text("5\n9\n7\n9\n3\n")
    assert accesses(f"file={tmp_path}/keys,skip=1,first=3").tolist() == [1, 0, 1]
    with pytest.raises(StrataError, match="skip=5 leaves none"):
        accesses(f"file={tmp_path}/keys,skip=5")


def test_other_seeds_and_skews():
    assert accesses("reseed=2").tolist() == accesses("reseed=0", seed=3).tolist()
    assert accesses("reseed=2").tolist() != accesses("reseed=0").tolist()
    assert accesses("skew=1.5").max() < accesses("skew=0.5").max() / 2


def test_a_profile_needs_one_cpu():
    with pytest.raises(StrataError, match="--profile needs one CPU"):
        plan(list(workloads.parse("aging-oom")), [Engine.STRATA], 1, 60, profile=True)


@pytest.mark.parametrize("asked", [False, True])
def test_a_plugin_is_loaded_only_if_asked_for(monkeypatch, asked):
    monkeypatch.setattr(host, "cores", lambda: 2)
    (run,) = plan([workloads.only("aging-oom")], [Engine.STRATA], 1, 60, yields=asked)
    assert ("-plugin" in qemu.command(Path("image"), run.job)) == asked
