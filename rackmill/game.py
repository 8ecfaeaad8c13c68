"""The interface between the jobs in `api/` and one game.

It deals in whole shards and not in moves, so that each game's play stays in native code.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from engine.files import FilePath
from labelers.side_tables import SideTable
from rackmill.options import GenOptions, GradeOptions, ImportOptions, MatchOptions
from schemas.dataset import Dataset, GameFormat
from schemas.label_sets import LabelSet
from schemas.layout import Shard
from schemas.manifest import AssetEntry, Assets, Manifest
from schemas.matches import MatchFolder
from schemas.model import NetFile
from schemas.parquet import TableFormat
from trainer.checkpoints import StoredNet
from trainer.problem import Problem
from trainer.teacher import Teacher
from workers.import_tally import ImportTally, ShardKeeper
from workers.nets.model import Judge, JudgeSource


@dataclass(frozen=True)
class Setup:
    """Everything that decides a job's games, except the seed."""

    game: str
    settings: dict[str, Any]
    assets: Assets
    entries: dict[str, AssetEntry]
    description: str  # for the job's first line
    models: Sequence[JudgeSource | None] = (None, None)  # of the players outside the core
    names: dict[str, str] = field(default_factory=dict)  # of the nets, by identity
    holds_gil: bool = False  # whether its games are played in Python

    def manifest(self, seed: int) -> Manifest:
        return Manifest.new(self.game, seed, self.settings, self.entries, self.names)


class Importer(Protocol):
    skipped: ImportTally  # the games left out so far
    mended: ImportTally  # those kept in spite of a slip in their record

    def read(
        self, files: Sequence[Path], on_read: Callable[[int], None], keeper: ShardKeeper
    ) -> None:
        """Hands over full shards, and then the remainder. `on_read` is given counts of bytes."""


class Game(Protocol):
    """One kind of game. Its methods are sent to the workers, so it must pickle."""

    name: str
    starter: str  # the name of the net that ships for it
    format: GameFormat
    results_format: TableFormat
    side_tables: Sequence[SideTable]
    label_set: type[LabelSet] | None
    problems: Sequence[Problem]  # the first is the default

    def recognizes(self, path: Path) -> bool:
        """Says whether a file seems to hold its games."""

    def has_player(self, spec: str) -> bool:
        """Says whether a player is plainly one of this game's."""

    def has_net(self, place: str) -> bool: ...

    def set_up_games(self, options: GenOptions, existing: Dataset | None) -> Setup:
        """An option that was not given takes its value from the existing dataset."""

    def set_up_match(self, options: MatchOptions, existing: MatchFolder | None) -> Setup: ...

    def set_up_import(
        self, options: ImportOptions, shard_games: int, existing: Dataset | None
    ) -> tuple[Setup, Importer]: ...

    def read_net(self, place: str) -> NetFile:
        """Describes a net that can play."""

    def stored_net(self, place: str) -> StoredNet | None:
        """Gives the weights in such a file, if it is of a kind that can be trained further."""

    def teacher(self, place: str, dataset: Dataset, any_lexicon: bool) -> Teacher: ...

    def usual_shard_games(self, manifest: Manifest, new_games: int) -> int: ...

    def has_repeatable_players(self, manifest: Manifest) -> bool:
        """Says whether the seed alone decides the players' moves."""

    def player(
        self, manifest: Manifest, assets: Assets, judges: Sequence[Judge | None]
    ) -> Callable[[Shard], pa.Table]:
        """Returns a function that plays a shard. Several threads call it at once."""

    def referee(self, manifest: Manifest, assets: Assets) -> Callable[[pa.Table], dict[int, str]]:
        """Returns a function that finds, by row, the first rule that each bad game breaks."""

    def results(self, assets: Assets, games: pa.Table) -> pa.Table:
        """Summarizes games in `results_format`, from the side of the first player named."""

    def grade(self, options: GradeOptions) -> dict[str, Any]: ...

    def export_games(self, dataset: Dataset, out: FilePath, gcg: bool) -> None: ...
