"""`analyze`, for positions of chess."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import click

import rackmill
from engine.errors import PositionError, RackmillError
from engine.options import given
from rackmill.cli.flags import echo_json


def is_fen(line: str) -> bool:
    """A damaged one counts too, so that the complaint is about chess."""
    return bool(
        re.match(r"(position|fen|startpos)\b|\S*/\S* [wb]( |$)|([^/\s]+/){7}[^/\s]+( |$)", line)
    )


def analyze_fens(
    source: str, lines: Iterable[tuple[int, str]], top: int | None, as_json: bool, **options: Any
) -> None:
    """A line is a FEN or `startpos`, and perhaps `moves` and those that followed, as in UCI."""
    from engine.chess.board import START_FEN

    analyzer = rackmill.ChessAnalyzer(**given(model=options.pop("model")))
    for number, line in lines:
        fen, _, moves = re.sub(r"^(position\s+)?(fen\s+)?", "", line).partition(" moves")
        try:
            found = analyzer.analyze(
                START_FEN if fen.strip() == "startpos" else fen,
                moves=moves.split(),
                **given(**options),
            )
        except PositionError as error:
            raise RackmillError(f"{source}, line {number}: {error}") from None
        found = replace(found, moves=found.moves[:top])
        if as_json:
            echo_json(found)
            continue
        click.echo(
            f"{found.fen}\nwin {found.win:.1%}, draw {found.draw:.1%}, loss {found.loss:.1%}"
        )
        for rank, move in enumerate(found.moves, start=1):
            click.echo(f"{rank:>5}  {move.san:<9}{move.move:<7}{move.probability:>7.1%}")
        click.echo()
