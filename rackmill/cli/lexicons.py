"""The `lexicon` and `leaves` subcommands."""

from typing import Any

import click

import rackmill
from rackmill.cli.flags import flags, single_option
from rackmill.scrabble.options import FitOptions, TileOptions


@click.group()
def lexicon() -> None:
    """Build, list or fetch a lexicon."""


@lexicon.command()
@click.argument("words", metavar="WORD_LIST")
@single_option("--out", required=True, metavar="NAME.kwg", help="The word graph to write.")
@flags(TileOptions)
def build(words: str, out: str, tiles: str | None) -> None:
    """Make a KWG from a list with a word a line."""
    click.echo(f"{out} holds {rackmill.build_lexicon(words, out, tiles=tiles):,} words")
    if tiles:
        click.echo(f"a KWG does not name its tiles, so use it with --tiles {tiles}", err=True)


@lexicon.command()
@click.argument("lexicon")
@flags(TileOptions)
def words(lexicon: str, tiles: str | None) -> None:
    """Print a lexicon's words."""
    click.echo("\n".join(rackmill.list_words(lexicon, tiles=tiles)).encode())


@lexicon.command()
@click.argument("name")
@single_option(
    "--source", metavar="URL", help="A folder with NAME.kwg and NAME.klv2. Default: Woogles'."
)
def fetch(name: str, source: str | None) -> None:
    """Download a lexicon such as NWL23, with its leaves, for --lexicon NAME."""
    click.echo(rackmill.fetch_lexicon(name, source=source))


@click.group()
def leaves() -> None:
    """Make leave values."""


@leaves.command()
@flags(FitOptions)
def fit(**options: Any) -> None:
    """Learn leave values from self-play, starting from none."""
    click.echo(rackmill.fit_leaves(progress=True, **options))
