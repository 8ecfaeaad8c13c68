"""Positions and moves as users' programs see them. `docs/research.md` describes each."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError, check_range, explained
from engine.options import MAX_SEED, check_positive, checked
from engine.scrabble import position as plain
from engine.scrabble.features import candidate_features
from engine.scrabble.native import core
from engine.scrabble.native_net import summarize_moves
from engine.scrabble.notation.cgp import format_cgp, unseen_tiles
from engine.scrabble.position import BOARD_SIZE, Situation
from engine.scrabble.rules import after_move, checked_move
from engine.scrabble.search import Searcher
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.tiles import TileSet


@dataclass(frozen=True)
class Move:
    text: str
    score: int
    equity: float
    _position: "Position" = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.text

    @property
    def squares(self) -> list[tuple[int, int]]:
        """The row and column, from 0, of each tile that it places."""
        return [divmod(square, BOARD_SIZE) for square in self._details[0]]

    @property
    def leave(self) -> str:
        return self._details[1]

    @cached_property
    def _details(self) -> tuple[list[int], str]:
        tiles, rack = self._position._tiles.native, self._position._fields.racks[0]
        return core.squares_and_leave(tiles, rack, plain.Move(self.text, 0).native)


class Position:
    """A turn of Scrabble, from the mover's side. It never changes; `play` gives the next.

    A pickled position or move takes its lexicon along, which is a few megabytes for each message.
    """

    def __init__(
        self, lexicon: Lexicon, searcher: Searcher, situation: Situation, is_over: bool = False
    ) -> None:
        self._lexicon, self._searcher = lexicon, searcher
        self._situation, self._fields, self.is_over = situation, situation.position, is_over

    def __repr__(self) -> str:
        return f"<Position {self.cgp}>"

    @property
    def _tiles(self) -> TileSet:
        return self._lexicon.tiles

    @property
    def cgp(self) -> str:
        return format_cgp(self._fields, self._tiles, self._lexicon.name)

    @cached_property
    def board(self) -> tuple[tuple[str, ...], ...]:
        """Each square's tile by row and column, in lower case for a blank, or "" for none."""
        names = self._tiles.spell_each(self._fields.board)
        return tuple(tuple(names[at : at + BOARD_SIZE]) for at in range(0, len(names), BOARD_SIZE))

    @property
    def rack(self) -> str:
        return self._tiles.spell(self._fields.racks[0])

    @property
    def unseen(self) -> str:
        """The tiles in the bag and on the opponent's rack."""
        fields = self._fields
        return self._tiles.spell(unseen_tiles(fields.board, fields.racks[0], self._tiles))

    @property
    def bag(self) -> int:
        return self._fields.bag

    @property
    def scores(self) -> tuple[int, int]:
        """The mover's score comes first. Once the game is over, the tiles left are counted."""
        return self._fields.scores[0], self._fields.scores[1]

    def moves(self, top: int | None = None) -> list[Move]:
        """List the legal moves by static equity, best first. A pass is listed only if forced."""
        check_positive(top=(top := checked("top", top, int | None)))
        listed = [] if self.is_over else self._searcher.moves(self._fields, top)
        return [Move(*move, self) for move in listed]

    def play(self, move: Move | str, seed: int = 0) -> "Position":
        """Return the opponent's turn. The seed decides the draws, and any rack that is unknown."""
        check_range("seed", seed := checked("seed", seed, int), 0, MAX_SEED)
        played = self._checked(move)
        if self._fields.has_partial_rack:
            raise InputError("playing on needs all seven of the mover's tiles")
        situation, is_over = after_move(self._tiles, self._situation, played, seed)
        return Position(self._lexicon, self._searcher, situation, is_over)

    def _checked(self, move: Move | str) -> plain.Move:
        if not isinstance(move, Move | str):
            raise InputError(f"move must be a Move or text, not {move!r:.60}")
        if self.is_over:
            raise InputError("the game is over")
        with explained(f"{str(move)[:40]} cannot be played in {self.cgp}"):
            return checked_move(self._lexicon, self._fields, str(move))


class NetInputs(NamedTuple):
    board: NDArray[np.float32]
    scalars: NDArray[np.float32]
    summaries: NDArray[np.float32]  # for a native net


def net_inputs(moves: Iterable[Move]) -> NetInputs:
    """Return the nets' inputs, with a row for each move. The moves may be of many positions."""
    listed = list(moves) if isinstance(moves, Iterable) else [moves]
    if not all(isinstance(move, Move) for move in listed):
        raise InputError(f"moves must be a list of Moves, not {moves!r:.60}")
    if not listed:
        raise InputError("moves is empty; give some from Position.moves()")
    groups: list[tuple[Situation, list[plain.Move]]] = []
    lexicon = listed[0]._position._lexicon
    for move in listed:
        if move._position._lexicon.identity != lexicon.identity:
            raise InputError("the moves are of different lexica; ask for each one's by itself")
        if not groups or groups[-1][0] is not move._position._situation:
            groups.append((move._position._situation, []))
        groups[-1][1].append(plain.Move(move.text, move.score, move.equity))
    features, summarizer = candidate_features(lexicon, groups), core.Summarizer(lexicon.tables)
    summaries = np.concatenate([summarize_moves(summarizer, *group) for group in groups])
    return NetInputs(features.board().astype(np.float32), features.scalars, summaries)
