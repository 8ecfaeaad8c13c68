"""Plays a match's games and boils them down to results."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from engine.scrabble.replay import PADDING, Turns
from engine.scrabble.words.tiles import TileSet
from schemas.layout import Shard
from schemas.matches import RESULTS
from workers.games import GamePlayer
from workers.nets.judges import Service


def result_rows(tiles: TileSet, games: pa.Table) -> pa.Table:
    """By player rather than by seat."""
    turns = Turns(tiles, games)
    game, ply = turns.games_and_plies()
    seat = ply % 2
    is_bingo = turns.squares(np.arange(len(game)))[:, -1] != PADDING
    by_seat = {
        "score": np.stack([games["first_score"], games["second_score"]], axis=1),
        "bingos": np.bincount((2 * game + seat)[is_bingo], minlength=2 * len(games)).reshape(-1, 2),
    }
    starts = games["player_starts"].to_numpy()[:, None]
    columns = {"game_number": games["game_number"]}
    for name, figures in by_seat.items():
        columns[name], columns[f"opponent_{name}"] = np.where(starts, figures, figures[:, ::-1]).T
    return RESULTS.table(columns)


class MatchPlayer:
    """A job's worker: returns one shard's games if they are to be kept, and else their results."""

    def __init__(
        self,
        make_player: Callable[[Service | None], GamePlayer],
        tile_file: bytes,
        keep_games: bool,
        service: Service | None = None,
    ) -> None:
        self._play, self._tiles = make_player(service), TileSet.parse(tile_file)
        self._keep_games = keep_games

    def __call__(self, shard: Shard) -> pa.Table:
        games = self._play(shard)
        return games if self._keep_games else result_rows(self._tiles, games)
