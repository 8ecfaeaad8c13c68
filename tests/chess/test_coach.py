"""What the coach says of a move."""

from collections import Counter

import numpy as np
import pytest

from engine.chess.board import Board
from engine.chess.features import Conditions, board_features
from engine.chess.players import STARTER, UciPlayer
from rackmill.chess.coach import comment_on
from rackmill.chess.judgements import DEPTH, NODES, Analyst, Judgement
from rackmill.chess.material import pieces_on
from rackmill.chess.verdicts import label_and_fault
from workers.chess.nets import open_net

ANALYST = Analyst(UciPlayer(model="stockfish", depth=12, nodes=150_000))


@pytest.fixture(scope="module")
def judge():
    return open_net(STARTER).evaluator(on_gpu=False)


def board_of(moves, fen=None):
    board = Board(fen)
    for move in moves.split():
        board.play(board.read(move))
    return board


@pytest.mark.parametrize(
    ("fen", "move", "fault"),
    [
        (
            "r1bqk2r/pppp1ppp/2n5/4p2Q/2B1P3/8/PPPP1PPP/RNB1K1NR w KQkq - 4 4",
            "Nf3",
            "misses mate in 1",
        ),
        (
            "rnbqkb1r/pppp1ppp/5n2/4p3/4P3/2N5/PPPP1PPP/2BQKBNR w Kkq - 2 3",
            "Qh5",
            "loses the queen",
        ),
        ("6k1/5pp1/7p/8/8/8/5PPP/2Q2RK1 w - - 0 30", "Qxh6", "loses the queen"),
        ("2q2rk1/5ppp/8/8/8/7P/5PP1/6K1 b - - 0 30", "Qxh3", "loses the queen"),
        ("r5k1/5ppp/8/8/8/1q6/5PPP/6K1 w - - 0 30", "Kh1", "allows mate in 1"),
    ],
)
def test_a_mate_or_a_piece_is_named_however_lopsided_the_game_is(judge, fen, move, fault):
    verdict = comment_on(board_of(move, fen), 1500, judge, ANALYST).verdict
    assert (verdict.label in ("mistake", "blunder"), verdict.fault) == (True, fault)
    assert verdict.best.san != move


def test_a_win_that_takes_a_deep_search_to_see_is_not_thrown_away_unremarked(judge):
    game = board_of("b5", "3r2k1/p3n1p1/1p5p/2q1p3/2P1B1R1/2Q1P3/P5PP/3r1RK1 b - - 5 28")
    analyst = Analyst(UciPlayer(model="stockfish", depth=DEPTH, nodes=NODES))
    verdict = comment_on(game, 1500, judge, analyst).verdict
    assert (verdict.label, verdict.best.san, verdict.trap) == ("blunder", "R8d3", None)


@pytest.mark.parametrize(
    ("fen", "move"),
    [
        # A pawn fork follows, but the score falls by only a pawn.
        ("r3k2r/2p1q1pp/p2bp3/5pP1/3P4/3KPN1P/PPP5/R1BQ3R w kq - 1 21", "h4"),
        # The best line gives up as much.
        ("r2q1rk1/ppb3pp/2p5/3p3b/NP1Pn2N/PQ5P/3B1PP1/R4RK1 w - - 2 18", "Nf3"),
    ],
)
def test_a_piece_that_is_lost_in_a_decided_game_is_named(judge, fen, move):
    analyst = Analyst(UciPlayer(model="stockfish", depth=DEPTH, nodes=NODES))
    verdict = comment_on(board_of(move, fen), 1500, judge, analyst).verdict
    assert (verdict.label, verdict.fault) == ("mistake", "loses a knight")


def test_a_promotion_is_not_called_the_loss_of_a_queen(judge):
    game = board_of("Kb5", "8/8/8/2k3P1/8/8/8/7K b - - 0 50")
    before = Judgement(0.5, 0, None, "c5d6", pieces_on(game))
    after = Judgement(0.99, 900, None, "g5g6", Counter("kKQ"))
    found = label_and_fault(ANALYST, game.before(-1), "c5b5", before, after)
    assert found == ("blunder", "lets a pawn promote")


def test_trades_and_a_sacrifice_that_mates_are_no_faults(judge):
    game = board_of("e4 e5 Nf3 Nc6 Bb5 a6 Bxc6 dxc6")
    mate = board_of("Qg8+ Rxg8 Nf7#", "r4r1k/6pp/7N/3Q4/8/8/8/6K1 w - - 0 1")
    boards = [game.before(7), game, mate.before(1), mate]
    verdicts = [comment_on(board, 1500, judge, ANALYST).verdict for board in boards]
    assert [(each.label in ("best", "good"), each.fault) for each in verdicts] == [(True, None)] * 4


def test_the_moves_on_either_side_of_a_position_agree_on_its_chances(judge):
    game = board_of("e4 e5 Nf3 Qh4 Nxh4")
    ours, theirs = (comment_on(game.before(plies), 1500, judge, ANALYST) for plies in (3, 4))
    assert ours.verdict.after == pytest.approx(1 - theirs.verdict.before)
    assert ours.after == pytest.approx(1 - theirs.before, abs=1e-5)
    assert (theirs.verdict.label, theirs.verdict.fault) == ("blunder", "loses the queen")


def test_a_repetition_is_a_draw_only_if_the_game_ended_there(judge):
    game = board_of("Qd2 Kf8 Qc1 Kg8 " * 2, "6k1/5pp1/7p/8/8/8/5PPP/2Q3K1 w - - 0 30")
    claimed, unclaimed = (
        comment_on(game, 1500, judge, ANALYST, on).verdict for on in (False, True)
    )
    assert claimed.after == 0.5
    assert unclaimed.after < 0.3


def test_a_trap_is_a_sound_move_to_which_likely_replies_are_blunders():
    def forecast_of(features):
        _, listed = board_features([threat.before(-1)] * 2 + [threat], [Conditions()] * 3)
        shares = {"g8f6": 0.4, "g7g6": 0.5}
        width = features.moves.shape[1]
        policy = [
            [shares.get(move, 0.001) for move in [*each, *[""] * width][:width]] for each in listed
        ]
        return np.array(policy), np.full((3, 3), 1 / 3)

    threat = Board(moves=["e2e4", "e7e5", "f1c4", "b8c6", "d1h5"])
    verdict = comment_on(threat, 1000, forecast_of, ANALYST).verdict
    assert verdict.label == "good"
    assert ([reply.san for reply in verdict.trap.replies], verdict.trap.share) == (["Nf6"], 0.4)
