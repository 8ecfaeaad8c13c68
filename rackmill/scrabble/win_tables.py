"""`rackmill win-table`."""

import gzip

from engine.files import FilePath
from engine.scrabble.wins import count_gains, fit_win_table
from engine.scrabble.words.tiles import TileSet
from rackmill.signatures import checks_types
from schemas.scrabble.games import GAMES, open_games
from schemas.stores.locations import open_parent

_ENOUGH_GAMES = 2_000_000


@checks_types
def win_table(dataset: FilePath, out: FilePath) -> str:
    """Fit a win table to a dataset's games, write it as Macondo's CSV, and return its path."""
    opened = open_games(dataset)
    opened.check_has_results()
    tiles = TileSet.parse(opened.read_asset("tiles").data)
    shards = (shard for shard in opened.shards() if shard.first < _ENOUGH_GAMES)
    games = (opened.read_games(GAMES, shard).rows for shard in shards)
    store, name = open_parent(out)
    table = fit_win_table(count_gains(tiles, rows) for rows in games)
    store.publish_new(name, gzip.compress(table, mtime=0) if name.endswith(".gz") else table)
    return f"{store.location}/{name}"
