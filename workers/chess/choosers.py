"""Asks a chess player of any kind what it would play."""

import math
import random
import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.chess.board import Board
from engine.chess.players import NetPlayer, Player, RandomPlayer, UciPlayer
from engine.errors import InputError
from schemas.fingerprints import Fingerprint
from workers.chess.nets import forecasts, open_net
from workers.chess.uci_engines import UciEngine
from workers.nets.model import JudgeSource

# Gives the probability of each move that the player might make on each board, likeliest first.
Chooser = Callable[[Sequence[Board], ArrayLike], list[dict[str, float]]]

_LOOK_AHEAD_PLIES = 2  # after the move itself
_WORST_LOSS = 6  # in pawns; any greater loss, and a mate, counts as this
_RARE = 0.005  # a move with under this fraction of the top chance is assumed bad, unsearched
_FEW_PIECES = 16  # with fewer, care grows, since people see more on an empty board


@dataclass(frozen=True)
class _Program:
    """A UCI engine as sent to the workers, with its full spec, which a manifest does not keep."""

    player: UciPlayer
    own_name: str
    digest: str
    host: str = field(default_factory=socket.gethostname)
    is_remote, wants_gpu = True, False

    @property
    def identity(self) -> str:
        return f"{self.player.stored()} {self.player.timeout}"

    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint(f"the engine {self.player.model}", self.digest)

    def evaluator(self, on_gpu: bool | None = None) -> Callable[[], Any]:
        return self._started

    @contextmanager
    def _started(self) -> Iterator[UciEngine]:
        """Starts the engine, and raises unless it is the one that the job began with.

        On other nodes only its name is compared, since each may have its own build.
        """
        with UciEngine(self.player) as engine:
            node = socket.gethostname()
            if engine.own_name != self.own_name or (
                node == self.host and engine.digest() != self.digest
            ):
                raise InputError(
                    f"the engine {self.player.model} on {node} is not the one that the job began "
                    "with; put that one on every node, and run the same command"
                )
            yield engine


def open_player(player: Player) -> JudgeSource | None:
    """Checks that the player can play, and returns what its workers need."""
    if isinstance(player, UciPlayer):
        with UciEngine(player) as engine:
            return _Program(player, engine.own_name, engine.digest())
    return open_net(player.model) if isinstance(player, NetPlayer) else None


@contextmanager
def chooser_of(player: Player, judge: Any) -> Iterator[Chooser]:
    """Yields the player's Chooser. `judge` is the evaluator of what `open_player` returned.

    A UCI engine starts a new game whenever it is given a different Board object.
    """
    if isinstance(player, NetPlayer):
        yield lambda boards, told: [
            with_care(board, forecast.moves, player.care)
            for board, forecast in zip(boards, forecasts(judge, boards, told), strict=True)
        ]
    elif isinstance(player, UciPlayer):
        with judge() as engine:
            last_board = None

            def best_move(board: Board) -> dict[str, float]:
                nonlocal last_board
                if board is not last_board:
                    engine.forget()
                last_board = board
                return {engine.search(board).move: 1.0}

            yield lambda boards, _: list(map(best_move, boards))
    else:
        yield lambda boards, _: [evenly(board.legal_moves) for board in boards]


def with_care(board: Board, chances: dict[str, float], care: float | None) -> dict[str, float]:
    """Makes each move less likely by the material that it loses, in a short search.

    A net does not calculate, so without this it misses tactics that its rating would see.
    """
    if not care:
        return chances
    care *= max(1, _FEW_PIECES / sum(map(str.isalpha, "".join(board.diagram))))
    least = _RARE * max(chances.values())
    leads = {m: board.look_ahead(m, _LOOK_AHEAD_PLIES) for m in chances if chances[m] >= least}
    best = max(leads.values())
    losses = {move: min(best - lead, _WORST_LOSS) for move, lead in leads.items()}
    weights = {m: chances[m] * math.exp(-care * losses.get(m, _WORST_LOSS)) for m in chances}
    total = sum(weights.values())
    return {m: weights[m] / total for m in sorted(weights, key=lambda move: -weights[move])}


def drawn_move(player: NetPlayer, board: Board, chances: dict[str, float]) -> str:
    """Chooses among the net's `chances` as the player does, with no seed."""
    return sampled(with_care(board, chances, player.care), player.temperature, random.random())


def temperature_of(player: Player) -> float:
    if isinstance(player, NetPlayer):
        return player.temperature
    return 1.0 if isinstance(player, RandomPlayer) else 0.0


def evenly(moves: Sequence[str]) -> dict[str, float]:
    return dict.fromkeys(sorted(moves), 1 / len(moves))


def sampled(chances: Mapping[str, float], temperature: float, fraction: float) -> str:
    """Samples a move, given a random `fraction` in [0, 1). Temperature 0 picks the first."""
    moves, weights = list(chances), np.array(list(chances.values()))
    if temperature == 0:
        return moves[0]
    totals = ((weights / weights[0]) ** (1 / temperature)).cumsum()
    return moves[min(int(totals.searchsorted(fraction * totals[-1], "right")), len(moves) - 1)]
