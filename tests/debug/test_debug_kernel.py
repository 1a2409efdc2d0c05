import re

import pytest

from soak import rounds
from strata.kbuild import engine
from strata.machine import vm
from strata.machine.job import Job

pytestmark = pytest.mark.debug


def test_kunit(debug_kernel, tmp_path):
    job = Job("cat /sys/kernel/debug/kunit/strata_*/results", kernel_arguments=("kunit.enable=1",))
    results = vm.boot(debug_kernel.image, job, tmp_path).output("stdout")
    cases = re.findall(r"KUNIT_CASE\((\w+)\)", "".join(engine.files().values()))
    assert cases
    assert sorted(re.findall(r"^ +ok \d+ (\w+)$", results, re.M)) == sorted(cases), results


# An even seed is on cgroup v1, and an odd one on v2.
@pytest.mark.parametrize("seed", [1, 2])
def test_a_short_soak(debug_kernel, tmp_path, seed):
    events = rounds.run(debug_kernel, seed, 45, tmp_path)
    assert events["cgroup_removed"] >= 1
    assert events["pgsteal_anon"] + events["pgsteal_file"] > 1000
