"""One game of a dataset, looked up by number or id."""

import warnings
from functools import lru_cache
from typing import Any

import pyarrow as pa

from engine.errors import RackmillError
from engine.scrabble.notation.cgp import format_cgp, parse_cgp
from engine.scrabble.notation.gcg import format_gcg
from engine.scrabble.position import Position, Situation
from engine.scrabble.replay import Turns, game_positions
from engine.scrabble.words.lexicon import Lexicon
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.scrabble.games import GAMES


def players_by_seat(dataset: Dataset, game: dict[str, Any]) -> list[str]:
    players = [dataset.manifest.settings.get(role, role) for role in ("player", "opponent")]
    return players if game["player_starts"] else players[::-1]


class GameFinder:
    """Keeps a dataset's lexicon and the last game found, since the next is often the same."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.lexicon = dataset, Lexicon(dataset.read_assets())
        self.game = lru_cache(maxsize=1)(self._game)
        self._shard: tuple[Shard, pa.Table] | None = None

    def _game(self, number_or_id: int) -> "StoredGame":
        first_id = self.dataset.manifest.first_game_id
        number = number_or_id - first_id if number_or_id >= first_id else number_or_id
        if not (self._shard and self._shard[0].first <= number <= self._shard[0].last):
            shards = self.dataset.shards()
            shard = next((s for s in shards if s.first <= number <= s.last), None)
            if shard is None:
                games = sum(shard.games for shard in shards)
                raise RackmillError(
                    f"{self.dataset.location} has no game {number_or_id}: it holds {games:,}, "
                    "counted from 0"
                )
            self._shard = shard, self.dataset.read_games(GAMES, shard).rows
        shard, rows = self._shard
        return StoredGame(self.dataset, self.lexicon, rows.slice(number - shard.first, 1))


class StoredGame:
    def __init__(self, dataset: Dataset, lexicon: Lexicon, rows: pa.Table) -> None:
        self.lexicon, self.number = lexicon, rows["game_number"][0].as_py()
        self.row: dict[str, Any] = rows.to_pylist()[0]
        self._turns = Turns(self.lexicon.tiles, rows)
        self.positions = game_positions(self.lexicon.tiles, rows, 0)
        self.players = players_by_seat(dataset, self.row)

    @property
    def turns(self) -> int:
        return len(self.positions) - 1

    def position_before(self, turn: int) -> Position:
        if not 0 <= turn < self.turns:
            raise RackmillError(f"game {self.number} has turns 0 to {self.turns - 1}, not {turn}")
        return self.positions[turn]

    def situation(self, turn: int) -> Situation:
        self.position_before(turn)
        situation, tiles = self._turns.situation(0, turn), self.lexicon.tiles
        board, (rack, _), *_ = situation.position
        if tiles.total - sum(map(bool, board)) - len(rack) != self._turns.unseen[turn]:
            warnings.warn(
                f"game {self.number} does not show the whole rack of turn {turn}", stacklevel=2
            )
        elif not situation.position.bag:
            # An imported game may not show the opponent's rack, but by now it follows.
            return situation._replace(position=parse_cgp(self.cgp(turn), tiles))
        return situation

    def cgp(self, turn: int) -> str:
        return format_cgp(self.position_before(turn), self.lexicon.tiles, self.lexicon.name)

    def gcg(self) -> str:
        return format_gcg(self.row, self.lexicon, self.players)
