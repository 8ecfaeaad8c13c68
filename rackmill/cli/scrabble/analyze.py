"""The `analyze` subcommand."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import rackmill
from engine.errors import explained
from engine.files import content_lines, read_file
from rackmill.cli.options import (
    any_lexicon_option,
    count_option,
    echo_json,
    json_option,
    lexicon_options,
    racks_option,
    win_table_option,
)
from rackmill.errors import RackmillError

_DEFAULT_TOP = 10
_SIM_OPTIONS = ("sim_plies", "iterations", "opponent_racks", "win_table", "seed", "workers")


@click.command()
@click.argument("file")
@count_option("--top", help=f"How many moves to list. Default: {_DEFAULT_TOP}.")
@click.option("--all", "list_all", is_flag=True, help="List every move.")
@click.option("--solve", is_flag=True, help="Solve endgames exactly, and list a best move first.")
@click.option(
    "--model", metavar="MODEL", help="Rank by this net: a file, or triton://HOST:PORT/NAME."
)
@click.option(
    "--game", type=int, help="With --turn: FILE is a dataset, and this is one of its games."
)
@click.option("--turn", type=int, help="The turn of that game, counted from 0.")
@count_option("--sim-plies", help="Simulate the listed moves to this depth, and rank by that.")
@count_option(
    "--iterations", help="For every move. Default: up to 2000, while it is in the running."
)
@racks_option
@win_table_option
@click.option("--seed", type=int, help="For the sim. Default: 0.")
@count_option("--workers", help="Threads for the sim. Default: all.")
@lexicon_options
@any_lexicon_option
@json_option
def analyze(
    file: str,
    top: int | None,
    list_all: bool,
    solve: bool,
    game: int | None,
    turn: int | None,
    as_json: bool,
    **setup: Any,
) -> None:
    """Rank the moves of each position in FILE, one CGP a line; - reads standard input."""
    if top and list_all:
        raise RackmillError("--top and --all exclude each other; drop one")
    options: dict[str, Any] = {"top": None if list_all else top or _DEFAULT_TOP, "solve": solve}
    options |= {name: setup.pop(name) for name in _SIM_OPTIONS}
    if game is None and turn is None:
        analyses = _analyze_lines(file, setup, options)
    elif game is None or turn is None or any(setup[n] for n in ("lexicon", "leaves", "tiles")):
        raise RackmillError("a stored game needs --game and --turn, and brings its own lexicon")
    else:
        analyzer = rackmill.Analyzer.of_dataset(
            file, model=setup["model"], any_lexicon=setup["any_lexicon"]
        )
        analyses = iter([analyzer.analyze_turn(file, game, turn, **options)])
    for analysis in analyses:
        if as_json:
            echo_json(asdict(analysis, dict_factory=_without_nones))
        else:
            _echo_table(analysis)


def _analyze_lines(
    file: str, setup: dict[str, Any], options: dict[str, Any]
) -> Iterator["rackmill.Analysis"]:
    source = "standard input" if file == "-" else file
    data = sys.stdin.buffer.read() if file == "-" else read_file(Path(file))
    with explained(source):
        lines = list(content_lines(data))
    if not lines:
        raise RackmillError(f"{source} holds no position")
    analyzer = rackmill.Analyzer(**setup)
    for index, (number, cgp) in enumerate(lines):
        try:
            analysis = analyzer.analyze(cgp, **options)
        except RackmillError as error:
            raise RackmillError(f"{source}, line {number}: {error}") from None
        if index == 0:
            click.echo(f"analyze: {analyzer}", err=True)
        yield analysis


def _without_nones(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if value is not None}


def _echo_table(analysis: "rackmill.Analysis") -> None:
    click.echo(analysis.cgp)
    if analysis.value is not None:
        click.echo(f"With best play the mover's spread changes by {analysis.value:+d}.")
    first = analysis.moves[0]
    more = f"{'net value':>11}{'static rank':>13}" * bool(first.static_rank)
    more += f"{'win %':>8}{'SE':>6}{'sim equity':>12}{'SE':>6}{'iterations':>12}" * bool(
        first.iterations
    )
    click.echo(f"{'':>5}  {'move':<24}{'score':>6}{'equity':>10}{more}")
    for rank, move in enumerate(analysis.moves, start=1):
        more = f"{move.net_value:>11.4f}{move.static_rank:>13}" if move.static_rank else ""
        if move.win is not None and move.win_se is not None:
            more = f"{100 * move.win:>8.2f}{100 * move.win_se:>6.2f}"
            more += f"{move.sim_equity:>12.2f}{move.sim_equity_se:>6.2f}{move.iterations:>12,}"
        click.echo(f"{rank:>5}  {move.move:<24}{move.score:>6}{move.equity:>10.3f}{more}")
    click.echo()
