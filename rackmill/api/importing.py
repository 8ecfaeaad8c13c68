"""`rackmill import`."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from cluster.placement import Placement, Where
from engine.errors import InputError, RackmillError
from engine.files import FilePath, printable
from engine.options import given
from labelers.holdout import HELD_OUT_NOTE, is_held_out_by_content
from rackmill.api.import_sources import (
    Source,
    distinct_sources,
    has_games_of,
    import_settings,
    is_by_todays_rules,
    is_older_import,
)
from rackmill.game import Game
from rackmill.game_parts import Importer, Setup
from rackmill.options import ImportOptions
from rackmill.progress import Meter, StatusLine, Tally, say
from rackmill.registry import for_game, game_of, games_with, takes_games_options
from schemas.dataset import Dataset
from schemas.layout import Request, Shard
from schemas.manifest import Assets, Manifest
from workers.import_tally import NO_GAME, ImportTally

_ARCHIVES = (".zip", ".bz2", ".xz", ".7z", ".rar")
_MOST_SOURCES = 200  # the most file names that a manifest lists


@dataclass(frozen=True, kw_only=True)
class Skipped:
    games: int
    examples: list[str]  # the first hundred, each with its file and line


@dataclass(frozen=True, kw_only=True)
class Imported:
    path: str
    games: int
    skipped: dict[str, Skipped]  # by cause
    # The games that were kept despite an error in their record, by the kind of error.
    mended: dict[str, Skipped] = field(default_factory=dict)


@takes_games_options(ImportOptions)
def import_games(options: ImportOptions, **added: Any) -> Imported:
    """Make a dataset of the valid games in PGN, turn logs, GCG files, and folders of them."""
    game = _game_in(_places(options), Dataset.find(options.out))
    if not game.importing.uses_workers:
        _refuse_cluster(options)
    return import_files(game, for_game(game, options, added))


def import_files(game: Game, options: ImportOptions) -> Imported:
    placement, existing = Placement.among(options), Dataset.find(options.out)
    setup, importer = game.importing.set_up_import(options, existing)
    say(f"import: {setup.description}", options.progress)
    with StatusLine("import", "checking the files", options.progress) as line:
        sources = distinct_sources(files_of(game, options, importer))
        paths, manifest = [each.path for each in sources], _manifest(setup, sources, options)
        if existing and is_older_import(existing, manifest, sources):
            _, rereader = game.importing.set_up_import(options, existing)
            if has_games_of(existing, game.records.game_format, rereader, paths):
                manifest = existing.manifest
            elif existing.layout().goal:  # it is finished, so runs and labels may depend on it
                raise RackmillError(
                    f"{existing.location} has other games than its files now give, since they were "
                    "edited or an earlier release read them differently; choose another --out, or "
                    "in a recipe keep them with --set dataset=FOLDER in place of import.files"
                )
            else:
                _start_again(existing)

        keeper = Keeper(game, options.out, manifest, setup.assets, placement.check_time)
        size = max(sum(path.stat().st_size for path in paths), 1)
        importer.read(
            paths, Meter(line, Tally("bytes", size, note=keeper.progress)).advance, keeper
        )
    skipped, mended = _by_cause(importer.skipped), _by_cause(importer.mended)
    if not keeper.games:
        raise RackmillError(_why_no_game(paths[0], skipped))
    keeper.dataset.layout().ask_for(Request(keeper.games, options.shard_games))
    return Imported(
        path=keeper.dataset.location, games=keeper.games, skipped=skipped, mended=mended
    )


def _refuse_cluster(options: ImportOptions) -> None:
    unused = {
        "--workers": (options.workers or 1) > 1,
        "--address": options.address,
        "--wait-minutes": options.wait_minutes != Where().wait_minutes,
    }
    if flags := [flag for flag, is_given in unused.items() if is_given]:
        raise InputError(
            f"these files are read on one core of this machine; leave out {' and '.join(flags)}"
        )


def _manifest(setup: Setup, sources: Sequence[Source], options: ImportOptions) -> Manifest:
    settings = import_settings(sources) | {"shard_games": options.shard_games} | setup.settings
    names = {each.ends_hash[:16]: printable(each.path.name) for each in sources[:_MOST_SOURCES]}
    return replace(replace(setup, settings=settings).manifest(seed=0), sources=names)


class Keeper:
    """Stores an import's shards. It creates the dataset only when the first games arrive."""

    def __init__(
        self,
        game: Game,
        out: FilePath,
        manifest: Manifest,
        assets: Assets,
        on_stored: Callable[[], None] = lambda: None,
    ) -> None:
        self._format, self._out = game.records.game_format, out
        self._manifest, self._assets, self._on_stored = manifest, assets, on_stored
        self.games = 0

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset.open_for(self._out, self._manifest, self._assets)

    @cached_property
    def _present(self) -> list[Shard]:
        return list(self.dataset.shards())

    def progress(self) -> str:
        return f"{self.games:,} games stored so far" if self.games else ""

    def skip_kept(self) -> Mapping[str, Any] | None:
        """Skips the shards already stored, and returns the input position to resume from.

        It skips none if older reading rules made them. Nor does it skip a short shard, which a read
        error may have cut off.
        """
        if not (is_by_todays_rules(self._manifest) and Dataset.find(self._out)):
            return None
        last = None
        for shard in self._present:
            if shard.first == self.games and shard.games == self._manifest.settings["shard_games"]:
                last, self.games = shard, shard.last + 1
        return self.dataset.read_notes(self._format, last)["place"] if last else None

    def keep(self, games: pa.Table, place: Mapping[str, Any] | None = None) -> None:
        shard = Shard(self.games, self.games + len(games) - 1)
        self.games += len(games)
        if not any(old.first <= shard.last and shard.first <= old.last for old in self._present):
            notes = {HELD_OUT_NOTE: int(is_held_out_by_content(self._format, games).sum())}
            rows = self._format.numbered(self._manifest, shard, games)
            self.dataset.write_games(self._format, shard, rows, **notes, **given(place=place))
            self._on_stored()
        elif shard not in self._present or not self.dataset.holds(self._format, shard, games):
            raise RackmillError(
                f"{self.dataset.location} has other games than its files now give; "
                "choose another --out"
            )


def _game_in(places: Sequence[Path], existing: Dataset | None) -> Game:
    """Detects which game the files hold. If there are several, the first registered wins."""
    for game in games_with("importing"):
        files = (file for place in places for file in (place, *place.rglob("*")) if file.is_file())
        if any(map(game.importing.recognizes, files)):
            if existing and game is not game_of(existing):
                raise RackmillError(f"{existing.location} is of another game; choose another --out")
            return game
    return game_of(existing)


def _start_again(dataset: Dataset) -> None:
    """Sets all the dataset's files aside, the manifest last, so that a kill leaves a dataset."""
    moved = dataset.store.set_aside(Dataset.files_with_manifest_last(dataset.store))
    warnings.warn(
        f"the half-done import in {dataset.location} has other games than its files now give, so "
        f"it starts again; the old one is in {PurePosixPath(moved[Dataset.FILE]).parent}",
        stacklevel=5,
    )


def _why_no_game(first_file: Path, skipped: Mapping[str, Skipped]) -> str:
    if first_file.suffix.lower() in _ARCHIVES:
        return f"unpack {first_file} first; only gzip and zstd are read as they are"
    causes = [
        f"{cause} ({each.examples[0] if each.examples else f'{each.games:,} games'})"
        for cause, each in skipped.items()
    ]
    return f"no game can be used: {'; '.join(causes) or 'there is none'}"


def _by_cause(tally: ImportTally) -> dict[str, Skipped]:
    return {
        cause: Skipped(games=count, examples=tally.examples.get(cause, []))
        for cause, count in tally.counts.most_common()
    }


def _places(options: ImportOptions) -> list[Path]:
    named = [options.files] if isinstance(options.files, str | os.PathLike) else options.files
    return list(map(Path, named))


def files_of(game: Game, options: ImportOptions, importer: Importer) -> list[Path]:
    return [path for place in _places(options) for path in _files_in(place, game, importer)]


def _files_in(place: Path, game: Game, importer: Importer) -> list[Path]:
    if not place.is_dir():
        return [place]
    files = []
    for path in sorted(filter(Path.is_file, place.rglob("*"))):
        if game.importing.recognizes(path):
            files.append(path)
        elif not any(part.startswith(".") for part in path.relative_to(place).parts):
            importer.skipped.add(NO_GAME, str(path))
    if not files:
        raise RackmillError(f"the folder {place} holds no file of games")
    return files
