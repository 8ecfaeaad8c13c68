"""`rackmill analyze`."""

import os
import statistics
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from cluster.placement import usable_cores
from engine.errors import InputError, PositionError, RackmillError
from engine.files import FilePath
from engine.options import given
from engine.scrabble.advisers import Advice, Adviser
from engine.scrabble.native import core
from engine.scrabble.notation.cgp import check_lexicon_name, parse_cgp
from engine.scrabble.players import MATCH_TOP
from engine.scrabble.position import Move, Position, Situation
from engine.scrabble.rules import after_move, checked_move, effect_of
from engine.scrabble.search import DealResult, Endgame, Searcher
from engine.scrabble.sim import MAX_CANDIDATES, SimSettings, Simulator, warn_if_clairvoyant
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.tiles import TileSet
from rackmill.scrabble.analysis_results import Analysis, AnalyzedMove, GameReview
from rackmill.scrabble.options import AnalysisOptions, GameAnalysis, PositionAnalysis, TurnAnalysis
from rackmill.scrabble.reviewing import review_game
from rackmill.scrabble.stored_game import GameFinder, StoredGame, read_gcg_game
from rackmill.signatures import checks_types, method_takes
from schemas.scrabble.games import open_games
from workers.scrabble import positions
from workers.scrabble.lexicon_choice import choose_lexicon
from workers.scrabble.luck import open_judge
from workers.scrabble.nets import open_net

_MAX_SIM_THREADS = 64  # a round has at most 256 deals to share out
_PRE_ENDGAME_NODES, _PRE_ENDGAME_DEALS = 2000, 100

Listed = dict[Move, AnalyzedMove]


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
        self._lexicon_was_named = lexicon is not None

    @classmethod
    @checks_types
    def of_dataset(
        cls, dataset: FilePath, *, model: FilePath | None = None, any_lexicon: bool = False
    ) -> "Analyzer":
        """Make an analyzer for the lexicon that a dataset's games were played in."""
        analyzer = cls.__new__(cls)
        analyzer._use(Lexicon(open_games(dataset).read_assets()), model, any_lexicon)
        analyzer._lexicon_was_named = True
        return analyzer

    def _use(self, lexicon: Lexicon, model: FilePath | None, any_lexicon: bool) -> None:
        self._lexicon, self._searcher = lexicon, Searcher(lexicon)
        self._adviser, self._native_net = None, None
        self._other_outputs: Sequence[str] = ()
        self._games: GameFinder | None = None
        if model is not None:
            net = open_net(os.fspath(model), lexicon, any_lexicon)
            if net.model:
                net = net._replace(model=net.model.with_every_output())
            self._native_net = net.native
            self._other_outputs = net.model.interface.needed_outputs[2:] if net.model else ()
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
        position = self._parse(options.cgp)
        warn_if_clairvoyant(position, options.opponent_racks)
        if self._adviser and position.bag:
            warnings.warn("a CGP lacks the last move, so the net sees none", stacklevel=3)
        return self._analyze(options.cgp, Situation(position), options)

    @method_takes(TurnAnalysis)
    def analyze_turn(self, options: TurnAnalysis) -> Analysis:
        """Analyze a turn of a stored game, where a net also sees the moves that came before."""
        return self._analyze_turn(
            self._stored(options.dataset, options.game), options.turn, options
        )

    @method_takes(GameAnalysis)
    def analyze_game(self, options: GameAnalysis) -> GameReview:
        """Compare each move of a game, in a dataset or a GCG file, with the best one."""
        if Path(options.source).is_file():
            stored = read_gcg_game(
                Path(options.source), options.game, self._lexicon, self._lexicon_was_named
            )
        else:
            stored = self._stored(options.source, options.game)
        judge = self._native_net or open_judge(None, self._lexicon).native
        return review_game(stored, self._analyze_turn, options, self._adviser is not None, judge)

    @checks_types
    def position(self, cgp: str) -> positions.Position:
        """Make a position, whose moves can be listed and played."""
        return positions.Position(self._lexicon, self._searcher, Situation(self._parse(cgp)))

    @checks_types
    def stored_position(self, dataset: FilePath, game: int, turn: int) -> positions.Position:
        """Make the position before a turn of a stored game."""
        situation = self._stored(dataset, game).situation(turn)
        return positions.Position(self._lexicon, self._searcher, situation)

    def _parse(self, cgp: str) -> Position:
        try:
            check_lexicon_name(cgp, self._lexicon.name, self._lexicon_was_named)
            return parse_cgp(cgp, self._lexicon.tiles)
        except InputError as error:
            raise PositionError(str(error)) from None

    def _stored(self, location: FilePath, game: int) -> StoredGame:
        dataset = open_games(location)
        if not (self._games and self._games.dataset.manifest == dataset.manifest):
            self._games = GameFinder(dataset)
        stored, entries = self._games.game(game), dataset.manifest.assets
        if any(entries[role].identity != ours for role, ours in self._lexicon.identity.items()):
            raise RackmillError(f"{location} has another lexicon; use Analyzer.of_dataset")
        return stored

    def _analyze_turn(self, stored: StoredGame, turn: int, options: AnalysisOptions) -> Analysis:
        return self._analyze(stored.cgp(turn), stored.situation(turn), options, stored.played(turn))

    def _analyze(
        self, cgp: str, situation: Situation, options: AnalysisOptions, played: Move | None = None
    ) -> Analysis:
        position, best = situation.position, None
        if options.solve:
            best = self._solve(position, options)
            others = (m for m in self._searcher.moves(position, options.top) if m != best.move)
            listed = {move: _public(move) for move in [best.move, *others][: options.top]}
        else:
            listed = self._top_moves(situation, options)
        # If a named move equals a listed one but is written differently, use the listed form.
        effect = partial(effect_of, self._lexicon.tiles, position)
        forms = {effect(move): move for move in listed} if options.moves or played else {}
        named = [forms.setdefault(effect(m), m) for m in self._named(position, options.moves or ())]
        shown = {*listed, *named}
        named += [played := forms.setdefault(effect(played), played)] if played else []
        listed |= self._judged(situation, [move for move in named if move not in listed])

        if best:
            for move in dict.fromkeys([best.move, *named]):
                end = best if move == best.move else self._solve_after(situation, move, options)
                listed[move] = replace(listed[move], value=end.value, proved=not end.cut_short)
        elif options.sim_plies:
            listed = self._simulate(position, listed, options)
        elif options.pre_endgame:
            listed = self._search_pre_endgame(position, listed, options)
        if played in listed and played:
            listed[played] = replace(listed[played], played=True)
        return Analysis(
            cgp=cgp,
            moves=[public for move, public in listed.items() if move in shown],
            value=best.value if best else None,
            proved=not best.cut_short if best else None,
            played=listed.get(played) if played else None,
        )

    def _top_moves(self, situation: Situation, options: AnalysisOptions) -> Listed:
        top, advice = options.top or (MAX_CANDIDATES if options.sim_plies else None), []
        if self._adviser and (options.sim_plies or options.pre_endgame):
            advice = self._adviser.candidates(situation, top)
        elif self._adviser:
            advice = self._adviser.rank(situation, top and max(top, MATCH_TOP))[:top]
        return {each.move: self._with_advice(each) for each in advice} or {
            move: _public(move) for move in self._searcher.moves(situation.position, top)
        }

    def _named(self, position: Position, texts: Sequence[str]) -> Iterator[Move]:
        for text in [texts] if isinstance(texts, str) else texts:
            try:
                yield checked_move(self._lexicon, position, text)
            except InputError as error:
                raise PositionError(f"{text[:40]} cannot be played: {error}") from None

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

    def _solve(self, position: Position, options: AnalysisOptions) -> Endgame:
        if position.bag:
            cure = "--pre-endgame" if position.bag <= core.MAX_PRE_ENDGAME_BAG else "--sim-plies"
            raise PositionError(f"only a position with an empty bag can be solved; use {cure}")
        return self._searcher.solve(position, options.nodes)

    def _solve_after(self, situation: Situation, move: Move, options: AnalysisOptions) -> Endgame:
        """Finds the mover's change in spread, if both play their best after this move."""
        (after, *_), is_over = after_move(self._lexicon.tiles, situation, move, seed=0)
        (ours, theirs), (theirs_after, ours_after) = situation.position.scores, after.scores
        gain = ours_after - theirs_after - (ours - theirs)
        if is_over:
            return Endgame(move, gain, cut_short=False)
        reply = self._searcher.solve(after, options.nodes)
        return Endgame(move, gain - reply.value, reply.cut_short)

    def _simulate(self, position: Position, listed: Listed, options: AnalysisOptions) -> Listed:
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
            settings = settings.with_net(is_native=self._native_net is not None)
        elif options.model_use:
            raise RackmillError("--model-use needs --model")
        if options.win_table:
            settings.check_uses_win_table()
        threads = min(options.workers or usable_cores(), _MAX_SIM_THREADS)
        wins = WinTable.load(options.win_table, self._lexicon.tiles)
        simulator = Simulator(self._lexicon, wins, threads, self._native_net)
        return {
            each.move: replace(
                listed[each.move],
                win=each.win,
                win_se=each.win_se,
                sim_equity=each.equity,
                sim_equity_se=each.equity_se,
                iterations=each.iterations,
            )
            for each in simulator.run(position, settings, options.seed or 0, candidates=[*listed])
        }

    def _search_pre_endgame(
        self, position: Position, listed: Listed, options: AnalysisOptions
    ) -> Listed:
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
        searched = {
            move: _with_results(
                public, move, self._searcher.pre_endgame(seen, move, *limits), tiles
            )
            for move, public in listed.items()
        }
        return dict(sorted(searched.items(), key=lambda item: -(item[1].win or 0)))


def _public(move: Move) -> AnalyzedMove:
    return AnalyzedMove(move=move.text, score=move.score, equity=move.equity)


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
