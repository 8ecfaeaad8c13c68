"""The opponent's last move, which a CGP may give as its operation `lm`."""

import re

from engine.errors import InputError, explained
from engine.scrabble.native import core
from engine.scrabble.notation.cgp import cgp_operations, format_cgp, parse_cgp
from engine.scrabble.position import RACK_SIZE, Move, Position
from engine.scrabble.rules import checked_move, split_move
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.tiles import BLANK, BLANK_FLAG


def parse_last_move(cgp: str, lexicon: Lexicon, position: Position) -> Move | None:
    """Returns the move with its score, or None if the CGP has none. Raises if it does not fit."""
    if (text := cgp_operations(cgp).get("lm")) is None:
        return None
    with explained(f"the last move '{text[:40]}'"):
        # A play that was challenged off leaves the board as a pass does.
        place, word = split_move("pass" if text.lower().startswith("challenge") else text)
        if place:
            word = re.sub(r"\((.*?)\)", lambda run: "." * len(lexicon.tiles.read(run[1])), word)
            before = _before(lexicon, position, place, word)
            return checked_move(lexicon, before, f"{place} {word}", allows_phonies=True)
        hidden = "." * int(word) if re.fullmatch("[0-9]", word) else word
        count = hidden.count(".") + len(lexicon.tiles.read(hidden.replace(".", "")))
        if word and not 1 <= count <= RACK_SIZE:
            raise InputError("an exchange is of 1 to 7 tiles")
        return Move(f"exch {'.' * count}" if count else "pass", 0)


def with_last_move(cgp: str, move: Move | None) -> str:
    return f"{cgp} lm {move.text};" if move else cgp


def _before(lexicon: Lexicon, position: Position, place: str, word: str) -> Position:
    """Takes a play off the board, and puts its tiles on the mover's rack."""
    tiles, board = lexicon.tiles, bytearray(position.board)
    squares, _ = core.squares_and_leave(tiles.native, b"", (place, word, 0, 0))
    placed = tiles.read(word.replace(".", ""))
    if bytes(board[square] for square in squares) != placed:
        raise InputError("the board has other tiles there; lower case is a blank")
    for square in squares:
        board[square] = 0
    rack = bytes(sorted(BLANK if code & BLANK_FLAG else code for code in placed))
    try:
        before = position._replace(board=bytes(board), racks=(rack, b""))
        return parse_cgp(format_cgp(before, tiles), tiles)
    except InputError:
        raise InputError(
            "no game reaches the board without its tiles; write a dot for each tile played through"
        ) from None
