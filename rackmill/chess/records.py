"""Stored games of chess: checking them, and writing them as PGN."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import pyarrow as pa

from engine.chess.pgn import format_pgn
from engine.chess.stored_games import StoredGames
from labelers.side_tables import SideTable
from rackmill.new_files import new_file, with_packings
from rackmill.options import ExportGamesOptions
from rackmill.results import DatasetInfo
from schemas.chess.games import GAMES
from schemas.dataset import Dataset
from schemas.label_sets import LabelSet
from schemas.manifest import Assets, Manifest

game_format = GAMES
side_tables: Sequence[SideTable] = ()
label_set: type[LabelSet] | None = None


def referee(manifest: Manifest, assets: Assets) -> Callable[[pa.Table], dict[int, str]]:
    return lambda games: StoredGames(games).faults()


def describe(found: DatasetInfo, manifest: Manifest, means: Mapping[str, float]) -> DatasetInfo:
    return found


def pgn_texts(manifest: Manifest, table: pa.Table) -> Iterator[str]:
    games = StoredGames(table)
    for row, game in enumerate(table.to_pylist()):
        names = {colour: manifest.named(game[colour]) for colour in ("white", "black")}
        yield format_pgn(game | names, games.native.sans(row))


def export(options: ExportGamesOptions) -> tuple[int, str]:
    shards = (dataset := Dataset(options.dataset)).shards()
    with new_file(options.out, with_packings(".pgn")) as file:
        for shard in shards:
            rows = dataset.read_games(GAMES, shard).rows
            file.write("".join(pgn_texts(dataset.manifest, rows)).encode())
    return sum(shard.games for shard in shards), "games"
