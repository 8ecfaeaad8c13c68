"""`rackmill export`, for games and sim labels."""

import json
from typing import Any

from engine.files import FilePath
from engine.scrabble.native import core
from engine.scrabble.notation.gcg import format_gcg
from engine.scrabble.records import from_arrow
from engine.scrabble.words.lexicon import Lexicon
from rackmill.new_files import new_file, with_packings
from rackmill.scrabble.stored_game import players_by_seat
from rackmill.signatures import checks_types
from schemas.dataset import Dataset
from schemas.scrabble.games import GAMES
from schemas.scrabble.sims import CANDIDATE_COLUMNS, NO_GAME, SimFolder
from schemas.stores.locations import open_store

LOG_SUFFIXES, JSON_SUFFIXES = with_packings(".csv"), with_packings(".jsonl")


def write_games(dataset: Dataset, out: FilePath, gcg: bool) -> None:
    lexicon, shards = Lexicon(dataset.read_assets()), dataset.shards()
    if gcg:
        folder = open_store(out)
        for shard in shards:
            for game in dataset.read_games(GAMES, shard).rows.to_pylist():
                text = format_gcg(game, lexicon, players_by_seat(dataset, game))
                folder.publish_new(f"{game['game_number']:010d}.gcg", text.encode())
    else:
        with new_file(out, LOG_SUFFIXES) as file:
            file.write(core.TURN_LOG_HEADING)
            for shard in shards:
                rows = dataset.read_games(GAMES, shard).rows
                ids, starts = (rows[name].to_pylist() for name in ("game_id", "player_starts"))
                file.write(core.turn_log(lexicon.native, core.Shard(from_arrow(rows)), ids, starts))


@checks_types
def export_sims(labels: FilePath, out: FilePath) -> int:
    """Write sim labels as JSON Lines, a position a line. Returns the number of positions."""
    folder, count = SimFolder.named(labels), 0
    with new_file(out, JSON_SUFFIXES) as file:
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
