"""Reviews a game: finds the win probability that each move lost, and each draw's luck."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from engine.errors import InputError
from engine.hashing import mixed_key
from engine.scrabble.luck import luck_of_turns
from engine.scrabble.native_net import NativeNet
from rackmill.scrabble.analysis_results import Analysis, AnalyzedMove, GameReview, TurnReview
from rackmill.scrabble.options import AnalysisOptions, GameAnalysis
from rackmill.scrabble.stored_game import StoredGame
from workers.nets.model import check_value

_PLIES, _DEALS, _ENDGAME_NODES = 2, 500, 100_000
_LUCK_RACKS = 400


def review_game(
    game: StoredGame,
    analyze: Callable[[StoredGame, int, AnalysisOptions], Analysis],
    options: GameAnalysis,
    has_net: bool,
    luck_judge: NativeNet | None,
) -> GameReview:
    endgame = AnalysisOptions(top=1, solve=True, nodes=options.nodes or _ENDGAME_NODES)
    if options.sim_plies or not has_net:
        # A fixed number of deals, so that the played move is simmed on the same ones as the best.
        plies, deals = options.sim_plies or _PLIES, options.iterations or _DEALS
        earlier = AnalysisOptions(
            top=options.top,
            sim_plies=plies,
            iterations=deals,
            seed=options.seed,
            workers=options.workers,
        )
        method = f"a {plies}-ply sim of {deals:,} deals{' with the net' if has_net else ''}"
    elif options.iterations or options.workers or options.seed is not None:
        raise InputError("with --model, --iterations, --seed and --workers need --sim-plies")
    else:
        earlier, method = AnalysisOptions(top=options.top), "the net"

    first, second = game.players
    players = (first, second) if first != second else (f"first {first}", f"second {second}")
    luck = luck_of_turns(game.lexicon, luck_judge, game.replayed, [options.seed or 0], _LUCK_RACKS)
    turns = []
    for turn, position in enumerate(game.positions[:-1]):
        review = TurnReview(
            turn=turn,
            player=players[turn % 2],
            cgp=game.cgp(turn),
            played=game.move_text(turn),
            score=game.row["score"][turn],
            luck=_if_known(luck[turn]),
        )
        if game.played(turn):
            search = earlier if position.bag else endgame
            spread = position.scores[0] - position.scores[1]
            review = _with_verdict(review, partial(analyze, game, turn), search, spread)
        turns.append(review)
    lost = [sum(each.win_lost or 0 for each in turns[seat::2]) for seat in (0, 1)]
    return GameReview(
        players=players,
        final_scores=(game.row["first_score"], game.row["second_score"]),
        method=f"{method}, and the solver once the bag is empty (~ where it ran out of nodes)",
        turns=turns,
        win_lost=(lost[0], lost[1]),
        luck=(_if_known(luck[0::2].sum()), _if_known(luck[1::2].sum())),
    )


def _if_known(luck: np.floating) -> float | None:
    return None if np.isnan(luck) else float(luck)


def _with_verdict(
    review: TurnReview,
    analyze: Callable[[AnalysisOptions], Analysis],
    search: AnalysisOptions,
    spread: int,
) -> TurnReview:
    def chance(move: AnalyzedMove) -> float:
        if move.value is not None:
            return 0.5 if spread + move.value == 0 else float(spread + move.value > 0)
        if move.win is not None:
            return move.win
        assert move.net_value is not None
        check_value("the net", move.net_value)
        return (move.net_value + 1) / 2

    def standing(move: AnalyzedMove) -> tuple[float, int]:
        return chance(move), move.value or 0

    analysis = analyze(search)
    first, played = analysis.moves[0], analysis.played
    assert played is not None
    if any((each.value, each.win, each.net_value) == (None,) * 3 for each in (first, played)):
        return replace(review, best=review.played, win_lost=0.0)  # a forced pass
    best = max(played, first, key=standing)
    if search.sim_plies and best is not played:
        # The best of several noisy estimates is biased upwards, so measure the gap on fresh deals.
        # Do not clip a negative gap, or the noise would add up over a game.
        seed = mixed_key(search.seed or 0, review.turn)
        again = analyze(replace(search, top=1, moves=[best.move], seed=seed))
        assert again.played is not None
        best, played = next(each for each in again.moves if each.move == best.move), again.played
    return replace(
        review,
        best=best.move if standing(best) > standing(played) else review.played,
        win=chance(played),
        win_lost=chance(best) - chance(played),
        spread_lost=None if played.value is None else (best.value or 0) - played.value,
        proved=first.proved and played.proved,
    )


def verdict_cells(turn: TurnReview) -> tuple[str, str, str, str]:
    """Formats a turn's table cells: the better move, win %, the loss and the luck."""
    best = "" if turn.best == turn.played else turn.best or "(not recorded)"
    mark = "~" if turn.proved is False else ""
    win = "" if turn.win is None else f"{mark}{100 * turn.win:.1f}"
    points = f"{turn.spread_lost} pts" if turn.spread_lost else ""
    lost = f"{100 * turn.win_lost:z.1f}" if turn.win_lost else points
    return best, win, lost, f"{100 * turn.luck:+z.1f}" if turn.luck else ""


def player_summary(review: GameReview, seat: int) -> str:
    luck = review.luck[seat]
    drawn = "luck not all recorded" if luck is None else f"{100 * luck:+z.1f} from luck"
    lost = f"{100 * review.win_lost[seat]:.1f} win points lost"
    return f"{review.players[seat]}: {review.final_scores[seat]} points, {lost}, {drawn}"
