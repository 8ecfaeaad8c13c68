"""The `analyze` subcommand."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import rackmill
from engine.errors import explained
from engine.files import content_lines, read_file
from rackmill.cli.options import count_option, echo_json, json_option, lexicon_options
from rackmill.errors import RackmillError

_DEFAULT_TOP = 10


@click.command()
@click.argument("file")
@count_option("--top", help=f"How many moves to list. Default: {_DEFAULT_TOP}.")
@click.option("--all", "list_all", is_flag=True, help="List every move.")
@click.option("--solve", is_flag=True, help="Solve endgames exactly, and list a best move first.")
@lexicon_options
@json_option
def analyze(
    file: str, top: int | None, list_all: bool, solve: bool, as_json: bool, **lexicon: Any
) -> None:
    """Rank the moves of each position in FILE, one CGP a line; - reads standard input."""
    if top and list_all:
        raise RackmillError("--top and --all exclude each other; drop one")
    source = "standard input" if file == "-" else file
    data = sys.stdin.buffer.read() if file == "-" else read_file(Path(file))
    with explained(source):
        lines = list(content_lines(data))
    if not lines:
        raise RackmillError(f"{source} holds no position")
    analyzer = rackmill.Analyzer(**lexicon)
    for index, (number, cgp) in enumerate(lines):
        try:
            analysis = analyzer.analyze(
                cgp, top=None if list_all else top or _DEFAULT_TOP, solve=solve
            )
        except RackmillError as error:
            raise RackmillError(f"{source}, line {number}: {error}") from None
        if index == 0:
            click.echo(f"analyze: {analyzer}", err=True)
        if as_json:
            echo_json(_present(asdict(analysis)))
        else:
            _echo_table(analysis)


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _echo_table(analysis: "rackmill.Analysis") -> None:
    click.echo(analysis.cgp)
    if analysis.value is not None:
        click.echo(f"With best play the mover's spread changes by {analysis.value:+d}.")
    click.echo(f"{'':>5}  {'move':<24}{'score':>6}{'equity':>10}")
    for rank, move in enumerate(analysis.moves, start=1):
        click.echo(f"{rank:>5}  {move.move:<24}{move.score:>6}{move.equity:>10.3f}")
    click.echo()
