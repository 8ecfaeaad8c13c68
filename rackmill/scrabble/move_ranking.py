"""Ranks the moves of one position, with whichever search `analyze` was asked for."""

import math
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from cluster.placement import usable_cores
from engine.errors import InputError, PositionError, RackmillError
from engine.files import FilePath
from engine.options import given
from engine.scrabble.advisers import Advice, Adviser
from engine.scrabble.best import MAX_NODES
from engine.scrabble.best_search import BestSearch
from engine.scrabble.native_net import NativeNet
from engine.scrabble.players import MATCH_TOP, STARTER
from engine.scrabble.position import RACK_SIZE, Move, Position, Situation
from engine.scrabble.rules import after_move, checked_move, effect_of
from engine.scrabble.search import Endgame, Searcher
from engine.scrabble.sim import MAX_CANDIDATES, SimmedMove, SimSettings, Simulator, new_workspace
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from rackmill.scrabble.analysis_results import Analysis, AnalyzedMove
from rackmill.scrabble.explanations import explain, pre_endgame_figures
from rackmill.scrabble.options import AnalysisOptions
from workers.scrabble.nets import open_net

USUAL_NODES = 50_000
_ENDGAME_MOVES = 30
_SOLVER_NODES_A_SECOND = 12_000  # half its speed, since an endgame is given its budget twice
_PRE_ENDGAME_NODES, _PRE_ENDGAME_DEALS = 2000, 100
_EXPLAINED_MOVES, _EXPLAINING_DEALS = 3, 2000

Listed = dict[Move, AnalyzedMove]


class Ranker:
    """It holds scratch space, so each thread needs its own."""

    def __init__(self, lexicon: Lexicon, model: FilePath | None, any_lexicon: bool) -> None:
        self.lexicon, self.searcher = lexicon, Searcher(lexicon)
        self._adviser, self.native_net = None, None
        self._other_outputs: Sequence[str] = ()
        self._best_searches: dict[int, BestSearch] = {}
        if model is not None:
            net = open_net(os.fspath(model), lexicon, any_lexicon)
            if net.model:
                net = net._replace(model=net.model.with_every_output())
            self.native_net = net.native
            self._other_outputs = net.model.interface.needed_outputs[2:] if net.model else ()
            self._adviser = Adviser(lexicon, net.for_one_process())

    @property
    def has_model(self) -> bool:
        return self._adviser is not None

    @cached_property
    def best_net(self) -> NativeNet | None:
        """The net that `best` would search with: the model, or else the starter if it suits."""
        if not self.has_model:
            with suppress(InputError):
                return open_net(STARTER, self.lexicon).native
        return self.native_net

    def method_for(self, position: Position, options: AnalysisOptions) -> str:
        """Returns the search that the options name, or else "best", "net" or "static"."""
        if options.search and not options.static:
            return options.search
        budget = "--nodes" if options.nodes else "--seconds" if options.seconds else None
        obstacle = self._obstacle_to_best(position, options.top)
        if budget and obstacle:
            raise RackmillError(f"{budget} is for a search, which {obstacle}")
        if budget or not (obstacle or options.static or self.has_model):
            return "best"
        if options.workers or options.seed is not None:
            raise RackmillError("--seed and --workers are for a search; add --nodes or --sim-plies")
        return "net" if self.has_model and position.bag else "static"

    def _obstacle_to_best(self, position: Position, top: int | None) -> str | None:
        if self.best_net is None:
            return "needs a native net for these tiles; name one with --model"
        if top is None or top > MAX_CANDIDATES:
            return f"lists at most {MAX_CANDIDATES:,} moves; give a lower --top, and no --all"
        if position.has_partial_rack:
            return "needs all seven of the mover's tiles"
        return None

    def analyze(
        self, cgp: str, situation: Situation, options: AnalysisOptions, played: Move | None = None
    ) -> Analysis:
        position, solved = situation.position, None
        method = self.method_for(position, options)
        named = [self.as_listed(position, move) for move in self._named(position, options.moves)]
        played = played and self.as_listed(position, played)
        wanted = list(dict.fromkeys([*named, played] if played else named))

        if method == "best" and position.bag:
            found = self._race(situation, options, options.top or 1, wanted)
            leading = list(found)[: options.top]
        elif method in ("best", "solve"):
            solve = self._solve if method == "solve" else self._rank_endgame
            solved, found = solve(situation, options, wanted)
            leading = list(found)[: options.top]
        else:
            listed = self._top_moves(situation, options)
            leading = list(listed)
            listed |= self._judged(situation, [move for move in wanted if move not in listed])
            found = self._search(situation, listed, options)

        if options.explain and position.bag:
            moves = list(dict.fromkeys([*list(found)[:_EXPLAINED_MOVES], *wanted]))
            seed, racks = options.seed or 0, options.opponent_racks
            reasons = explain(self.lexicon, situation, moves, _EXPLAINING_DEALS, seed, racks)
            for move, explanation in zip(moves, reasons, strict=True):
                found[move] = replace(found[move], explanation=explanation)
        if played:
            found[played] = replace(found[played], played=True)
        shown = {*leading, *named}
        return Analysis(
            cgp=cgp,
            method=method,
            moves=[public for move, public in found.items() if move in shown],
            value=solved.value if solved else None,
            proved=not solved.cut_short if solved else None,
            played=found[played] if played else None,
        )

    def compare(
        self, situation: Situation, moves: Sequence[Move], options: AnalysisOptions
    ) -> Listed:
        """Values exactly these moves, on the same deals. The bag must have tiles."""
        if self.method_for(situation.position, options) == "best":
            return self._race(situation, options, 0, moves)
        return self._search(situation, self._judged(situation, moves), options)

    def as_listed(self, position: Position, move: Move) -> Move:
        """Returns a move as the generator writes it. A one-tile play can be written two ways."""
        effect = partial(effect_of, self.lexicon.tiles, position)
        alike = (each for each in self.searcher.moves(position) if each.score == move.score)
        wanted = effect(move)
        return next((each for each in alike if effect(each) == wanted), move)

    def _named(self, position: Position, texts: Sequence[str] | None) -> Iterable[Move]:
        for text in [texts] if isinstance(texts, str) else texts or ():
            try:
                yield checked_move(self.lexicon, position, text)
            except InputError as error:
                raise PositionError(f"{text[:40]} cannot be played: {error}") from None

    def _top_moves(self, situation: Situation, options: AnalysisOptions) -> Listed:
        top, advice = options.top or (MAX_CANDIDATES if options.sim_plies else None), []
        if self._adviser and (options.sim_plies or options.pre_endgame):
            advice = self._adviser.candidates(situation, top)
        elif self._adviser:
            advice = self._adviser.rank(situation, top and max(top, MATCH_TOP))[:top]
        return {each.move: self._with_advice(each) for each in advice} or {
            move: _public(move) for move in self.searcher.moves(situation.position, top)
        }

    def _judged(self, situation: Situation, moves: Sequence[Move]) -> Listed:
        if not (self._adviser and situation.position.bag and moves):
            return {move: _public(move) for move in moves}
        return {
            each.move: self._with_advice(each) for each in self._adviser.judge(situation, moves)
        }

    def _with_advice(self, advice: Advice) -> AnalyzedMove:
        others = dict(zip(self._other_outputs, advice.others, strict=True))
        return replace(
            _public(advice.move),
            net_value=advice.value,
            net_spread=advice.spread,
            static_rank=advice.static_rank,
            opp_score=others.get("opp_score"),
            opp_bingo=others.get("opp_bingo_prob"),
        )

    def nodes_for(self, situation: Situation, options: AnalysisOptions) -> int:
        if options.seconds and not situation.position.bag:
            return math.ceil(options.seconds * _SOLVER_NODES_A_SECOND)
        if options.seconds:
            return self._best_search(options).nodes_in(options.seconds, situation)
        return min(options.nodes or USUAL_NODES, MAX_NODES)

    def _best_search(self, options: AnalysisOptions) -> BestSearch:
        threads = _threads(options)
        if threads not in self._best_searches:
            assert self.best_net is not None
            workspace = new_workspace(self.lexicon, WinTable.load(), threads)
            self._best_searches[threads] = BestSearch(workspace, self.best_net)
        return self._best_searches[threads]

    def _race(
        self, situation: Situation, options: AnalysisOptions, shown: int, named: Sequence[Move]
    ) -> Listed:
        nodes, search = self.nodes_for(situation, options), self._best_search(options)
        found = search.run(situation, nodes, shown, named, options.seed or 0)
        return _with_rollouts(self._judged(situation, [each.move for each in found]), found)

    def _solve(
        self, situation: Situation, options: AnalysisOptions, wanted: Sequence[Move]
    ) -> tuple[Endgame, Listed]:
        """Lists the solver's move, the others by static equity, and the wanted ones."""
        position = situation.position
        if position.bag:
            cure = "--pre-endgame" if position.bag <= RACK_SIZE else "--sim-plies"
            raise PositionError(f"only a position with an empty bag can be solved; use {cure}")
        best = self.searcher.solve(position, options.nodes)
        others = (move for move in self.searcher.moves(position, options.top) if move != best.move)
        found = {move: _public(move) for move in [best.move, *others][: options.top]}
        for move in wanted:
            found[move] = _solved(self._solve_after(situation, move, options.nodes))
        return best, found | {best.move: _solved(best)}

    def _rank_endgame(
        self, situation: Situation, options: AnalysisOptions, wanted: Sequence[Move]
    ) -> tuple[Endgame, Listed]:
        """Lists the solver's move, and then others by their values, which share a second budget."""
        nodes = self.nodes_for(situation, options)
        best = self.searcher.solve(situation.position, nodes)
        others = self.searcher.moves(situation.position, max(options.top or 0, _ENDGAME_MOVES))
        budgets = dict.fromkeys(others, max(nodes // len(others), 1)) | dict.fromkeys(wanted, nodes)
        budgets.pop(best.move, None)
        ends = [self._solve_after(situation, *each) for each in budgets.items()]
        ends.sort(key=lambda end: -end.value)
        return best, {end.move: _solved(end) for end in [best, *ends]}

    def _solve_after(self, situation: Situation, move: Move, nodes: int | None) -> Endgame:
        """Finds the mover's change in spread, if both play their best after this move."""
        (after, *_), is_over = after_move(self.lexicon.tiles, situation, move, seed=0)
        (ours, theirs), (theirs_after, ours_after) = situation.position.scores, after.scores
        gain = ours_after - theirs_after - (ours - theirs)
        if is_over:
            return Endgame(move, gain, cut_short=False)
        reply = self.searcher.solve(after, nodes)
        return Endgame(move, gain - reply.value, reply.cut_short)

    def _search(self, situation: Situation, listed: Listed, options: AnalysisOptions) -> Listed:
        if options.sim_plies:
            return self._simulate(situation, listed, options)
        if options.pre_endgame:
            return self._search_pre_endgame(situation, listed, options)
        return listed

    def _simulate(self, situation: Situation, listed: Listed, options: AnalysisOptions) -> Listed:
        settings = SimSettings(
            candidates=min(options.top or MAX_CANDIDATES, len(listed)),
            drops_moves=options.iterations is None,
            **given(
                plies=options.sim_plies,
                iterations=options.iterations,
                opponent_racks=options.opponent_racks,
                model_use=options.model_use,
            ),
        )
        if self._adviser:
            settings = settings.with_net(is_native=self.native_net is not None)
        elif options.model_use:
            raise RackmillError("--model-use needs --model")
        if options.win_table:
            settings.check_uses_win_table()
        wins = WinTable.load(options.win_table, self.lexicon.tiles)
        simulator = Simulator(self.lexicon, wins, _threads(options), self.native_net)
        found = simulator.run(situation, settings, options.seed or 0, candidates=[*listed])
        return _with_rollouts(listed, found)

    def _search_pre_endgame(
        self, situation: Situation, listed: Listed, options: AnalysisOptions
    ) -> Listed:
        position = situation.position
        if not 0 < position.bag <= RACK_SIZE:
            raise PositionError(
                f"a pre-endgame has 1 to {RACK_SIZE} tiles in the bag, not "
                f"{position.bag}; use {'--sim-plies' if position.bag else '--solve'}"
            )
        settings = SimSettings(
            iterations=max(options.iterations or _PRE_ENDGAME_DEALS, 2),
            **given(opponent_racks=options.opponent_racks),
        )
        simulator = Simulator(self.lexicon, WinTable.load(), _threads(options))
        nodes = options.nodes or _PRE_ENDGAME_NODES
        bags, found = simulator.pre_endgame(
            situation, settings, options.seed or 0, nodes, [*listed]
        )
        return {
            each.move: replace(
                listed[each.move], **pre_endgame_figures(self.lexicon.tiles, position, bags, each)
            )
            for each in found
        }


def _threads(options: AnalysisOptions) -> int:
    return options.workers or usable_cores()


def _public(move: Move) -> AnalyzedMove:
    return AnalyzedMove(move=move.text, score=move.score, equity=move.equity)


def _solved(end: Endgame) -> AnalyzedMove:
    return replace(_public(end.move), value=end.value, proved=not end.cut_short)


def _with_rollouts(listed: Listed, found: Iterable[SimmedMove]) -> Listed:
    return {
        each.move: replace(
            listed[each.move],
            win=each.win,
            win_se=each.win_se,
            sim_equity=each.equity,
            sim_equity_se=each.equity_se if each.iterations else None,
            iterations=each.iterations,
        )
        for each in found
    }
