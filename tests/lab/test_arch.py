"""What the lab refuses for arm64, with no cross-compiler. `make arm64` boots it."""

from pathlib import Path

import pytest
from command import assert_refused, strata

from strata.system import host
from strata.system.arch import ARM64
from strata.system.errors import StrataError
from strata.workloads.programs import cross

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run --cpu cortex-a35 true", "--cpu is for --arch arm64"),
        ("build --arch riscv", "arm64-16k"),
        ("build --arch arm64 --deb", "are for the lab's kernel"),
        ("compare trace --arch arm64 --profile", "are for x86-64"),
        ("compare trace --arch arm64 --yield", "are for x86-64"),
    ],
)
def test_what_does_not_go_with_an_architecture(words, cause):
    assert_refused(strata(*words.split()), cause)


def test_a_host_without_debians_packages_can_build_but_not_boot(monkeypatch):
    monkeypatch.setattr(host, "is_debian", lambda: False)
    assert "aarch64-linux-gnu-gcc" in [need.name for need in ARM64.to_build]
    with pytest.raises(StrataError, match="must be Debian"):
        host.require(ARM64.to_run)


def test_a_program_of_the_hosts_is_not_sent_to_arm64(tmp_path):
    with pytest.raises(StrataError, match="/bin/sh is not for arm64"):
        cross.libraries([Path("/bin/sh")], tmp_path)
