"""A folder stays small enough to take in at a glance."""

from collections import Counter
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
MAX_MODULES = 14


@pytest.mark.parametrize(
    ("tree", "suffixes"),
    [
        # A workload counts once, by its TOML file, whatever scripts it has.
        ("src/strata", (".py", ".c", ".h", ".toml")),
        ("kernel/mm/strata", (".c", ".h")),
    ],
)
def test_no_folder_holds_too_many_modules(tree, suffixes):
    files = (path for path in (CHECKOUT / tree).rglob("*") if path.suffix in suffixes)
    counts = Counter(str(path.parent.relative_to(CHECKOUT)) for path in files)
    assert counts
    assert {folder: count for folder, count in counts.items() if count > MAX_MODULES} == {}


def test_the_package_has_no_symbolic_link():
    """An archive or a checkout may lose them."""
    assert [path for path in (CHECKOUT / "src").rglob("*") if path.is_symlink()] == []
