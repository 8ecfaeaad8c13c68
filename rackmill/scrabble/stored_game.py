"""One game of a dataset, looked up by number or id."""

from typing import Any

from engine.errors import RackmillError
from engine.files import FilePath
from engine.scrabble.notation.cgp import format_cgp
from engine.scrabble.notation.gcg import format_gcg
from engine.scrabble.position import Position, Situation
from engine.scrabble.replay import Turns, game_positions
from engine.scrabble.words.lexicon import Lexicon
from schemas.dataset import Dataset
from schemas.scrabble.games import GAMES


def players_by_seat(dataset: Dataset, game: dict[str, Any]) -> list[str]:
    players = [dataset.manifest.settings.get(role, role) for role in ("player", "opponent")]
    return players if game["player_starts"] else players[::-1]


class StoredGame:
    def __init__(self, location: FilePath, number_or_id: int) -> None:
        dataset = Dataset(location)
        first_id = dataset.manifest.first_game_id
        self.number = number_or_id - first_id if number_or_id >= first_id else number_or_id
        shards = dataset.shards()
        shard = next((s for s in shards if s.first <= self.number <= s.last), None)
        if shard is None:
            games = sum(shard.games for shard in shards)
            raise RackmillError(
                f"{dataset.location} has no game {number_or_id}: it holds {games:,}, counted from 0"
            )
        rows = dataset.read_games(GAMES, shard).rows.slice(self.number - shard.first, 1)
        self.lexicon = Lexicon(dataset.read_assets())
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
        return self._turns.situation(0, turn)

    def cgp(self, turn: int) -> str:
        return format_cgp(self.position_before(turn), self.lexicon.tiles, self.lexicon.name)

    def gcg(self) -> str:
        return format_gcg(self.row, self.lexicon, self.players)
