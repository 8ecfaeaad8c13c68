"""A game of chess in progress."""

import re
from collections.abc import Iterable

from engine.chess.native import core
from engine.errors import InputError

START_FEN: str = core.START_FEN


class Board:
    """Takes moves in UCI. An illegal move raises InputError and leaves the board unchanged."""

    def __init__(self, start: str | None = None, moves: Iterable[str] = ()) -> None:
        self.native = core.Game(_encodable(start or START_FEN))
        self.start, self.moves = self.native.fen(), list[str]()
        for move in moves:
            self.play(move)

    def play(self, move: str) -> None:
        self.moves.append(self.native.play(_encodable(move)))

    def read(self, written: str) -> str:
        """Converts a move in SAN or UCI to UCI. Raises InputError unless it is legal."""
        return self.native.read(_encodable(written.strip()))

    def san(self, move: str) -> str:
        return self.native.san(move)

    def look_ahead(self, move: str, plies: int) -> int:
        """Returns the mover's lead in pawns after a short search. A mate is about 1,000."""
        return self.native.look_ahead(move, plies)

    def after(self, move: str) -> "Board":
        return Board(self.start, [*self.moves, move])

    def before(self, ply: int) -> "Board":
        return Board(self.start, self.moves[:ply])

    @property
    def fen(self) -> str:
        return self.native.fen()

    @property
    def diagram(self) -> list[str]:
        """The ranks from the eighth down, with a dot for an empty square."""
        return re.sub(r"\d", lambda gap: "." * int(gap[0]), self.fen.split()[0]).split("/")

    @property
    def legal_moves(self) -> list[str]:
        return self.native.legal_moves()

    @property
    def white_to_move(self) -> bool:
        return self.native.white_to_move()

    @property
    def in_check(self) -> bool:
        return self.native.in_check()

    @property
    def ending(self) -> str:
        """How the game ended, such as "checkmate", or an empty string while it goes on."""
        return self.native.ending()

    @property
    def result(self) -> str:
        if self.ending == "checkmate":
            return "0-1" if self.white_to_move else "1-0"
        return "1/2-1/2" if self.ending else "*"


def _encodable(text: str) -> str:
    if not text.replace("\t", " ").isprintable():
        raise InputError("it holds a character that cannot be printed")
    return text
