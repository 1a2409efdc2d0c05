"""`strata run` and `strata compare`, and the ways in which a guest can go wrong."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from command import STRATA, assert_refused, strata

from strata.comparison.results import Result
from strata.machine import vm
from strata.machine.job import Job
from strata.system.errors import StrataError
from tests.guest.harness import ARCH, CAPABILITIES, PAGES_A_MIB

pytestmark = pytest.mark.usefixtures("kernel")

SMALL_TRACE = "trace:pattern=loop,scale=0.05,limit=4M"


def test_run_passes_on_output_and_status(tmp_path):
    (tmp_path / "input").write_text("from the host\n")
    script = 'cat input; printf "%s\\n" "$1" >/dev/stderr; ls /sys/class/net; touch output; exit 7'
    run = strata("run", "--", "sh", "-c", script, "sh", "it's $HOME", cwd=tmp_path)
    assert run.stdout.split("\n") == ["from the host", "lo", ""]
    assert "it's $HOME\n" in run.stderr
    assert run.returncode == 7
    assert not (tmp_path / "output").exists()


@pytest.mark.parametrize(
    ("engine", "expected"),
    [
        ("strata", [f"0x{CAPABILITIES:04x}", "strata"]),
        ("mglru", [f"0x{CAPABILITIES:04x}"]),
        ("classic", ["0x0000"]),
    ],
)
def test_each_engine_is_what_it_says(engine, expected):
    script = "cd /sys/kernel/mm; cat lru_gen/enabled; ls | grep strata"
    assert strata("run", "--engine", engine, "sh", "-c", script).stdout.split() == expected


def test_a_tracer_that_is_run_finds_numbers_in_the_formats():
    path = "/sys/kernel/debug/tracing/events/vmscan/mm_vmscan_lru_isolate"
    printed = strata("run", "tail", "-n", "1", f"{path}/format").stdout
    assert '{0, "inactive_anon"}' in printed


def test_a_panic_is_reported(kernel, tmp_path):
    script = "echo 1 >/proc/sys/vm/panic_on_oom; workset anon 1G touch 0 1G"
    job = Job(script, memory_bytes=2**27, arch=ARCH)
    with pytest.raises(StrataError, match=r"(?s)Kernel panic.*console\.log"):
        vm.boot(kernel.image, job, tmp_path)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo '<4>WARNING: planted' >/dev/kmsg", "WARNING: planted"),
        ("echo '<3>rcu: INFO: rcu_sched detected expedited stalls' >/dev/kmsg", "expedited stalls"),
        ("echo '<3>INFO: trying to register non-static key.' >/dev/kmsg", "non-static key"),
        ("echo 512 >/proc/sys/kernel/tainted", "gave a warning"),
        ("poweroff -f", "without a verdict"),
        (
            "echo bad >/run/bad; mount -o bind /run/bad /sys/kernel/debug/strata/check",
            "check failed",
        ),
    ],
)
def test_a_sick_guest_fails_the_run(kernel, tmp_path, script, cause):
    with pytest.raises(StrataError, match=cause):
        vm.boot(kernel.image, Job(script, arch=ARCH), tmp_path)


def test_a_hang_is_reported():
    assert_refused(strata("run", "--timeout", "2", "sleep", "infinity"), "hung", "console.log")


def test_a_hung_task_fails_the_run_and_leaves_its_stack(kernel, tmp_path):
    script = """
        echo 1 >/proc/sys/kernel/hung_task_timeout_secs
        make_disk stuck $MiB $(latency 10000000)
        # A wait for a read can be killed, so the kernel does not watch it.
        dd if=/dev/zero of=/dev/stuck bs=4096 count=1 conv=fsync
    """
    with pytest.raises(StrataError, match=r"task dd:\d+ blocked"):
        vm.boot(kernel.image, Job(script, arch=ARCH), tmp_path)
    assert "io_schedule" in (tmp_path / "console.log").read_text()


@pytest.mark.needs("a time-stamp counter")
def test_a_guest_in_real_time_is_told_the_rate_that_its_hpet_confirms(guest):
    log = guest("dmesg", cpus=2, parallel=True).stdout
    told = int(re.search(r"tsc_early_khz=(\d+)", log)[1]) / 1000
    measured = float(re.search(r"Refined TSC clocksource calibration: (\S+) MHz", log)[1])
    assert told == pytest.approx(measured, rel=0.005)


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [child for path in lists for child in path.read_text().split()]


def is_running_qemu(pid):
    try:
        return bool(re.match(rb"qemu.*-kernel", Path(f"/proc/{pid}/cmdline").read_bytes()))
    except OSError:
        return False


def first_guests(command):
    while not (guests := list(filter(is_running_qemu, children(command.pid)))):
        assert command.poll() is None
        time.sleep(0.1)
    return guests


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_comparison_leaves_no_guest(number, tmp_path):
    command = subprocess.Popen(
        [*STRATA, "compare", "trace", "--out", tmp_path], stderr=subprocess.PIPE, text=True
    )
    guests = first_guests(command)
    command.send_signal(number)
    said = command.communicate()[1]
    if number == signal.SIGKILL:
        time.sleep(1)
    else:
        assert (command.returncode, f"logs are under {tmp_path}" in said) == (130, True)
    assert not any(map(is_running_qemu, guests))
    assert not list(tmp_path.glob("*.json"))


def test_a_killed_qemu_is_named_and_stores_nothing(tmp_path):
    command = subprocess.Popen(
        [*STRATA, "compare", "trace", "--out", tmp_path], stderr=subprocess.PIPE, text=True
    )
    guests = first_guests(command)
    os.kill(int(guests[0]), signal.SIGKILL)
    said = command.communicate()[1]
    assert command.returncode == 1
    assert re.search(rf"QEMU failed: it was killed by SIGKILL\nlog: {tmp_path}/logs/", said)
    assert not any(map(is_running_qemu, guests))
    assert not list(tmp_path.glob("*.json"))


def test_a_sweep_sets_its_knob_and_results_keep_the_statistics(tmp_path):
    (tmp_path / "load.toml").write_text("""
        disks.data = { size = "16M", kind = "zeroes", readahead = 0 }
        cgroups."system.slice".limit = "4M"
        metrics.knob = {}
        [[steps]]
        cgroup = "system.slice"
        measure = true
        run = "workset open /dev/data 8M touch 0 8M; report knob $(sysctl -n vm.swappiness)"
    """)
    words = ["compare", tmp_path / "load.toml", "--engine=strata", "--json", "--jobs=1"]
    run = strata(*words, "--sweep=vm.swappiness=7,9", "--metric=knob", "--out", tmp_path / "a")
    first, second = json.loads(run.stdout)
    assert (first["extra"], second["extra"]) == ({"knob": 7}, {"knob": 9})
    stolen = first["memory_stat"]["/system.slice"]["pgsteal"]
    assert stolen == first["vmstat"]["pgsteal_file"] > 4 * PAGES_A_MIB
    assert "vm.swappiness" in (tmp_path / "a/sweep.svg").read_text()
    assert_refused(strata(*words, "--sweep=/sys/x=1", "--out", tmp_path / "b"), "has no /sys/x")


def test_compare_stores_what_it_prints(tmp_path):
    arguments = ["--engine", "strata", "--runs", "2", "--json", "--out", tmp_path]
    printed = json.loads(strata("compare", SMALL_TRACE, *arguments).stdout)
    stored = [Result.model_validate_json(p.read_text()) for p in sorted(tmp_path.glob("*.json"))]
    assert [Result(**each) for each in printed] == stored
    assert [(each.seed, each.pages_read > 1024) for each in stored] == [(1, True), (2, True)]


def test_an_oom_kill_is_a_result(tmp_path):
    (tmp_path / "greedy.toml").write_text("""
        cgroups.load.limit = "8M"
        steps = [{ cgroup = "load", measure = true, run = "workset anon 16M touch 0 16M" }]
    """)
    run = strata("compare", tmp_path / "greedy.toml", "--engine=classic", "--out", tmp_path / "out")
    assert run.returncode == 0
    assert "KILLED" in run.stdout


@pytest.mark.slow
def test_fio(workload):
    result = workload("fio:size=48M,limit=24M,reads=20000,latency=0")
    assert 2000 < result.pages_read < 10000
    assert result.throughput * result.seconds == pytest.approx(20000)
