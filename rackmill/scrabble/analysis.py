"""`rackmill analyze`."""

import os
import warnings
from dataclasses import dataclass, replace

from cluster.placement import usable_cores
from engine.errors import RackmillError
from engine.files import FilePath
from engine.options import given
from engine.scrabble.features import Judgement
from engine.scrabble.notation.cgp import check_lexicon_name, parse_cgp
from engine.scrabble.players import MATCH_TOP
from engine.scrabble.position import Move, Position, Situation
from engine.scrabble.search import Searcher
from engine.scrabble.sim import MAX_CANDIDATES, SimSettings, Simulator
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.lexicon_files import load_lexicon
from rackmill.scrabble.advisers import open_adviser
from rackmill.scrabble.options import (
    AnalysisOptions,
    AnalysisSimOptions,
    PositionAnalysis,
    TurnAnalysis,
)
from rackmill.scrabble.stored_game import StoredGame
from rackmill.signatures import method_takes
from schemas.dataset import Dataset

_MAX_SIM_THREADS = 64  # a round has at most 256 deals to share out


@dataclass(frozen=True, kw_only=True)
class AnalyzedMove:
    move: str
    score: int
    equity: float
    # With a model: its outputs, and where static equity alone would rank the move, from 1.
    net_value: float | None = None
    net_spread: float | None = None
    static_rank: int | None = None
    # With a sim: its figures for the mover, each with one standard error.
    win: float | None = None
    win_se: float | None = None
    sim_equity: float | None = None
    sim_equity_se: float | None = None
    iterations: int | None = None


@dataclass(frozen=True, kw_only=True)
class Analysis:
    cgp: str
    moves: list[AnalyzedMove]  # best first
    value: int | None = None  # the mover's change in spread, if the endgame was solved


class Analyzer:
    """Ranks the moves of positions in one lexicon. Use one on each thread."""

    def __init__(
        self,
        *,
        lexicon: FilePath | None = None,
        leaves: FilePath | None = None,
        tiles: FilePath | None = None,
        model: FilePath | None = None,
        any_lexicon: bool = False,
    ) -> None:
        self._use(load_lexicon(lexicon, leaves, tiles), model, any_lexicon)
        self._lexicon_was_named = lexicon is not None

    @classmethod
    def of_dataset(
        cls, dataset: FilePath, *, model: FilePath | None = None, any_lexicon: bool = False
    ) -> "Analyzer":
        """Make an analyzer for the lexicon that a dataset's games were played in."""
        analyzer = cls.__new__(cls)
        analyzer._use(Lexicon(Dataset(dataset).read_assets()), model, any_lexicon)
        analyzer._lexicon_was_named = True
        return analyzer

    def _use(self, lexicon: Lexicon, model: FilePath | None, any_lexicon: bool) -> None:
        self._lexicon, self._searcher = lexicon, Searcher(lexicon)
        self._adviser = None
        if model is not None:
            self._adviser = open_adviser(os.fspath(model), lexicon, any_lexicon)

    def __str__(self) -> str:
        return self._lexicon.describe()

    @method_takes(PositionAnalysis)
    def analyze(self, options: PositionAnalysis) -> Analysis:
        """List the `top` moves by static equity, or all of them if it is None.

        With `solve`, the bag must be empty, and a move that reaches `value` comes first.
        With a model, the move that it would play comes first, and the rest follow by its value.
        With `sim_plies`, those moves are simulated, and come in the sim's order.
        """
        check_lexicon_name(options.cgp, self._lexicon.name, self._lexicon_was_named)
        position = parse_cgp(options.cgp, self._lexicon.tiles)
        if self._adviser and position.bag:
            warnings.warn("a CGP lacks the last move, so the net sees none", stacklevel=3)
        return self._analyze(options.cgp, Situation(position), options)

    @method_takes(TurnAnalysis)
    def analyze_turn(self, options: TurnAnalysis) -> Analysis:
        """Analyze a turn of a stored game, where a net also sees the moves that came before."""
        stored = StoredGame(options.dataset, options.game)
        if stored.lexicon.identity != self._lexicon.identity:
            raise RackmillError(f"{options.dataset} has another lexicon; use Analyzer.of_dataset")
        return self._analyze(stored.cgp(options.turn), stored.situation(options.turn), options)

    def _analyze(self, cgp: str, situation: Situation, options: AnalysisOptions) -> Analysis:
        top, solve, position = options.top, options.solve, situation.position
        if AnalysisSimOptions.among(options).given():
            if self._adviser or solve or options.sim_plies is None:
                raise RackmillError("a sim needs --sim-plies, and excludes --model and --solve")
            return Analysis(cgp=cgp, moves=self._simulate(position, options))
        if self._adviser and position.bag and not solve:
            moves = self._searcher.moves(position, top and max(top, MATCH_TOP))
            if moves[0].text != "pass":
                ranked = _by_net(moves, *self._adviser(situation, moves))
                return Analysis(cgp=cgp, moves=ranked[:top])
        moves, value = self._searcher.moves(position, top), None
        if solve:
            best, value = self._searcher.solve(position)
            moves = [best, *(move for move in moves if move != best)][:top]
        return Analysis(cgp=cgp, moves=[_public(move) for move in moves], value=value)

    def _simulate(self, position: Position, options: AnalysisOptions) -> list[AnalyzedMove]:
        settings = SimSettings(
            candidates=options.top or MAX_CANDIDATES,
            drops_moves=options.iterations is None,
            **given(
                plies=options.sim_plies,
                iterations=options.iterations,
                opponent_racks=options.opponent_racks,
            ),
        )
        threads = min(options.workers or usable_cores(), _MAX_SIM_THREADS)
        wins = WinTable.load(options.win_table, self._lexicon.tiles)
        simulator = Simulator(self._lexicon, wins, threads)
        return [
            replace(
                _public(each.move),
                win=each.win,
                win_se=each.win_se,
                sim_equity=each.equity,
                sim_equity_se=each.equity_se,
                iterations=each.iterations,
            )
            for each in simulator.run(position, settings, options.seed or 0)
        ]


def _public(move: Move) -> AnalyzedMove:
    return AnalyzedMove(move=move.text, score=move.score, equity=move.equity)


def _by_net(moves: list[Move], judgement: Judgement, chosen: int) -> list[AnalyzedMove]:
    values, spreads = (outputs.tolist() for outputs in judgement)
    order = sorted(range(len(moves)), key=lambda index: (index != chosen, -values[index]))
    return [
        replace(_public(moves[i]), net_value=values[i], net_spread=spreads[i], static_rank=i + 1)
        for i in order
    ]
