"""Reading and replacing the marked blocks of a Markdown page."""

import re
from pathlib import Path

from strata.system.errors import StrataError

ROOT = Path(__file__).parent.parent
PAGE = "docs/results.md"
README = "README.md"
PLOT = "docs/ratios.svg"
END = "<!-- end -->"

# By the column's heading, and then by the row's.
Table = dict[str, dict[str, str]]


def blocks(page: Path) -> dict[str, str]:
    found = re.findall(rf"<!-- (\w+) -->(.*?){END}", page.read_text(encoding="utf-8"), re.S)
    return {name: block.strip() for name, block in found}


def first_table(block: str) -> Table:
    lines = block.partition("\n\n")[0].splitlines()
    headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return {title: {row[0]: row[at] for row in rows} for at, title in enumerate(headings) if at}


def replace_block(page: Path, name: str, block: str) -> None:
    start = f"<!-- {name} -->"
    before, found, rest = page.read_text(encoding="utf-8").partition(start)
    old, ended, after = rest.partition(END)
    # Without its own end, the block would swallow the text up to the next one's.
    if not (found and ended) or "<!--" in old:
        raise StrataError(f"{page} has no block from {start} to {END}")
    page.write_text(f"{before}{start}\n\n{block}\n\n{END}{after}", encoding="utf-8")
