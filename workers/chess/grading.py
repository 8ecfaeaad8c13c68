"""Compares a chess player's moves with those that people played in stored games."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.chess.players import NetPlayer, Player, UciPlayer
from engine.chess.stored_games import StoredGames
from schemas.chess.results import GRADES
from workers.chess.choosers import chooser_of
from workers.nets.judges import Nets, Service


@dataclass(frozen=True)
class Questions:
    games: pa.Table
    rows: NDArray[np.int64]
    plies: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.rows)

    def __str__(self) -> str:
        return f"the grading from game {self.games['game_number'][0].as_py():,}"


class Grader:
    def __init__(self, player: Player, nets: Nets, service: Service | None = None) -> None:
        self._player, (self._judge,) = player, nets.judges(service)

    def __call__(self, questions: Questions) -> pa.Table:
        games, rows, plies = StoredGames(questions.games), questions.rows, questions.plies
        conditions = games.conditions(rows, plies)
        ratings = conditions[:, 0].copy()
        if isinstance(self._player, NetPlayer) and self._player.elo:
            conditions[:, :2] = self._player.elo
        boards = [games.board(row, ply) for row, ply in zip(rows, plies, strict=True)]
        with chooser_of(self._player, self._judge) as choose:
            chances = choose(boards, conditions)
        moves = questions.games["moves"].to_pylist()
        played = [moves[row][ply] for row, ply in zip(rows, plies, strict=True)]
        given: list[Any] = [each.get(move) for each, move in zip(chances, played, strict=True)]
        return GRADES.table(
            {
                "game_id": questions.games["game_id"].take(rows),
                "ply": plies,
                "elo": pa.array(ratings, mask=np.isnan(ratings)),
                "played": played,
                "move": [next(iter(each)) for each in chances],
                "probability": pa.nulls(len(rows))
                if isinstance(self._player, UciPlayer)
                else given,
                "agreement": list(map(_agreement, chances, played)),
            }
        )


def _agreement(chances: Mapping[str, float], played: str) -> float:
    """Returns 1/n if the played move is among the n that tie for likeliest, and otherwise 0."""
    highest = max(chances.values())
    likeliest = [move for move, chance in chances.items() if chance == highest]
    return likeliest.count(played) / len(likeliest)
