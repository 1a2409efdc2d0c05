import shutil
import subprocess

import pytest
from command import assert_refused, strata

from strata.kbuild import engine, series


@pytest.mark.parametrize("name", [each.name for each in series.NEWEST_FIRST])
def test_patch_is_repeatable_and_needs_nothing(name, empty_cache):
    first, second = (strata("patch", "--linux", name, env={"TZ": zone}) for zone in ("A-9", "B+5"))
    assert first.stdout == second.stdout
    assert "+++ b/mm/strata/reclaim.c" in first.stdout
    assert "+++ b/mm/vmscan.c" in first.stdout


@pytest.mark.parametrize("each", series.NEWEST_FIRST, ids=lambda each: each.name)
def test_hooks_are_small(each):
    lines = engine.hooks(each).read_text().splitlines()
    changed = [line for line in lines if line[0] in "+-" and line[:4] not in ("+++ ", "--- ")]
    assert 0 < len(changed) <= 150


def test_unsupported_series():
    assert_refused(strata("patch", "--linux", "5.10"), "5.10 is not supported", "7.3")


@pytest.mark.parametrize("apply", ["patch -p1 --fuzz=0", "git am --whitespace=error"])
@pytest.mark.hooks
def test_patch_applies_and_gives_the_engine(linux, tmp_path, apply):
    manual = "Documentation/admin-guide/mm"
    for name in (*engine.hooked_files(linux.series), f"{manual}/index.rst"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(linux.tree / name, tmp_path / name)
    script = f"""git init -q; git config user.name test; git config user.email test@test.invalid
        git add .; git commit -qm stock; {apply}"""
    patch = engine.patch(linux.series)
    subprocess.run(["sh", "-ec", script], input=patch, text=True, cwd=tmp_path, check=True)
    assert {name: (tmp_path / name).read_text() for name in engine.files()} == engine.files()
    assert "strata=off" in (tmp_path / manual / "strata.rst").read_text()
    assert "   strata\n" in (tmp_path / manual / "index.rst").read_text()


def test_the_script_refuses_an_unsupported_series():
    script = ["sh", engine.ROOT / "release/make-patch", "5.10"]
    assert_refused(subprocess.run(script, capture_output=True, text=True), "6.12 7.3")


def test_checkpatch(linux, tmp_path):
    checkpatch = ["perl", linux.tree / "scripts/checkpatch.pl", "--no-tree", "--terse", "--file"]
    run = subprocess.run(
        [*checkpatch, *engine.files()], cwd=engine.ROOT, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout) == (0, "")


def test_series_differ_only_in_the_compat_and_bridge_headers():
    aware = {name for name, text in engine.files().items() if "STRATA_SERIES" in text}
    assert aware == {f"mm/strata/bridge/{name}.h" for name in ("compat", "vmscan", "workingset")}
