"""`rackmill import`."""

import hashlib
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from engine.errors import RackmillError
from engine.files import FilePath, printable
from engine.options import given
from rackmill.game import Game
from rackmill.game_parts import Importer
from rackmill.options import ImportOptions
from rackmill.progress import Meter, StatusLine, Tally, say
from rackmill.registry import for_game, game_of, games_with, takes_games_options
from schemas.dataset import Dataset
from schemas.layout import Request, Shard
from schemas.manifest import IMPORTED, Assets, Manifest
from schemas.parquet import checksum
from workers.import_tally import NO_GAME, ImportTally

_ARCHIVES = (".zip", ".bz2", ".xz", ".7z", ".rar")
_SAMPLE_BYTES = 1 << 20
_MOST_SOURCES = 200  # of the files, that a manifest names


@dataclass(frozen=True, kw_only=True)
class Skipped:
    games: int
    examples: list[str]  # the first hundred, each with its file and line


@dataclass(frozen=True, kw_only=True)
class Imported:
    path: str
    games: int
    skipped: dict[str, Skipped]  # by cause
    # The games that were kept in spite of a slip in their record, by the kind of slip.
    mended: dict[str, Skipped] = field(default_factory=dict)


@takes_games_options(ImportOptions)
def import_games(options: ImportOptions, **added: Any) -> Imported:
    """Make a dataset of the valid games in PGN, turn logs, GCG files, and folders of them."""
    game = _game_in(_places(options), Dataset.find(options.out))
    return import_files(game, for_game(game, options, added))


def import_files(game: Game, options: ImportOptions) -> Imported:
    setup, importer = game.importing.set_up_import(options, Dataset.find(options.out))
    shard_games, sources = options.shard_games, _distinct_files(files_of(game, options, importer))
    paths, digest = list(sources.values()), hashlib.sha256("".join(sources).encode()).hexdigest()
    settings = {IMPORTED: digest[:32], "files": len(paths), "shard_games": shard_games}
    settings |= setup.settings
    names = {key[:16]: printable(path.name) for key, path in islice(sources.items(), _MOST_SOURCES)}
    manifest = replace(replace(setup, settings=settings).manifest(seed=0), sources=names)
    say(f"import: {setup.description}", options.progress)

    keeper = Keeper(game, options.out, manifest, setup.assets)
    with StatusLine("import", "reading", options.progress) as line:
        size = max(sum(path.stat().st_size for path in paths), 1)
        meter = Meter(line, Tally("bytes", size, note=keeper.progress))
        try:
            importer.read(paths, meter.advance, keeper)
        except _OtherGamesError:
            return _left_as_it_is(keeper.dataset)
    skipped, mended = _by_cause(importer.skipped), _by_cause(importer.mended)
    if not keeper.games:
        raise RackmillError(_why_no_game(paths[0], skipped))
    keeper.dataset.layout().ask_for(Request(keeper.games, shard_games))
    return Imported(
        path=keeper.dataset.location, games=keeper.games, skipped=skipped, mended=mended
    )


class _OtherGamesError(Exception):
    """The dataset has other games under the same numbers."""


class Keeper:
    """Makes the dataset only once there is a game for it."""

    def __init__(self, game: Game, out: FilePath, manifest: Manifest, assets: Assets) -> None:
        self._format, self._out, self._manifest, self._assets = (
            game.records.game_format,
            out,
            manifest,
            assets,
        )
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
        last = None
        for shard in self._present if Dataset.find(self._out) else ():
            if shard.first == self.games:
                last, self.games = shard, shard.last + 1
        return self.dataset.read_notes(self._format, last)["place"] if last else None

    def keep(self, games: pa.Table, place: Mapping[str, Any] | None = None) -> None:
        shard = Shard(self.games, self.games + len(games) - 1)
        rows = self._format.numbered(self._manifest, shard, games)
        if not any(old.first <= shard.last and shard.first <= old.last for old in self._present):
            self.dataset.write_games(self._format, shard, rows, **given(place=place))
        elif shard not in self._present or self._checksum(shard) != checksum(rows):
            raise _OtherGamesError
        self.games += len(games)

    def _checksum(self, shard: Shard) -> str:
        return str(self.dataset.read_notes(self._format, shard)["checksum"])


def _game_in(places: Sequence[Path], existing: Dataset | None) -> Game:
    """Of a folder with several games' files, it takes the game that is listed first."""
    for game in games_with("importing"):
        files = (file for place in places for file in (place, *place.rglob("*")) if file.is_file())
        if any(map(game.importing.recognizes, files)):
            if existing and game is not game_of(existing):
                raise RackmillError(f"{existing.location} is of another game; choose another --out")
            return game
    return game_of(existing)


def _left_as_it_is(dataset: Dataset) -> Imported:
    """An earlier release may have left out games that this one keeps, which moves all the rest."""
    layout = dataset.layout()
    cause = f"{dataset.location} was imported by rules that kept other games"
    if not layout.goal or set(layout.shards(layout.goal)) != set(dataset.shards()):
        raise RackmillError(f"{cause}, and cannot be finished; choose another --out")
    warnings.warn(f"{cause}, and is left as it is; choose another --out for today's", stacklevel=4)
    return Imported(path=dataset.location, games=layout.goal, skipped={})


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


def _distinct_files(paths: Sequence[Path]) -> dict[str, Path]:
    """Drops duplicate files, by a hash of their size and ends. Hashing a whole log is too slow."""
    files: dict[str, Path] = {}
    for path in paths:
        try:
            with path.open("rb") as file:
                start, size = file.read(_SAMPLE_BYTES), file.seek(0, os.SEEK_END)
                file.seek(max(size - _SAMPLE_BYTES, 0))
                key = hashlib.sha256(b"%d" % size + start + file.read()).hexdigest()
        except OSError as error:
            raise RackmillError(f"cannot read {path}: {error.strerror or error}") from None
        if files.setdefault(key, path) is not path:
            warnings.warn(f"{path} is a copy of {files[key]}, and is left out", stacklevel=4)
    if not files:
        raise RackmillError("name at least one file")
    return files
