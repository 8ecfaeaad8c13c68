"""`rackmill uci`: a net as a UCI engine. It hardly searches, so it answers at once."""

import math
import re
from collections.abc import Callable, Iterable
from importlib.metadata import version

from engine.chess.board import Board
from engine.chess.features import Conditions
from engine.chess.players import HIGHEST_ELO, LOWEST_ELO, MAX_TEMPERATURE, NetPlayer, Person
from engine.errors import InputError
from workers.chess.choosers import drawn_move
from workers.chess.nets import forecasts
from workers.chess.uci_engines import CENTIPAWNS_A_LOGIT
from workers.nets.model import Judge

_NO_MOVE, _EMPTY = "0000", "<empty>"
# These options are ignored, but some clients refuse an engine that does not declare them.
_IDLE_OPTIONS = (
    "UCI_LimitStrength type check default true",
    "Move Overhead type spin default 0 min 0 max 60000",
    "Threads type spin default 1 min 1 max 1024",
    "Hash type spin default 1 min 1 max 33554432",
    "SyzygyPath type string default <empty>",
)


class Engine:
    def __init__(
        self, judge: Judge, say: Callable[[str], None], elo: int, temperature: float | None
    ) -> None:
        self._judge, self._say, self._elo, self._temperature = judge, say, elo, temperature
        self._opponent_elo: int | None = None
        self._board: Board | None = Board()
        self._shows_wdl = False
        self._base = self._increment = math.nan  # from this game's first `go` that has a clock
        self._held: str | None = None  # a move that must wait for `stop` or `ponderhit`

    def run(self, lines: Iterable[str]) -> None:
        commands: dict[str, Callable[[str], None]] = {
            "uci": self._introduce,
            "isready": lambda _: self._say("readyok"),
            "setoption": self._set_option,
            "ucinewgame": self._new_game,
            "position": self._set_position,
            "go": self._go,
            "stop": self._release,
            "ponderhit": self._release,
        }
        for line in lines:
            # UCI says to skip unknown words and parse the rest of the line.
            words = line.split()
            start = next((n for n, word in enumerate(words) if word in (*commands, "quit")), None)
            if start is None:
                continue
            if words[start] == "quit":
                return
            try:
                commands[words[start]](" ".join(words[start + 1 :]))
            except InputError as error:
                self._say(f"info string {error}")

    def _introduce(self, _: str) -> None:
        self._say(f"id name Rackmill {version('rackmill')}")
        self._say("id author the Rackmill project")
        self._say(
            f"option name UCI_Elo type spin default {self._elo} min {LOWEST_ELO} max {HIGHEST_ELO}"
        )
        self._say("option name UCI_Opponent type string default <empty>")
        temperature = _EMPTY if self._temperature is None else f"{self._temperature:g}"
        self._say(f"option name Temperature type string default {temperature}")
        self._say("option name UCI_ShowWDL type check default false")
        for option in _IDLE_OPTIONS:
            self._say(f"option name {option}")
        self._say("uciok")

    def _set_option(self, text: str) -> None:
        name, _, value = text.lower().removeprefix("name ").partition(" value")
        value = value.strip()
        if name == "uci_elo":
            self._elo = round(_number("UCI_Elo", value, LOWEST_ELO, HIGHEST_ELO))
        elif name == "temperature" and value in ("", _EMPTY):
            self._temperature = None
        elif name == "temperature":
            self._temperature = _number("Temperature", value, 0, MAX_TEMPERATURE)
        elif name == "uci_showwdl":
            self._shows_wdl = value == "true"
        elif name == "uci_opponent":  # a title, a rating, human or computer, and a name
            rating = re.match(r"\S+ ([0-9]{3,4})\b", value)
            self._opponent_elo = int(rating[1]) if rating else None

    def _new_game(self, _: str) -> None:
        self._board, self._base, self._increment = Board(), math.nan, math.nan

    def _set_position(self, text: str) -> None:
        start, _, moves = (part.strip() for part in text.partition("moves"))
        self._board = None  # if parsing fails, do not play from the previous position
        self._board = Board(
            None if start == "startpos" else start.removeprefix("fen") or "?", moves.split()
        )

    def _go(self, text: str) -> None:
        self._release("")
        self._held = self._choose(self._board, text) if self._board else _NO_MOVE
        if not {"infinite", "ponder"} & set(text.split()):
            self._release("")

    def _release(self, _: str) -> None:
        if self._held:
            self._say(f"bestmove {self._held}")
        self._held = None

    def _choose(self, board: Board, go: str) -> str:
        if not board.legal_moves:
            score = "mate 0" if board.ending == "checkmate" else self._score(win=0, draw=1)
            self._say(f"info depth 0 score {score}")
            return _NO_MOVE
        (forecast,) = forecasts(self._judge, [board], [self._conditions(board, go)])
        allowed = go.partition("searchmoves")[2].split()
        chances = {move: chance for move, chance in forecast.moves.items() if move in allowed}
        move = drawn_move(self._player(), board, chances or forecast.moves)
        win, draw = (0, 1) if board.ending else (forecast.win, forecast.draw)
        self._say(f"info depth 1 nodes 1 score {self._score(win, draw)} pv {move}")
        return move

    def _player(self) -> NetPlayer:
        if self._temperature is None:
            return Person(elo=self._elo).player()
        return NetPlayer(temperature=self._temperature)

    def _score(self, win: float, draw: float) -> str:
        expected = min(max(win + draw / 2, 0.001), 0.999)
        score = f"cp {round(CENTIPAWNS_A_LOGIT * math.log(expected / (1 - expected)))}"
        if not self._shows_wdl:
            return score
        wins, not_lost = round(1000 * win), round(1000 * (win + draw))
        return f"{score} wdl {wins} {not_lost - wins} {1000 - not_lost}"

    def _conditions(self, board: Board, go: str) -> Conditions:
        times = {
            name: int(n) / 1000
            for name, n in re.findall(r"\b([wb](?:time|inc)) (-?[0-9]{1,12})", go)
        }
        own, other = "wb" if board.white_to_move else "bw"
        clock = times.get(f"{own}time", math.nan)
        if len(board.moves) < 2 or math.isnan(self._base):
            self._base = clock
            self._increment = math.nan if math.isnan(clock) else times.get(f"{own}inc", 0)
        ratings = self._elo, self._opponent_elo or self._elo
        return Conditions(
            *ratings, clock, times.get(f"{other}time", math.nan), self._base, self._increment
        )


def _number(name: str, text: str, least: float, most: float) -> float:
    if (
        not re.fullmatch(r"[0-9]{0,6}[.,]?[0-9]{1,6}", text)
        or not least <= (number := float(text.replace(",", "."))) <= most
    ):
        raise InputError(f"{name} must be a number from {least} to {most}, so it stays as it was")
    return number
