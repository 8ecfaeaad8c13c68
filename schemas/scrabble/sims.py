"""A folder of sim labels. `docs/sims.md` describes its files and columns.

Positions are numbered as they are chosen, and planned in blocks. A block's labels are written in
small part files, which are merged into one file when the block is complete.

A sim writes a block's plan, its parts and its file in that order, and then deletes the parts. So a
concurrent reader must list the parts first, the files next and the plans last, to miss nothing.
"""

import re
import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa

from engine.errors import DamageError, StorageError
from schemas.dataset import LABELS_FOLDER, Dataset, labels_folder
from schemas.documents import publish_document
from schemas.label_sets import LabelSet
from schemas.layout import Shard
from schemas.parquet import StoredTable, TableFormat, list_of
from schemas.stores.locations import Location, open_store
from schemas.stores.store import Entry, Store, moved_aside

DEFAULT_NAME = "sim"
NET_ROLE = "sim_net"  # the asset that keeps a native net that the sim used
BY_CONTENT = "held_out_by_content"  # the setting that marks --held-out labels of imported games
NO_GAME = -1  # the game_id and turn of a position that came as a CGP

_KEYS = {"position": pa.int64(), "game_id": pa.int64(), "turn": pa.int16(), "cgp": pa.string()}
_FIGURES = ("static_equity", "win", "win_se", "equity", "equity_se")
_ENCODINGS = {
    "position": "DELTA_BINARY_PACKED",
    "game_id": "DELTA_BINARY_PACKED",
    "cgp": "DELTA_LENGTH_BYTE_ARRAY",
}

PLAN = TableFormat(version=1, columns=_KEYS, encodings=_ENCODINGS)

CANDIDATE_COLUMNS = {
    "move": pa.string(),
    "score": pa.int16(),
    **dict.fromkeys(_FIGURES, pa.float32()),
    "iterations": pa.int32(),
    "dropped": pa.bool_(),
    "outcomes": list_of(pa.int16()),
}
THIN_SIMS = TableFormat(
    version=2,
    columns={
        **_KEYS,
        "unseen": pa.int16(),
        "last_move": pa.string(),
        "last_score": pa.int16(),
        "turns_since_bingo": pa.int16(),
        "plies": pa.int16(),
        "opponent_racks": pa.string(),
        **{name: list_of(kind) for name, kind in CANDIDATE_COLUMNS.items()},
    },
    encodings=_ENCODINGS | {f"{name}.list.element": "BYTE_STREAM_SPLIT" for name in _FIGURES},
)
# Other labels have no outcomes. They are made far more slowly, so they can be compressed harder.
SIMS = replace(
    THIN_SIMS,
    version=1,
    columns={name: kind for name, kind in THIN_SIMS.columns.items() if name != "outcomes"},
    levels={"cgp": 9},
)


def sims_format(is_thin: bool) -> TableFormat:
    return THIN_SIMS if is_thin else SIMS


_PLAN_NAME = re.compile(r"positions/\d{6}\.plan")
_PART_NAME = re.compile(r"(\d{10})-(\d+)-\w+\.part")


def _plan_name(number: int) -> str:
    return f"positions/{number:06d}.plan"


@dataclass(frozen=True)
class Block:
    span: Shard  # the range of its position numbers
    plan: pa.Table
    games: Mapping[str, str]  # the checksum of each shard that it uses, by file name


class SimFolder(LabelSet):
    KIND, FILE, VERSION, SHARDS = "set of sim labels", "sim.json", 1, ""
    FIRST_PLAN = _plan_name(0)

    @classmethod
    def named(cls, location: Location) -> "SimFolder":
        """Opens a folder of labels, or a dataset's labels of the default name."""
        usual = f"{open_store(location).location}/{labels_folder(DEFAULT_NAME)}"
        if found := cls.find(location) or cls.find(usual):
            return found
        store = open_store(location)
        others = [f"{store.location}/{labels_folder(n)}" for n in store.folders(LABELS_FOLDER)]
        if others := list(filter(cls.find, others)):
            raise StorageError(f"say which labels: {' or '.join(others)}")
        raise StorageError(
            f"{location} has no sim labels; run rackmill sim, or name DATASET/labels/NAME"
        )

    @property
    def format(self) -> TableFormat:
        return sims_format("thin" in self.manifest.settings)

    def dataset(self, others: Sequence[Dataset]) -> Dataset | None:
        """Finds the dataset that these labels describe, among `others` or as their parent."""
        around, _, _ = self.location.rpartition(f"/{LABELS_FOLDER}/")
        for dataset in [*others, Dataset.find(around) if around else None]:
            if dataset and dataset.manifest.identity == self.manifest.settings["dataset"]:
                return dataset
        return None

    def blocks(self, first: int = 0) -> Iterator[Block]:
        for name in self._plan_names()[first:]:
            plan = self._read(PLAN, name)
            numbers = plan.rows["position"].to_numpy()
            yield Block(Shard(int(numbers[0]), int(numbers[-1])), plan.rows, plan.notes["games"])

    def planned(self) -> int:
        last = next(self.blocks(first=-1), None)
        return last.span.last + 1 if last else 0

    def add_block(self, number: int, plan: pa.Table, games: Mapping[str, str]) -> bool:
        """Publishes a block's plan, and returns False if another run has already done so."""
        data = PLAN.encode(plan, self._notes(games=games, manifest=self.manifest.to_fields()))
        return self.store.publish(_plan_name(number), data)

    def source_shards(self) -> set[str]:
        return {file for block in self.blocks() for file in block.games}

    def counted_files(self) -> list[tuple[int, Entry]]:
        parts, finished = self.parts().values(), self.shards()
        whole = {span.first for span in finished}
        files = [(span.games, entry) for span, entry in finished.items()]
        return files + [(count, entry) for first, count, entry in parts if first not in whole]

    def read_finished(self, span: Shard) -> pa.Table:
        return self._read(self.format, span.file_name).rows

    def parts(self) -> dict[str, tuple[int, int, Entry]]:
        """Maps each part's name to its block's first position, its number of labels and entry."""
        entries = self.store.entries("parts")
        matches = filter(None, map(_PART_NAME.fullmatch, entries))
        return {f"parts/{m[0]}": (int(m[1]), int(m[2]), entries[m[0]]) for m in matches}

    def begun_blocks(self) -> set[int]:
        """Gives the first position of each block that has parts."""
        return {first for first, *_ in self.parts().values()}

    def read_parts(self, first: int) -> list[pa.Table]:
        tables = []
        for name in self._part_names(first):
            try:
                tables.append(self._read(self.format, name).rows)
            except StorageError:
                if self.store.exists(name):  # or else another run has finished the block
                    raise
        return tables

    def add_part(self, span: Shard, rows: pa.Table) -> None:
        name = f"parts/{span.first:010d}-{len(rows)}-{secrets.token_hex(6)}.part"
        self.store.publish(name, self.format.encode(rows, self._notes()))

    def finish(self, block: Block, rows: pa.Table) -> None:
        self.store.publish(
            block.span.file_name, self.format.encode(rows, self._notes(games=block.games))
        )
        self.drop_parts(block.span.first)

    def drop_parts(self, first: int) -> None:
        for name in self._part_names(first):
            with suppress(StorageError):  # a part that stays is never read again
                self.store.delete(name)

    def snapshot(self) -> "Snapshot":
        begun = {first: self.read_parts(first) for first in self.begun_blocks()}
        blocks: dict[int, Shard | pa.Table] = {n: merged(p) for n, p in begun.items() if p}
        blocks |= {span.first: span for span in self.shards()}
        return Snapshot(self, [blocks[first] for first in sorted(blocks)])

    def faults(self, checksums: Mapping[str, str | None]) -> Iterator[tuple[str, StorageError]]:
        parts, finished = self.parts(), self.shards()
        files = dict.fromkeys(self._plan_names(), PLAN)
        with suppress(StorageError):  # a bad last plan is reported below
            planned = self.planned()
            if any(span.first >= planned for span in finished):
                files[_plan_name(len(files))] = PLAN
        files |= dict.fromkeys([*(span.file_name for span in finished), *parts], self.format)
        for name, table_format in files.items():
            try:
                games = self._read(table_format, name).notes.get("games", {})
                if any(checksums.get(file) not in (None, games[file]) for file in games):
                    raise StorageError("describes other games")
            except StorageError as error:
                if name not in parts or self.store.exists(name):
                    yield name, error

    @classmethod
    def repair(cls, store: Store, bad_files: Collection[str]) -> dict[str, str]:
        if cls.FILE in bad_files:
            return cls._rebuild_manifest(store)
        folder, repairs = cls(store.location), moved_aside(store, bad_files)
        first = 0
        for name in sorted({*folder._plan_names(), *filter(_PLAN_NAME.fullmatch, bad_files)}):
            if name in bad_files:
                span = next((each for each in folder.shards() if each.first == first), None)
                if span is None:
                    return repairs | moved_aside(store, folder._files_after(name, first))
                folder._rebuild_plan(name, span)
                repairs[name] = _made_again(repairs.get(name))
            first += len(folder._read(PLAN, name).rows)
        return repairs

    @classmethod
    def _rebuild_manifest(cls, store: Store) -> dict[str, str]:
        """Restores the manifest from the copy in a plan.

        Older plans have no copy. If none does, the labels are unusable and every file is set aside.
        """
        for name in store.files_under("positions"):
            with suppress(DamageError, KeyError):
                fields = PLAN.decode(store.read(name), name, "").notes["manifest"]
                old = moved_aside(store, [cls.FILE]).get(cls.FILE)
                publish_document(store, cls.FILE, cls.VERSION, fields)
                return {cls.FILE: _made_again(old)}
        return moved_aside(store, cls.files_with_manifest_last(store))

    def _rebuild_plan(self, name: str, span: Shard) -> None:
        labels = self._read(self.format, span.file_name)
        plan = {key: labels.rows[key] for key in _KEYS}
        if self.manifest.settings["dataset"]:
            plan["cgp"] = [""] * span.games
        self.add_block(int(PurePath(name).stem), PLAN.table(plan), labels.notes["games"])

    def _files_after(self, plan_name: str, first: int) -> list[str]:
        """Lists what depends on a plan that is lost: the later plans, and all their labels."""
        return [
            *(name for name, (block, *_) in self.parts().items() if block >= first),
            *(span.file_name for span in self.shards() if span.first >= first),
            *(name for name in reversed(self._plan_names()) if name > plan_name),
        ]

    def _plan_names(self) -> list[str]:
        """Lists the plans' names up to the last one present, including any that are missing."""
        present = filter(_PLAN_NAME.fullmatch, self.store.files_under("positions"))
        last = max((int(PurePath(name).stem) for name in present), default=-1)
        return list(map(_plan_name, range(last + 1)))

    def _part_names(self, first: int) -> list[str]:
        return [name for name, (block, *_) in self.parts().items() if block == first]

    def _notes(self, **more: object) -> dict[str, Any]:
        return {"sim": self.manifest.identity, **more}

    def _read(self, table_format: TableFormat, name: str) -> StoredTable:
        path = f"{self.location}/{name}"
        if table_format is PLAN and not self.store.exists(name):
            raise DamageError(f"{path} is missing; {self.cure}")
        table = table_format.decode(self.store.read(name), path, self.cure)
        if table.notes.get("sim") != self.manifest.identity:
            raise StorageError(f"{path} belongs to other labels; {self.cure}")
        return table


@dataclass(frozen=True)
class Snapshot:
    """The labels that a folder had at one moment, as a table for each block."""

    folder: SimFolder
    blocks: list[Shard | pa.Table]  # a finished block never changes, so it is read when needed

    @property
    def sizes(self) -> list[int]:
        return [block.games if isinstance(block, Shard) else len(block) for block in self.blocks]

    def __iter__(self) -> Iterator[pa.Table]:
        for block in self.blocks:
            yield self.folder.read_finished(block) if isinstance(block, Shard) else block


def _made_again(old: str | None) -> str:
    return f"was made again; the old one {old}" if old else "was made again"


def merged(tables: list[pa.Table]) -> pa.Table:
    """Joins tables in order of position, and keeps one row for each position."""
    rows = pa.concat_tables(tables)
    return rows.take(np.unique(rows["position"].to_numpy(), return_index=True)[1])
