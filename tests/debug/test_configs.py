"""The engine and the files that it hooks compile cleanly, whatever is configured out."""

import lzma
import re
import shutil
import subprocess

import pytest

from strata.kbuild import build, engine, installable, mailing
from strata.kbuild.recipe import Patch, Recipe
from strata.kbuild.source import debian
from strata.system import host
from strata.system.arch import ARM64, X86_64
from strata.system.errors import StrataError
from strata.system.process import run_logged

pytestmark = pytest.mark.configs

# What else must go with an option, or else would select it again.
WITHOUT = {
    "MEMCG": ["MEMCG", "MEMCG_V1"],
    "SWAP": ["SWAP"],
    "NUMA": ["NUMA"],
    "THP": ["TRANSPARENT_HUGEPAGE"],
    "SMP": ["SMP"],
    "STRATA_DEBUG": ["STRATA_DEBUG"],
    "STRATA": ["STRATA"],
}
EVERYTHING = "CONFIG_KUNIT=y\nCONFIG_STRATA_KUNIT_TEST=y\nCONFIG_FTRACE=y\n"
EVERYTHING += "CONFIG_ENABLE_DEFAULT_TRACERS=y\n"


def compile_cleanly(linux, fragment, flavour="-checks", base=None, arch=X86_64, tools=()):
    hooked = [f"{name[:-2]}.o" for name in engine.hooked_files(linux.series) if name[-2:] == ".c"]
    recipe = Recipe(config=fragment, base=base, arch=arch)
    with build.workspace(linux, recipe, flavour, tools) as here:
        # Or what is up to date would not be looked at, and what is left out would linger.
        shutil.rmtree(here.objects / "mm", ignore_errors=True)
        # The kernel's own build tools may warn, so they are made apart.
        run_logged([*here.make, "W=1", "prepare"], here.log, "cannot prepare")
        config = (here.objects / ".config").read_text()
        targets = [name for name in hooked if "memcontrol" not in name or "_MEMCG=y" in config]
        targets += ["mm/strata/"] * ("CONFIG_STRATA=y" in config)
        said = run_logged([*here.make, "W=1", *targets], here.log, "it does not compile")
        symbols = subprocess.check_output(["nm", "-g", *here.objects.glob("mm/**/*.o")], text=True)

    assert "  CC      mm/vmscan.o" in said
    assert "warning" not in said.lower(), said
    # As good as a link, for our own symbols.
    rows = [line.split()[-2:] for line in symbols.splitlines() if " strata_" in line]
    assert {name for kind, name in rows if kind == "U"} <= {n for kind, n in rows if kind != "U"}


@pytest.mark.parametrize("option", WITHOUT)
def test_without(linux, option):
    compile_cleanly(linux, "".join(f"# CONFIG_{name} is not set\n" for name in WITHOUT[option]))


def test_with_kunit_and_tracing(linux):
    compile_cleanly(linux, EVERYTHING)


@pytest.fixture(scope="module")
def debians_config(linux, tmp_path_factory):
    host.require([installable.OPENSSL, host.PAHOLE])
    here = tmp_path_factory.mktemp("config")
    package = f"linux-config-{linux.series.name}"
    member = f"usr/src/{package}/config.amd64_none_amd64.xz"
    packed = debian.extract(linux.series, package, member, here, here / "log")
    return lzma.decompress(packed.read_bytes()).decode()


def test_debians_full_config(linux, debians_config):
    assert debians_config.count("=m\n") > 3000
    compile_cleanly(linux, engine.FRAGMENT.read_text(), "-debian", base=debians_config)


def test_too_few_flag_bits_are_refused(linux, debians_config):
    recipe = Recipe(config=engine.FRAGMENT.read_text(), base=debians_config)
    with build.workspace(linux, recipe, "-debian") as here:
        # As another patch might. No stock config for 7.3 on x86-64 is tighter than Debian's.
        header = here.tree / "include/linux/page-flags.h"
        stock, last = header.read_text(), "\t__NR_PAGEFLAGS,\n"
        header.write_text(stock.replace(last, f"\tPG_one, PG_two,\n{last}"))
        try:
            with pytest.raises(StrataError, match="too few bits"):
                installable.require_flag_bits(here)
        finally:
            header.write_text(stock)


def test_arm64(linux):
    host.require(ARM64.to_build)
    compile_cleanly(linux, "", arch=ARM64)


# With the architecture's defaults for all else. A page table of ppc64's is sized at boot.
@pytest.mark.parametrize(
    ("arch", "triplet", "options"),
    [
        ("powerpc", "powerpc64le", "PPC64 PPC_BOOK3S_64 CPU_LITTLE_ENDIAN PPC_64K_PAGES"),
        ("riscv", "riscv64", "64BIT"),
    ],
)
def test_an_architecture_that_the_lab_cannot_boot(linux, arch, triplet, options):
    prefix = f"{triplet}-linux-gnu-"
    host.require([host.Need(f"{prefix}gcc", (f"gcc-{prefix[:-1]}",) * 2 + (f"{prefix}gcc",))])
    options += " SMP NUMA CGROUPS MEMCG TRANSPARENT_HUGEPAGE DEBUG_FS STRATA_DEBUG"
    fragment = "".join(f"CONFIG_{name}=y\n" for name in options.split())
    fragment += engine.FRAGMENT.read_text() + EVERYTHING
    tools = [f"ARCH={arch}", f"CROSS_COMPILE={prefix}"]
    compile_cleanly(linux, fragment, f"-{arch}", base="", tools=tools)


def test_clang(linux):
    # Linux 7.3 needs 17, and Debian 12's plain clang is 14.
    clang = next(filter(host.find, [f"clang-{version}" for version in range(30, 16, -1)]), "clang")
    compile_cleanly(linux, EVERYTHING, "-clang", tools=[f"CC={clang}"])


def test_each_patch_of_the_series_builds(linux, tmp_path):
    # Few options, since two of the patches have all of the kernel compiled again.
    options = "EXPERT 64BIT CC_OPTIMIZE_FOR_SIZE UNWINDER_GUESS BLOCK SWAP SHMEM SYSFS CGROUPS"
    options += " MEMCG LRU_GEN STRATA"
    (tmp_path / "config").write_text("".join(f"CONFIG_{name}=y\n" for name in options.split()))
    configure = ["allnoconfig", f"KCONFIG_ALLCONFIG={tmp_path / 'config'}"]
    _, (first, text), *rest = mailing.mails(linux.series, ("A Test", "test@test.invalid")).items()
    # A recipe with a patch has the next use restore the tree.
    recipe = Recipe(False, (Patch(first, text.encode()),), base="")
    with build.workspace(linux, recipe, "-series") as here:
        for name, text in [(first, ""), *rest]:
            apply = ["patch", "-sp1", "--fuzz=0", "--no-backup-if-mismatch"]
            subprocess.run(apply, cwd=here.tree, input=text, text=True, check=True)
            run_logged([*here.make, *configure], here.log, f"{name} cannot be configured")
            said = run_logged([*here.make, "vmlinux"], here.log, f"{name} does not build")
            assert "warning" not in said.lower(), name
        assert " strata_mark_accessed\n" in (here.objects / "System.map").read_text()


def test_sparse(linux):
    host.require([host.Need("sparse", ("sparse",) * 3)])
    with build.workspace(linux, Recipe(config=EVERYTHING), "-checks") as here:

        def findings():
            command = [*here.make, "C=2", "mm/strata/", "mm/vmscan.o", "mm/workingset.o"]
            said = run_logged(command, here.log, "sparse failed")
            return re.findall(r"mm/strata/\S+:\d+: .*", said)

        found = findings()
        # The next use of the workspace restores this file.
        with (here.tree / "mm/strata/abi/stats.c").open("a") as file:
            file.write("int strata_planted(int __user *p) { return *p; }\n")
        if not any("noderef" in line for line in findings()):
            assert linux.series.name != "6.12"
            pytest.skip("this series passes over a sparse as old as the host's")
    assert found == []
