"""The results that every game has. A game adds its own figures to them by subclassing."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class JobProgress:
    """How far a job has come, worked out from its files and their times."""

    done: int
    total: int | None  # None for a training run that is measured in minutes
    noun: str
    rate: float | None  # per second, over the five minutes before the last file
    seconds_left: float | None
    idle_seconds: float | None  # since the last file
    # For a match: the first player's score so far, and half its 95% interval.
    win_rate: float | None = None
    ci95: float | None = None
    adjusted_win_rate: float | None = None  # the same, with --deluck
    adjusted_ci95: float | None = None


@dataclass(frozen=True, kw_only=True)
class DatasetInfo:
    path: str
    game: str
    games: int
    games_requested: int
    shards: int
    bytes: int  # of the game shards
    tie_rate: float | None  # None while there are no games
    labels: dict[str, int]  # the games that each side table covers, or a sim's positions
    unfinished: dict[str, JobProgress]  # keyed by "gen" or by the labels' name
    seed: int
    recipe: dict[str, Any]
    engine_signature: int
    nets: dict[str, str]  # their names, by the hashes in `recipe`

    def figures(self) -> dict[str, str]:
        """Formats the figures for display, by name. It is empty if there are no games yet."""
        if not self.games:
            return {}
        size = f"{self.bytes / 1e6:,.1f} MB, {self.bytes / self.games:.0f} bytes a game"
        return {"shards": f"{self.shards:,}", "size": size, "ties": f"{self.tie_rate:.2%}"}


@dataclass(frozen=True, kw_only=True)
class AdjustedResult:
    """The first player's win rate with the luck of the draws taken out."""

    win_rate: float
    ci95: float | None
    luck: float  # the mean that was taken out, which is zero in the long run
    luck_ci95: float | None
    judge: str


@dataclass(frozen=True, kw_only=True)
class MatchResult:
    """A match's result for the first player, who also comes first in each pair of figures."""

    players: tuple[str, str]
    names: tuple[str, str]  # the players, with each net's name beside its hash
    seed: int
    pairs: int
    win_rate: float
    ci95: float | None  # half the interval's width; None for a single pair
    swept: int  # pairs with both games won
    lost: int  # pairs with both games lost
    wins: int  # these three count games
    draws: int
    losses: int
    elo: float | None  # the difference in rating; None if one side took every point
    elo_range: tuple[float | None, float | None]  # its 95% interval
    verdict: str | None  # of the sequential test: "better", "not better" or "undecided"
    adjusted: AdjustedResult | None  # with --deluck
    # None where it was not measured. It differs from run to run, so comparisons leave it out.
    cpu_seconds_a_move: tuple[float | None, float | None] = field(
        default=(None, None), compare=False
    )

    def figures(self) -> dict[str, str]:
        """Formats the game's own figures for display, by name."""
        return {}
