"""A dataset: a manifest, the assets it names, shards of games, and side tables of labels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from engine.errors import InputError, StorageError
from schemas.folder import ShardFolder
from schemas.layout import Shard
from schemas.manifest import FOR_ANALYSIS, Manifest
from schemas.parquet import FOOTER_BYTES, StoredTable, TableFormat, checksum
from schemas.stores.locations import Location

GAMES_FOLDER = "games"
LABELS_FOLDER = "labels"


@dataclass(frozen=True, kw_only=True)
class GameFormat(TableFormat):
    """A shard with one row a game. Its columns include `game_id` and `game_number`."""

    # Computes totals to store in each shard's footer, so that a dataset's summary reads no rows.
    totals: Callable[[pa.Table], dict[str, int]]
    # Returns each game's start and moves as text, which is the same for any record of that game.
    content: Callable[[pa.Table], pa.ChunkedArray]

    def numbered(self, manifest: Manifest, shard: Shard, games: pa.Table) -> pa.Table:
        return self.table(
            {name: games[name] for name in games.column_names}
            | {"game_id": manifest.game_ids(shard), "game_number": shard.numbers()}
        )


class Dataset(ShardFolder):
    KIND, FILE, VERSION, SHARDS = "dataset", "dataset.json", 1, GAMES_FOLDER

    @classmethod
    def of_game(cls, game: str, location: Location) -> Self:
        if (found := (dataset := cls(location)).manifest.game) != game:
            raise InputError(f"{dataset.location} holds games of {found}, and this is for {game}")
        return dataset

    def check_has_results(self) -> None:
        if self.manifest.settings.get(FOR_ANALYSIS):
            raise InputError(
                f"{self.location} was imported for analysis, so its results mean nothing; "
                "import it again into another --out, without --for-analysis"
            )

    def locate(self, number_or_id: int, likely: Shard | None = None) -> tuple[Shard, int]:
        """Returns a game's shard and number. If the `likely` shard has it, nothing is listed."""
        first_id = self.manifest.first_game_id
        number = number_or_id - first_id if number_or_id >= first_id else number_or_id
        if likely and likely.first <= number <= likely.last:
            return likely, number
        shards = self.shards()
        for shard in shards:
            if shard.first <= number <= shard.last:
                return shard, number
        games = sum(shard.games for shard in shards)
        raise InputError(
            f"{self.location} has no game {number_or_id}: it holds {games:,}, counted from 0"
        )

    def label_names(self) -> list[str]:
        return self.store.folders(LABELS_FOLDER)

    def write_games(
        self, game_format: GameFormat, shard: Shard, games: pa.Table, **more_notes: Any
    ) -> None:
        notes = self._shard_notes(shard) | game_format.totals(games) | more_notes
        self.store.publish(games_file(shard), game_format.encode(games, notes))

    def read_games(self, game_format: GameFormat, shard: Shard) -> StoredTable:
        name = games_file(shard)
        games = game_format.decode(self.store.read(name), f"{self.location}/{name}", self.cure)
        self._check_shard_notes(shard, games.notes)
        return games

    def read_notes(self, game_format: GameFormat, shard: Shard) -> dict[str, Any]:
        """Reads only the shard's footer."""
        footer = self.store.read_end(name := games_file(shard), FOOTER_BYTES)
        notes = game_format.decode_notes(footer, f"{self.location}/{name}", self.cure)
        self._check_shard_notes(shard, notes)
        return notes

    def holds(self, game_format: GameFormat, shard: Shard, games: pa.Table) -> bool:
        """Says whether the stored shard holds exactly these games, given with or without ids."""
        notes = self.read_notes(game_format, shard)
        rows = game_format.numbered(self.manifest, shard, games)
        stored_columns = game_format.columns_of(notes["format_version"])
        if any(pc.count(column).as_py() for column in rows.drop_columns(stored_columns).columns):
            return False  # an older shard had no place for these values
        return bool(notes["checksum"] == checksum(rows.select(stored_columns)))

    def write_labels(
        self, name: str, shard: Shard, table_format: TableFormat, rows: pa.Table, games: StoredTable
    ) -> None:
        data = table_format.encode(rows, _games_note(games))
        self.store.publish(f"{labels_folder(name)}/{shard.file_name}", data)

    def read_labels(
        self, name: str, shard: Shard, table_format: TableFormat, games: StoredTable
    ) -> pa.Table:
        file = f"{labels_folder(name)}/{shard.file_name}"
        labels = table_format.decode(self.store.read(file), f"{self.location}/{file}", self.cure)
        if not _games_note(games).items() <= labels.notes.items():
            raise StorageError(f"{self.location}/{file} describes other games")
        return labels.rows

    def _shard_notes(self, shard: Shard) -> dict[str, Any]:
        return {"dataset": self.manifest.identity, "games": list(shard)}

    def _check_shard_notes(self, shard: Shard, notes: Mapping[str, Any]) -> None:
        faults = {
            "dataset": "belongs to another dataset",
            "games": "holds other games than it says",
        }
        for key, expected in self._shard_notes(shard).items():
            if notes.get(key) != expected:
                raise StorageError(f"{self.location}/{games_file(shard)} {faults[key]}")


def games_file(shard: Shard) -> str:
    return f"{GAMES_FOLDER}/{shard.file_name}"


def labels_folder(name: str) -> str:
    return f"{LABELS_FOLDER}/{name}"


def _games_note(games: StoredTable) -> Mapping[str, str]:
    return {"games_checksum": games.notes["checksum"]}
