import subprocess
from pathlib import Path

import click

from bench import document
from bench.lab import Lab
from bench.sections import SECTIONS
from strata.system.errors import StrataError

PAGE = Path(__file__).parent.parent / "docs/results.md"


@click.command()
@click.option(
    "--traces",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder with the published traces that docs/results.md names.",
)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Where results and logs go. Runs that are there already are not repeated.",
)
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
def main(traces: Path, out: Path, sections: tuple[str, ...]) -> None:
    """Measure the SECTIONS of docs/results.md, or all of them, and rewrite their tables."""
    for name in sections or SECTIONS:
        try:
            document.replace_block(PAGE, name, SECTIONS[name](Lab(traces, out)))
        except subprocess.CalledProcessError as error:
            raise click.ClickException(f"{name}: the comparison failed") from error
        except StrataError as error:
            raise click.ClickException(f"{name}: {error}") from error


main()
