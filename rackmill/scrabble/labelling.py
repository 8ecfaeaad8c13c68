"""`rackmill label`."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, Unpack

from cluster.placement import Placement, Where
from cluster.pool import Job
from engine.scrabble.words.lexicon import FilePath
from labelers.side_tables import TURN_CHOICES, TargetWriter
from rackmill.errors import RackmillError, user_errors
from rackmill.jobs import run_on_shards
from schemas.dataset import Dataset, labels_folder


@dataclass(frozen=True, kw_only=True)
class Labels:
    name: str
    path: str
    games: int  # that they cover


@user_errors()
def label(
    dataset: FilePath,
    *,
    turns: Literal["one", "all"] = "one",
    progress: bool = False,
    **where: Unpack[Where],
) -> Labels:
    """Write the training targets of the shards that lack them."""
    placement = Placement(**where)
    name = f"targets-{turns}"
    if name not in TURN_CHOICES:
        raise RackmillError(f"turns must be 'one' or 'all', not {turns!r}")
    opened = Dataset(dataset)
    shards = opened.shards()
    if not shards:
        raise RackmillError(f"{opened.location} has no games yet; run rackmill gen first")
    job = Job("label", partial(TargetWriter, opened.location, name), writes_to=opened.location)
    run_on_shards(job, shards, placement, progress, finished=opened.shards(labels_folder(name)))
    path = f"{opened.location}/{labels_folder(name)}"
    return Labels(name=name, path=path, games=sum(shard.games for shard in shards))
