"""Plays shards of chess games, and summarizes games as a match's results."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.chess import ENGINE_VERSION
from engine.chess.board import Board
from engine.chess.features import MOVE_FEATURES, Conditions, board_features
from engine.chess.players import USUAL_ELO, NetPlayer, Player, UciPlayer, read_player
from engine.chess.stored_games import WHITES_RESULTS
from engine.errors import InputError
from engine.hashing import mixed_key
from engine.move_clock import MoveClock, running_clock
from schemas.chess.games import GAMES
from schemas.chess.results import RESULTS
from schemas.layout import Shard
from schemas.manifest import Assets, Manifest
from workers.chess.choosers import Chooser, chooser_of, evenly, sampled, temperature_of

_MAX_OPENING_PLIES = 20
_SOUND = MOVE_FEATURES.index("safest")


@dataclass(frozen=True)
class Matchup:
    """Who plays a dataset's or a match's games. A manifest keeps this as its settings."""

    player: str = "random"
    opponent: str = "random"
    opening_plies: float = 4
    paired: bool = False

    def __post_init__(self) -> None:
        if self.opening_plies not in range(_MAX_OPENING_PLIES + 1):
            raise InputError(
                f"a chess opening has 0 to {_MAX_OPENING_PLIES} plies, not {self.opening_plies}"
            )
        object.__setattr__(self, "opening_plies", int(self.opening_plies))

    @property
    def players(self) -> list[Player]:
        return [read_player(self.player), read_player(self.opponent)]


class ShardPlayer:
    """Plays one shard per call. The first player is White in the even-numbered games."""

    def __init__(self, manifest: Manifest, assets: Assets, judges: Sequence[Any]) -> None:
        manifest.check_engine("this job", ENGINE_VERSION)
        self._manifest, self._matchup = manifest, Matchup(**manifest.settings)
        self._players, self._judges = self._matchup.players, judges or (None, None)
        self._ratings = [
            (p.elo or USUAL_ELO) if isinstance(p, NetPlayer) else None for p in self._players
        ]

    def __call__(self, shard: Shard) -> pa.Table:
        boards = {number: self._opening(number) for number in shard.numbers().tolist()}
        with ExitStack() as stack:
            choosers = [
                stack.enter_context(chooser_of(*each))
                for each in zip(self._players, self._judges, strict=True)
            ]
            if any(isinstance(player, UciPlayer) for player in self._players):
                # An engine keeps state between searches, so it plays one game at a time.
                for number, board in boards.items():
                    self._play_out({number: board}, choosers)
            else:
                self._play_out(boards, choosers)
        rows = pa.Table.from_pylist([self._row(*game) for game in boards.items()], _PLAYED)
        return GAMES.numbered(self._manifest, shard, rows)

    def _play_out(self, live: dict[int, Board], choosers: Sequence[Chooser]) -> None:
        clock = running_clock() or MoveClock()
        while live := {number: board for number, board in live.items() if not board.ending}:
            sides = {n: (n + len(board.moves)) % 2 for n, board in live.items()}
            for side, choose in enumerate(choosers):
                if turns := [number for number in live if sides[number] == side]:
                    told = [self._conditions(side)] * len(turns)
                    chances = clock.call(side, len(turns), choose, [live[n] for n in turns], told)
                    temperature = temperature_of(self._players[side])
                    for number, each in zip(turns, chances, strict=True):
                        self._play(number, live[number], each, temperature)

    def _opening(self, number: int) -> Board:
        """Plays a random opening from the moves best on material, so that no side starts lost."""
        board, first = Board(), number - number % 2 if self._matchup.paired else number
        while len(board.moves) < self._matchup.opening_plies:
            features, (moves,) = board_features([board], [Conditions()])
            sound = [
                move for move, facts in zip(moves, features.moves[0], strict=False) if facts[_SOUND]
            ]
            self._play(first, board, evenly(sound), temperature=1)
            if board.ending:
                return board.before(-1)
        return board

    def _play(
        self, number: int, board: Board, chances: dict[str, float], temperature: float
    ) -> None:
        fraction = mixed_key(self._manifest.seed, number, len(board.moves)) / 2**64
        board.play(sampled(chances, temperature, fraction))

    def _conditions(self, side: int) -> Conditions:
        """Returns the ratings that a net is told. An unrated opponent gets the net's own."""
        own = self._ratings[side] or USUAL_ELO
        return Conditions(own, self._ratings[1 - side] or own)

    def _row(self, number: int, board: Board) -> dict[str, Any]:
        specs, row = (self._matchup.player, self._matchup.opponent), dict[str, Any]()
        for colour, side in (("white", number % 2), ("black", 1 - number % 2)):
            # Store the spec, not the net's file name: rows must depend only on the settings.
            row |= {colour: specs[side], f"{colour}_elo": self._ratings[side]}
        ending = {"result": board.result, "termination": board.ending}
        return row | ending | {"round": str(number + 1), "moves": board.moves, "clocks": []}


_PLAYED = pa.schema([each for each in GAMES.schema if not each.name.startswith("game_")])


def result_rows(assets: Assets, games: pa.Table) -> pa.Table:
    whites = pc.index_in(games["result"], pa.array(WHITES_RESULTS)).to_numpy() / 2
    scores = np.where(games["game_number"].to_numpy() % 2, 1 - whites, whites)
    kept = {
        "game_number": games["game_number"],
        "ending": games["termination"],
        "moves": games["moves"],
    }
    return RESULTS.table(kept | {"score": scores, "opponent_score": 1 - scores})
