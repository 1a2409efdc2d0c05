"""The kernel's own selftests: whatever passes with strata=off passes with strata=on."""

import re
import shlex
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from strata.machine import vm
from strata.machine.job import Job
from strata.system import cache, host
from strata.system.engines import Engine
from strata.system.process import new_log, run_logged

pytestmark = pytest.mark.selftests

CGROUP = ["test_memcontrol", "test_kmem", "test_zswap"]
# Those that swap, lock, split or drop folios, and that an emulator gets through in minutes.
MM = [
    *("cow", "mkdirty", "madv_populate", "map_populate", "droppable", "mrelease_test"),
    *("mlock2-tests", "mlock-random-test", "gup_longterm", "mremap_dontunmap"),
    *("split_huge_page_test", "khugepaged"),
]

# These need no option of the debug kernel's, and would take ten times as long on it.
ON_THE_PLAIN_KERNEL = {
    *("test_kmem", "khugepaged", "split_huge_page_test", "mlock-random-test", "mrelease_test"),
    *("droppable", "mremap_dontunmap"),
}

# They make their files in the current directory, and need those to be page cache.
SET_UP = """
    # test_zswap raises the watermarks above free memory, where a disk in RAM cannot be written.
    make_zram $((768 * MiB))
    make_disk work $((2048 * MiB)) memory_backed=1; make_ext4 work
    ifconfig lo up
    echo madvise >/sys/kernel/mm/transparent_hugepage/enabled
    selftest() {
        local name=${1##*/} status=0
        [ $name != test_zswap ] || echo Y >/sys/module/zswap/parameters/enabled
        echo; echo "@@@ $name $(cat /proc/uptime)"
        host sh -c 'cd /run/work && exec "$0"' "$1" 2>&1 || status=$?
        report $name $status
    }
"""
LIBRARIES = [
    host.Need(name, packages, f"echo '#include <{header}>' | gcc -E -")
    for name, header, packages in (
        ("libnuma", "numa.h", ("libnuma-dev", "numactl-devel", "numactl")),
        ("libcap", "sys/capability.h", ("libcap-dev", "libcap-devel", "libcap")),
    )
]
RESULT = re.compile(r"^(ok|not ok) (\d+) ?(.*)", re.M)


@pytest.fixture(scope="session")
def programs(linux):
    def fill(entry):
        host.require(LIBRARIES)
        log = new_log(cache.directory("logs") / "selftests.log")
        tree = entry / "linux"
        # Their makefiles write into the source.
        subprocess.run(["cp", "-al", linux.tree, tree], check=True)
        # 6.12's khugepaged.c uses this without its header.
        make = ["make", f"-j{host.cores()}", "USERCFLAGS=-DKSFT_SKIP=4", "-C"]
        run_logged([*make, tree, "headers"], log, "cannot make the headers")
        for folder, names in (("cgroup", CGROUP), ("mm", MM)):
            here = tree / "tools/testing/selftests" / folder
            # OUTPUT has no default in a make that runs under another.
            targets = [f"OUTPUT={here}", *(here / name for name in names)]
            run_logged([*make, here, *targets], log, "no selftests")
            for name in names:
                (here / name).rename(entry / name)
        subprocess.run(["rm", "-r", tree], check=True)

    key = cache.digest([linux.identity, *CGROUP, *MM])
    return cache.entry(cache.directory("programs") / key, fill)


def results(kernel, programs, names, engine, out):
    """By program and then by case: "pass", "skip" or "fail". The exit status is a case too."""
    script = SET_UP + "".join(f"selftest {shlex.quote(str(programs / name))}\n" for name in names)
    # In virtual time their deadlines hold, and with one CPU no folio waits in another's batch.
    job = Job(script, engine, memory_bytes=1280 * 2**20, timeout_seconds=7200)
    outcome = vm.boot(kernel.image, job, out / engine)
    assert outcome.status == 0, outcome.output("stderr")
    found = {}
    for name, output in zip(names, outcome.output("stdout").split("\n@@@ ")[1:], strict=True):
        found[name] = {"exit": {"0": "pass", "4": "skip"}.get(outcome.figures[name], "fail")}
        for word, number, text in RESULT.findall(output):
            verdict = "fail" if word == "not ok" else "skip" if "SKIP" in text else "pass"
            # The others' texts hold addresses and counts.
            case = text.removeprefix("# SKIP ") if name in CGROUP else number
            found[name][case] = verdict
    return found


@pytest.mark.parametrize("suite", [CGROUP, MM], ids=["cgroup", "mm"])
@pytest.mark.parametrize("plain", [True, False], ids=["plain", "kasan"])
def test_selftests(kernel, debug_kernel, programs, tmp_path, suite, plain):
    names = [name for name in suite if (name in ON_THE_PLAIN_KERNEL) == plain]
    booted = kernel if plain else debug_kernel
    with ThreadPoolExecutor() as pool:
        on, off = pool.map(
            lambda engine: results(booted, programs, names, engine, tmp_path),
            (Engine.STRATA, Engine.MGLRU),
        )
    lost = []
    for name in names:
        for title, found in (("on", on[name]), ("off", off[name])):
            others = {case: verdict for case, verdict in found.items() if verdict != "pass"}
            print(f"{name}, strata={title}: {dict(Counter(found.values()))} {others}")
        passed = [case for case, verdict in off[name].items() if verdict == "pass"]
        lost += [f"{name}: {case}" for case in passed if on[name].get(case) != "pass"]
    assert lost == []
    assert [name for name in names if "pass" not in on[name].values()] == []
