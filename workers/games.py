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


class GameWriter:
    """A job's worker that plays and publishes one shard per call."""

    def __init__(
        self,
        location: str,
        game_format: GameFormat,
        make_player: PlayerFactory,
        nets: Nets,
        service: Service | None = None,
    ) -> None:
        self._dataset, self._format = Dataset(location), game_format
        manifest, assets = self._dataset.manifest, self._dataset.read_assets()
        self._play = make_player(manifest, assets, nets.judges(service))

    def __call__(self, shard: Shard) -> None:
        self._dataset.write_games(self._format, shard, self._play(shard))


class MatchPlayer:
    """A job's worker: plays one shard a call. It needs no storage.

    It returns the games' results, or the games themselves if it has no `summarize`.
    """

    def __init__(
        self,
        manifest: Manifest,
        assets: Assets,
        make_player: PlayerFactory,
        summarize: Callable[[Assets, pa.Table], pa.Table] | None,
        nets: Nets,
        service: Service | None = None,
    ) -> None:
        self._assets, self._summarize = assets, summarize
        self._play = make_player(manifest, assets, nets.judges(service))

    def __call__(self, shard: Shard) -> pa.Table:
        games = self._play(shard)
        return self._summarize(self._assets, games) if self._summarize else games
