"""Stored games of Scrabble and their labels: checking, describing and exporting them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from engine.files import FilePath
from engine.scrabble.native import core
from engine.scrabble.notation.gcg import format_gcg
from engine.scrabble.records import from_arrow
from engine.scrabble.replay import find_faults
from engine.scrabble.words.lexicon import LEXICON_ROLES, Lexicon
from labelers.scrabble.side_tables import TargetTable, TurnTable
from labelers.side_tables import SideTable
from rackmill.new_files import new_file, with_packings
from rackmill.results import DatasetInfo
from rackmill.scrabble.options import TURN_CHOICES, ScrabbleExport
from rackmill.scrabble.stored_game import players_by_seat
from rackmill.signatures import checks_types
from schemas.dataset import Dataset
from schemas.label_sets import LabelSet
from schemas.manifest import FOR_ANALYSIS, Assets, Manifest
from schemas.scrabble.games import GAMES
from schemas.scrabble.sims import CANDIDATE_COLUMNS, NO_GAME, SimFolder
from schemas.stores.locations import open_store

LOG_SUFFIXES, JSON_SUFFIXES = with_packings(".csv"), with_packings(".jsonl")

game_format = GAMES
side_tables: Sequence[SideTable] = *map(TargetTable, TURN_CHOICES), TurnTable()
label_set: type[LabelSet] | None = SimFolder


@dataclass(frozen=True, kw_only=True)
class ScrabbleDatasetInfo(DatasetInfo):
    mean_score: float | None  # None while there are no games
    lexicon: str
    leaves: str
    tiles: str

    def figures(self) -> dict[str, str]:
        score = {"mean score": f"{self.mean_score:.1f}"} if self.games else {}
        return super().figures() | score | {role: getattr(self, role) for role in LEXICON_ROLES}


def referee(manifest: Manifest, assets: Assets) -> Callable[[pa.Table], dict[int, str]]:
    leniency = core.Leniency.UNKNOWN_TILES if manifest.is_imported else core.Leniency.NONE
    if manifest.settings.get(FOR_ANALYSIS):
        leniency = core.Leniency.ANALYSIS
    return partial(find_faults, Lexicon(assets), leniency=leniency)


def describe(found: DatasetInfo, manifest: Manifest, means: Mapping[str, float]) -> DatasetInfo:
    names: dict[str, Any] = {role: manifest.assets[role].name for role in LEXICON_ROLES}
    mean_score = means["points"] / 2 if means else None
    return ScrabbleDatasetInfo(**vars(found), mean_score=mean_score, **names)


def export(options: ScrabbleExport) -> tuple[int, str]:
    if not options.gcg and str(options.out).endswith(JSON_SUFFIXES):
        return export_sims(options.dataset, options.out), "positions"
    return _write_games(Dataset(options.dataset), options.out, options.gcg), "games"


def _write_games(dataset: Dataset, out: FilePath, gcg: bool) -> int:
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
    return sum(shard.games for shard in shards)


@checks_types
def export_sims(labels: FilePath, out: FilePath) -> int:
    """Write sim labels as JSON Lines, a position a line. Returns the number of positions."""
    folder, count = SimFolder.named(labels), 0
    with new_file(out, JSON_SUFFIXES) as file:
        for table in folder.snapshot():
            count += len(table)
            file.write("".join(map(_json_line, table.to_pylist())).encode())
    return count


def _json_line(label: dict[str, Any]) -> str:
    def shortened(value: object) -> object:
        return round(value, 5) if isinstance(value, float) else value

    names = [name for name in CANDIDATE_COLUMNS if name in label]
    candidates = zip(*map(label.pop, names), strict=True)
    label["candidates"] = [
        dict(zip(names, map(shortened, each), strict=True)) for each in candidates
    ]
    if label["game_id"] == NO_GAME:
        label |= {"game_id": None, "turn": None}
    return json.dumps(label, ensure_ascii=False) + "\n"
