"""CGP, a position on one line: `board racks scores zeros [operations]`."""

import re
import unicodedata
import warnings
from collections import Counter

from engine.errors import InputError, explained
from engine.scrabble.native import core
from engine.scrabble.position import (
    BOARD_SIZE,
    RACK_SIZE,
    SCORELESS_LIMIT,
    SQUARES,
    Position,
    square_name,
)
from engine.scrabble.words.tiles import BLANK, BLANK_FLAG, TileSet

_CENTRE = SQUARES // 2


# The CGP operations that select a variant, each with the values that this engine supports.
_SUPPORTED = {"var": ("classic",), "bdn": ("CrosswordGame", "standard15"), "bb": ("50",)}


def cgp_operations(text: str) -> dict[str, str]:
    """Parses a CGP's operations, in Macondo's form (`lex NWL23;`) or MAGPIE's (`-lex NWL23`)."""
    listed = re.split(r";|(?<!\S)(?<!lm )-(?=[A-Za-z])", "".join(text.split(maxsplit=4)[4:]))
    pairs = [(words[0], " ".join(words[1:])) for words in map(str.split, listed) if words]
    last_moves = [pair for pair in pairs if pair[0] == "lm"]  # these are listed newest first
    return dict(pairs + last_moves[:1])


def check_lexicon_name(text: str, in_use: str, was_named: bool) -> None:
    if (named := cgp_operations(text).get("lex", in_use)) != in_use:
        if not was_named:
            raise InputError(
                f"the position is for {named}: add --lexicon {named}.kwg, --lexicon DATASET or "
                "--lexicon builtin"
            )
        # Files get renamed, so a lexicon that the user named only causes a warning.
        warnings.warn(f"a position for {named} is analyzed in {in_use}", stacklevel=4)


def parse_cgp(text: str, tiles: TileSet) -> Position:
    """Parses a CGP. Raises if no game could reach it, but allows phonies and partial racks."""
    fields = unicodedata.normalize("NFC", text).split(maxsplit=4)
    if len(fields) < 4 or not "".join(fields[:4]).isprintable():
        raise InputError("a CGP has a board, racks, scores and a count of scoreless turns")
    for name, value in cgp_operations(text).items():
        if name.count("/") == BOARD_SIZE - 1:
            raise InputError("it holds two positions; put each on its own line")
        if value.lower() not in map(str.lower, played := _SUPPORTED.get(name, (value,))):
            raise InputError(f"'{name} {value}' is another game; only {played[0]} is played")
    board = _parse_board(fields[0], tiles)
    mover, opponent = _parse_racks(fields[1], tiles)
    scores = re.fullmatch(r"(-?\d{1,4})/(-?\d{1,4})", fields[2])
    if not scores:
        raise InputError(f"the scores must look like 120/98, not '{fields[2][:20]}'")
    if fields[3] not in map(str, range(SCORELESS_LIMIT)):
        raise InputError(f"the count of scoreless turns must be 0 to 5, not '{fields[3][:20]}'")

    unseen = unseen_tiles(board, mover + opponent, tiles) + opponent
    if not unseen:
        raise InputError("the game is over: the opponent has no tiles")
    if len(unseen) <= RACK_SIZE:
        opponent = bytes(sorted(unseen))
    bag = max(len(unseen) - RACK_SIZE, 0)
    return Position(board, (mover, opponent), (int(scores[1]), int(scores[2])), int(fields[3]), bag)


def format_cgp(position: Position, tiles: TileSet, lexicon: str | None = None) -> str:
    text = core.cgp_text(tiles.native, position)
    return f"{text} lex {lexicon};" if lexicon else text


def _parse_board(text: str, tiles: TileSet) -> bytes:
    rows = text.split("/")
    if len(rows) != BOARD_SIZE:
        raise InputError(f"the board has {len(rows)} rows, not 15")
    board = b""
    for number, row in enumerate(rows, start=1):
        with explained(f"row {number}"):
            if "?" in row:
                raise InputError("a blank on the board is written as its letter in lower case")
            squares = b"".join(
                bytes(int(gap)) if gap else tiles.read(letters)
                for gap, letters in re.findall(r"([0-9]{1,2})|([^0-9]+)", row)
            )
            if len(squares) != BOARD_SIZE:
                raise InputError(f"it has {len(squares)} squares, not 15")
        board += squares
    _check_joined(board)
    return board


def _check_joined(board: bytes) -> None:
    unreached = {divmod(index, BOARD_SIZE) for index, tile in enumerate(board) if tile}
    if len(unreached) == 1:
        raise InputError("the board holds a single tile, which no move could have left")
    frontier = [divmod(_CENTRE, BOARD_SIZE)]
    while frontier:
        row, column = square = frontier.pop()
        if square in unreached:
            unreached.remove(square)
            frontier += [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]
    if unreached:
        row, column = min(unreached)
        name = square_name(row * BOARD_SIZE + column)
        raise InputError(f"the tile on {name} is not joined to the centre")


def _parse_racks(text: str, tiles: TileSet) -> tuple[bytes, bytes]:
    if text.count("/") != 1:
        raise InputError(f"the racks must look like AEINRST/ or AB/CD, not '{text[:30]}'")
    with explained("racks"):
        mover, opponent = (bytes(sorted(tiles.read(rack))) for rack in text.split("/"))
    if any(code & BLANK_FLAG for code in mover + opponent):
        raise InputError("racks are written in capitals, with ? for a blank")
    if max(len(mover), len(opponent)) > RACK_SIZE:
        raise InputError("a rack holds at most 7 tiles")
    if not mover:
        raise InputError("the player to move has no tiles")
    return mover, opponent


def unseen_tiles(board: bytes, racks: bytes, tiles: TileSet) -> bytes:
    left = Counter({code: kind.copies for code, kind in enumerate(tiles.kinds)})
    left.subtract(BLANK if code & BLANK_FLAG else code for code in board if code)
    left.subtract(racks)
    for code, kind in enumerate(tiles.kinds):
        if left[code] < 0:
            raise InputError(
                f"it holds {kind.copies - left[code]} of {kind.name}, "
                f"and the tile set has {kind.copies}"
            )
    return bytes(left.elements())
