"""Turns Macondo's turn logs and GCG files into tables of games, streaming."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from engine.errors import InputError, explained
from engine.input_limits import GCG
from engine.scrabble.native import core
from engine.scrabble.notation.gcg_reading import Fault, GcgGame, is_gcg, read_gcg
from engine.scrabble.records import to_arrow
from engine.scrabble.replay import Turns
from engine.scrabble.search import Searcher
from engine.scrabble.words.lexicon import Lexicon
from engine.text import DamagedFileError, is_binary, text_chunks, text_head
from workers.import_tally import DAMAGED, NO_GAME, ImportTally, ShardKeeper
from workers.scrabble.human_games import HumanGame

# A bot plays no phonies, so a larger share of games with one means that the lexicon is wrong.
_MOST_PHONY_GAMES = 0.02
_GAMES_TO_JUDGE_BY = 200
# Reading a log stops after this many bytes without a turn, this many turns without a finished game,
# or this many faults if they also outnumber its games ten to one.
_MOST_IDLE_BYTES, _MOST_IDLE_ROWS, _MOST_FAULTS = 4 << 20, 1_000_000, 20_000
_UNFINISHED = "an unfinished game"
_MOST_MISSED = 0.05


def holds_games(path: Path) -> bool:
    if ".gcg" in path.name.lower():
        return True
    head = text_head(path)
    return is_gcg(head) or any(
        "playerid" in line and "gameid" in line for line in head.lower().splitlines()
    )


class ScrabbleImporter:
    def __init__(
        self, lexicon: Lexicon, was_named: bool, shard_games: int, for_analysis: bool
    ) -> None:
        self._lexicon, self._was_named, self._for_analysis = lexicon, was_named, for_analysis
        self._filler = core.ShardFiller(lexicon.tiles.native, shard_games)
        self._logs = core.TurnLogReader(lexicon.native, self._filler)
        self._files: Sequence[Path] = ()
        self.skipped, self.mended = ImportTally(), ImportTally()
        self._other_lexica: set[str] = set()  # other lexica that the GCG files name
        self._has_logs = False

    def read(
        self, files: Sequence[Path], on_read: Callable[[int], None], keeper: ShardKeeper
    ) -> None:
        for number, games in enumerate(self._read_all(files, on_read)):
            if number == 0 and self._has_logs:
                self._warn_of_smaller_lexicon(games)
            keeper.keep(games)
        if self._other_lexica:
            named = ", ".join(sorted(self._other_lexica))
            warnings.warn(
                f"games that name {named} were checked in {self._lexicon.name}", stacklevel=4
            )

    def _warn_of_smaller_lexicon(self, games: pa.Table) -> None:
        if (share := _missed_share(self._lexicon, games)) > _MOST_MISSED:
            warnings.warn(
                f"in {share:.0%} of turns the same tiles could score more in {self._lexicon.name}; "
                "unless sims, nets or people played these games, they are of a smaller lexicon",
                stacklevel=5,
            )

    def _read_all(
        self, files: Sequence[Path], on_read: Callable[[int], None]
    ) -> Iterator[pa.Table]:
        self._files = files
        for index, path in enumerate(files):
            try:
                yield from self._read_file(index, text_head(path), text_chunks(path, on_read))
            except DamagedFileError as error:  # a killed run leaves such a log
                self.skipped.add(DAMAGED, str(error))
        self._logs.finish()
        self._collect_skipped()
        self._filler.close_shard()
        yield from self._full_shards()

    def _read_file(self, index: int, head: str, chunks: Iterator[bytes]) -> Iterator[pa.Table]:
        path = self._files[index]
        if is_gcg(head):
            self._read_gcg(path, chunks)
            yield from self._full_shards()
        elif re.search(r"(?i)\bgameid\b", head):
            yield from self._read_log(index, chunks)
        else:
            if not head:
                next(chunks, None)  # raises if the file is damaged, and not empty
            detail = "it is neither GCG nor a log with a heading"
            if is_binary(head):
                detail += ", in UTF-8; unpack it, or save it as UTF-8"
            self._skip(path, Fault(NO_GAME, detail, 1))

    def _read_log(self, index: int, chunks: Iterator[bytes]) -> Iterator[pa.Table]:
        self._has_logs, path, counts = True, self._files[index], self.skipped.counts
        games_before, phonies_before = self._filler.games(), counts[core.NOT_A_WORD]
        faults_before, idle_bytes, idle_rows = counts.total(), 0, 0

        def check_lexicon(fewest_games: int) -> None:
            phonies = counts[core.NOT_A_WORD] - phonies_before
            games = self._filler.games() - games_before + phonies
            if games >= fewest_games and phonies > _MOST_PHONY_GAMES * games:
                raise InputError(
                    f"{path} seems to be of another lexicon than {self._lexicon.name}: {phonies:,} "
                    f"of {games:,} games have a word that it lacks "
                    f"({self.skipped.examples[core.NOT_A_WORD][-1]}); "
                    "name the log's own with --lexicon"
                )

        for chunk in chunks:
            rows, ended = self._logs.rows(), self._filler.games()
            with explained(str(path)):
                self._logs.read(index, chunk)
            self._collect_skipped()
            check_lexicon(_GAMES_TO_JUDGE_BY)
            yield from self._full_shards()
            rows = self._logs.rows() - rows
            idle_bytes = 0 if rows else idle_bytes + len(chunk)
            idle_rows = 0 if self._filler.games() > ended else idle_rows + rows
            faults, games = counts.total() - faults_before, self._filler.games() - games_before
            is_idle = idle_bytes > _MOST_IDLE_BYTES or idle_rows > _MOST_IDLE_ROWS
            if is_idle or faults > max(_MOST_FAULTS, 10 * games):
                raise DamagedFileError(f"{path} turns to junk after {games:,} games")
        check_lexicon(_GAMES_TO_JUDGE_BY // 10 if games_before else 1)

    def _read_gcg(self, path: Path, chunks: Iterator[bytes]) -> None:
        data = bytearray()
        for chunk in chunks:
            data += chunk
            if len(data) > GCG.size:
                break
        try:
            for game in read_gcg(bytes(data)):
                if fault := self._add_gcg_game(path, game):
                    can_be_kept = fault.cause in (core.NOT_A_WORD, _UNFINISHED) and game.turns
                    cure = "; --for-analysis keeps it" if can_be_kept else ""
                    self._skip(path, fault._replace(detail=fault.detail + cure))
        except InputError as error:
            self.skipped.add("a file that is past a limit", f"{path}: {error}")

    def _add_gcg_game(self, path: Path, game: GcgGame) -> Fault | None:
        if game.lexicon and game.lexicon.lower() != self._lexicon.name.lower():
            if not self._was_named:
                return Fault("another lexicon", f"add --lexicon {game.lexicon[:30]}", game.line)
            self._other_lexica.add(game.lexicon[:30])
        if not game.turns:
            return game.fault or Fault(_UNFINISHED, "it has no turn", game.line)
        followed = HumanGame(self._lexicon, game, self._for_analysis).follow()
        if isinstance(followed, Fault):
            return followed
        self._filler.add_game(
            followed.transcript, game.leftovers, game.opening_plies, game.player_starts
        )
        for slip in {slip.cause: slip for slip in reversed(followed.slips)}.values():
            self.mended.add(slip.cause, f"{path}, line {slip.line}: {slip.detail}")
        return None

    def _collect_skipped(self) -> None:
        for (cause, detail), file, line in self._logs.take_skipped():
            self._skip(self._files[file], Fault(cause, detail.decode(errors="ignore"), line))

    def _skip(self, path: Path, fault: Fault) -> None:
        self.skipped.add(fault.cause, f"{path}, line {fault.line}: {fault.detail}")

    def _full_shards(self) -> Iterator[pa.Table]:
        for flat, player_starts in iter(self._filler.take_shard, None):
            yield pa.table(to_arrow(flat) | {"player_starts": player_starts.view(np.bool_)})


def _missed_share(lexicon: Lexicon, games: pa.Table) -> float:
    """Returns the share of turns where the same tiles could have scored more.

    That is 0 for HastyBot in its own lexicon, so a high share reveals a log from a smaller one.
    """
    rows, searcher = games.slice(0, 20), Searcher(lexicon)
    turns, missed = Turns(lexicon.tiles, rows), []
    for number, game in enumerate(rows.to_pylist()):
        for turn in range(game["opening_plies"], len(game["score"])):
            position = turns.situation(number, turn).position
            if position.bag and game["place"][turn] and any(position.board):
                used = _tiles_used(game["tiles"][turn])
                better = (m for m in searcher.moves(position, 20) if m.score > game["score"][turn])
                missed.append(any(_tiles_used(m.text.split()[-1]) == used for m in better))
    return float(np.mean(missed)) if missed else 0.0


def _tiles_used(word: str) -> list[str]:
    return sorted("?" if letter.islower() else letter for letter in word if letter != ".")
