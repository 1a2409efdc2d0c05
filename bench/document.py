"""Replacing the marked blocks of a Markdown page."""

from pathlib import Path

from strata.system.errors import StrataError

END = "<!-- end -->"


def replace_block(page: Path, name: str, block: str) -> None:
    start = f"<!-- {name} -->"
    before, found, rest = page.read_text(encoding="utf-8").partition(start)
    old, ended, after = rest.partition(END)
    # Without its own end, the block would swallow the text up to the next one's.
    if not (found and ended) or "<!--" in old:
        raise StrataError(f"{page} has no block from {start} to {END}")
    page.write_text(f"{before}{start}\n\n{block}\n\n{END}{after}", encoding="utf-8")
