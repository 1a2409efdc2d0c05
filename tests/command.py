"""Running the `strata` command as a user does."""

import subprocess
import sys

STRATA = [sys.executable, "-m", "strata"]


def strata(*arguments, **options):
    return subprocess.run([*STRATA, *arguments], capture_output=True, text=True, **options)


def assert_refused(run, *words):
    assert run.returncode != 0
    assert "Traceback" not in run.stderr
    for word in words:
        assert word in run.stderr
