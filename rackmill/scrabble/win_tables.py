"""`rackmill win-table`."""

import gzip

from engine.scrabble.wins import count_gains, fit_win_table
from engine.scrabble.words.lexicon import FilePath
from engine.scrabble.words.tiles import TileSet
from rackmill.errors import user_errors
from schemas.dataset import Dataset
from schemas.stores.locations import open_parent

_ENOUGH_GAMES = 2_000_000


@user_errors()
def win_table(dataset: FilePath, out: FilePath) -> str:
    """Fit a win table to a dataset's games, write it as Macondo's CSV, and return its path."""
    opened = Dataset(dataset)
    tiles = TileSet.parse(opened.read_asset("tiles"))
    shards = (shard for shard in opened.shards() if shard.first < _ENOUGH_GAMES)
    games = (opened.read_games(shard).rows for shard in shards)
    store, name = open_parent(out)
    table = fit_win_table(count_gains(tiles, rows) for rows in games)
    store.publish_new(name, gzip.compress(table, mtime=0) if name.endswith(".gz") else table)
    return f"{store.location}/{name}"
