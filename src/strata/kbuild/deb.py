"""Debian packages of a kernel with Strata."""

import shlex
import shutil
from collections.abc import Callable
from pathlib import Path

from strata.kbuild import installable
from strata.kbuild.kconfig import Options
from strata.kbuild.source import Source
from strata.system import host
from strata.system.host import Need
from strata.system.process import run_logged

_TOOLS = (
    Need("dpkg-buildpackage", ("dpkg-dev", "dpkg-dev", "dpkg")),
    Need("dh", ("debhelper",) * 3),
    Need("g++", ("build-essential", "gcc-c++", "gcc")),
)


def needs(config: Options) -> list[Need]:
    return [*installable.needs(config), *_TOOLS]


def package(
    source: Source, config: Options, out: Path, on_line: Callable[[str], None]
) -> list[Path]:
    """Returns the image's package, and the headers' if the config has modules."""
    with installable.workspace(source, config) as here:
        made = here.objects.parent
        for stale in made.glob("linux-*"):
            stale.unlink()
        variables = {
            "DEB_BUILD_PROFILES": "pkg.linux-upstream.nokerneldbg",
            "KDEB_SOURCENAME": "linux-upstream",
            "PATH": host.search_path(),
        }
        # Its list of build dependencies is by package name, and `needs` has covered it.
        command = [*here.make, "DPKG_FLAGS=--no-check-builddeps", "bindeb-pkg"]
        run_logged(command, here.log, "the packages did not build", None, on_line, variables)
        # linux-libc-dev would replace the system's own.
        wanted = [*made.glob("linux-image-*.deb"), *made.glob("linux-headers-*.deb")]
        return [Path(shutil.move(each, out / each.name)) for each in wanted]


def commands(packages: list[Path]) -> tuple[str, str]:
    """To install them, and to remove them."""
    names = " ".join(path.name.partition("_")[0] for path in packages)
    return f"apt install {shlex.join(map(str, packages))}", f"apt purge {names}"
