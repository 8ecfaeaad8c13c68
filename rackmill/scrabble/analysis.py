"""`rackmill analyze`."""

import os
import statistics
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cluster.placement import usable_cores
from engine.errors import InputError, PositionError, RackmillError
from engine.files import FilePath
from engine.options import given
from engine.scrabble.advisers import Advice, Adviser
from engine.scrabble.native import core
from engine.scrabble.notation.cgp import check_lexicon_name, parse_cgp
from engine.scrabble.players import MATCH_TOP
from engine.scrabble.position import Move, Position, Situation
from engine.scrabble.search import DealResult, Searcher
from engine.scrabble.sim import MAX_CANDIDATES, SimSettings, Simulator, warn_if_clairvoyant
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import BUILTIN, Lexicon
from engine.scrabble.words.tiles import TileSet
from rackmill.scrabble.options import (
    AnalysisOptions,
    PositionAnalysis,
    TurnAnalysis,
)
from rackmill.scrabble.stored_game import GameFinder
from rackmill.signatures import checks_types, method_takes
from schemas.dataset import Dataset
from workers.scrabble.lexicon_choice import choose_lexicon
from workers.scrabble.nets import open_net

_MAX_SIM_THREADS = 64  # a round has at most 256 deals to share out
_PRE_ENDGAME_NODES, _PRE_ENDGAME_DEALS = 2000, 100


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
    # With a pre-endgame search: `win`, and `win_se` and `iterations` if the deals were sampled.
    # Otherwise it lists what the bag may hold, by the result.
    winning_draws: list[str] | None = None
    tying_draws: list[str] | None = None
    losing_draws: list[str] | None = None
    proved: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Analysis:
    cgp: str
    moves: list[AnalyzedMove]  # best first
    value: int | None = None  # the mover's change in spread, if the endgame was solved
    proved: bool | None = None  # whether the solver finished within its nodes


class Analyzer:
    """Ranks the moves of positions in one lexicon. Use one on each thread."""

    @checks_types
    def __init__(
        self,
        *,
        lexicon: FilePath | None = None,
        leaves: FilePath | None = None,
        tiles: FilePath | None = None,
        model: FilePath | None = None,
        any_lexicon: bool = False,
    ) -> None:
        nets = [] if model is None or any_lexicon else [os.fspath(model)]
        self._use(choose_lexicon(lexicon, leaves, tiles, nets=nets), model, any_lexicon)
        self._lexicon_was_named = lexicon is not None or self._lexicon.name != BUILTIN

    @classmethod
    @checks_types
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
        self._adviser, self._native_net = None, None
        self._games: GameFinder | None = None
        if model is not None:
            net = open_net(os.fspath(model), lexicon, any_lexicon)
            self._native_net = net.native
            self._adviser = Adviser(lexicon, net.for_one_process())

    def __str__(self) -> str:
        return self._lexicon.describe()

    @method_takes(PositionAnalysis)
    def analyze(self, options: PositionAnalysis) -> Analysis:
        """List the `top` moves by static equity, or all of them if it is None.

        With `solve`, the bag must be empty, and a move that reaches `value` comes first.
        With a model, the move that it would play comes first, and the rest follow by its value.
        With `sim_plies` or `pre_endgame`, those moves are searched, and come in that order.
        """
        try:
            check_lexicon_name(options.cgp, self._lexicon.name, self._lexicon_was_named)
            position = parse_cgp(options.cgp, self._lexicon.tiles)
        except InputError as error:
            raise PositionError(str(error)) from None
        warn_if_clairvoyant(position, options.opponent_racks)
        if self._adviser and position.bag:
            warnings.warn("a CGP lacks the last move, so the net sees none", stacklevel=3)
        return self._analyze(options.cgp, Situation(position), options)

    @method_takes(TurnAnalysis)
    def analyze_turn(self, options: TurnAnalysis) -> Analysis:
        """Analyze a turn of a stored game, where a net also sees the moves that came before."""
        dataset = Dataset(options.dataset)
        if not (self._games and self._games.dataset.manifest == dataset.manifest):
            self._games = GameFinder(dataset)
        stored, entries = self._games.game(options.game), dataset.manifest.assets
        if any(entries[role].identity != ours for role, ours in self._lexicon.identity.items()):
            raise RackmillError(f"{options.dataset} has another lexicon; use Analyzer.of_dataset")
        return self._analyze(stored.cgp(options.turn), stored.situation(options.turn), options)

    def _analyze(self, cgp: str, situation: Situation, options: AnalysisOptions) -> Analysis:
        top, position = options.top, situation.position
        if options.solve:
            return self._solve(cgp, position, options)
        advice = []
        if self._adviser and (options.sim_plies or options.pre_endgame):
            advice = self._adviser.candidates(situation, top)
        elif self._adviser:
            advice = self._adviser.rank(situation, top and max(top, MATCH_TOP))[:top]
        listed = {each.move: _with_advice(each) for each in advice} or {
            move: _public(move) for move in self._searcher.moves(position, top)
        }
        if options.sim_plies:
            return Analysis(cgp=cgp, moves=self._simulate(position, listed, options))
        if options.pre_endgame:
            return Analysis(cgp=cgp, moves=self._search_pre_endgame(position, listed, options))
        return Analysis(cgp=cgp, moves=list(listed.values()))

    def _solve(self, cgp: str, position: Position, options: AnalysisOptions) -> Analysis:
        if position.bag:
            cure = "--pre-endgame" if position.bag <= core.MAX_PRE_ENDGAME_BAG else "--sim-plies"
            raise PositionError(f"only a position with an empty bag can be solved; use {cure}")
        best, value, cut_short = self._searcher.solve(position, options.nodes)
        others = (move for move in self._searcher.moves(position, options.top) if move != best)
        moves = [_public(move) for move in [best, *others][: options.top]]
        return Analysis(cgp=cgp, moves=moves, value=value, proved=not cut_short)

    def _simulate(
        self, position: Position, listed: Mapping[Move, AnalyzedMove], options: AnalysisOptions
    ) -> list[AnalyzedMove]:
        settings = SimSettings(
            candidates=options.top or MAX_CANDIDATES,
            drops_moves=options.iterations is None,
            **given(
                plies=options.sim_plies,
                iterations=options.iterations,
                opponent_racks=options.opponent_racks,
                model_use=options.model_use,
            ),
        )
        if self._adviser:
            settings = settings.with_net(is_native=self._native_net is not None)
        elif options.model_use:
            raise RackmillError("--model-use needs --model")
        threads = min(options.workers or usable_cores(), _MAX_SIM_THREADS)
        wins = WinTable.load(options.win_table, self._lexicon.tiles)
        simulator = Simulator(self._lexicon, wins, threads, self._native_net)
        candidates = list(listed)[: settings.candidates]
        return [
            replace(
                listed[each.move],
                win=each.win,
                win_se=each.win_se,
                sim_equity=each.equity,
                sim_equity_se=each.equity_se,
                iterations=each.iterations,
            )
            for each in simulator.run(position, settings, options.seed or 0, candidates=candidates)
        ]

    def _search_pre_endgame(
        self, position: Position, listed: Mapping[Move, AnalyzedMove], options: AnalysisOptions
    ) -> list[AnalyzedMove]:
        if not 0 < position.bag <= core.MAX_PRE_ENDGAME_BAG:
            raise PositionError(
                f"a pre-endgame has 1 to {core.MAX_PRE_ENDGAME_BAG} tiles in the bag, not "
                f"{position.bag}; use {'--sim-plies' if position.bag else '--solve'}"
            )
        deals = SimSettings(
            iterations=max(options.iterations or _PRE_ENDGAME_DEALS, 2),
            **given(opponent_racks=options.opponent_racks),
        )
        seen, tiles = deals.as_seen(position), self._lexicon.tiles
        limits = options.nodes or _PRE_ENDGAME_NODES, deals.iterations, options.seed or 0
        searched = (
            _with_results(public, move, self._searcher.pre_endgame(seen, move, *limits), tiles)
            for move, public in listed.items()
        )
        return sorted(searched, key=lambda each: -(each.win or 0))


def _public(move: Move) -> AnalyzedMove:
    return AnalyzedMove(move=move.text, score=move.score, equity=move.equity)


def _with_advice(advice: Advice) -> AnalyzedMove:
    move, value, spread, rank = advice
    return replace(_public(move), net_value=value, net_spread=spread, static_rank=rank)


def _with_results(
    public: AnalyzedMove, move: Move, deals: Sequence[DealResult], tiles: TileSet
) -> AnalyzedMove:
    results = [deal.result for deal in deals]
    public = replace(public, win=statistics.fmean(results))
    if len(deals[0].bag) > core.MAX_ENUMERATED_BAG:
        error = statistics.stdev(results) / len(results) ** 0.5
        return replace(public, win_se=error, iterations=len(results), proved=False)
    drawn = len(tiles.read(move.native[1].replace(".", "")))

    def draws(result: float) -> list[str]:
        bags = sorted({deal.bag for deal in deals if deal.result == result})
        return [f"{tiles.spell(b[:drawn])}/{tiles.spell(b[drawn:])}".rstrip("/") for b in bags]

    return replace(
        public,
        winning_draws=draws(1),
        tying_draws=draws(0.5),
        losing_draws=draws(0),
        proved=all(deal.proved for deal in deals),
    )
