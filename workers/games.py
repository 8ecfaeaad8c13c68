"""The workers that play shards of games, whichever game it is."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.move_clock import TimeUsed, timing_moves
from schemas.dataset import Dataset, GameFormat
from schemas.layout import Shard
from schemas.manifest import Assets, Manifest
from workers.nets.judges import Nets, Service
from workers.nets.model import Judge

# Makes the function that plays a shard, given a judge for each player that has a net.
PlayerFactory = Callable[[Manifest, Assets, Sequence[Judge | None]], Callable[[Shard], pa.Table]]
# Returns, for each game, the first player's luck minus the opponent's.
LuckMeter = Callable[[pa.Table], NDArray[np.float64]]
LuckMeterFactory = Callable[[Manifest, Assets], LuckMeter]


def game_writer(
    location: str,
    game_format: GameFormat,
    make_player: PlayerFactory,
    nets: Nets,
    service: Service | None = None,
) -> Callable[[Shard], None]:
    """Makes a job's worker, which plays and publishes one shard a call."""
    dataset = Dataset(location)
    play = make_player(dataset.manifest, dataset.read_assets(), nets.judges(service))
    return lambda shard: dataset.write_games(game_format, shard, play(shard))


@dataclass(frozen=True)
class MatchWork:
    """What a worker needs to play one match."""

    manifest: Manifest
    assets: Assets
    make_player: PlayerFactory
    summarize: Callable[[Assets, pa.Table], pa.Table] | None  # None returns the games themselves
    nets: Nets
    make_luck_meter: LuckMeterFactory | None


class MatchShard(NamedTuple):
    match: int  # its index in the job's matches
    shard: Shard
    kept_games: pa.Table | None = None  # given if only their luck is still to be measured

    def __str__(self) -> str:
        return str(self.shard)


class PlayedShard(NamedTuple):
    rows: pa.Table
    times: Sequence[TimeUsed]  # the player's and the opponent's
    luck: NDArray[np.float64] | None


def match_player(
    matches: Sequence[MatchWork], service: Service | None = None
) -> Callable[[MatchShard], PlayedShard]:
    """Makes a worker that plays a shard of any of the matches."""

    @lru_cache(maxsize=2)  # shards arrive in match order, and a player's tables are large
    def parts_of(match: int) -> tuple[Callable[[Shard], pa.Table], LuckMeter | None]:
        work = matches[match]
        meter = work.make_luck_meter(work.manifest, work.assets) if work.make_luck_meter else None
        return work.make_player(work.manifest, work.assets, work.nets.judges(service)), meter

    def play(unit: MatchShard) -> PlayedShard:
        with starting:
            work, (player, meter) = matches[unit.match], parts_of(unit.match)
        with timing_moves() as clock:
            games = unit.kept_games or player(unit.shard)
        rows = work.summarize(work.assets, games) if work.summarize else games
        return PlayedShard(rows, clock.totals(), meter(games) if meter else None)

    starting = threading.Lock()
    parts_of(0)  # so that a bad player fails at start-up, not on its first shard
    return play
