"""`rackmill grade`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from engine.errors import InputError
from rackmill.grades import BaseGrade, Grading
from rackmill.options import GradeOptions
from rackmill.player_names import by_name
from rackmill.registry import for_game, game_of, takes_games_options
from rackmill.tables import TableFile
from schemas.dataset import Dataset


@takes_games_options(GradeOptions)
def grade(options: GradeOptions, **added: Any) -> dict[str, Any]:
    """Compare a player's moves with a sim's, by phase, or in chess with people's, by rating.

    Each value is a `Grade` or a `ChessGrade`, and the last is for "all". Given a list of players,
    it returns such a dict for each, by name.
    """
    if Path(options.labels).is_file():
        raise InputError(f"{options.labels} is a file; make a dataset of it with rackmill import")
    out = None if options.out is None else TableFile(options.out)
    game = game_of(Dataset.find(options.labels))
    grading = game.analyst.grade(for_game(game, options, added))
    grades = {name: _with_gains(grading, name) for name in by_name(options.players)}
    if not options.has_list:
        (name,) = grades
        if out:
            out.write(grading.rows_format, grading.players[name].rows)
        return grades[name]
    if out:
        _write_by_player(out, grading)
    return grades


def _with_gains(grading: Grading, name: str) -> dict[str, BaseGrade]:
    names = list(grading.players)
    earlier = names[: names.index(name)]
    return {
        group: replace(found, gains={other: grading.gain(name, other, group) for other in earlier})
        for group, found in grading.players[name].grades.items()
    }


def _write_by_player(out: TableFile, grading: Grading) -> None:
    usual = grading.rows_format
    with_player = replace(usual, columns={"player": pa.string(), **usual.columns})
    tables = [
        marks.rows.add_column(0, with_player.schema.field(0), pa.repeat(name, len(marks.rows)))
        for name, marks in grading.players.items()
    ]
    out.write(with_player, pa.concat_tables(tables))
