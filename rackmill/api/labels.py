"""The kinds of label that a dataset may have."""

from labelers.side_tables import SideTable
from rackmill.registry import GAMES, game_of
from schemas.dataset import Dataset

LABEL_SETS = [game.records.label_set for game in GAMES.values() if game.records.label_set]


def side_tables_of(dataset: Dataset) -> list[SideTable]:
    """Lists the game's side tables, except any whose name this dataset uses for sim labels."""
    records = game_of(dataset).records
    taken = records.label_set.locations_in(dataset) if records.label_set else ()
    return [table for table in records.side_tables if table.name not in taken]
