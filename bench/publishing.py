"""Writing everything that shows the scorecard's figures."""

from pathlib import Path

from bench import headline, plot, tables
from bench.card import Card
from strata.system.errors import StrataError

ROOT = Path(__file__).parent.parent
CARD = "docs/results.json"
PAGE, README, PLOT, LETTER = (
    "docs/results.md",
    "README.md",
    "docs/ratios.svg",
    "kernel/release/figures",
)
_END = "<!-- end -->"


def texts(card: Card, root: Path) -> dict[str, str]:
    """By their paths in the checkout."""
    summary = f"{tables.summary(headline.real_families(card))}\n\n{tables.stamp(card)}"
    return {
        PAGE: _filled(root / PAGE, tables=tables.page(card)),
        README: _filled(root / README, headline=headline.sentences(card), summary=summary),
        PLOT: plot.svg(card),
        LETTER: headline.letter(card),
    }


def write(card: Card, root: Path) -> None:
    """Nothing is written unless all can be."""
    for path, text in texts(card, root).items():
        (root / path).write_text(text, encoding="utf-8")
    card.store(root / CARD)


def _filled(page: Path, **blocks: str) -> str:
    text = page.read_text(encoding="utf-8")
    for name, block in blocks.items():
        start = f"<!-- {name} -->"
        before, found, rest = text.partition(start)
        old, ended, after = rest.partition(_END)
        # Without its own end, the block would swallow the text up to the next one's.
        if not (found and ended) or "<!--" in old:
            raise StrataError(f"{page} has no block from {start} to {_END}")
        text = f"{before}{start}\n\n{block}\n\n{_END}{after}"
    return text
