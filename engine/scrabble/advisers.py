"""Asks a net, native or not, to rank the moves of a single position."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.scrabble.arena import Judge
from engine.scrabble.features import Judgement, candidate_features, net_choice
from engine.scrabble.native import core
from engine.scrabble.native_net import NativeNet, summarize_moves
from engine.scrabble.players import MATCH_TOP
from engine.scrabble.position import Move, Situation
from engine.scrabble.search import Searcher
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon

_POOL = 4  # for a search, a net picks its candidates from this many times as many moves


class Advice(NamedTuple):
    move: Move
    value: float
    spread: float
    static_rank: int  # from 1


class Adviser:
    """Holds scratch space, so each thread needs its own."""

    def __init__(self, lexicon: Lexicon, net: NativeNet | Judge) -> None:
        self._lexicon, self._net, self._searcher = lexicon, net, Searcher(lexicon)
        if isinstance(net, NativeNet):
            self._summarizer = core.Summarizer(lexicon.tables)
            self._workspace = core.Workspace(lexicon.tables, WinTable.load().native)

    def rank(self, situation: Situation, top: int | None) -> list[Advice]:
        """Ranks the `top` moves by static equity: the net's choice, and then the rest by value.

        A net has nothing to say once the bag is empty, or if the only move is a pass.
        """
        moves = self._searcher.moves(situation.position, top)
        if not situation.position.bag or moves[0].text == "pass":
            return []
        judgement, chosen = self._judge(situation, moves)
        values, spreads = (outputs.tolist() for outputs in judgement)
        order = sorted(range(len(moves)), key=lambda index: (index != chosen, -values[index]))
        return [Advice(moves[i], values[i], spreads[i], i + 1) for i in order]

    def candidates(self, situation: Situation, count: int | None) -> list[Advice]:
        return self.rank(situation, count and max(_POOL * count, MATCH_TOP))[:count]

    def _judge(self, situation: Situation, moves: Sequence[Move]) -> tuple[Judgement, int]:
        if not isinstance(self._net, NativeNet):
            features = candidate_features(self._lexicon, [(situation, moves)])
            judgement = Judgement(*self._net(features))
            return judgement, net_choice(moves, judgement)
        judgement = self._net.judgement(summarize_moves(self._summarizer, situation, moves))
        player = core.NativeNetPlayer(self._net.native, len(moves), 0)
        where = self._lexicon.tiles.native, situation.position, situation.native_history
        chosen = Move.from_native(player.choose(self._workspace, *where, 0))
        return judgement, [move.text for move in moves].index(chosen.text)
