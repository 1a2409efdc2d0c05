import re

import pytest

from soak import mix


@pytest.mark.parametrize("seed", [1, 102])
def test_a_mapping_that_stress_ng_may_lock_leaves_room_in_its_cgroup(seed):
    steps = "".join(mix.lanes(seed).values())
    found = re.findall(r"^stress (\d+) .*--mmap-bytes (\d+)M", steps, re.M)
    assert found
    assert min(int(limit) - int(mapped) for limit, mapped in found) >= 8
