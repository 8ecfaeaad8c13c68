"""Reads GCG files. `docs/importing.md` has the rule for human games."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.input_limits import GCG
from engine.scrabble.position import RACK_SIZE
from engine.text import NOT_UTF8, STRAY, is_binary, unchecked_lines

_EVENT = re.compile(r">\s*([^:]+):\s*(.*)")
_FIGURES = re.compile(r"(.*?)\s*([+-]{1,2}\d{1,4})\s+(-?\d{1,5})")
_FIGURES_AND_COMMENT = re.compile(_FIGURES.pattern + r"(?!\S)")
_PLACE = re.compile(r"\d{1,2}[A-Oa-o]|[A-Oa-o]\d{1,2}")
_OUR_DESCRIPTION = re.compile(r"Rackmill: (\d{1,3}) opening plies, the (player|opponent) starts")
_OPENING_PRAGMAS = {"#character-encoding", "#player1", "#lexicon", "#description", "#game-type"}
_OUR_GAME = {"#game-type": ["classic"], "#board-layout": ["crosswordgame", "standard15"]}
_MAX_TURNS = 1200  # no game can be longer
_UNREADABLE = "a line that cannot be read"


class Turn(NamedTuple):
    line: int
    rack: str
    place: str
    word: str  # an exchange has a dot for each tile that it does not name
    score: int

    def without_rack(self) -> "Turn":
        unnamed = re.sub(r"\[.*?\]|.", ".", self.word)
        return self._replace(rack="", word=self.word if self.place else unnamed)


class Fault(NamedTuple):
    cause: str
    detail: str
    line: int


@dataclass
class GcgGame:
    line: int  # the number of its first line
    lexicon: str | None = None
    opening_plies: int = 0
    player_starts: bool = True
    turns: list[Turn] = field(default_factory=list)
    totals: dict[str, int] = field(default_factory=dict)  # by nickname, in the order of the seats
    extras: list[int] = field(default_factory=list)  # first player's net points outside moves
    last_racks: dict[str, str] = field(default_factory=dict)
    fault: Fault | None = None

    @property
    def lead(self) -> int:
        first, second, *_ = [*self.totals.values(), 0, 0]
        return first - second

    @property
    def leftovers(self) -> str:
        return "/".join(self.last_racks.get(name, "") for name in self.totals)


def is_gcg(text: str) -> bool:
    found = re.search(r"(?im)^\W{0,80}(#player1\s|>[^:\n]+:)", text)
    return found is not None and not is_binary(text)


def read_gcg(data: bytes) -> Iterator[GcgGame]:
    """Yields each game in a file, which may hold several. An unreadable game has a `fault`."""
    game = GcgGame(line=1)
    for number, line in unchecked_lines(data, GCG):
        pragma, _, value = " ".join(line.split()).partition(" ")
        pragma = pragma.lower()
        if pragma in _OPENING_PRAGMAS and game.totals:
            yield game
            game = GcgGame(number)
        if pragma == "#lexicon":
            game.lexicon = value or None
        elif pragma in _OUR_GAME and value.lower() not in _OUR_GAME[pragma]:
            game.fault = Fault("another kind of game", line[:60], number)
        elif pragma == "#description" and (ours := _OUR_DESCRIPTION.fullmatch(value)):
            game.opening_plies, game.player_starts = int(ours[1]), ours[2] == "player"
        elif (event := _EVENT.fullmatch(line)) and not (game.fault and game.totals):
            fault = _add_event(game, number, event[1].strip().lower(), event[2])
            game.fault = game.fault or (Fault(*fault, number) if fault else None)
    if game.totals or game.fault or game.line == 1:
        yield game


def _add_event(game: GcgGame, number: int, name: str, text: str) -> tuple[str, str] | None:
    # A line of a note may look like an event. If its name is not a player's, match strictly.
    is_a_players = name in game.totals or len(game.totals) < 2
    found = (_FIGURES_AND_COMMENT.match if is_a_players else _FIGURES.fullmatch)(text[:200])
    if not found or not (words := found[1].split()):
        if name not in game.totals:
            return None  # a line of a note
        return _UNREADABLE, "expected a rack, a move, a signed score and a total"
    score = int(found[2].replace("+-", "-").replace("--", "").replace("++", "").replace("-+", "-"))
    game.totals[name] = int(found[3])
    seat, action = list(game.totals).index(name), words[-1]
    has_place = len(words) > 1 and _PLACE.fullmatch(words[-2])
    rack = "".join(words[: -2 if has_place else -1]).upper().replace("_", "?")

    if STRAY in found[1]:
        return _UNREADABLE, NOT_UTF8
    if any(map(_PLACE.fullmatch, words[:-2])):
        return _UNREADABLE, "it holds two moves"
    if action.startswith("(") and not has_place:  # a challenge, the clock, or tiles left over
        game.extras.append(-score if seat else score)
        if score < 0 and action.lower() != "(time)":
            game.last_racks[name] = action.strip("()").upper()
        return None
    if action == "--":
        if not game.turns or (len(game.turns) - 1) % 2 != seat:
            return _UNREADABLE, "it withdraws a move that the player has not just made"
        game.turns[-1] = game.turns[-1]._replace(place="", word="", score=0)
        return None
    if len(game.turns) == _MAX_TURNS:
        return _UNREADABLE, "the game has more turns than any can"
    if seat != len(game.turns) % 2:
        return "a missing or repeated turn", "it is not this player's turn"
    if has_place:
        game.turns.append(Turn(number, rack, words[-2].upper(), action, score))
    elif not action.startswith("-"):
        return _UNREADABLE, f"'{found[1][:30]}' is no move"
    elif re.fullmatch(f"-[1-{RACK_SIZE}]", action):
        game.turns.append(Turn(number, rack, "", "." * int(action[1:]), score))
    else:
        game.turns.append(Turn(number, rack, "", action[1:].upper(), score))
    return None
