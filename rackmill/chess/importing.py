"""Imports PGN. This process unpacks the files and stores the shards, and workers read the games."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa

from cluster.placement import Placement, usable_cores
from cluster.pool import Job
from cluster.runner import run_job
from engine.chess.pgn_blocks import Block, blocks_of, looks_like_pgn
from engine.chess.time_controls import CORRESPONDENCE, SPEEDS
from engine.errors import InputError
from engine.text import DamagedFileError, is_binary, text_chunks, text_head
from rackmill.chess.game import CHESS
from rackmill.chess.options import ChessImport, PgnFilters
from rackmill.game_parts import Importer, Setup
from schemas.dataset import Dataset
from workers.chess.importing import Piece, PieceReader, ReadPiece
from workers.import_tally import ImportTally, ShardKeeper

uses_workers = True
_MOST_WORKERS = 8  # more would only wait for this process
_PIECES_AHEAD = 32  # how far past the oldest unfinished piece to send work; it bounds memory


def recognizes(path: Path) -> bool:
    return ".pgn" in path.name.lower() or looks_like_pgn(text_head(path))


def set_up_import(options: ChessImport, existing: Dataset | None) -> tuple[Setup, Importer]:
    filters = _checked_filters(PgnFilters.among(options))
    importer = ChessImporter(filters, options.shard_games, Placement.among(options))
    return Setup(CHESS, filters, "games of chess"), importer


def _checked_filters(filters: PgnFilters) -> dict[str, Any]:
    given, known = filters.given(), [*SPEEDS, CORRESPONDENCE]
    if speeds := given.pop("speeds", None):
        text = speeds if isinstance(speeds, str) else ",".join(speeds)
        named = set(text.lower().replace(",", " ").split())
        if not named or not named <= set(known):
            raise InputError(f"--speeds must be among {', '.join(known)}, not {text}")
        given["speeds"] = [speed for speed in known if speed in named]
    for kind in ("elo", "plies"):
        if given.get(f"min_{kind}", 0) > given.get(f"max_{kind}", 10**9):
            raise InputError(f"--min-{kind} is above --max-{kind}, so no game would pass")
    return given


class ChessImporter:
    def __init__(self, filters: Mapping[str, Any], shard_games: int, placement: Placement) -> None:
        self._filters, self._shard_games = filters, shard_games
        workers = placement.workers or min(usable_cores(), _MOST_WORKERS)
        self._placement = replace(placement, workers=workers)
        self.skipped, self.mended = ImportTally(), ImportTally()
        self._early: dict[int, tuple[Piece, ReadPiece]] = {}
        self._unstored: list[pa.Table] = []

    def read(
        self, files: Sequence[Path], on_read: Callable[[int], None], keeper: ShardKeeper
    ) -> None:
        self._keeper, self._resumed = keeper, keeper.skip_kept()
        self._next = self._resumed["piece"] if self._resumed else 0

        def units() -> Iterator[Piece | None]:
            for piece, following in pairwise(chain(_pieces(files, on_read), [None])):
                assert piece is not None
                while piece.number >= self._next + _PIECES_AHEAD:
                    yield None
                if piece.number >= self._next:
                    yield replace(piece, is_last=following is None)

        job = Job("import", partial(PieceReader, self._filters))
        run_job(job, units(), sys.maxsize, self._placement, self._record)

    def _record(self, piece: Piece, found: ReadPiece) -> bool:
        """Stores finished pieces in file order, and returns True after the last."""
        self._early[piece.number] = piece, found
        while self._next in self._early:
            piece, found = self._early.pop(self._next)
            self._store(piece, self._new_games(found))
            self._next += 1
            if piece.is_last:
                return True
        return False

    def _new_games(self, found: ReadPiece) -> pa.Table:
        """Adds up a piece's tallies and returns its games, less any stored before a resume."""
        resumed, self._resumed = self._resumed, None
        for tally, more, name in (
            (self.skipped, found.skipped, "skipped"),
            (self.mended, found.mended, "mended"),
        ):
            tally.include(more)
            tally.counts = Counter(resumed[name]) if resumed else tally.counts
        return found.games[len(found.games) - resumed["games_left"] :] if resumed else found.games

    def _store(self, piece: Piece, games: pa.Table) -> None:
        games = pa.concat_tables([*self._unstored, games])
        while len(games) >= (1 if piece.is_last else self._shard_games):
            shard, games = games[: self._shard_games], games[self._shard_games :]
            counts = {"skipped": dict(self.skipped.counts), "mended": dict(self.mended.counts)}
            self._keeper.keep(shard, {"piece": piece.number, "games_left": len(games), **counts})
        self._unstored = [games] if len(games) else []


def _pieces(files: Sequence[Path], on_read: Callable[[int], None]) -> Iterator[Piece]:
    numbers = count()
    for file in files:
        try:
            if is_binary(text_head(file)):
                raise DamagedFileError("it is not text in UTF-8; unpack it, or save it as UTF-8")
            for block in blocks_of(text_chunks(file, on_read, whole_lines=False)):
                yield Piece(next(numbers), str(file), block)
        except DamagedFileError as error:
            cause = str(error) if str(file) in str(error) else f"{file}: {error}"
            yield Piece(next(numbers), str(file), Block(b"", 1), cause)
