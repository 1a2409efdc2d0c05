"""RPM packages of a kernel with Strata."""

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


def needs(config: Options) -> list[Need]:
    return [*installable.needs(config), Need("rpmbuild", ("rpm", "rpm-build", "rpm-tools"))]


def package(
    source: Source, config: Options, out: Path, on_line: Callable[[str], None]
) -> list[Path]:
    """Returns the kernel's package, and kernel-devel if the config has modules."""
    with installable.workspace(source, config) as here:
        made = here.objects / "rpmbuild/RPMS"
        shutil.rmtree(made, ignore_errors=True)
        # `needs` has covered its build dependencies, whatever package they came from.
        # Links by build id would be the only files that another kernel's package may also have.
        options = "--nodeps --without=debuginfo --define '_build_id_links none'"
        command = [*here.make, f"RPMOPTS={options}", "binrpm-pkg"]
        variables = {"PATH": host.search_path()}
        run_logged(command, here.log, "the packages did not build", None, on_line, variables)
        # kernel-headers would replace the system's own.
        wanted = [*made.glob("*/kernel-[0-9]*.rpm"), *made.glob("*/kernel-devel-*.rpm")]
        return [Path(shutil.move(each, out / each.name)) for each in wanted]


def commands(packages: list[Path]) -> tuple[str, str]:
    """To install them, and to remove them."""
    names = " ".join(path.stem for path in packages)
    return f"dnf install {shlex.join(map(str, packages))}", f"dnf remove {names}"
