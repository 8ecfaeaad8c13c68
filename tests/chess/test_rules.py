"""Moves, notation and endings, against perft suites and python-chess."""

import re

import chess
import pytest

from engine.chess.board import Board
from engine.chess.native import core
from engine.errors import InputError
from tests.chess.support import random_boards


def perft_cases(reference):
    folder = reference / "chess/perft"
    for line in (folder / "perft.epd").read_text().splitlines():
        for depth, leaves in re.findall(r"D(\d+) (\d+)", line):
            yield line.split(";")[0], int(depth), int(leaves)
    for line in (folder / "tricky.perft").read_text().splitlines():
        if line.startswith("epd "):
            fen = line.removeprefix("epd ")
        elif line.startswith("perft "):
            yield fen, *map(int, line.split()[1:])


@pytest.mark.parametrize("most", [3e6, pytest.param(2e8, marks=pytest.mark.slow)])
def test_both_perft_suites(reference, most):
    cases = list(perft_cases(reference))
    variant = {
        fen for fen, _, _ in cases if chess.Board(fen, chess960=True).has_chess960_castling_rights()
    }
    assert len(variant) == 6  # Chess960 is another game
    cases = [case for case in cases if case[2] <= most and case[0] not in variant]
    assert len({fen for fen, _, _ in cases}) > 150
    assert [case for case in cases if core.perft(*case[:2]) != case[2]] == []


def test_random_games_agree_with_the_oracle():
    for theirs in random_boards(25):
        if theirs.ply() == 1:
            ours = Board()
        ours.play(theirs.peek().uci())
        assert ours.fen == theirs.fen()
        sans = {move.uci(): theirs.san(move) for move in theirs.legal_moves}
        assert {move: ours.san(move) for move in ours.legal_moves} == sans
        assert [ours.read(san) for san in sans.values()] == list(sans)
        is_drawn = theirs.is_repetition() or theirs.is_fifty_moves()
        assert bool(ours.ending) == (theirs.is_game_over() or is_drawn)


@pytest.mark.parametrize(
    ("fen", "moves", "ending", "result"),
    [
        (None, "f2f3 e7e5 g2g4 d8h4", "checkmate", "0-1"),
        ("7k/8/6K1/8/8/8/5Q2/8 w - -", "f2f7", "stalemate", "1/2-1/2"),
        (None, "g1f3 g8f6 f3g1 f6g8 " * 2, "threefold repetition", "1/2-1/2"),
        ("7k/8/8/8/8/8/R7/K7 w - - 99 80", "a2b2", "fifty moves", "1/2-1/2"),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "a1a8", "checkmate", "1-0"),
        ("7k/8/8/8/8/8/r7/KN6 w - -", "a1a2", "insufficient material", "1/2-1/2"),
        ("5b1k/8/8/8/8/8/r7/K1B5 w - -", "a1a2", "insufficient material", "1/2-1/2"),
        ("4b2k/8/8/8/8/8/r7/K1B5 w - -", "a1a2", "", "*"),
        # The first time, the kings could still castle, so it was another position.
        ("4k2r/8/8/8/8/8/8/4K2R w Kk -", "h1h2 h8h7 h2h1 h7h8 " * 2, "", "*"),
    ],
)
def test_endings(fen, moves, ending, result):
    board = Board(fen, moves.split())
    assert (board.ending, board.result) == (ending, result)
    assert not board.before(-1).ending


def test_castling_is_read_in_every_spelling_and_written_in_one():
    board = Board("r3k2r/8/8/8/8/8/8/R3K2R w KQkq -")
    assert {board.read(each) for each in ("e1h1", "e1g1", "O-O", "0-0", "o-o+")} == {"e1g1"}
    assert Board(board.fen, ["e1a1", "e8h8"]).moves == ["e1c1", "e8g8"]


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("8/8/8 w - -", "8 ranks"),
        ("8/8/8/8/8/8/8/K7 w - -", "one king"),
        ("P6k/8/8/8/8/8/8/K7 w - -", "back rank"),
        ("R6k/8/8/8/8/8/8/K7 w - -", "not to move is in check"),
        ("7k/8/8/8/8/8/8/K7", "who is to move"),
        ("7k/8/8/8/8/8/8/K7 w HAha -", "castling"),
        ("7k/8/8/8/8/8/8/K7 w - - -5 1", "two counts"),
    ],
)
def test_a_bad_fen_is_explained(fen, cause):
    with pytest.raises(InputError, match=cause):
        Board(fen)


def test_an_illegal_move_leaves_the_board_as_it_was():
    board = Board()
    with pytest.raises(InputError, match="e2e5"):
        board.play("e2e5")
    assert (board.fen, board.moves) == (chess.STARTING_FEN, [])
