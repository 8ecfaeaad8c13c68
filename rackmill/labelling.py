"""`rackmill label`."""

from functools import partial
from typing import Literal

from cluster.pool import Placement
from engine.lexicon import FilePath
from labelers.side_tables import TURN_CHOICES, TargetWriter
from rackmill.errors import RackmillError, user_errors
from rackmill.jobs import run_on_shards
from schemas.dataset import Dataset, labels_folder


@user_errors()
def label(
    dataset: FilePath,
    *,
    turns: Literal["one", "all"] = "one",
    workers: int | None = None,
    address: str | None = None,
    local: bool = False,
    progress: bool = False,
) -> str:
    """Write the training targets of the shards that lack them, and return their folder."""
    placement = Placement(workers, address, local)
    name = f"targets-{turns}"
    if name not in TURN_CHOICES:
        raise RackmillError(f"turns must be 'one' or 'all', not {turns!r}")
    opened = Dataset(dataset)
    shards = opened.shards()
    if not shards:
        raise RackmillError(f"{opened.location} has no games yet; run rackmill gen first")
    run_on_shards(
        "label",
        partial(TargetWriter, opened.location, name),
        shards,
        finished=opened.shards(labels_folder(name)),
        placement=placement,
        progress=progress,
    )
    return f"{opened.location}/{labels_folder(name)}"
