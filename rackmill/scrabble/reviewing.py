"""Reviews a game: finds the win probability that each move lost, and each draw's luck."""

from dataclasses import replace

import numpy as np

from engine.errors import InputError
from engine.hashing import mixed_key
from engine.options import given
from engine.scrabble.luck import luck_of_turns
from engine.scrabble.position import Move, Situation
from engine.scrabble.rules import effect_of
from engine.scrabble.sim import MAX_ENUMERATED_BAG
from rackmill.scrabble.analysis_results import AnalyzedMove, GameReview, TurnReview
from rackmill.scrabble.explanations import explain
from rackmill.scrabble.move_ranking import USUAL_NODES, Ranker
from rackmill.scrabble.options import AnalysisOptions, GameAnalysis
from rackmill.scrabble.stored_game import StoredGame
from workers.nets.model import check_value
from workers.scrabble.luck import open_judge

_PLIES, _DEALS = 2, 500
_LUCK_RACKS = 400
_NODES_AN_EXPLAINING_DEAL, _MOST_EXPLAINING_DEALS = 150, 1000
_PRE_ENDGAME_SHARE = 50  # a turn's nodes are divided by this for each deal of a pre-endgame


def review_game(game: StoredGame, ranker: Ranker, options: GameAnalysis) -> GameReview:
    search, method = _search_for(ranker, options)
    first, second = game.players
    players = (first, second) if first != second else (f"first {first}", f"second {second}")
    judge = ranker.native_net or open_judge(None, game.lexicon).native
    luck = luck_of_turns(game.lexicon, judge, game.replayed, [options.seed or 0], _LUCK_RACKS)
    turns = []
    for turn in range(game.turns):
        review = TurnReview(
            turn=turn,
            player=players[turn % 2],
            cgp=game.cgp(turn),
            played=game.move_text(turn),
            score=game.row["score"][turn],
            luck=_if_known(luck[turn]),
        )
        if played := game.played(turn):
            situation = game.situation(turn)
            played = ranker.as_listed(situation.position, played)
            if situation.position.bag:
                review = _with_search(review, ranker, situation, played, search)
            else:
                nodes = ranker.nodes_for(situation, search) if options.seconds else options.nodes
                review = _with_solver(review, ranker, situation, played, nodes or USUAL_NODES)
        turns.append(review)
    lost = [sum(each.win_lost or 0 for each in turns[seat::2]) for seat in (0, 1)]
    return GameReview(
        players=players,
        final_scores=(game.row["first_score"], game.row["second_score"]),
        method=f"{method}, and the solver at the end (= where it proved a figure, ~ where not)",
        turns=turns,
        win_lost=(lost[0], lost[1]),
        luck=(_if_known(luck[0::2].sum()), _if_known(luck[1::2].sum())),
    )


def _search_for(ranker: Ranker, options: GameAnalysis) -> tuple[AnalysisOptions, str]:
    """Returns the search for the turns with tiles in the bag, and its description."""
    common = given(seed=options.seed, workers=options.workers)
    has_budget = options.nodes or options.seconds
    asks_for_sim = options.sim_plies or (options.iterations and not ranker.has_model)
    if options.seconds and (asks_for_sim or not ranker.best_net):
        raise InputError("--seconds is for best, with a native net; leave it out, or use --nodes")
    if asks_for_sim or not (ranker.has_model or ranker.best_net):
        # A fixed number of deals, so that the played move is simmed on the same ones as the best.
        plies, deals = options.sim_plies or _PLIES, options.iterations or _DEALS
        sim = AnalysisOptions(top=options.top, sim_plies=plies, iterations=deals, **common)
        with_net = " with the net" if ranker.has_model else ""
        return sim, f"a {plies}-ply sim of {deals:,} deals{with_net}"
    if ranker.best_net and (has_budget or not ranker.has_model) and not options.iterations:
        best = AnalysisOptions(top=1, nodes=options.nodes, seconds=options.seconds, **common)
        nodes = options.nodes or USUAL_NODES
        budget = f"{options.seconds:g} s" if options.seconds else f"{nodes:,} nodes"
        return best, f"best with {budget} a turn"
    if options.iterations or options.workers or options.seed is not None:
        raise InputError(
            "with --model, --iterations, --seed and --workers need --sim-plies; "
            "the last two also work with --nodes"
        )
    return AnalysisOptions(top=options.top), "the net"


def _if_known(luck: np.floating) -> float | None:
    return None if np.isnan(luck) else float(luck)


def _with_solver(
    review: TurnReview, ranker: Ranker, situation: Situation, played: Move, nodes: int
) -> TurnReview:
    options = AnalysisOptions(top=1, solve=True, nodes=nodes)
    analysis = ranker.analyze(review.cgp, situation, options, played)
    first, own, (ours, theirs) = analysis.moves[0], analysis.played, situation.position.scores
    assert own is not None
    own_spread, best_spread = (ours - theirs + (each.value or 0) for each in (own, first))
    best_spread = max(best_spread, own_spread)
    win, best_win = ((np.sign(spread).item() + 1) / 2 for spread in (own_spread, best_spread))
    return replace(
        review,
        best=first.move if best_spread > own_spread else review.played,
        win=win,
        win_lost=best_win - win,
        spread_lost=best_spread - own_spread,
        proved=first.proved and own.proved,
    )


def _with_search(
    review: TurnReview, ranker: Ranker, situation: Situation, played: Move, search: AnalysisOptions
) -> TurnReview:
    analysis = ranker.analyze(review.cgp, situation, search)
    first = analysis.moves[0]
    best = Move(first.move, first.score, first.equity)
    moves = list(dict.fromkeys([played, best]))
    found, measure = {best: first}, search
    if analysis.method in ("best", "sim_plies"):
        # The best of several noisy estimates is biased upwards, so measure the gap on fresh deals.
        measure = replace(search, seed=mixed_key(search.seed or 0, review.turn))
    if analysis.method == "best":
        measure = _measure_for_best(ranker, situation, moves, measure)
    if best != played or measure.pre_endgame or (first.win, first.net_value) == (None, None):
        found = ranker.compare(situation, moves, measure)

    lost = _chance(found[best]) - _chance(found[played])
    # Clip only an exact gap at zero. Clipping a noisy one would make its noise add up over a game.
    if analysis.method == "net" or measure.pre_endgame:
        lost = max(lost, 0)
    is_better = lost > 0
    reasons = explain(ranker.lexicon, situation, moves[: 1 + is_better], _explaining_deals(search))
    return replace(
        review,
        best=best.text if is_better else review.played,
        win=_chance(found[played]),
        win_lost=lost,
        proved=all(found[move].proved for move in moves) if measure.pre_endgame else None,
        played_explanation=reasons[0],
        best_explanation=reasons[1] if is_better else None,
    )


def _explaining_deals(search: AnalysisOptions) -> int:
    deals = search.iterations or (search.nodes or USUAL_NODES) // _NODES_AN_EXPLAINING_DEAL
    return min(max(deals, 10), _MOST_EXPLAINING_DEALS)


def _measure_for_best(
    ranker: Ranker, situation: Situation, moves: list[Move], search: AnalysisOptions
) -> AnalysisOptions:
    """Chooses the pre-endgame solver if it can try every deal, and each move empties the bag."""
    position, nodes = situation.position, ranker.nodes_for(situation, search)
    placed = (effect_of(ranker.lexicon.tiles, position, move)[0] for move in moves)
    if position.bag <= min(MAX_ENUMERATED_BAG, *map(len, placed)):
        each_deal = max(nodes // _PRE_ENDGAME_SHARE, 1)
        return AnalysisOptions(pre_endgame=True, nodes=each_deal, workers=search.workers)
    return replace(search, nodes=max(nodes // 2, 1), seconds=None)


def _chance(move: AnalyzedMove) -> float:
    if move.win is not None:
        return move.win
    assert move.net_value is not None
    check_value("the net", move.net_value)
    return (move.net_value + 1) / 2


def verdict_cells(turn: TurnReview) -> tuple[str, str, str, str]:
    """Formats a turn's table cells: the better move, win %, the loss and the luck."""
    best = "" if turn.best == turn.played else turn.best or "(not recorded)"
    mark = {True: "=", False: "~", None: ""}[turn.proved]
    win = "" if turn.win is None else f"{mark}{100 * turn.win:.1f}"
    points = f"{turn.spread_lost} pts" if turn.spread_lost else ""
    lost = f"{100 * turn.win_lost:z.1f}" if turn.win_lost else points
    return best, win, lost, f"{100 * turn.luck:+z.1f}" if turn.luck else ""


def player_summary(review: GameReview, seat: int) -> str:
    luck = review.luck[seat]
    drawn = "luck not all recorded" if luck is None else f"{100 * luck:+z.1f} from luck"
    lost = f"{100 * review.win_lost[seat]:.1f} win points lost"
    return f"{review.players[seat]}: {review.final_scores[seat]} points, {lost}, {drawn}"
