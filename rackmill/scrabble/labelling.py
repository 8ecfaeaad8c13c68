"""`rackmill label`."""

from dataclasses import dataclass
from functools import partial

from cluster.placement import Placement
from cluster.pool import Job
from engine.errors import RackmillError
from labelers.scrabble.side_tables import TargetTable, TurnTable
from labelers.side_tables import SideTable, SideTableWriter
from rackmill.jobs import run_on_shards
from rackmill.scrabble.options import LabelOptions
from rackmill.signatures import takes
from schemas.dataset import labels_folder
from schemas.scrabble.games import GAMES, open_games
from schemas.scrabble.sims import SimFolder


@dataclass(frozen=True, kw_only=True)
class Labels:
    name: str
    path: str
    games: int  # how many games the labels cover


@takes(LabelOptions)
def label(options: LabelOptions) -> Labels:
    """Write the training targets, or the turns, of the shards that lack them."""
    placement, dataset = Placement.among(options), open_games(options.dataset)
    dataset.check_has_results()
    if not (shards := dataset.shards()):
        raise RackmillError(f"{dataset.location} has no games yet; run rackmill gen first")
    table = side_table_of(options)
    folder = labels_folder(table.name)
    if table.name in SimFolder.locations_in(dataset):
        raise RackmillError(f"{dataset.location}/{folder} holds sim labels; rename that folder")
    writer = partial(SideTableWriter, dataset.location, GAMES, table)
    job = Job("label", writer, writes_to=dataset.location)
    run_on_shards(job, shards, placement, options.progress, finished=dataset.shards(folder))
    games = sum(shard.games for shard in shards)
    return Labels(name=table.name, path=f"{dataset.location}/{folder}", games=games)


def side_table_of(options: LabelOptions) -> SideTable:
    return TurnTable() if options.table == "turns" else TargetTable(options.turns or "one")
