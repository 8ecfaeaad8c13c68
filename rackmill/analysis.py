"""`rackmill analyze`."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

from engine.cgp import cgp_operations, parse_cgp
from engine.features import Features, InputShape, Judgement, power_tiles
from engine.lexicon import FilePath, Lexicon
from engine.native import core
from engine.position import Position
from engine.search import Move, Searcher
from rackmill.arguments import whole
from rackmill.errors import RackmillError, user_errors
from rackmill.stored_game import StoredGame
from schemas.dataset import Dataset
from workers.nets.opening import open_model
from workers.players import MATCH_TOP


@dataclass(frozen=True, kw_only=True)
class AnalyzedMove:
    move: str
    score: int
    equity: float
    # With a model: its outputs, and where static equity alone would rank the move, from 1.
    net_value: float | None = None
    net_spread: float | None = None
    static_rank: int | None = None


@dataclass(frozen=True, kw_only=True)
class Analysis:
    cgp: str
    moves: list[AnalyzedMove]  # best first
    value: int | None = None  # of a solved endgame: the mover's change in spread


class Analyzer:
    """Ranks the moves of positions in one lexicon. Use one on each thread."""

    @user_errors()
    def __init__(
        self,
        *,
        lexicon: FilePath | None = None,
        leaves: FilePath | None = None,
        tiles: FilePath | None = None,
        model: FilePath | None = None,
        any_lexicon: bool = False,
    ) -> None:
        self._use(Lexicon.load(lexicon, leaves, tiles), model, any_lexicon)
        self._lexicon_was_named = lexicon is not None

    @classmethod
    @user_errors()
    def of_dataset(
        cls, dataset: FilePath, *, model: FilePath | None = None, any_lexicon: bool = False
    ) -> "Analyzer":
        """An analyzer in the lexicon that a dataset's games were played in."""
        analyzer = cls.__new__(cls)
        analyzer._use(Lexicon(Dataset(dataset).read_assets()), model, any_lexicon)
        analyzer._lexicon_was_named = True
        return analyzer

    def _use(self, lexicon: Lexicon, model: FilePath | None, any_lexicon: bool) -> None:
        self._lexicon, self._searcher = lexicon, Searcher(lexicon)
        self._judge = None
        if model is not None:
            self._judge = open_model(os.fspath(model), lexicon, any_lexicon).evaluator()

    def __str__(self) -> str:
        return self._lexicon.describe()

    @user_errors()
    def analyze(self, cgp: str, *, top: int | None = 10, solve: bool = False) -> Analysis:
        """List the `top` moves by static equity, or all of them if it is None.

        With `solve`, the bag must be empty, and a move that reaches `value` comes first.
        With a model, the move that it would play comes first, and the rest follow by its value.
        """
        position = self._position(cgp)
        if self._judge and position.bag:
            warnings.warn("a CGP lacks the last move, so the net sees none", stacklevel=3)
        return self._analyze(cgp, position, top, solve, core.Candidates.of_position, position)

    @user_errors()
    def analyze_turn(
        self, dataset: FilePath, game: int, turn: int, *, top: int | None = 10, solve: bool = False
    ) -> Analysis:
        """The same for a stored game, where a net also sees the moves that came before."""
        stored = StoredGame(dataset, whole(game, "game"))
        if stored.lexicon.identity != self._lexicon.identity:
            raise RackmillError(f"{dataset} has another lexicon; use Analyzer.of_dataset")
        turn = whole(turn, "turn")
        where = core.Candidates.of_stored_turn, stored.shard, 0, turn
        return self._analyze(stored.cgp(turn), stored.position_before(turn), top, solve, *where)

    def _analyze(
        self,
        cgp: str,
        position: Position,
        top: int | None,
        solve: bool,
        find_candidates: Callable[..., core.Candidates],
        *where: object,
    ) -> Analysis:
        top = whole(top, "top")
        if top is not None and top < 1:
            raise RackmillError(f"top must be at least 1, not {top}")
        if self._judge and position.bag and not solve:
            moves = self._searcher.moves(position, top and max(top, MATCH_TOP))
            if moves[0].text != "pass":
                tiles = self._lexicon.tiles
                candidates = find_candidates(
                    self._lexicon.tables, power_tiles(tiles), len(moves), *where
                )
                features = Features.from_flat(InputShape.of_tiles(tiles), *candidates.features())
                judgement = self._judge(features)
                ranked = _by_net(moves, judgement, chosen=candidates.choose(*judgement))
                return Analysis(cgp=cgp, moves=ranked[:top])
        moves, value = self._searcher.moves(position, top), None
        if solve:
            best, value = self._searcher.solve(position)
            moves = [best, *(move for move in moves if move != best)][:top]
        return Analysis(cgp=cgp, moves=[_public(move) for move in moves], value=value)

    def _position(self, cgp: str) -> Position:
        named = cgp_operations(cgp).get("lex", self._lexicon.name)
        if named != self._lexicon.name:
            if not self._lexicon_was_named:
                raise RackmillError(
                    f"the position is for {named}: add --lexicon {named}.kwg, or --lexicon builtin"
                )
            # Files get renamed, so a lexicon chosen on purpose is believed.
            warnings.warn(
                f"a position for {named} is analyzed in {self._lexicon.name}", stacklevel=4
            )
        return parse_cgp(cgp, self._lexicon.tiles)


def _public(move: Move) -> AnalyzedMove:
    return AnalyzedMove(move=move.text, score=move.score, equity=move.equity)


def _by_net(moves: list[Move], judgement: Judgement, chosen: int) -> list[AnalyzedMove]:
    values, spreads = (outputs.tolist() for outputs in judgement)
    order = sorted(range(len(moves)), key=lambda index: (index != chosen, -values[index]))
    return [
        replace(_public(moves[i]), net_value=values[i], net_spread=spreads[i], static_rank=i + 1)
        for i in order
    ]
