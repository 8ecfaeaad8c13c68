"""One game of a dataset, looked up by number or id."""

import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from engine.errors import InputError, RackmillError, explained
from engine.files import read_file
from engine.input_limits import GCG
from engine.scrabble.native import core
from engine.scrabble.notation.cgp import format_cgp, parse_cgp
from engine.scrabble.notation.gcg import format_gcg
from engine.scrabble.notation.gcg_reading import Fault, read_gcg
from engine.scrabble.position import Move, Position, Situation, move_text
from engine.scrabble.records import to_arrow
from engine.scrabble.replay import Turns, game_positions
from engine.scrabble.rules import checked_move
from engine.scrabble.words.lexicon import Lexicon
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.scrabble.games import GAMES
from workers.scrabble.human_games import HumanGame


def players_by_seat(dataset: Dataset, game: dict[str, Any]) -> list[str]:
    manifest = dataset.manifest
    players = [manifest.named(manifest.settings.get(role, role)) for role in ("player", "opponent")]
    return players if game["player_starts"] else players[::-1]


class GameFinder:
    """Looks up a dataset's games. It caches the last shard and game, which often repeat."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.lexicon = dataset, Lexicon(dataset.read_assets())
        self.game = lru_cache(maxsize=1)(self._game)
        self._shard: tuple[Shard, pa.Table] | None = None

    def _game(self, number_or_id: int) -> "StoredGame":
        shard, number = self.dataset.locate(number_or_id, self._shard[0] if self._shard else None)
        if not (self._shard and self._shard[0] == shard):
            self._shard = shard, self.dataset.read_games(GAMES, shard).rows
        shard, rows = self._shard
        row = rows.slice(number - shard.first, 1)
        return StoredGame(
            self.lexicon, row, number, players_by_seat(self.dataset, row.to_pylist()[0])
        )


def read_gcg_game(path: Path, number: int, lexicon: Lexicon, was_named: bool) -> "StoredGame":
    """Reads one of a file's games, which may be unfinished or have phonies."""
    with explained(str(path)):
        games = [game for game in read_gcg(read_file(path, GCG)) if game.turns or game.fault]
        if not 0 <= number < len(games):
            raise InputError(f"it has no game {number}: it holds {len(games)}, counted from 0")
        record = games[number]
        if record.lexicon and record.lexicon.lower() != lexicon.name.lower():
            if not was_named:
                raise InputError(f"the game is for {record.lexicon[:30]}; name that with --lexicon")
            warnings.warn(
                f"a game for {record.lexicon[:30]} is read in {lexicon.name}", stacklevel=2
            )
    followed = HumanGame(lexicon, record, for_analysis=True).follow()
    if isinstance(followed, Fault):
        raise InputError(f"{path}, line {followed.line}: {followed.cause}: {followed.detail}")
    filler = core.ShardFiller(lexicon.tiles.native, 1)
    filler.add_game(followed.transcript, record.leftovers, 0, True)
    filler.close_shard()
    flat, _ = next(iter(filler.take_shard, None))
    players = [*record.totals, "second"][:2]
    return StoredGame(lexicon, pa.table(to_arrow(flat)), number, players)


class StoredGame:
    def __init__(self, lexicon: Lexicon, rows: pa.Table, number: int, players: list[str]) -> None:
        self.lexicon, self.number, self.players = lexicon, number, players
        self.row: dict[str, Any] = rows.to_pylist()[0]
        self.replayed = Turns(self.lexicon.tiles, rows)
        self.positions = game_positions(self.lexicon.tiles, rows, 0)

    @property
    def turns(self) -> int:
        return len(self.positions) - 1

    def position_before(self, turn: int) -> Position:
        if not 0 <= turn < self.turns:
            raise RackmillError(f"game {self.number} has turns 0 to {self.turns - 1}, not {turn}")
        return self.positions[turn]

    def situation(self, turn: int) -> Situation:
        self.position_before(turn)
        situation, tiles = self.replayed.situation(0, turn), self.lexicon.tiles
        if not self._shows_rack(turn):
            warnings.warn(
                f"game {self.number} does not show the whole rack of turn {turn}", stacklevel=2
            )
        elif not situation.position.bag:
            # An imported game may lack the opponent's rack, but with an empty bag it is known.
            return situation._replace(position=parse_cgp(self.cgp(turn), tiles))
        return situation

    def last_move(self, turn: int) -> Move | None:
        return self.replayed.situation(0, turn).last_move

    def move_text(self, turn: int) -> str:
        return move_text(self.row["place"][turn], self.row["tiles"][turn])

    def played(self, turn: int) -> Move | None:
        """Returns None if the record lacks some of the rack, or of the tiles exchanged."""
        hides_tiles = not self.row["place"][turn] and "." in self.row["tiles"][turn]
        if hides_tiles or not self._shows_rack(turn):
            return None
        position = self.situation(turn).position
        return checked_move(self.lexicon, position, self.move_text(turn), allows_phonies=True)

    def cgp(self, turn: int) -> str:
        return format_cgp(self.position_before(turn), self.lexicon.tiles, self.lexicon.name)

    def gcg(self) -> str:
        return format_gcg(self.row, self.lexicon, self.players)

    def _shows_rack(self, turn: int) -> bool:
        board, (rack, _), *_ = self.positions[turn]
        in_sight = sum(map(bool, board)) + len(rack)
        return bool(self.lexicon.tiles.total - in_sight == self.replayed.unseen[turn])
