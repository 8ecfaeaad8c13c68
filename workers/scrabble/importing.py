"""Turns Macondo's turn logs and GCG files into tables of games, streaming."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from engine.errors import InputError, explained
from engine.files import MAX_FILE_BYTES
from engine.scrabble.native import core
from engine.scrabble.notation.gcg_reading import Fault, GcgGame, is_gcg, read_gcg
from engine.scrabble.records import to_arrow
from engine.scrabble.replay import Turns
from engine.scrabble.search import Searcher
from engine.scrabble.words.lexicon import Lexicon
from engine.text import DamagedFileError, text_chunks

EXAMPLES_A_CAUSE = 100
# A bot plays no phonies, so a larger share of games with one means that the lexicon is wrong.
_MOST_PHONY_GAMES = 0.02
_GAMES_TO_JUDGE_BY = 200
_HEAD_BYTES = 1 << 16
_MOST_MISSED = 0.05


class ScrabbleImporter:
    folder_suffix = ".gcg"

    def __init__(self, lexicon: Lexicon, was_named: bool, shard_games: int) -> None:
        self._lexicon, self._was_named = lexicon, was_named
        self._filler = core.ShardFiller(lexicon.tiles.native, shard_games)
        self._logs = core.TurnLogReader(lexicon.native, self._filler)
        self._files: Sequence[Path] = ()
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = {}
        self._other_lexica: set[str] = set()  # other lexica that the GCG files name
        self._has_logs = False

    def tables(self, files: Sequence[Path], on_read: Callable[[int], None]) -> Iterator[pa.Table]:
        for number, games in enumerate(self._read_all(files, on_read)):
            if number == 0 and self._has_logs:
                self._warn_of_smaller_lexicon(games)
            yield games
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
                yield from self._read_file(index, text_chunks(path, on_read))
            except DamagedFileError as error:  # a killed run leaves such a log
                self._count("a file that is cut short or damaged", str(error))
        self._logs.finish()
        self._collect_skipped()
        self._filler.close_shard()
        yield from self._full_shards()

    def _read_file(self, index: int, chunks: Iterator[bytes]) -> Iterator[pa.Table]:
        first, path = next(chunks, b""), self._files[index]
        head = first[:_HEAD_BYTES].decode(errors="replace")
        if is_gcg(head):
            self._read_gcg(path, chain([first], chunks))
            yield from self._full_shards()
        elif re.search(r"(?i)\bgameid\b", head):
            yield from self._read_log(index, chain([first], chunks))
        else:
            fault = Fault("a file that is no game", "it is neither GCG nor a log with a heading", 1)
            self._skip(path, fault)

    def _read_log(self, index: int, chunks: Iterator[bytes]) -> Iterator[pa.Table]:
        self._has_logs, path = True, self._files[index]
        games_before, phonies_before = self._filler.games(), self.counts[core.NOT_A_WORD]

        def check_lexicon(fewest_games: int) -> None:
            phonies = self.counts[core.NOT_A_WORD] - phonies_before
            games = self._filler.games() - games_before + phonies
            if games >= fewest_games and phonies > _MOST_PHONY_GAMES * games:
                raise InputError(
                    f"{path} seems to be of another lexicon than {self._lexicon.name}: {phonies:,} "
                    f"of {games:,} games have a word that it lacks "
                    f"({self.examples[core.NOT_A_WORD][-1]}); name the log's own with --lexicon"
                )

        for chunk in chunks:
            with explained(str(path)):
                self._logs.read(index, chunk)
            self._collect_skipped()
            check_lexicon(_GAMES_TO_JUDGE_BY)
            yield from self._full_shards()
        check_lexicon(_GAMES_TO_JUDGE_BY // 10 if games_before else 1)

    def _read_gcg(self, path: Path, chunks: Iterator[bytes]) -> None:
        data = bytearray()
        for chunk in chunks:
            data += chunk
            if len(data) > MAX_FILE_BYTES:
                raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
        for game in read_gcg(bytes(data)):
            if fault := self._add_gcg_game(game):
                self._skip(path, fault)

    def _add_gcg_game(self, game: GcgGame) -> Fault | None:
        if game.lexicon and game.lexicon.lower() != self._lexicon.name.lower():
            if not self._was_named:
                return Fault("another lexicon", f"add --lexicon {game.lexicon[:30]}", game.line)
            self._other_lexica.add(game.lexicon[:30])
        transcript = core.Transcript(self._lexicon.native)
        for turn in game.turns:
            if found := transcript.add_turn(*turn[1:]):
                return Fault(found[0], found[1].decode(errors="replace"), turn.line)
        if game.fault:
            return game.fault
        ending = game.leftovers, game.lead, game.opening_plies, game.player_starts
        if found := self._filler.add_game(self._lexicon.tiles.native, transcript, *ending):
            line = game.turns[-1].line if game.turns else game.line
            return Fault(found[0], found[1].decode(errors="replace"), line)
        return None

    def _collect_skipped(self) -> None:
        for (cause, detail), file, line in self._logs.take_skipped():
            self._skip(self._files[file], Fault(cause, detail.decode(errors="replace"), line))

    def _skip(self, path: Path, fault: Fault) -> None:
        self._count(fault.cause, f"{path}, line {fault.line}: {fault.detail}")

    def _count(self, cause: str, example: str) -> None:
        self.counts[cause] += 1
        if len(examples := self.examples.setdefault(cause, [])) < EXAMPLES_A_CAUSE:
            examples.append(example)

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
