"""What every game's `grade` shares: results by position, and paired differences of players."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rackmill.printing import columns
from schemas.parquet import TableFormat
from workers.match_statistics import SAMPLES_FOR_AN_INTERVAL, Score

_GAMES_FOR_AN_INTERVAL = 10


@dataclass(frozen=True, kw_only=True)
class Gain:
    """How far one player is ahead of another, on the same positions."""

    points: float  # win points, or in chess points of top-1 agreement
    ci95: float | None  # half the interval's width; None for few games
    per: Literal["game", "move"]

    def __str__(self) -> str:
        return f"{self.points:+z.2f}" + ("" if self.ci95 is None else f" +/- {self.ci95:.2f}")


@dataclass(frozen=True, kw_only=True)
class BaseGrade:
    positions: int
    gains: dict[str, Gain] = field(default_factory=dict)  # over each player named before this one

    def figures(self) -> dict[str, str]:
        """Formats the figures for display, by heading."""
        return {"positions": f"{self.positions:,}"}


class Marks(NamedTuple):
    """One player's results. The arrays have an item for each position, in one order for all."""

    rows: pa.Table  # what --out writes
    points: NDArray[np.float64]  # higher is better
    grades: Mapping[str, BaseGrade]  # by group


class Grading(NamedTuple):
    players: Mapping[str, Marks]  # by name; it may begin with a baseline that was not asked for
    rows_format: TableFormat
    groups: Mapping[str, NDArray[np.bool_]]  # the positions of each phase, or band of ratings
    games: NDArray[np.int64]  # the game that each position is from
    has_whole_games: bool = False  # whether the positions are every turn that matters in each

    def gain(self, player: str, other: str, group: str) -> Gain:
        gaps, chosen = self.players[player].points - self.players[other].points, self.groups[group]
        if not self.has_whole_games:
            margin = ci95_by_game(gaps[chosen], self.games[chosen])
            return Gain(points=float(gaps[chosen].mean()), ci95=margin, per="move")
        # A game has the turns of both sides, and a player takes only one of them.
        by_game = np.bincount(np.unique(self.games, return_inverse=True)[1], gaps * chosen) / 2
        games, points, margin = Score.of(np.asarray(by_game, np.float64))
        return Gain(
            points=points, ci95=margin if games >= SAMPLES_FOR_AN_INTERVAL else None, per="game"
        )


def ci95_by_game(values: NDArray[np.float64], games: NDArray[np.int64]) -> float | None:
    """Returns half the mean's 95% interval, clustered by game, or None for too few games."""
    totals = np.bincount(np.unique(games, return_inverse=True)[1], values - values.mean())
    if len(totals) < _GAMES_FOR_AN_INTERVAL:
        return None
    return float(1.96 * np.sqrt(totals @ totals) / len(values))


def grades_text(by_player: Mapping[str, Mapping[str, BaseGrade]]) -> str:
    """Formats each player's figures by group, and then the difference between each two."""
    parts, gain_rows, unit = [], [], ""
    for name, grades in by_player.items():
        rows = [[group, *grade.figures().values()] for group, grade in grades.items()]
        parts.append(columns([[name, *grades["all"].figures()], *rows]))
        for other, overall in grades["all"].gains.items():
            gains = [str(grade.gains[other]) for grade in grades.values()]
            gain_rows.append([f"{name} over {other}", *gains])
            unit = f"points a {overall.per} (95%)"
    if gain_rows:
        parts.append(columns([[unit, *grades], *gain_rows]))
    return "\n\n".join(parts)
