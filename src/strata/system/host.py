"""What the lab needs on this machine, and how to install what is missing."""

import functools
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from strata.system.errors import StrataError

# The package managers, in the order of Need.packages.
_INSTALLERS = {
    "apt-get": "apt-get install -y --no-install-recommends",
    "dnf": "dnf install -y",
    "pacman": "pacman -S --needed",
}


@dataclass(frozen=True)
class Need:
    name: str
    packages: tuple[str, str, str]
    # A shell command that succeeds if the need is met. By default `name` is looked up.
    probe: str | None = None

    def is_met(self) -> bool:
        if self.probe is None:
            return find(self.name) is not None
        return subprocess.run(self.probe, shell=True, capture_output=True).returncode == 0


def _same(name: str, package: str | None = None) -> Need:
    return Need(name, (package or name,) * 3)


def links(flags: str, compiler: str = "gcc") -> str:
    return f"echo 'int main(void) {{ return 0; }}' | {compiler} -xc - -o /dev/null {flags}"


TO_BUILD = (
    *map(_same, ("gcc", "make", "flex", "bison", "bc", "perl", "patch", "rsync", "tar")),
    Need("xz", ("xz-utils", "xz", "xz")),
    Need("libelf", ("libelf-dev", "elfutils-libelf-devel", "libelf"), links("-lelf")),
)
TO_BOOT = (
    Need("qemu-system-x86_64", ("qemu-system-x86", "qemu-system-x86-core", "qemu-system-x86")),
    Need(
        "static busybox",
        ("busybox-static", "busybox", "busybox"),
        'path=$(command -v busybox) && ! ldd "$path"',
    ),
    Need("static libc", ("libc6-dev", "glibc-static", "glibc"), links("-static")),
    _same("cpio"),
    _same("setpriv", "util-linux"),
)
GIT = _same("git")
PAHOLE = Need("pahole", ("dwarves", "dwarves", "pahole"))
MKFS = _same("mkfs.ext4", "e2fsprogs")
MKFS_XFS = _same("mkfs.xfs", "xfsprogs")
MKFS_BTRFS = _same("mkfs.btrfs", "btrfs-progs")
FOR_WORKLOADS = (_same("fio"), MKFS, MKFS_XFS, MKFS_BTRFS, _same("dd", "coreutils"))
EVERYTHING = TO_BUILD + TO_BOOT + FOR_WORKLOADS + (GIT,)


def search_path() -> str:
    """PATH, with the directories that only root's has."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])


def find(program: str) -> str | None:
    return shutil.which(program, path=search_path())


def is_debian() -> bool:
    return platform.freedesktop_os_release()["ID"] == "debian"


def release() -> str:
    return platform.freedesktop_os_release()["PRETTY_NAME"]


def cores() -> int:
    return len(os.sched_getaffinity(0))


def memory_bytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@functools.cache
def qemu_version() -> str:
    qemu = subprocess.run(["qemu-system-x86_64", "--version"], capture_output=True, text=True)
    if qemu.returncode:
        raise StrataError(f"QEMU failed: {qemu.stderr.strip() or f'status {qemu.returncode}'}")
    return qemu.stdout.partition("version ")[2].split()[0]


def description() -> str:
    """What a reader of results needs to know of this machine."""
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = model[1] if model else "x86-64"
    return f"{processor}, {cores()} cores, {release()}, QEMU {qemu_version()}"


def require_kvm() -> None:
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        raise StrataError("--accel kvm needs to read and write /dev/kvm, and cannot")


def missing(needs: Iterable[Need]) -> list[Need]:
    return [need for need in needs if not need.is_met()]


def install_command(needs: Iterable[Need]) -> str:
    managers = list(_INSTALLERS)
    manager = next(filter(find, managers), managers[0])
    packages = dict.fromkeys(need.packages[managers.index(manager)] for need in needs)
    sudo = "sudo " if os.geteuid() else ""
    refresh = f"{sudo}apt-get update && " if manager == "apt-get" else ""
    return f"{refresh}{sudo}{_INSTALLERS[manager]} {' '.join(packages)}"


def require(needs: Iterable[Need]) -> None:
    if platform.machine() != "x86_64":
        raise StrataError(f"the lab needs an x86-64 host, and this one is {platform.machine()}")
    if absent := missing(needs):
        names = ", ".join(need.name for need in absent)
        raise StrataError(f"missing: {names}. Install with:\n  {install_command(absent)}")
