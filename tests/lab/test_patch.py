import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from command import assert_refused, strata

from strata.kbuild import engine, mailing, series


def shell(script, directory, text=""):
    command = ["sh", "-ec", script]
    return subprocess.run(command, input=text, text=True, cwd=directory, capture_output=True)


@pytest.fixture
def clone(linux, tmp_path):
    """A git repository of the files that the hooks edit."""
    root = tmp_path / "linux"
    for name in engine.hooked_files(linux.series):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(linux.tree / name, root / name)
    script = """git init -q; git config user.name test; git config user.email test@test.invalid
        git add .; git commit -qm stock"""
    assert shell(script, root).returncode == 0
    return root


@pytest.fixture
def release(linux, tmp_path):
    """A copy of kernel/release, whose hooks are based on the source at hand."""
    scripts = shutil.copytree(engine.ROOT, tmp_path / "kernel") / "release"
    rebased = shell(f"./rebase-hooks {linux.series.name} '{linux.tree}'", scripts)
    assert rebased.returncode == 0, rebased.stderr
    return scripts


def release_patch(linux, release):
    return shell(f"./make-patch {linux.series.name}", release).stdout


@pytest.mark.parametrize("name", [each.name for each in series.NEWEST_FIRST])
def test_patch_is_repeatable_and_needs_nothing(name, empty_cache):
    first, second = (strata("patch", "--linux", name, env={"TZ": zone}) for zone in ("A-9", "B+5"))
    assert first.stdout == second.stdout
    assert "+++ b/mm/strata/reclaim.c" in first.stdout
    assert "+++ b/mm/vmscan.c" in first.stdout


@pytest.mark.parametrize("each", series.NEWEST_FIRST, ids=lambda each: each.name)
def test_hooks_are_small(each):
    lines = engine.hooks(each).read_text().splitlines()
    changed = [line for line in lines if re.match(r"(?!\+\+\+ |--- )[+-]", line)]
    assert 0 < len(changed) <= 150


def test_unsupported_series():
    assert_refused(strata("patch", "--linux", "5.10"), "5.10 is not supported", "7.3")


@pytest.mark.parametrize("apply", ["patch -p1 --fuzz=0", "git am --whitespace=error"])
@pytest.mark.hooks
def test_patch_applies_and_gives_the_engine(linux, clone, apply):
    manual = clone / "Documentation/admin-guide/mm"
    assert shell(apply, clone, engine.patch(linux.series)).returncode == 0
    assert {name: (clone / name).read_text() for name in engine.files()} == engine.files()
    assert "strata=off" in (manual / "strata.rst").read_text()
    assert "   strata\n" in (manual / "index.rst").read_text()


@pytest.mark.hooks
def test_three_way_merge_applies_it_to_a_tree_that_has_drifted(linux, clone, release):
    patch = release_patch(linux, release)
    # Another patch's line, in a hook's context.
    drift = (
        r"sed -i '/^#include <linux.swap.h>/a #include <linux/drift.h>' include/linux/mm_inline.h"
    )
    assert shell(f"{drift}; git commit -qam drift", clone).returncode == 0
    assert shell("git apply --check", clone, patch).returncode != 0

    assert shell("git am -3", clone, patch).returncode == 0
    merged = (clone / "include/linux/mm_inline.h").read_text()
    assert "<linux/drift.h>" in merged
    assert "strata_add_folio(" in merged


@pytest.mark.hooks
def test_each_index_line_names_the_blobs_before_and_after(linux, clone, release):
    patch = release_patch(linux, release)
    applied = shell("git am -q; git diff --abbrev=12 HEAD~", clone, patch).stdout
    ours, gits = (sorted(re.findall(r"^index .*", text, re.M)) for text in (patch, applied))
    assert ours == gits
    assert len(ours) == patch.count("\ndiff --git ")


@pytest.mark.hooks
def test_the_hooks_are_what_their_base_version_gives(linux, release):
    stored = engine.hooks(linux.series).read_text()
    fresh = (release.parent / "hooks" / f"{linux.series.name}.patch").read_text()
    base = stored.partition("\n")[0]
    assert base.startswith(f"base-version: v{linux.series.name}")
    assert f"\n---\n{base}\n" in engine.patch(linux.series)
    if not fresh.startswith(f"{base}\n"):
        pytest.skip("the source at hand is another release of the series")
    assert stored == fresh, "run kernel/release/rebase-hooks"


def test_the_hooks_are_not_rebased_on_another_series(linux, release):
    other = next(each.name for each in series.NEWEST_FIRST if each != linux.series)
    assert_refused(shell(f"./rebase-hooks {other} '{linux.tree}'", release), f"not {other}")


def test_the_script_refuses_an_unsupported_series():
    script = ["sh", engine.ROOT / "release/make-patch", "5.10"]
    assert_refused(subprocess.run(script, capture_output=True, text=True), "6.12 6.18 7.3")


def test_checkpatch(linux, tmp_path):
    checkpatch = ["perl", linux.tree / "scripts/checkpatch.pl", "--no-tree", "--terse", "--file"]
    # The boot parameters' documentation is among the hooks.
    checkpatch += ["--strict", "--ignore=UNDOCUMENTED_SETUP"]
    run = subprocess.run(
        [*checkpatch, *engine.files()], cwd=engine.ROOT, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout) == (0, "")


def test_the_series_is_the_release_patch_signed_by_its_sender(linux, clone, tmp_path):
    shutil.copy(linux.tree / "MAINTAINERS", clone)
    shell("git add .; git commit -qm list; git config user.name 'Tëst, A'; git tag base", clone)
    cover, *patches = strata(
        "patch", "--linux", linux.series.name, "--series", tmp_path / "out", cwd=clone
    ).stdout.split()
    assert 10 <= len(patches) <= 20
    assert re.search(r"(?s)Ordinary work[^\n]* \d\.\d\d\n.* files changed", Path(cover).read_text())
    assert shell(f"git am --whitespace=error {' '.join(patches)}", clone).returncode == 0
    signed = shell("git log --format='%an|%(trailers:valueonly,separator=)' base..", clone).stdout
    assert set(signed.splitlines()) == {"Tëst, A|Tëst, A <test@test.invalid>"}
    entry = "F:\tinclude/linux/strata*.h\nF:\tmm/strata/\n\nSUN"
    assert entry in (clone / "MAINTAINERS").read_text()
    undo = "git checkout -q base MAINTAINERS; git apply -R --index; git diff --cached base"
    left = shell(undo, clone, engine.patch(linux.series))
    assert (left.returncode, left.stdout) == (0, "")


@pytest.mark.slow
def test_checkpatch_on_the_series(linux, tmp_path):
    for name, text in mailing.mails(linux.series, ("A Test", "test@test.invalid")).items():
        (tmp_path / name).write_text(text)
    checkpatch = ["perl", "scripts/checkpatch.pl", "--strict", "--terse"]
    run = subprocess.run(
        [*checkpatch, *sorted(tmp_path.iterdir())], cwd=linux.tree, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout) == (0, "")


def test_a_series_needs_an_author(tmp_path):
    bare = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}
    assert_refused(strata("patch", "--series", "out", cwd=tmp_path, env=bare), "user.name")


def test_series_differ_only_in_the_compat_header():
    asks = re.compile("STRATA_SERIES|LINUX_VERSION").search
    assert {name for name, text in engine.files().items() if asks(text)} == {
        "mm/strata/bridge/compat.h"
    }
