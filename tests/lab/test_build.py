"""`strata build` on a user's tree, which here is the hooked files and a Makefile that pretends."""

import difflib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from command import STRATA, assert_refused, strata

from strata.kbuild import build, engine, source
from strata.kbuild.recipe import Patch, Recipe
from strata.system import cache, host, process
from strata.system.errors import HostError, StrataError

MAKEFILE = """VERSION = {}
PATCHLEVEL = {}
tinyconfig:
	: >$(O)/.config
olddefconfig:
	sed -i /$(or $(DROP),nothing)/d $(O)/.config
mrproper:
	rm .config
bzImage:
	test ! -e .config
	@$(TROUBLE)
	mkdir -p $(O)/arch/x86/boot $(O)/include/config
	cat mm/vmscan.c $(wildcard mm/strata/reclaim.c) >$(O)/arch/x86/boot/bzImage
	touch $(O)/System.map
	echo pretend >$(O)/include/config/kernel.release
"""


@pytest.fixture
def tree(linux, tmp_path, empty_cache):
    root = tmp_path / "my linux"
    for name in engine.hooked_files(linux.series):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(linux.tree / name, root / name)
    (root / "Makefile").write_text(MAKEFILE.format(*linux.series.name.split(".")))
    return root


def built(tree, **variables):
    return strata("build", "--linux", tree, env={**os.environ, **variables})


def cached_kernels():
    return [entry for entry in cache.directory("kernels").iterdir() if entry.is_dir()]


def snapshot(tree):
    return {path: (path.stat().st_ctime_ns, path.stat().st_size) for path in tree.rglob("*")}


def test_builds_a_copy_and_caches_by_content(tree):
    (tree / ".config").write_text("built in place\n")
    before = snapshot(tree)
    image = built(tree).stdout
    assert "strata_shrink_lruvec" in Path(image.strip()).read_text()
    assert snapshot(tree) == before

    (tree / "mm/vmscan.c").touch()
    assert built(tree, TROUBLE="false").stdout == image

    vmscan = tree / "mm/vmscan.c"
    vmscan.write_text("/* my edit */\n" + vmscan.read_text())
    assert Path(built(tree).stdout.strip()).read_text().startswith("/* my edit */")


def test_an_edit_to_the_engine_rewrites_one_file(tree, monkeypatch):
    first = build.build(source.get(str(tree), print))
    (copy,) = cache.directory("trees").glob("*/linux")
    before = snapshot(copy)
    edited = engine.files() | {"mm/strata/reclaim.c": "/* edited */\n"}
    monkeypatch.setattr(engine, "files", lambda root: edited)
    second = build.build(source.get(str(tree), print))
    assert second.key != first.key
    changed = [path for path, state in snapshot(copy).items() if state != before[path]]
    assert changed == [copy / "mm/strata/reclaim.c"]


@pytest.mark.parametrize(
    ("edited", "stock_sees_it"),
    [
        ("mm/strata/reclaim.c", False),
        ("mm/strata/Kconfig", True),
        ("include/linux/strata.h", True),
        ("hooks/*.patch", True),
    ],
)
def test_another_versions_engine(tree, tmp_path, edited, stock_sees_it):
    other = shutil.copytree(engine.ROOT, tmp_path / "other")
    for path in other.glob(edited):
        path.write_text("\n" + path.read_text())
    linux = source.get(str(tree), print)
    ours, theirs = build.build(linux), build.build(linux, recipe=Recipe(engine=other))
    (copy,) = cache.directory("trees").glob("*/linux")
    assert {name: (copy / name).read_text() for name in engine.files()} == engine.files(other)
    assert theirs.key != ours.key
    assert (theirs.key_when_off != ours.key_when_off) == stock_sees_it


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"TROUBLE": "echo 'mm/x.c:1: error: no such thing'; false"}, "error: no such thing"),
        ({"TROUBLE": "echo data | cat >/dev/full"}, "No space left"),
        ({"DROP": "CONFIG_STRATA=y"}, "does not take CONFIG_STRATA=y"),
    ],
)
def test_a_failed_build_is_explained_and_not_cached(tree, variables, cause):
    assert_refused(built(tree, **variables), cause, "build.log")
    assert cached_kernels() == []
    assert built(tree).returncode == 0


def test_a_hook_that_does_not_apply(tree):
    (tree / "mm/rmap.c").write_text("/* rewritten */\n")
    assert_refused(built(tree), "do not apply", "mm/rmap.c", "build.log")


def test_unsupported_trees(tree):
    assert_refused(built(tree / "mm"), "not a Linux source tree")
    (tree / "Makefile").write_text(MAKEFILE.format(5, 4))
    assert_refused(built(tree), "5.4 is not supported")


def test_a_full_disk_is_refused_before_the_build(tree, monkeypatch):
    full = shutil.disk_usage(tree)._replace(free=2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: full)
    with pytest.raises(StrataError, match="too full"):
        build.build(source.get(str(tree), print))


@pytest.mark.parametrize(("end", "is_hosts"), [("kill -KILL $$", True), ("exit 2", False)])
def test_a_tool_that_is_killed_is_no_fault_of_the_source(tmp_path, end, is_hosts):
    with pytest.raises(StrataError, match="no build") as raised:
        process.run_logged(["sh", "-c", end], tmp_path / "log", "no build")
    assert isinstance(raised.value, HostError) == is_hosts


def test_ctrl_c_stops_the_build(tree, tmp_path):
    pid_file = tmp_path / "pid"
    trouble = f"echo $$$$ >{pid_file}.new; mv {pid_file}.new {pid_file}; exec sleep 600"
    command = subprocess.Popen(
        [*STRATA, "build", "--linux", tree],
        env={**os.environ, "TROUBLE": trouble},
        stderr=subprocess.PIPE,
        text=True,
    )
    while not pid_file.exists() and command.poll() is None:
        time.sleep(0.05)
    command.send_signal(signal.SIGINT)
    assert "interrupted" in command.communicate()[1]
    assert command.returncode == 130
    assert not Path("/proc", pid_file.read_text().strip()).exists()
    assert cached_kernels() == []


def test_missing_tools_come_with_their_command(tmp_path):
    (tmp_path / "apt-get").symlink_to("/bin/false")
    bare = {**os.environ, "PATH": str(tmp_path)}
    assert_refused(strata("doctor", env=bare), "missing: gcc", "apt-get install", "qemu-system-x86")
    assert_refused(strata("build", env=bare), "flex")
    assert strata("doctor").returncode == 0


def vmscan_patch(tree, line):
    old = (tree / "mm/vmscan.c").read_text().splitlines(True)
    diff = difflib.unified_diff(old, [line, *old], "a/mm/vmscan.c", "b/mm/vmscan.c")
    return Patch("my.patch", "".join(diff).encode())


def image_of(tree, **recipe):
    found = source.get(str(tree), print, any_version=True)
    return build.build(found, recipe=Recipe(**recipe)).image.read_text()


@pytest.mark.parametrize("with_strata", [True, False])
def test_a_patch_is_in_its_own_kernel_only(tree, with_strata):
    for line in ("/* one */\n", "/* two */\n"):
        image = image_of(tree, with_strata=with_strata, patches=(vmscan_patch(tree, line),))
        assert image.startswith(line + "// SPDX")
    image = image_of(tree, with_strata=with_strata)
    assert image.startswith("// SPDX")
    assert ("strata" in image) == with_strata


def test_a_patch_that_fails_halfway_leaves_nothing_behind(tree):
    good = vmscan_patch(tree, "/* one */\n")
    bad = Patch("bad.patch", good.content.replace(b" // SPDX", b" // other"))
    with pytest.raises(StrataError, match=r"bad\.patch does not apply"):
        image_of(tree, with_strata=False, patches=(good, bad))
    assert image_of(tree, with_strata=False).startswith("// SPDX")


def test_a_fragment_overrides_the_labs_config_and_must_be_taken(tree, monkeypatch):
    recipe = Recipe(config="# CONFIG_PSI is not set\nCONFIG_MINE=y\n")
    config = build.build(source.get(str(tree), print), recipe=recipe).image.with_name("config")
    assert "CONFIG_MINE=y" in config.read_text()
    assert "CONFIG_PSI=y" not in config.read_text()
    monkeypatch.setenv("DROP", "CONFIG_OTHER")
    with pytest.raises(StrataError, match="does not take CONFIG_OTHER=y"):
        image_of(tree, config="CONFIG_OTHER=y\n")


def test_a_debug_kernel_needs_pahole(tree, monkeypatch):
    monkeypatch.setattr(host, "find", lambda program: None if program == "pahole" else program)
    with pytest.raises(StrataError, match="missing: pahole"):
        image_of(tree, debug=True)
    assert not cached_kernels()


def test_a_debug_kernel_is_cached_beside_the_plain_one(tree, tmp_path, monkeypatch):
    # `make test` does not install it, and this Makefile never runs it.
    (tmp_path / "pahole").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    plain, debug = built(tree), strata("build", "--debug", "--linux", tree)
    for done, wanted in ((plain, False), (debug, True)):
        config = Path(done.stdout.strip()).with_name("config").read_text()
        assert ("CONFIG_KASAN=y" in config) == wanted
    assert built(tree, TROUBLE="false").stdout == plain.stdout


def test_a_stock_tree_may_be_of_any_series(tree):
    (tree / "Makefile").write_text(MAKEFILE.format(9, 9))
    assert image_of(tree, with_strata=False).startswith("// SPDX")
