"""Runs the plain definition of the native net's inputs, as another engine would."""

import re

import numpy as np

from engine.scrabble.plain_summary.inputs import Engine, Play, Summary
from engine.scrabble.plain_summary.words import Words
from engine.scrabble.position import Position
from engine.scrabble.search import Searcher
from tests.support import naive


class PlainInputs:
    def __init__(self, lexicon):
        self._tiles, self._searcher = lexicon.tiles, Searcher(lexicon)
        values = naive.leave_values(lexicon)
        self._engine = Engine(
            Words(lexicon.tiles.kinds, lexicon.words()),
            lambda leave: round(values.get(bytes(sorted(leave)), 0), 3),
            self._best_play,
        )

    def named(self, situation, move):
        last = situation.last_move and self._play(situation.last_move)
        return list(Summary(self._engine, situation.position, last, self._play(move)).inputs())

    def rows(self, situation, moves):
        rows = [[value for _, value in self.named(situation, move)] for move in moves]
        return np.array(rows, np.float32)

    def _play(self, move):
        placed = naive.placed_by(move.text).items()
        squares = {15 * row + column: self._tiles.read(tile)[0] for (row, column), tile in placed}
        thrown = re.fullmatch("exch (.+)|.*", move.text)[1]
        return Play(squares, bytes(self._tiles.read(thrown or "")), move.score)

    def _best_play(self, board, rack, bag):
        no_exchanges = min(bag, 1)
        (best,) = self._searcher.moves(Position(board, (rack, b""), (0, 0), 0, no_exchanges), 1)
        return self._play(best)
