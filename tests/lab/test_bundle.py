"""Which file a workload's `needs` stands for, and what comes with it."""

import hashlib
import os
import subprocess
import tarfile

import pytest

from strata.system.errors import StrataError
from strata.workloads.programs import bundle
from strata.workloads.programs.bundle import Places
from strata.workloads.programs.packages import debian

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.fixture
def packages(tmp_path):
    return Places(overlay=tmp_path.resolve() / "root")


def put(root, name, text="#!/bin/sh\n", link=None):
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if link:
        path.symlink_to(link)
    else:
        path.write_text(text)
        path.chmod(0o755)
    return path


def bundled(name, places):
    with tarfile.open(bundle.make([name], [], places)) as tar:
        return tar.getnames()


def test_a_bundle_is_known_by_what_its_files_hold_and_not_by_their_dates(packages):
    tool = put(packages.overlay, "usr/bin/tool", "#!/bin/sh\necho 1\n")
    first = bundle.make(["tool"], [], packages)
    os.utime(tool, (0, 0))
    assert bundle.make(["tool"], [], packages) == first
    tool.write_text("#!/bin/sh\necho 2\n")
    os.utime(tool, (0, 0))
    second = bundle.make(["tool"], [], packages)
    tool.chmod(0o700)
    assert len({first, second, bundle.make(["tool"], [], packages)}) == 3


# The host has a cat.
@pytest.mark.parametrize("folder", ["usr/bin", "usr/lib/x/15/bin", "usr/libexec/x", "opt/x"])
def test_a_package_wins_over_the_host(packages, folder):
    assert put(packages.overlay, f"{folder}/cat") == packages.program("cat")


def test_so_does_a_conda_package(tmp_path):
    program = put(tmp_path.resolve(), "libexec/x/cat")
    assert Places((tmp_path / "bin",), environment=tmp_path).program("cat") == program


def test_a_packages_absolute_link_does_not_lead_to_the_host(packages):
    put(packages.overlay, "usr/bin/tool", link="/usr/bin/env")
    assert put(packages.overlay, "usr/bin/env") == packages.program("tool")


def test_the_program_wins_over_a_wrapper_and_an_init_script(packages):
    put(packages.overlay, "usr/share/wrapper")
    put(packages.overlay, "usr/bin/tool", link="../share/wrapper")
    put(packages.overlay, "etc/init.d/tool")
    real = put(packages.overlay, "usr/lib/x/15/bin/tool")
    assert packages.program("tool") == real
    assert packages.variables["PATH"].startswith(f"{real.parent}:")


def test_two_programs_of_one_name_are_refused(packages):
    for version in (15, 16):
        put(packages.overlay, f"usr/lib/x/{version}/bin/cat")
    with pytest.raises(StrataError, match=r"more than one cat: .*/1[56]/.* and .*/1[56]/"):
        packages.program("cat")


@pytest.mark.parametrize(
    ("line", "brought"),
    [("#!/bin/bash -e", {"bin/bash"}), ("#! /usr/bin/env -S A=1 sed -f", {"programs/sed"})],
)
def test_a_script_brings_its_interpreter(packages, line, brought):
    put(packages.overlay, "usr/bin/tool", f"{line}\n")
    names = bundled("tool", packages)
    assert brought <= set(names)
    assert any("libc.so" in name for name in names)


@pytest.mark.parametrize("line", ["#!/usr/bin/no-such-shell", "#!/usr/bin/env no-such-shell"])
def test_or_is_refused(packages, line):
    put(packages.overlay, "usr/bin/tool", f"{line}\n")
    with pytest.raises(StrataError, match="no-such-shell"):
        bundled("tool", packages)


def test_a_package_that_points_to_an_installed_one_brings_it(tmp_path, monkeypatch):
    index = status = ""
    for name, section, depends in (
        ("pointer", "misc", "Depends: server\n"),
        ("server", "misc", "Depends: library\n"),
        ("library", "libs", ""),
    ):
        control = f"Package: {name}\nVersion: 1\nArchitecture: all\nPriority: optional\n"
        control += f"Section: {section}\nMaintainer: none\nDescription: none\n{depends}"
        put(tmp_path / name, "DEBIAN/control", control)
        put(tmp_path / name, f"opt/{name}")
        subprocess.run(["dpkg-deb", "-b", name], cwd=tmp_path, check=True, capture_output=True)
        deb = (tmp_path / f"{name}.deb").read_bytes()
        index += f"{control}Filename: ./{name}.deb\nSize: {len(deb)}\n"
        index += f"SHA256: {hashlib.sha256(deb).hexdigest()}\n\n"
        status += f"{control}Status: install ok installed\n\n"
    put(tmp_path, "Packages", index)
    put(tmp_path, "sources.list", f"deb [trusted=yes] copy:{tmp_path} ./\n")
    settings = {
        "Etc::sourcelist": "sources.list",
        "Etc::sourceparts": "no",
        "State::status": "status",
    }
    conf = "".join(f'Dir::{key} "{tmp_path / name}";\n' for key, name in settings.items())
    monkeypatch.setenv("APT_CONFIG", str(put(tmp_path, "apt.conf", conf)))
    monkeypatch.setenv("DPKG_ADMINDIR", str(put(tmp_path, "status", status).parent))
    unpacked = debian(["pointer"], print)
    assert {path.name for path in unpacked.root.glob("opt/*")} == {"pointer", "server"}
