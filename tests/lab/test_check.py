"""`strata workloads --check`, and that nothing in a file is dropped or rounded in silence."""

import re
from pathlib import Path

import pytest
from command import assert_refused, strata

from strata import workloads
from strata.comparison import check, compare
from strata.system.engines import Engine
from strata.system.errors import StrataError

PAGE = Path(__file__).parents[2] / "docs/workload-files.md"
EXAMPLE = re.search(r"```toml\n(.*?)```", PAGE.read_text(), re.S)[1]
LIMIT, DELAY = 'limit = "$limit"', "latency_us = 500"


@pytest.fixture
def edited(tmp_path):
    def write(old="", new="", end=""):
        assert old in EXAMPLE
        (tmp_path / "my.toml").write_text(EXAMPLE.replace(old, new, 1) + end)
        return str(tmp_path / "my.toml")

    return write


def script(request):
    return compare.plan(list(workloads.parse(request)), [Engine.STRATA], 1, 60)[0].job.script


def test_the_command_needs_no_kernel_and_reports_every_file(edited, empty_cache, tmp_path):
    assert strata("workloads", "--check", edited()).stdout.endswith("my.toml: ok\n")
    run = strata("workloads", "--check", tmp_path / "absent.toml", edited(DELAY, "readahead = 128"))
    assert_refused(run, "absent.toml", "disks.data.readahead")
    assert not (empty_cache / "sources").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (LIMIT, 'limit = "lots"', "cgroups.reader.limit: expected an amount"),
        (LIMIT, 'limit = "$limt"', "there is no parameter 'limt'"),
        ('["cksum"]', '["no-such-program"]', "no-such-program, which is not on PATH"),
        ("needs =", 'carry = ["absent"]\nneeds =', "absent, which does not exist"),
        ("needs =", 'files = ["absent"]\nneeds =', "cannot read .*absent"),
        ("needs =", 'script = "absent.sh"\nneeds =', "cannot read .*absent.sh"),
        ("; done", "", r"steps\.2\.run: .*syntax error"),
        ("[metrics]", '[prepare.x]\nrun = "if"\n[metrics]', r"prepare\.x\.run: .*syntax error"),
        ("needs =", 'input = "trace"\nneeds =', "needs the parameters file, first, block"),
        ("[cgroups.reader]", '[cgroups."memory.max"]', "the kernel's own files"),
    ],
)
def test_what_would_stop_a_run(edited, old, new, cause):
    with pytest.raises(StrataError, match=cause):
        check.thoroughly(edited(old, new), print)


def test_a_stage_is_not_run(edited, tmp_path):
    stage = f'[prepare.x]\nrun = "touch {tmp_path}/ran"\n'
    assert check.thoroughly(edited(end=stage), print) == []
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "doubt"),
    [
        (DELAY, "readahead = 128", "disks.data.readahead: it is in bytes.* 128 is 0"),
        (DELAY, 'bandwidth = "1.9M"', "disks.data.bandwidth: .* 1.9M is 1M"),
        (LIMIT, "high = 64", "cgroups.reader.high: this is 64 bytes"),
        (LIMIT, "cpu_percent = 2.5", "cpu_percent: .* 2.5 is 2"),
        ("[metrics]", '[swap]\nsize = "64M"\nlatency_us = 5\n[metrics]', "zram has none"),
        ("[metrics]", '[metrics]\nx = { take = "sum" }', "take: has no effect"),
    ],
)
def test_what_a_run_would_not_do_as_written(edited, old, new, doubt):
    (found,) = check.thoroughly(edited(old, new), print)
    assert re.search(doubt, found)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (DELAY, "latency_us = 0.5", "completion_nsec=500 "),
        (LIMIT, 'limit = "64Mi"', f"make_cgroup reader {64 << 20}\n"),
        (LIMIT, 'high = "max"', "echo max >$CGROUPS/reader/memory.high"),
        (LIMIT, 'limit = "max"', "make_cgroup reader ''"),
        ("[disks", '[cgroups."system.slice"]\n[disks', "make_cgroup system.slice ''"),
        ("[disks", '[cgroups.system.slice]\nlimit = "1M"\n[disks', "make_cgroup system.slice 1"),
    ],
)
def test_what_is_taken_as_written(edited, old, new, line):
    assert line in script(edited(old, new))
    assert check.thoroughly(edited(old, new), print) == []


@pytest.mark.parametrize(("kind", "one", "two"), [("integer", "1", "2"), ("size", "1M", "2M")])
def test_a_number_chooses_its_when_table(edited, kind, one, two):
    parameter = f'x = {{ kind = "{kind}", choices = ["{one}", "{two}"], default = "{one}" }}'
    when = f"[when.x.{two}.sysctls]\nvm.swappiness = 7\n"
    file = edited("[parameters]", f"[parameters]\n{parameter}", when)
    assert "swappiness=7" not in script(file)
    assert "swappiness=7" in script(f"{file}:x={two}")


def test_each_when_table_is_checked(edited):
    parameter = 'x = { choices = ["a", "b"], default = "a" }'
    when = '[when.x.b]\ncgroups.reader.limit = "lots"\n'
    with pytest.raises(StrataError, match="expected an amount"):
        check.thoroughly(edited("[parameters]", f"[parameters]\n{parameter}", when), print)


@pytest.mark.parametrize("name", workloads.load_all())
def test_the_built_in_workloads_raise_no_doubt(name):
    (run,) = compare.plan([next(workloads.parse(name))], [Engine.STRATA], 1, 0)
    assert check.doubts(run) == []
