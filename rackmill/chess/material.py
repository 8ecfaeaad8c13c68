"""Counts material: on the board, at the end of an engine's line, and after the captures at hand."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from engine.chess.board import Board
from engine.errors import InputError

Pieces = Counter[str]  # by their letters in a FEN

PAWNS = {"q": 9, "r": 5, "b": 3, "n": 3, "p": 1}  # what each kind is worth
_LINE_PLIES, _CAPTURE_PLIES = 8, 4  # how far each count looks ahead


def pieces_on(board: Board) -> Pieces:
    return Counter(filter(str.isalpha, board.fen.split()[0]))


def surplus(pieces: Pieces, is_white: bool) -> dict[str, int]:
    """Counts how many more of each kind a side has than the other."""
    sign = 1 if is_white else -1
    return {kind: sign * (pieces[kind.upper()] - pieces[kind]) for kind in PAWNS}


def lead(pieces: Pieces, is_white: bool) -> int:
    """Returns a side's lead, in pawns."""
    return sum(count * PAWNS[kind] for kind, count in surplus(pieces, is_white).items())


def after_line(board: Board, line: Sequence[str]) -> Pieces:
    """Plays an engine's line. A long one is cut at a quiet move, so that no trade is half done."""
    board, counts = Board(board.fen), [pieces_on(board)]
    with suppress(InputError):  # the line is unchecked
        for move in line[: _LINE_PLIES + 1]:
            board.play(move)
            counts.append(pieces_on(board))
    quiet = [before for before, after in pairwise(counts) if before == after]
    return quiet[-1] if quiet and len(line) > _LINE_PLIES else counts[-1]


def after_captures(board: Board) -> tuple[str | None, Pieces]:
    """Returns the mover's best capture, if one gains, and the pieces once the exchange is over."""
    return _exchange(Board(board.fen), None, _CAPTURE_PLIES)


def _exchange(board: Board, square: str | None, plies: int) -> tuple[str | None, Pieces]:
    """Either side may stop at any point. After the first capture, the rest are on its square."""
    best: tuple[str | None, Pieces] = None, pieces_on(board)
    for move in board.legal_moves if plies else ():
        if square in (None, move[2:4]) and "x" in board.san(move):
            _, pieces = _exchange(board.after(move), move[2:4], plies - 1)
            if lead(pieces, board.white_to_move) > lead(best[1], board.white_to_move):
                best = move, pieces
    return best
