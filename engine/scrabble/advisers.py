"""Asks a net, native or not, to rank the moves of a single position."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from engine.scrabble.arena import Judge, Outputs
from engine.scrabble.features import Judgement, candidate_features, net_choice
from engine.scrabble.native import core
from engine.scrabble.native_net import NativeNet, summarize_moves
from engine.scrabble.players import MATCH_TOP
from engine.scrabble.position import Move, Situation
from engine.scrabble.search import Searcher
from engine.scrabble.sim import new_workspace
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon

_POOL = 4  # a net picks a search's N candidates from this many times N moves by static equity


class Advice(NamedTuple):
    move: Move
    value: float
    spread: float
    static_rank: int  # from 1
    others: Sequence[float] = ()  # any further outputs of the net


class Adviser:
    """Ranks moves with a net. It holds scratch space, so each thread needs its own."""

    def __init__(self, lexicon: Lexicon, net: NativeNet | Judge) -> None:
        self._lexicon, self._net, self._searcher = lexicon, net, Searcher(lexicon)
        if isinstance(net, NativeNet):
            self._summarizer = core.Summarizer(lexicon.tables)
            self._workspace = new_workspace(lexicon, WinTable.load())

    def rank(self, situation: Situation, top: int | None) -> list[Advice]:
        """Evaluates the `top` moves by static equity with the net.

        The net's choice comes first, and the rest follow by value. The list is empty if the bag is
        empty, or if the only move is a pass.
        """
        moves = self._searcher.moves(situation.position, top)
        if not situation.position.bag or moves[0].text == "pass":
            return []
        outputs = self._outputs(situation, moves)
        chosen = self._choice(situation, moves, Judgement(*outputs[:2]))
        advice = _advice(moves, outputs, range(1, len(moves) + 1))
        return sorted(advice, key=lambda each: (each.move != moves[chosen], -each.value))

    def candidates(self, situation: Situation, count: int | None) -> list[Advice]:
        top = max(_POOL * count, MATCH_TOP) if count else count
        return self.rank(situation, top)[:count]

    def judge(self, situation: Situation, moves: Sequence[Move]) -> list[Advice]:
        """Evaluates exactly these moves, whatever their static equity, and keeps their order."""
        equities = [move.equity for move in self._searcher.moves(situation.position)]
        ranks = [1 + sum(equity > move.equity for equity in equities) for move in moves]
        return _advice(moves, self._outputs(situation, moves), ranks)

    def _outputs(self, situation: Situation, moves: Sequence[Move]) -> Outputs:
        if isinstance(self._net, NativeNet):
            return self._net.judgement(summarize_moves(self._summarizer, situation, moves))
        return self._net(candidate_features(self._lexicon, [(situation, moves)]))

    def _choice(self, situation: Situation, moves: Sequence[Move], judgement: Judgement) -> int:
        if not isinstance(self._net, NativeNet):
            return net_choice(moves, judgement)
        player = core.NativeNetPlayer(self._net.native, len(moves), 0)
        chosen = Move.from_native(player.choose(self._workspace, situation.native, 0))
        return [move.text for move in moves].index(chosen.text)


def _advice(moves: Sequence[Move], outputs: Outputs, ranks: Iterable[int]) -> list[Advice]:
    by_move = zip(moves, ranks, *(each.tolist() for each in outputs), strict=True)
    return [Advice(move, value, spread, rank, rest) for move, rank, value, spread, *rest in by_move]
