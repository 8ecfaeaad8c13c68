"""The workers that play shards of games, whichever game it is."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from schemas.dataset import Dataset, GameFormat
from schemas.layout import Shard
from schemas.manifest import Assets, Manifest
from workers.nets.judges import Nets, Service
from workers.nets.model import Judge

# Makes the function that plays a shard, given a judge for each player that has a net.
PlayerFactory = Callable[[Manifest, Assets, Sequence[Judge | None]], Callable[[Shard], pa.Table]]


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


def match_player(
    manifest: Manifest,
    assets: Assets,
    make_player: PlayerFactory,
    summarize: Callable[[Assets, pa.Table], pa.Table] | None,
    nets: Nets,
    service: Service | None = None,
) -> Callable[[Shard], pa.Table]:
    """Makes a worker that returns a shard's results, or without `summarize` its games."""
    play = make_player(manifest, assets, nets.judges(service))
    return (lambda shard: summarize(assets, play(shard))) if summarize else play
