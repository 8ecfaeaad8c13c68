"""Stored games as PGN."""

from collections.abc import Iterator

import pyarrow as pa

from engine.chess.pgn import format_pgn
from engine.chess.stored_games import StoredGames
from engine.errors import InputError
from engine.files import FilePath
from rackmill.new_files import new_file, with_packings
from schemas.chess.games import GAMES
from schemas.dataset import Dataset
from schemas.manifest import Manifest

PGN_SUFFIXES = with_packings(".pgn")


def pgn_texts(manifest: Manifest, table: pa.Table) -> Iterator[str]:
    games = StoredGames(table)
    for row, game in enumerate(table.to_pylist()):
        names = {colour: manifest.named(game[colour]) for colour in ("white", "black")}
        yield format_pgn(game | names, games.native.sans(row))


def write_pgn(dataset: Dataset, out: FilePath, gcg: bool) -> None:
    if gcg:
        raise InputError("GCG is for Scrabble; leave out --gcg, and name a file that ends in .pgn")
    with new_file(out, PGN_SUFFIXES) as file:
        for shard in dataset.shards():
            rows = dataset.read_games(GAMES, shard).rows
            file.write("".join(pgn_texts(dataset.manifest, rows)).encode())
