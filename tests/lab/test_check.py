"""`strata workloads --check`, and that nothing in a file is dropped or rounded in silence."""

import re
from pathlib import Path

import pytest
from command import assert_refused, strata

from strata import workloads
from strata.comparison import check
from strata.comparison.runs import plan
from strata.system.engines import Engine
from strata.system.errors import StrataError
from strata.workloads import script as machine_script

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


def script(request, scale=1):
    cases = list(workloads.parse(request, scale))
    return plan(cases, [Engine.STRATA], 1, 60)[0].job.script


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
    check.thoroughly(edited(end=stage), print)
    assert not (tmp_path / "ran").exists()


def before(table, text):
    return table, f"{text}\n{table}"


def parameter(keys):
    return "[parameters]", f"[parameters]\nx = {{ {keys} }}"


def metric(text):
    return "[metrics]", f"[metrics]\n{text}"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (LIMIT, 'low = "64"', "reader.low: 64 is in bytes; write a unit, as in 64M"),
        (LIMIT, "high = 8192", "reader.high: 8192 is in bytes; write a unit, as in 8K"),
        (LIMIT, 'limit = "$limit + 64"', "reader.limit: 64 is in bytes"),
        (LIMIT, 'min = "2 * 32"', "reader.min: 64 bytes are less than a page"),
        (*before("[metrics]", '[disks.x]\nkind = "raw"\nsize = 8192'), "x.size: 8192 is in bytes"),
        (*parameter('kind = "size", default = 1.5'), "x: expected whole bytes, or a unit"),
        (DELAY, "readahead = 128", "readahead: expected a multiple of 4K bytes, not 128"),
        (DELAY, 'bandwidth = "1.9M"', "bandwidth: expected a multiple of 1M bytes"),
        (DELAY, "latency_us = 0.0004", "latency_us: expected a multiple of 0.001, not 0.0004"),
        (LIMIT, "cpu_percent = 2.5", "cpu_percent: expected a whole number, not 2.5"),
        (*parameter('kind = "size", multiple_of = "4K", default = 128'), "a multiple of 4K"),
        (*before("[metrics]", '[swap]\nsize = "64M"\nlatency_us = 5'), "zram has none"),
        (*before("[metrics]", '[swap]\nsize = "64M"\nzswap = true'), "`zswap` is for kind ="),
        (*before("[metrics]", '[sysctls]\nvm.a = 1\n"vm.a" = 2'), "vm.a: this is given twice"),
        (*before("[disks", '[cgroups.a.b]\n[cgroups."a.b"]'), "a.b: this is given twice"),
        (*before("[disks", '[prepare.x]\nrun = ":"\nfiles = ["a/f", "b/f"]'), "distinct names"),
        (*metric('x = { take = "sum" }'), "`take` has no effect"),
        (*metric("x = { pattern = '(a)(b)', better = 'lower' }"), "`better` has no effect"),
        (*metric("errors = {}"), "errors: has no effect without a pattern"),
        (*metric('x = { title = "y" }\ny = {}'), "two have the title 'y'"),
        ("{ pattern", '{ better = "lower", pattern', "operations.better: has no effect"),
        (*parameter("range = [1, 2]"), "`range` has no effect on text"),
        (*parameter('kind = "integer", choices = [1, "two"]'), "x: expected a whole number"),
        (
            "[parameters]",
            '[when.x.a.parameters]\n[parameters]\nx = { choices = ["a"], default = "a" }',
            "when.x.a.parameters: has no effect",
        ),
    ],
)
def test_what_a_file_cannot_mean_stops_a_run_and_the_check(edited, old, new, cause):
    for attempt in (script, lambda file: check.thoroughly(file, print)):
        with pytest.raises(StrataError, match=cause):
            attempt(edited(old, new))


@pytest.mark.parametrize(
    ("new", "cause"), [('low = "64"', "write a unit"), (LIMIT, "syntax error")]
)
def test_a_comparison_stops_before_it_builds(edited, empty_cache, new, cause):
    file = edited(LIMIT, new, '[[steps]]\nrun = "if"')
    assert_refused(strata("compare", file), cause)
    assert not (empty_cache / "sources").exists()


def test_what_a_scale_leaves_over_is_rounded(edited):
    file = edited(DELAY, 'bandwidth = "0.5 * $limit"\nreadahead = "0.0009765625 * $limit"')
    assert " 9 irqmode" in script(file, 0.3)
    assert "readahead data 16\n" in script(file, 0.3)
    assert "readahead data 4\n" in script(file, 0.04)
    with pytest.raises(StrataError, match="bandwidth: expected a multiple of 1M"):
        script(f"{file}:limit=65M", 2)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (DELAY, "latency_us = 0.5", "completion_nsec=500 "),
        (LIMIT, 'cpu_percent = "0.07 * 100"', "limit_cpu reader 7\n"),
        (LIMIT, 'limit = "64M + 4096"', f"make_cgroup reader {(64 << 20) + 4096}\n"),
        (LIMIT, "swap_limit = 0", "echo 0 >$CGROUPS/reader/memory.swap.max"),
        (DELAY, "readahead = 131072", "readahead data 128\n"),
        (LIMIT, 'limit = "64Mi"', f"make_cgroup reader {64 << 20}\n"),
        (LIMIT, 'high = "max"', "echo max >$CGROUPS/reader/memory.high"),
        (LIMIT, 'limit = "max"', "make_cgroup reader ''"),
        ("[disks", '[cgroups."system.slice"]\n[disks', "make_cgroup system.slice ''"),
        ("[disks", '[cgroups.system.slice]\nlimit = "1M"\n[disks', "make_cgroup system.slice 1"),
    ],
)
def test_what_is_taken_as_written(edited, old, new, line):
    assert line in script(edited(old, new))
    check.thoroughly(edited(old, new), print)


@pytest.mark.parametrize(("kind", "one", "two"), [("integer", "1", "2"), ("size", "1M", "2M")])
def test_a_number_chooses_its_when_table(edited, kind, one, two):
    keys = f'kind = "{kind}", choices = ["{one}", "{two}"], default = "{one}", scales = true'
    when = f"[when.x.{two}.sysctls]\nvm.swappiness = 7\n"
    file = edited(*parameter(keys), when)
    assert "swappiness=7" not in script(file)
    assert "swappiness=7" in script(f"{file}:x={two}")
    assert "swappiness=7" not in script(file, 2)
    assert "swappiness=7" in script(f"{file}:x={two}", 2)


def test_a_when_table_adds_to_a_cgroup_however_its_name_is_written(edited):
    end = '[cgroups."a.b"]\nlimit = "1M"\n[when.x.a.cgroups.a.b]\nlow = "2M"\n'
    lines = script(edited(*parameter('choices = ["a"], default = "a"'), end))
    assert f"make_cgroup a.b {1 << 20}\necho {2 << 20} >$CGROUPS/a.b/memory.low" in lines


def test_each_when_table_is_checked(edited):
    when = '[when.x.b]\ncgroups.reader.limit = "lots"\n'
    with pytest.raises(StrataError, match="expected an amount"):
        check.thoroughly(edited(*parameter('choices = ["a", "b"], default = "a"'), when), print)


@pytest.mark.parametrize("name", workloads.load_all())
def test_each_choice_of_a_built_in_workload_is_taken_at_an_awkward_scale(name):
    parameters = workloads.load_all()[name].parameters
    settings = [f"{key}={choice}" for key, each in parameters.items() for choice in each.choices]
    for setting in ["", *settings]:
        for case in workloads.parse(f"{name}:{setting}", 1.037):
            check.commands(case)
            # The rest of a trace's machine follows from its pages.
            values = case.values | {"overhead": 256}
            machine = machine_script.machine(case.path, case.workload, values, case.unscaled)
            assert machine.memory_bytes >= machine.limit_bytes > 0
