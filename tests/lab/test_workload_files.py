"""A user's own workload file, as far as the host reads it."""

import pytest

from strata import workloads
from strata.comparison import runs
from strata.system.engines import Engine
from strata.system.errors import StrataError
from strata.workloads import suites

GOOD = """\
[parameters]
size = { kind = "size", default = "1.5g", scales = true }

[cgroups."db/main"]
limit = "0.25 * $size"

[disks.data]
size = "64MiB + $size"

[sysctls]
vm.swappiness = 10

[[steps]]
cgroup = "db/main"
measure = true
run = '''
echo one \\
  two
'''

[metrics.speed]
pattern = 'speed (\\d+)'
"""


@pytest.fixture
def planned(tmp_path):
    def plan(text, settings="", scale=1):
        path = tmp_path / "my: load.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        cases = list(workloads.parse(f"{path}{settings}", scale))
        return runs.plan(cases, [Engine.STRATA], 1, 60)[0]

    return plan


def test_tables_become_the_machine(planned):
    run = planned(GOOD, ":size=64M")
    assert run.limit_bytes == 16 * 2**20
    assert run.job.memory_bytes == (256 + 16 + 128) * 2**20
    lines = run.job.script.splitlines()
    assert lines.index("make_cgroup db ''") < lines.index(f"make_cgroup db/main {16 * 2**20}")
    assert "sysctl -q -w vm.swappiness=10" in lines


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + GOOD,
        GOOD.replace("\n", "\r\n"),
        GOOD.rstrip(),
        GOOD.replace("vm.swappiness = 10", '"vm.swappiness" = "10"'),
        GOOD.replace("1.5g", "1536 MB"),
    ],
    ids=["bom", "crlf", "no final newline", "quotes", "other units"],
)
def test_files_as_people_save_them(planned, saved):
    assert planned(saved).job == planned(GOOD).job


def test_scale_multiplies_what_is_marked(planned):
    assert planned(GOOD, scale=0.5).limit_bytes == 192 * 2**20
    assert planned(GOOD, ":size=64M", scale=0.5).limit_bytes == 8 * 2**20
    with pytest.raises(StrataError, match="cannot be scaled"):
        planned(GOOD.replace(", scales = true", ""), scale=2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("limit =", "limt =", "cgroups.db/main.limt: no such key; expected limit"),
        ("[disks.data]", "[disk.data]", "disk: no such key; expected disks"),
        ("0.25 * $size", "lots", "cgroups.db/main.limit: expected an amount such as 64M"),
        ("0.25 * $size", "$sise", "cgroups.db/main.limit: there is no parameter 'sise'"),
        ("0.25 * $size", "64", "cgroups.db/main.limit: expected 1M to 4T, not 64"),
        ('size = "64MiB + $size"', "", "disks.data.size: this key is required"),
        ("[disks.data]", '[disks."a;b"]', "disks.a;b: expected a name"),
        ("[disks.data]", '[disks.data]\nmodel = "ssd"', "disks.data.model: expected one of nvme"),
        (
            "[disks.data]",
            '[disks.data]\nmodel = "hdd"\nlatency_us = 5',
            "disks.data: a model has a speed of its own",
        ),
        (
            "[disks.data]",
            '[disks.x]\nkind = "xfs"\nsize = "64M"\n[disks.data]',
            "disks.x.size: expected 300M",
        ),
        (
            "[disks.data]",
            '[disks.x]\nkind = "btrfs"\nsize = "64M"\n[disks.data]',
            "disks.x.size: expected 128M",
        ),
        ("limit =", "cpu_percent = 0\nlimit =", "cgroups.db/main.cpu_percent: expected 1 to 800"),
        ("[disks.data]", "[disks.swap]", "disks.swap: the lab uses the name"),
        ('[cgroups."db/main"]', '[cgroups."../x"]', "cgroups.../x: expected letters"),
        ("vm.swappiness", '"$(reboot)"', "sysctls.$(reboot): expected a sysctl's name"),
        ('cgroup = "db/main"', 'cgroup = "db"', "steps.1.cgroup: there is no [cgroups.db]"),
        ("measure = true", "", "steps: expected one with measure = true"),
        ("measure = true", 'measure = "maybe"', "steps.1.measure: expected a valid boolean"),
        ("[[steps]]", "[steps]", "steps: expected a list"),
        ("(\\d+)", "\\d+", "metrics.speed.pattern: expected a regular expression with a (group)"),
        ("(\\d+)", "(\\d+", "metrics.speed.pattern: expected a regular expression: missing )"),
        ('"1.5g"', '"big"', "parameters.size: expected a size"),
        ('"1.5g"', "1.5g", "not valid TOML"),
        ("[parameters]", "format = 2\n[parameters]", "format: expected 1"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_what_was_expected(planned, old, new, message):
    assert old in GOOD
    with pytest.raises(StrataError) as refusal:
        planned(GOOD.replace(old, new))
    assert f"my: load.toml: {message}" in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GOOD.encode("utf-16"), "not UTF-8"),
        (GOOD + "#" * 2**20, "over the limit of 1 MiB"),
        (GOOD.replace("1.5g", "3T"), "more than this machine has"),
        ('files = ["absent"]\n' + GOOD, "cannot read .*absent"),
    ],
    ids=["utf-16", "long", "huge", "missing file"],
)
def test_what_cannot_be_run_is_refused(planned, content, cause):
    with pytest.raises(StrataError, match=cause):
        planned(content)


def test_a_choice_can_change_the_workload():
    (plain,), (browser,) = workloads.parse("node"), workloads.parse("node:client=chromium")
    assert not plain.workload.packages.debian
    assert browser.workload.packages.debian
    assert browser.workload.packages.conda == plain.workload.packages.conda


def test_a_sweep_with_a_default_runs_on_request():
    assert len(list(workloads.parse("compile"))) == 1
    swept = [case.values["swappiness"] for case in workloads.parse("compile:swappiness=sweep")]
    assert swept == [35, 70, 105, 140, 175]


@pytest.mark.parametrize("name", workloads.load_all())
def test_every_built_in_workload_grows_with_scale(name):
    cases = [next(workloads.parse(name, scale)) for scale in (1, 2)]
    small, large = runs.plan(cases, [Engine.STRATA], 1, 60)
    assert large.limit_bytes == 2 * small.limit_bytes


def test_the_suites_name_real_cases():
    assert set(suites.SUITES["quick"]) < set(suites.SUITES["full"])
    assert all(list(workloads.parse(request)) for request in suites.SUITES["full"])
