"""The nets' inputs. The core builds the position's features, and this adds ratings and clocks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.chess.board import Board
from engine.chess.native import core

SQUARES, MOST_MOVES = 64, 218
SQUARE_FEATURES, GAME_FEATURES, MOVE_FEATURES = core.feature_names()


class Conditions(NamedTuple):
    """The ratings and clocks, from the mover's side. Times are in seconds, and NaN is unknown."""

    elo: float = np.nan
    opponent_elo: float = np.nan
    clock: float = np.nan
    opponent_clock: float = np.nan
    base: float = np.nan
    increment: float = np.nan


CONTEXT_WIDTH = len(GAME_FEATURES) + 2 * len(Conditions._fields) + 1


class Features(NamedTuple):
    squares: NDArray[np.uint8]  # [rows, 64, features]
    context: NDArray[np.float32]  # [rows, CONTEXT_WIDTH]
    moves: NDArray[np.uint8]  # [rows, moves, features], with zeros past a row's last move


class FeatureBuilder:
    def __init__(self, rows: int, with_facts: bool = True) -> None:
        self.native = core.FeatureRows(with_facts, rows)
        self._move_width = len(MOVE_FEATURES) if with_facts else core.MOVE_NAME_BYTES

    def take(self, conditions: ArrayLike, fewest_moves: int = 2) -> Features:
        """Returns the features of the added rows. `conditions` has a `Conditions` for each row."""
        squares, games, moves = self.native.take(fewest_moves)
        games = games.reshape(-1, len(GAME_FEATURES))
        told = _told(np.asarray(conditions, np.float32).reshape(-1, len(Conditions._fields)))
        return Features(
            squares.reshape(-1, SQUARES, len(SQUARE_FEATURES)),
            np.concatenate([games / np.float32(core.ONE), told], axis=1),
            moves.reshape(len(games), -1 if len(games) else fewest_moves, self._move_width),
        )


def board_features(
    boards: Sequence[Board], conditions: ArrayLike
) -> tuple[Features, list[list[str]]]:
    """Returns the boards' features, and each board's legal moves in the order of its move rows."""
    builder = FeatureBuilder(len(boards))
    moves = [builder.native.add(board.native) for board in boards]
    return builder.take(conditions), moves


def _told(conditions: NDArray[np.float32]) -> NDArray[np.float32]:
    """Encodes conditions as "is known" flags, then scaled values. Unknown values become 0."""
    ratings, seconds = conditions[:, :2], np.maximum(conditions[:, 2:], 0)
    hurry = np.exp(-seconds[:, :1] / 20)
    values = [(ratings.clip(400, 3200) - 1500) / 400, np.log1p(seconds) / 5, hurry]
    return np.nan_to_num(np.concatenate([~np.isnan(conditions), *values], axis=1, dtype=np.float32))
