"""`rackmill analyze`."""

import os
import warnings
from dataclasses import dataclass, replace
from typing import TypedDict, Unpack

from cluster.placement import check_count, usable_cores
from engine.scrabble.features import Judgement, candidate_features, net_choice
from engine.scrabble.notation.cgp import check_lexicon_name, parse_cgp
from engine.scrabble.position import Move, Position, Situation
from engine.scrabble.search import Searcher
from engine.scrabble.sim import MAX_CANDIDATES, SimSettings, Simulator
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import FilePath, Lexicon
from engine.scrabble.words.lexicon_files import load_lexicon
from rackmill.arguments import given, whole
from rackmill.errors import RackmillError, user_errors
from rackmill.scrabble.stored_game import StoredGame
from schemas.dataset import Dataset
from trainer.settings import check_seed
from workers.nets.opening import open_model
from workers.scrabble.players import MATCH_TOP

_MAX_SIM_THREADS = 64  # a round has at most 256 deals to share out


class SimOptions(TypedDict, total=False):
    sim_plies: int | None
    iterations: int | None
    opponent_racks: str | None
    win_table: FilePath | None
    seed: int | None
    workers: int | None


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
        self._use(load_lexicon(lexicon, leaves, tiles), model, any_lexicon)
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
    def analyze(
        self, cgp: str, *, top: int | None = 10, solve: bool = False, **sim: Unpack[SimOptions]
    ) -> Analysis:
        """List the `top` moves by static equity, or all of them if it is None.

        With `solve`, the bag must be empty, and a move that reaches `value` comes first.
        With a model, the move that it would play comes first, and the rest follow by its value.
        With `sim_plies`, those moves are simulated, and come in the sim's order.
        """
        check_lexicon_name(cgp, self._lexicon.name, self._lexicon_was_named)
        position = parse_cgp(cgp, self._lexicon.tiles)
        if self._judge and position.bag:
            warnings.warn("a CGP lacks the last move, so the net sees none", stacklevel=3)
        return self._analyze(cgp, Situation(position), top, solve, sim)

    @user_errors()
    def analyze_turn(
        self,
        dataset: FilePath,
        game: int,
        turn: int,
        *,
        top: int | None = 10,
        solve: bool = False,
        **sim: Unpack[SimOptions],
    ) -> Analysis:
        """The same for a stored game, where a net also sees the moves that came before."""
        stored = StoredGame(dataset, whole(game, "game"))
        if stored.lexicon.identity != self._lexicon.identity:
            raise RackmillError(f"{dataset} has another lexicon; use Analyzer.of_dataset")
        turn = whole(turn, "turn")
        return self._analyze(stored.cgp(turn), stored.situation(turn), top, solve, sim)

    def _analyze(
        self, cgp: str, situation: Situation, top: int | None, solve: bool, sim: SimOptions
    ) -> Analysis:
        top, position = whole(top, "top"), situation.position
        if top is not None and top < 1:
            raise RackmillError(f"top must be at least 1, not {top}")
        if asked := given(**sim):
            if self._judge or solve or "sim_plies" not in asked:
                raise RackmillError("a sim needs --sim-plies, and excludes --model and --solve")
            return Analysis(cgp=cgp, moves=self._simulate(position, top, **asked))
        if self._judge and position.bag and not solve:
            moves = self._searcher.moves(position, top and max(top, MATCH_TOP))
            if moves[0].text != "pass":
                judgement = self._judge(candidate_features(self._lexicon, [(situation, moves)]))
                ranked = _by_net(moves, judgement, chosen=net_choice(moves, judgement))
                return Analysis(cgp=cgp, moves=ranked[:top])
        moves, value = self._searcher.moves(position, top), None
        if solve:
            best, value = self._searcher.solve(position)
            moves = [best, *(move for move in moves if move != best)][:top]
        return Analysis(cgp=cgp, moves=[_public(move) for move in moves], value=value)

    def _simulate(
        self,
        position: Position,
        top: int | None,
        *,
        sim_plies: int,
        iterations: int | None = None,
        opponent_racks: str = "uniform",
        win_table: FilePath | None = None,
        seed: int = 0,
        workers: int | None = None,
    ) -> list[AnalyzedMove]:
        check_seed(seed := whole(seed, "seed"))
        check_count("workers", workers, 1)
        settings = SimSettings(
            plies=whole(sim_plies, "sim_plies"),
            candidates=top or MAX_CANDIDATES,
            drops_moves=iterations is None,
            opponent_racks=opponent_racks,
            **given(iterations=whole(iterations, "iterations")),
        )
        threads = min(workers or usable_cores(), _MAX_SIM_THREADS)
        simulator = Simulator(self._lexicon, WinTable.load(win_table, self._lexicon.tiles), threads)
        return [
            replace(
                _public(each.move),
                win=each.win,
                win_se=each.win_se,
                sim_equity=each.equity,
                sim_equity_se=each.equity_se,
                iterations=each.iterations,
            )
            for each in simulator.run(position, settings, seed)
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
