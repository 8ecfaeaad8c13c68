"""Each of the nets' inputs, on a position made for it."""

import chess
import numpy as np
import pytest

import rackmill
from engine.chess.board import Board
from engine.chess.features import (
    GAME_FEATURES,
    MOVE_FEATURES,
    SQUARE_FEATURES,
    Conditions,
    board_features,
)
from engine.chess.native import core
from tests.chess.support import random_boards

START = chess.STARTING_FEN
LOOKERS = "3qk2r/1p6/4n2b/8/8/B2N4/6P1/R2QK3 w - -"
PINS = "4k3/4n3/2q5/1n6/B7/8/4R3/4K3 w - -"
PAWNS = "4k3/8/8/2p5/2P3P1/3P2P1/P7/4K3 w - -"
HANGING = "4k3/8/2p5/3n3p/4P3/8/8/4K2R w - -"
QUIET = "4k3/8/8/8/8/8/4P3/R3K1N1 w Q -"
SHUFFLE = f"{START} moves g1f3 g8f6 f3g1 f6g8"
EN_PASSANT = f"{START} moves e2e4 e7e6 e4e5 f7f5"
TAKEN = f"{START} moves e2e4 e7e5 g1f3 d7d5 d2d3 d5e4"
MATING = "6k1/5ppp/8/8/8/8/8/R3K3 w - -"

# The squares where the feature is not 0, each with its value unless that is 1.
SQUARE_CASES = {
    **{
        f"{side}_{kind}": (LOOKERS, square)
        for side, squares in (("own", "g2 d3 a3 a1 d1 e1"), ("their", "b7 e6 h6 h8 d8 e8"))
        for kind, square in zip(chess.PIECE_NAMES[1:], squares.split(), strict=True)
    },
    "hanging": (HANGING, "d5=.5 h5=.25"),
    "arrived": (f"{START} moves e2e4 e7e5", "e5 e4=.5"),
    "left": (f"{START} moves e2e4 e7e5", "e7 e2=.5"),
    "pinned": (PINS, "e7 b5"),
    "pinning": (PINS, "e2 a4"),
    "behind_pin": (PINS, "e8 c6"),
    "pinned_to_king": (PINS, "e7"),
    "isolated": (PAWNS, "a2 g3 g4 c5"),
    "doubled": (PAWNS, "g3 g4"),
    "backward": (PAWNS, "d3"),
    "passed": (PAWNS, "a2 g4"),
    "chained": (PAWNS, "c4 d3"),
    "moves": ("7k/8/8/8/8/8/P7/K7 w - -", "a1=.25 a2=.25 h8=.375"),
    "undefended": ("4k3/4p3/8/n7/8/8/8/K6R w - -", "a5 e8 h1"),
    "checks": ("4k3/8/8/8/1b6/8/8/4K3 w - -", "b4"),
    "may_castle": ("r3k2r/8/8/8/8/8/8/R3K2R w Kq -", "h1 a8"),
    "en_passant": (EN_PASSANT, "f6"),
}
GAME_CASES = {
    "in_check": ("4k3/8/8/8/1b6/8/8/4K3 w - -", 1),
    "own_material": (QUIET, 9 / 32),
    "their_material": (HANGING, 5 / 32),
    "lead": (HANGING, 9 / 8),
    "own_pieces": (QUIET, 3 / 8),
    "their_pieces": (QUIET, 1 / 8),
    "legal_moves": (START, 20 / 32),
    "move_number": (SHUFFLE, 3 / 32),
    "quiet_plies": (SHUFFLE, 4 / 32),
    "times_seen": (SHUFFLE, 1),
    "has_history": (SHUFFLE, 1),
    "last_was_capture": (TAKEN, 1),
    "last_took": (TAKEN, 1 / 4),
    "can_win": (HANGING, 2 / 4),
    "can_lose": ("4k3/8/8/3p4/4R3/8/8/3K4 b - - 0 1 moves e8f8", 5 / 4),
    "faces_contact_check": ("6k1/8/8/8/6nq/8/5PPP/6K1 w - -", 1),
}
# A move with its value, and one with another value.
MOVE_CASES = {
    "capture": (HANGING, "e4d5=1 e4e5=0"),
    "captured": (HANGING, "e4d5=.75 h1h5=.25"),
    "recapture": (TAKEN, "d3e4=1 f3e5=0"),
    "takes_last_mover": (f"{START} moves e2e4 d7d5", "e4d5=1 e4e5=0"),
    "en_passant": (EN_PASSANT, "e5f6=1 d2d4=0"),
    "castles": (QUIET, "e1c1=1 e1d1=0"),
    "queens": ("7k/P7/8/8/8/8/8/K7 w - -", "a7a8q=1 a7a8r=0"),
    "underpromotes": ("7k/P7/8/8/8/8/8/K7 w - -", "a7a8n=1 a7a8q=0"),
    "exchange_gain": (HANGING, "e4d5=.5 h1h5=.25"),
    "exchange_loss": (PINS, "e2e7=.5 e2e3=0"),
    "loses_exchange": (PINS, "e2e7=1 e2e3=0"),
    "attackers": (PINS, "e2e7=.5 e2e3=0"),
    "defenders": (QUIET, "a1d1=.5 a1a5=0"),
    "attacked_by_less": ("4k3/8/1p6/8/8/8/8/R3K3 w - -", "a1a5=1 a1a4=0"),
    "check": (QUIET, "a1a8=1 a1a7=0"),
    "discovered_check": ("4k3/8/8/8/8/4N3/8/K3R3 w - -", "e3c4=1 a1a2=0"),
    "mate": (MATING, "a1a8=1 a1a7=0"),
    "stalemate": ("7k/8/6K1/8/8/8/5Q2/8 w - -", "f2f7=1 f2f8=0"),
    "few_replies": ("7k/8/8/8/8/8/8/R3K3 w - -", "a1a8=.5 a1a7=0"),
    "escape": ("5k2/8/8/3p4/4R3/8/8/3K4 w - -", "e4e1=1 d1d2=0"),
    "rescues": ("5k2/8/8/3p4/4R3/8/8/3K4 w - -", "e4e1=1.25 d1d2=0"),
    "exposed": ("5k2/8/8/3p4/4R3/8/8/3K4 w - -", "d1d2=1.25 e4e1=0"),
    "exposed_too": ("5k2/8/8/3p4/2N1R3/8/8/3K4 w - -", "d1d2=.5 e4e1=0"),
    "newly_exposed": ("r3k3/8/8/8/8/N7/8/R6K w - -", "a1b1=1 h1h2=0"),
    "gain": (HANGING, "e4d5=.5 e1d1=0"),
    "loss": (PINS, "e2e7=.5 e2e3=0"),
    "shortfall": (HANGING, "e1d1=.5 e4d5=0"),
    "safest": (HANGING, "e4d5=1 h1h5=0"),
    "threat": ("4k3/8/2n5/8/8/8/8/R3K3 w - -", "a1c1=.75 a1b1=0"),
    "new_threat": ("4k3/8/2n5/8/8/8/8/R3K3 w - -", "a1c1=1 a1b1=0"),
    "fork": ("r3k3/8/8/3N4/8/8/8/4K3 w - -", "d5c7=1 d5b6=0"),
    "discovered_threat": ("n3k3/8/8/8/8/8/B7/R3K3 w - -", "a2b3=1 e1e2=0"),
    **{
        f"attacks_{kind}": (f"7k/8/8/{letter}7/8/8/8/2N4K w - -", "c1b3=1 c1d3=0")
        for kind, letter in zip(chess.PIECE_NAMES[1:6], "pnbrq", strict=True)
    },
    "attacks_last_mover": (f"{START} moves e2e4 e7e5", "g1f3=1 b1c3=0"),
    "guards": (f"{START} moves e2e4 g8f6", "b1c3=1 a2a3=0"),
    "pins": (f"{START} moves e2e4 d7d6 a2a3 b8c6", "f1b5=1 f1c4=0"),
    "unpins": (
        "4k3/8/8/8/1b6/2N5/3Q4/7K w - -",
        "d2d3=1 h1h2=0",
    ),
    "reach": (START, "g1f3=.625 g1h3=.375"),
    "mobility": (START, "e2e4=1.625 h2h3=1"),
    "their_mobility": ("r3k3/8/8/8/8/8/8/1N2K3 w - -", "b1a3=.875 b1c3=1"),
    "king_pressure": (QUIET, "a1a7=.75 a1a6=0"),
    "their_king_pressure": ("3rk3/8/8/8/8/8/8/4K3 w - -", "e1e2=.75 e1f2=0"),
    "safe_checks": ("6k1/5ppp/8/8/8/8/P7/R3K3 w - -", "a1b1=.5 e1e2=0"),
    "their_safe_checks": ("r5k1/8/8/8/8/8/5PPP/1R4K1 w - -", "b1b2=.5 g1h1=0"),
    "contact_check": ("6k1/5ppp/8/8/8/8/2B5/3Q2K1 w - -", "d1h5=1 d1e1=0"),
    "their_contact_check": ("6k1/2b5/8/7q/8/8/P4PPP/6K1 w - -", "a2a3=1 g2g3=0"),
    "king_flights": (QUIET, "a1a7=.5 a1a6=1.25"),
    "king_distance": (QUIET, "a1a7=1 e2e3=1.25"),
    "nears_king": (QUIET, "e2e4=1.5 e1d1=1"),
    "same_piece": (f"{START} moves g1f3 g8f6", "f3e5=1 b1c3=0"),
    "goes_back": (f"{START} moves g1f3 g8f6", "f3g1=1 f3e5=0"),
    "repeats": (SHUFFLE, "g1f3=1 b1c3=0"),
    "passed_pawn": (PAWNS, "a2a4=1 e1e2=0"),
    "advance": (QUIET, "e2e4=1.5 a1b1=1"),
    "distance": (QUIET, "a1a5=1 e2e3=.25"),
    "trade": (f"{START} moves e2e4 d7d5", "e4d5=1 e4e5=0"),
}
LOOKS = {
    f"{side}_{kind}_looks": (side == "own", piece)
    for side in ("own", "their")
    for piece, kind in enumerate(chess.PIECE_NAMES[1:], start=1)
}
COUNTED = {"control", "own_attackers", "their_attackers"}


def features_of(line, **conditions):
    fen, _, moves = line.partition(" moves ")
    features, (listed,) = board_features([Board(fen, moves.split())], [Conditions(**conditions)])
    return features.squares[0] / core.ONE, features.context[0], features.moves[0], listed


def values_in(text):
    return {word.partition("=")[0]: float(word.partition("=")[2] or 1) for word in text.split()}


def test_every_feature_has_a_case():
    assert {*SQUARE_CASES, *LOOKS, *COUNTED} == set(SQUARE_FEATURES)
    assert set(GAME_CASES) == set(GAME_FEATURES)
    assert set(MOVE_CASES) == set(MOVE_FEATURES[core.MOVE_NAME_BYTES :])


@pytest.mark.parametrize("name", SQUARE_CASES)
def test_a_squares_feature(name):
    line, expected = SQUARE_CASES[name]
    values = features_of(line)[0][:, SQUARE_FEATURES.index(name)]
    found = {square: v for square, v in zip(chess.SQUARE_NAMES, values, strict=True) if v}
    assert found == values_in(expected)


def test_who_looks_at_each_square_and_who_controls_it():
    squares, board = features_of(LOOKERS)[0], chess.Board(LOOKERS)
    for square, row in enumerate(squares):
        found = dict(zip(SQUARE_FEATURES, row, strict=True))
        kinds = {
            side: [board.piece_type_at(each) for each in board.attackers(side, square)]
            for side in chess.COLORS
        }
        assert {name: found[name] for name in LOOKS} == {
            name: piece in kinds[side] for name, (side, piece) in LOOKS.items()
        }
        assert 4 * found["own_attackers"] == len(kinds[chess.WHITE])
        assert 4 * found["their_attackers"] == len(kinds[chess.BLACK])
        own, theirs = (
            sum([1, 3, 3, 5, 9, 4][k - 1] ** -2 for k in each) for each in kinds.values()
        )
        share = own / (own + theirs) if own + theirs else 0.5
        assert found["control"] == pytest.approx(share, abs=1 / core.ONE)


@pytest.mark.parametrize("name", GAME_CASES)
def test_a_games_feature(name):
    line, expected = GAME_CASES[name]
    assert features_of(line)[1][GAME_FEATURES.index(name)] == expected


@pytest.mark.parametrize("name", MOVE_CASES)
def test_a_moves_fact(name):
    line, expected = MOVE_CASES[name][0], values_in(MOVE_CASES[name][1])
    _, _, rows, listed = features_of(line)
    column = rows[:, MOVE_FEATURES.index(name)] / core.ONE
    assert {move: column[listed.index(move)] for move in expected} == expected


def test_each_promotion_is_a_move_of_its_own():
    _, _, rows, listed = features_of("7k/P7/8/8/8/8/8/K7 w - -")
    names = [rows[listed.index(f"a7a8{piece}"), :4].tolist() for piece in "nbrq"]
    assert names == [[1, chess.A7, chess.A8, kind] for kind in (1, 2, 3, 4)]


def test_what_is_unknown_is_told_apart_from_every_value():
    unknown = features_of(START)[1]
    assert not unknown[len(GAME_FEATURES) :].any()
    for name in Conditions._fields:
        low, high = (features_of(START, **{name: each})[1] for each in (0, 1500))
        assert len({each.tobytes() for each in (unknown, low, high)}) == 3


def flipped(move):
    return move[0] + str(9 - int(move[1])) + move[2] + str(9 - int(move[3])) + move[4:]


def test_swapping_the_colours_and_flipping_the_board_mirrors_the_answer():
    analyzer, number = rackmill.ChessAnalyzer(), GAME_FEATURES.index("move_number")
    for theirs in random_boards(6, plies=150):
        if theirs.ply() % 9 or theirs.is_game_over():
            continue
        moves = [move.uci() for move in theirs.move_stack]
        boards = Board(moves=moves), Board(chess.Board().mirror().fen(), map(flipped, moves))
        (squares, context, rows), listed = board_features(boards, [Conditions(1200, 1900)] * 2)
        assert list(map(flipped, listed[0])) == listed[1]
        assert (squares[0] == squares[1]).all()
        assert (rows[0] == rows[1]).all()
        assert np.array_equal(*np.delete(context, number, axis=1))  # it counts Black's moves
        one, other = (analyzer.analyze(each.fen()) for each in (theirs, theirs.mirror()))
        assert [(flipped(m.move), m.probability) for m in one.moves] == [
            (m.move, m.probability) for m in other.moves
        ]
