"""The nets that `analyze` can ask about a position's moves."""

from collections.abc import Callable, Sequence
from functools import partial

from engine.scrabble.features import Judgement, candidate_features, net_choice
from engine.scrabble.native import core
from engine.scrabble.native_net import NativeNet, summarize_moves
from engine.scrabble.players import is_native
from engine.scrabble.position import Move, Situation
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from workers.nets.model import Judge
from workers.scrabble.native_nets import open_native_net
from workers.scrabble.nets import open_net

# Takes a position's best moves by static equity. Returns the net's outputs for each, and the index
# of the one that it would play.
Adviser = Callable[[Situation, Sequence[Move]], tuple[Judgement, int]]


def open_adviser(model: str, lexicon: Lexicon, any_lexicon: bool) -> Adviser:
    if is_native(model):
        return _NativeAdviser(open_native_net(model, lexicon, any_lexicon).net, lexicon)
    return partial(_ask_outside_net, open_net(model, lexicon, any_lexicon).evaluator(), lexicon)


def _ask_outside_net(
    judge: Judge, lexicon: Lexicon, situation: Situation, moves: Sequence[Move]
) -> tuple[Judgement, int]:
    judgement = Judgement(*judge(candidate_features(lexicon, [(situation, moves)])))
    return judgement, net_choice(moves, judgement)


class _NativeAdviser:
    def __init__(self, net: NativeNet, lexicon: Lexicon) -> None:
        self._net, self._tiles = net, lexicon.tiles.native
        self._summarizer = core.Summarizer(lexicon.tables)
        self._workspace = core.Workspace(lexicon.tables, WinTable.load().native)

    def __call__(self, situation: Situation, moves: Sequence[Move]) -> tuple[Judgement, int]:
        judgement = self._net.judgement(summarize_moves(self._summarizer, situation, moves))
        player = core.NativeNetPlayer(self._net.native, len(moves), 0)
        where = self._tiles, situation.position, situation.native_history
        chosen = Move.from_native(player.choose(self._workspace, *where, 0))
        return judgement, [move.text for move in moves].index(chosen.text)
