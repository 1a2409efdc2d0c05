"""The engine's source, as files and as one patch."""

import difflib
from pathlib import Path

from strata.series import Series

ROOT = Path(__file__).parent / "kernel"


def files() -> dict[str, str]:
    """The files that the engine adds, by their path in a kernel tree."""
    paths = [
        path
        for part in ("include", "mm")
        for path in (ROOT / part).rglob("*")
        if path.suffix in (".c", ".h") or path.name in ("Kconfig", "Makefile")
    ]
    return dict(sorted((path.relative_to(ROOT).as_posix(), path.read_text()) for path in paths))


def hooks(series: Series) -> Path:
    return ROOT / "hooks" / f"{series.name}.patch"


def hooked_files(series: Series) -> list[str]:
    lines = hooks(series).read_text().splitlines()
    return [line.removeprefix("+++ b/") for line in lines if line.startswith("+++ b/")]


def patch(series: Series) -> str:
    """The hooks and the engine, for `patch -p1`."""
    added = (
        line
        for name, text in files().items()
        for line in difflib.unified_diff([], text.splitlines(True), "/dev/null", f"b/{name}")
    )
    return f"Strata page reclaim for Linux {series.name}\n\n" + (
        hooks(series).read_text() + "".join(added)
    )
