"""`rackmill export`, for games and sim labels."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from engine.errors import RackmillError
from engine.files import FilePath, written_whole
from engine.scrabble.native import core
from engine.scrabble.notation.gcg import format_gcg
from engine.scrabble.records import from_arrow
from engine.scrabble.words.lexicon import Lexicon
from rackmill.scrabble.stored_game import players_by_seat
from rackmill.signatures import checks_types
from schemas.dataset import Dataset
from schemas.scrabble.games import GAMES
from schemas.scrabble.sims import CANDIDATE_COLUMNS, NO_GAME, SimFolder
from schemas.stores.locations import open_store

LOG_SUFFIXES = (".csv", ".csv.gz", ".csv.zst")
_PACKING = {".gz": "gzip", ".zst": "zstd"}
JSON_SUFFIXES = (".jsonl", ".jsonl.gz", ".jsonl.zst")


@checks_types
def export_games(dataset: FilePath, out: FilePath, *, gcg: bool = False) -> int:
    """Write a dataset as a turn log, or as a folder of GCG files. Returns the number of games."""
    opened = Dataset(dataset)
    lexicon, shards = Lexicon(opened.read_assets()), opened.shards()
    if gcg:
        folder = open_store(out)
        for shard in shards:
            for game in opened.read_games(GAMES, shard).rows.to_pylist():
                text = format_gcg(game, lexicon, players_by_seat(opened, game))
                folder.publish_new(f"{game['game_number']:010d}.gcg", text.encode())
    else:
        with _new_file(out, LOG_SUFFIXES) as file:
            file.write(core.TURN_LOG_HEADING)
            for shard in shards:
                rows = opened.read_games(GAMES, shard).rows
                ids, starts = (rows[name].to_pylist() for name in ("game_id", "player_starts"))
                file.write(core.turn_log(lexicon.native, core.Shard(from_arrow(rows)), ids, starts))
    return sum(shard.games for shard in shards)


@checks_types
def export_sims(labels: FilePath, out: FilePath) -> int:
    """Write sim labels as JSON Lines, a position a line. Returns the number of positions."""
    folder, count = SimFolder.named(labels), 0
    with _new_file(out, JSON_SUFFIXES) as file:
        for table in folder.tables():
            count += len(table)
            file.write("".join(map(_json_line, table.to_pylist())).encode())
    return count


def _json_line(label: dict[str, Any]) -> str:
    def shortened(value: object) -> object:
        return round(value, 5) if isinstance(value, float) else value

    candidates = zip(*(label.pop(name) for name in CANDIDATE_COLUMNS), strict=True)
    label["candidates"] = [
        dict(zip(CANDIDATE_COLUMNS, map(shortened, each), strict=True)) for each in candidates
    ]
    if label["game_id"] == NO_GAME:
        label |= {"game_id": None, "turn": None}
    return json.dumps(label, ensure_ascii=False) + "\n"


@contextmanager
def _new_file(out: FilePath, suffixes: tuple[str, ...]) -> Iterator[Any]:
    """Opens a file that is compressed as its name says, and appears only once it is whole."""
    path = Path(out)
    if "://" in os.fspath(out) or not path.name.endswith(suffixes) or path.exists():
        raise RackmillError(f"--out must be a new local file that ends in {', '.join(suffixes)}")
    try:
        with (
            written_whole(path) as partial,
            partial.open("wb") as plain,
            pa.output_stream(plain, compression=_PACKING.get(path.suffix)) as file,
        ):
            yield file
    except OSError as error:
        raise RackmillError(f"cannot write {path}: {error.strerror or error}") from None
