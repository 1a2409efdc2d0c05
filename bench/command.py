"""`python -m bench`, which `make results` and `make card` run."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from bench import card, cases, provenance, publishing, quick
from bench.card import Card
from bench.measuring import Store
from strata.cli.comparing import REGRESSION_STATUS
from strata.comparison import contenders
from strata.comparison.contenders import Contender
from strata.comparison.verdicts import Verdict
from strata.kbuild.recipe import Recipe
from strata.kbuild.source import git
from strata.system import cache, host
from strata.system.engines import Engine
from strata.system.errors import StrataError

_ENGINES = (Engine.STRATA, Engine.MGLRU, Engine.CLASSIC)

out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where runs and their logs are kept.  [default: scorecard/ in the cache]",
)
traces_option = click.option(
    "--traces",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with copies of the published traces, in place of downloading them.",
)


@click.group()
def main() -> None:
    """Strata's scorecard. A run that is kept is not repeated, so a command can be resumed."""
    # So that the guests are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@main.command("results")
@click.option("--tier", type=click.IntRange(1, 2), default=2, help="The last to be measured.")
@out_option
@traces_option
def results_command(tier: int, out: Path | None, traces: Path | None) -> None:
    """Measure the scorecard, and rewrite all that shows it."""
    with _plain_errors():
        commit, store = provenance.commit(publishing.ROOT), _store(out, traces)
        families = [family for family in cases.FAMILIES if family.tier <= tier]
        wanted = [case for family in families for case in family.cases]
        measured = iter(store.measure(wanted, [*map(contenders.of_engine, _ENGINES)]))
        if provenance.commit(publishing.ROOT) != commit:
            raise StrataError("the source changed during the runs; repeat the command")
        filled = tuple(
            family.model_copy(update={"cases": tuple(next(measured) for _ in family.cases)})
            for family in families
        )
        made = Card(
            commit=commit, machine=host.description(), programs=store.versions, families=filled
        )
        publishing.write(made, publishing.ROOT)
    click.echo(f"Wrote {publishing.CARD}, and the pages that show it.")


@main.command("pages")
def pages_command() -> None:
    """Rewrite all that shows the stored scorecard, and measure nothing."""
    with _plain_errors():
        publishing.write(card.load(publishing.ROOT / publishing.CARD), publishing.ROOT)


@main.command("card")
@click.option("--since", default="HEAD", show_default=True, help="The commit to compare with.")
@click.option("--without", default="", metavar="MECHANISM", help="Turn it off in this tree.")
@out_option
@traces_option
@click.argument("words", nargs=-1)
def card_command(
    since: str, without: str, out: Path | None, traces: Path | None, words: tuple[str, ...]
) -> None:
    """Compare this tree's engine with a commit's, on a case of each family. Fails on a loss.

    WORDS choose other cases: all that have one in their name or their family's.
    """
    with _plain_errors():
        commit = git.resolve(publishing.ROOT, since)
        titles, wanted = zip(*quick.cases_of(cases.FAMILIES, words), strict=True)
        ours = quick.ours(without)
        then = cache.directory("engines") / commit
        with git.checked_out(publishing.ROOT, commit, then):
            recipe = Recipe(engine=then / "kernel")
            theirs = Contender(commit[:7], Engine.STRATA, recipe=recipe, is_baseline=True)
            measured = _store(out, traces).measure(wanted, [ours, theirs])
    found = [each for pair in zip(titles, measured, strict=True) for each in quick.changes(*pair)]
    click.echo(quick.report(found, commit[:7]))
    if any(each.judgement.verdict == Verdict.WORSE for each in found):
        sys.exit(REGRESSION_STATUS)


def _store(out: Path | None, traces: Path | None) -> Store:
    path = publishing.ROOT / publishing.CARD
    published = [*card.load(path).runs()] if path.exists() else []
    return Store(out or cache.directory("scorecard"), traces, published)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (StrataError, OSError) as error:
        raise click.ClickException(str(error)) from error
