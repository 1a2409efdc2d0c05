"""What the RPM packages hold. Nothing is installed."""

import subprocess
from pathlib import Path

import pytest
from command import strata

from strata.kbuild import build
from strata.kbuild.recipe import Recipe

pytestmark = pytest.mark.system

SMALL = "CONFIG_PRINTK=y\nCONFIG_MODULES=y\nCONFIG_CONFIGFS_FS=m\n"


def query(package, *options):
    return subprocess.check_output(["rpm", "-qp", *options, package], text=True)


def test_the_packages_hold_a_kernel_with_strata_and_replace_nothing(linux, tmp_path):
    with build.workspace(linux, Recipe(base=""), "-packages") as here:
        subprocess.run([*here.make, "ARCH=x86_64", "tinyconfig"], check=True, capture_output=True)
        (tmp_path / "config").write_text((here.objects / ".config").read_text() + SMALL)
    run = strata("build", "--rpm", "--config", tmp_path / "config", "--out", tmp_path)
    assert run.returncode == 0, run.stderr
    kernel, devel = map(Path, run.stdout.splitlines())
    assert f"sudo dnf install {kernel} {devel}" in run.stderr
    assert f"sudo dnf remove {query(kernel).strip()} {query(devel).strip()}" in run.stderr

    for package in (kernel, devel):
        assert all("-strata" in path for path in query(package, "--list").splitlines())
    assert "/include/linux/strata.h\n" in query(devel, "--list")
    assert "kernel-install add" in query(kernel, "--scripts")

    subprocess.run(f"rpm2cpio {kernel.name} | cpio -id", shell=True, cwd=tmp_path, check=True)
    (folder,) = tmp_path.glob("lib/modules/*-strata")
    assert "CONFIG_STRATA_DEFAULT_ON=y" in (folder / "config").read_text()
    assert " strata_reclaim\n" in (folder / "System.map").read_text()
    assert (folder / "vmlinuz").read_bytes()[0x202:0x206] == b"HdrS"
    assert (folder / "kernel/fs/configfs/configfs.ko").exists()
