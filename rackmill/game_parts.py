"""The parts of a game. Each is a module in the game's package, with the names listed here.

They work on whole shards, not on moves, so that each game's play stays in native code. `options` is
always the game's own subclass of that job's options.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from xml.etree.ElementTree import Element

import pyarrow as pa

from engine.options import Options
from labelers.side_tables import SideTable
from rackmill.game import Game
from rackmill.grades import Grading
from rackmill.positions_file import PositionsFile
from rackmill.results import DatasetInfo, MatchResult
from rackmill.stages import GameStage, NetSpec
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
from workers.games import LuckMeterFactory
from workers.import_tally import ImportTally, ShardKeeper
from workers.nets.model import Judge, JudgeSource


@dataclass(frozen=True)
class Setup:
    """Everything that decides a job's games, except the seed."""

    game: Game
    settings: dict[str, Any]
    description: str  # printed when the job starts
    assets: Assets = field(default_factory=dict)
    entries: dict[str, AssetEntry] = field(default_factory=dict)
    models: Sequence[JudgeSource | None] = (None, None)  # of the players outside the core
    names: dict[str, str] = field(default_factory=dict)  # of the nets, by identity
    holds_gil: bool = False  # whether its games are played in Python
    luck: "LuckSetup | None" = None  # of a match whose luck is measured

    def manifest(self, seed: int) -> Manifest:
        game = self.game
        return Manifest(
            seed, game.engine_version, self.settings, self.entries, game.name, self.names
        )


class LuckSetup(NamedTuple):
    judge: Setup  # its settings, and its net if it has one
    make_meter: LuckMeterFactory


class Records(Protocol):
    """How its games are stored. For `verify`, `info` and `export`."""

    game_format: GameFormat
    side_tables: Sequence[SideTable]
    label_set: type[LabelSet] | None

    def referee(self, manifest: Manifest, assets: Assets) -> Callable[[pa.Table], dict[int, str]]:
        """Returns a function that finds, by row, the first rule that each bad game breaks."""

    def describe(
        self, found: DatasetInfo, manifest: Manifest, means: Mapping[str, float]
    ) -> DatasetInfo:
        """Adds the game's own figures. `means` has the shards' totals, divided by games."""

    def export(self, options: Any) -> tuple[int, str]:
        """Writes records for other programs. Returns their count, and a noun such as "games"."""


class Players(Protocol):
    """Who plays its games. For `gen` and `match`."""

    def has_player(self, spec: str) -> bool:
        """Says whether a player's spec can only be for this game."""

    def set_up_games(self, options: Any, existing: Dataset | None) -> Setup:
        """Builds the Setup for `gen`. Unset options take the existing dataset's values."""

    def set_up_match(self, options: Any, existing: MatchFolder | None) -> Setup: ...

    def usual_shard_games(self, manifest: Manifest, new_games: int) -> int: ...

    def are_repeatable(self, manifest: Manifest) -> bool:
        """Says whether the seed alone decides the players' moves."""

    def shard_player(
        self, manifest: Manifest, assets: Assets, judges: Sequence[Judge | None]
    ) -> Callable[[Shard], pa.Table]:
        """Returns a function that plays a shard. Several threads call it at once."""


class Results(Protocol):
    """What a match keeps of each game. For `match`."""

    results_format: TableFormat  # it has `score` and `opponent_score`, and the higher one won

    def result_rows(self, assets: Assets, games: pa.Table) -> pa.Table:
        """Summarizes games from the side of the first player named."""

    def describe(self, result: MatchResult, rows: pa.Table) -> MatchResult:
        """Adds the game's own figures."""


class Views(Protocol):
    """How its games look. For `show` and `report`."""

    def show(self, dataset: Dataset, options: Any) -> None: ...

    def game_cards(self, games: pa.Table) -> Iterable[Element]: ...

    def match_cards(self, result: MatchResult, rows: pa.Table) -> Iterable[Element]: ...


class Importer(Protocol):
    skipped: ImportTally  # the games left out so far
    mended: ImportTally  # those kept despite an error in their record

    def read(
        self, files: Sequence[Path], on_read: Callable[[int], None], keeper: ShardKeeper
    ) -> None:
        """Passes `keeper` full shards, then the rest. `on_read` gets counts of bytes read."""


class Importing(Protocol):
    """Other programs' records of its games. For `import`."""

    uses_workers: bool  # False if the driver reads the files by itself

    def recognizes(self, path: Path) -> bool:
        """Says whether a file seems to hold its games."""

    def set_up_import(self, options: Any, existing: Dataset | None) -> tuple[Setup, Importer]: ...


class Nets(Protocol):
    """The nets that learn it. For `train`, `export` and `info`."""

    starters: Sequence[str]  # the names of those that ship
    problems: Sequence[Problem]  # the first is the default

    def own_problem(self, model: object) -> Problem:
        """Makes the Problem that trains a user's own torch module."""

    def has_net(self, place: str) -> bool: ...

    def read_net(self, place: str) -> NetFile:
        """Describes a net that can play."""

    def stored_net(self, place: str) -> StoredNet | None:
        """Returns the weights in an exported net, if its format can be trained further."""

    def teacher(self, place: str, dataset: Dataset, any_lexicon: bool) -> Teacher: ...

    def exhibit_sections(self, title: str, history: Mapping[str, Any]) -> Iterable[Element]:
        """Draws the report's sections on the sample predictions that a run has saved."""


class Analyst(Protocol):
    """Judges its moves. For `analyze` and `grade`."""

    def can_analyze(self, file: PositionsFile, model: str | None) -> bool: ...

    def analyze(self, file: PositionsFile, options: Any, as_json: bool) -> None: ...

    def grade(self, options: Any) -> Grading:
        """Grades all the players on the same positions."""


class Recipes(Protocol):
    """What its recipes may hold. For `run`."""

    shared_options: type[Options]  # the keys above the first section, which stages that play share
    baseline: str | None  # the opponent that every net plays a match against
    match_player: type[NetSpec]
    self_player: type[NetSpec] | None  # None if its nets do not learn from their own play
    stages: Mapping[str, type[GameStage]]  # any of "label", "sim" and "grade"
    overrides: Mapping[str, Sequence[str]]  # maps a key to the keys that it overrides

    def shared_values(
        self,
        written: dict[str, Any],
        flags: Mapping[str, Any],
        games: Dataset | None,
        is_given: bool,
    ) -> dict[str, Any]:
        """Returns the shared keys' values, from those `written` and the command's `flags`.

        `games` is the recipe's `dataset` if `is_given`, and otherwise the dataset that an earlier
        run began, if any.
        """


# Lets the type checker verify each game's modules against these protocols.
All = tuple[Records, Players, Results, Views, Importing, Nets, Analyst, Recipes]
