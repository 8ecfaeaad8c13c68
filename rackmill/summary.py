"""`rackmill info`."""

from dataclasses import dataclass
from typing import Any

from engine.lexicon import FilePath
from rackmill.errors import user_errors
from schemas.dataset import Dataset, labels_folder


@dataclass(frozen=True, kw_only=True)
class DatasetInfo:
    path: str
    games: int
    games_requested: int
    shards: int
    bytes: int  # of the game shards
    mean_score: float | None  # None while there are no games
    tie_rate: float | None
    labels: dict[str, int]  # the games that each side table covers
    lexicon: str
    leaves: str
    tiles: str
    seed: int
    recipe: dict[str, Any]
    engine_signature: int


@user_errors()
def info(dataset: FilePath) -> DatasetInfo:
    """Describe a dataset from its files alone. It may still be growing."""
    opened = Dataset(dataset)
    shards = opened.shards()
    games = sum(shard.games for shard in shards)
    totals = [opened.read_score_totals(shard) for shard in shards]
    points, ties = (sum(total[part] for total in totals) for part in (0, 1))
    manifest = opened.manifest
    return DatasetInfo(
        path=opened.location,
        games=games,
        games_requested=opened.layout().goal,
        shards=len(shards),
        bytes=sum(shards.values()),
        mean_score=points / (2 * games) if games else None,
        tie_rate=ties / games if games else None,
        labels={
            name: sum(shard.games for shard in opened.shards(labels_folder(name)))
            for name in opened.label_names()
        },
        lexicon=manifest.assets["lexicon"].name,
        leaves=manifest.assets["leaves"].name,
        tiles=manifest.assets["tiles"].name,
        seed=manifest.seed,
        recipe=manifest.recipe,
        engine_signature=manifest.engine_signature,
    )
