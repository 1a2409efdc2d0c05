"""`strata bisect` on a real kernel tree, where one of 16 commits plants a regression."""

import json
import shutil
import signal
import subprocess

import pytest
from command import STRATA, strata

from tests.lab.test_bisect import git

pytestmark = pytest.mark.system

COMMITS, BROKEN, CULPRIT = 16, 8, 11
ZIPF = "trace:pattern=zipf,scale=0.25,limit=16M,latency=0,think=100"
MARKING = "void folio_mark_accessed(struct folio *folio)\n{\n"
ERROR = "#error planted\n"


def replace(file, old, new):
    text = file.read_text()
    assert text.count(old) == 1
    file.write_text(text.replace(old, new))


def append(file, text):
    file.write_text(file.read_text() + text)


def plant(root):
    """Returns the base, and then each commit. From CULPRIT on, reading a page does not mark it."""
    (marker,) = (file for file in root.glob("mm/*.c") if MARKING in file.read_text())
    bystanders = [root / "mm" / name for name in ("filemap.c", "readahead.c", "workingset.c")]
    git(root, "init")
    git(root, "config", "gc.auto", "0")
    # Debian's tree ignores all of itself.
    git(root, "-c", "core.compression=0", "add", "--force", ".")
    git(root, "commit", "-qm", "Base")
    for number in range(1, COMMITS + 1):
        append(bystanders[number % len(bystanders)], f"/* Change {number} */\n")
        if number == BROKEN:
            append(marker, ERROR)
        elif number == BROKEN + 1:
            replace(marker, ERROR, "")
        elif number == CULPRIT:
            replace(marker, MARKING, f"{MARKING}\treturn;\n")
        git(root, "commit", "-qam", f"Change {number}")
    return git(root, "rev-list", "--reverse", "HEAD").split()


def written(files):
    return {file: file.lstat().st_mtime_ns for file in files}


def test_it_finds_the_commit_across_a_broken_one_and_an_interruption(linux, tmp_path, empty_cache):
    root, out = tmp_path / "linux", tmp_path / "out"
    shutil.copytree(linux.tree, root, symlinks=True)
    commits = plant(root)
    append(root / "mm/filemap.c", "#error the user's unfinished work\n")
    checkout = written(root.rglob("*"))
    words = ["bisect", commits[0], "HEAD", ZIPF, "--metric=pages_read", "--json"]
    words += ["--linux", root, "--out", out]

    with subprocess.Popen([*STRATA, *words], stderr=subprocess.PIPE, text=True) as first:
        assert any(line.startswith("skipped") for line in first.stderr)
        first.send_signal(signal.SIGINT)
        assert "To resume" in first.stderr.read()
    runs, objects = written(out.glob("*.json")), written(empty_cache.glob("trees/*/objects/**/*.o"))

    second = strata(*words)
    print(second.stderr)
    found = json.loads(second.stdout)
    assert (second.returncode, found["commits"]) == (0, [commits[CULPRIT]])
    assert {step["commit"]: step["verdict"] for step in found["steps"]}[
        commits[BROKEN]
    ] == "skipped"
    assert len(runs) >= 6
    assert written(runs) == runs
    compiled_again = written(objects).items() - objects.items()
    print(f"{len(compiled_again)} of {len(objects)} objects were made again")
    assert 0 < len(compiled_again) < len(objects) / 20
    assert written(root.rglob("*")) == checkout
