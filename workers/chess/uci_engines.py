"""Runs a UCI engine, with a time limit, and checks that its moves are legal."""

import hashlib
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from engine.chess.board import Board
from engine.chess.players import UciPlayer
from engine.errors import InputError, check_range
from workers.programs import Program, file_hash, program_path

CENTIPAWNS_A_LOGIT = 272  # the scale of Lichess's formula for win probability
_MATE = 10_000  # mate in n scores this many centipawns, minus n
_WRITTEN_FILE = re.compile("log|debug|learn|experience|hash", re.IGNORECASE)  # output options


class Search(NamedTuple):
    move: str
    centipawns: int | None = None  # for the mover, if the engine said
    mate: int | None = None  # in this many moves; negative if the mover is mated
    line: Sequence[str] = ()  # the moves that the engine expects, unchecked


def chance_of(centipawns: int) -> float:
    """Converts a score to an expected score, where a draw is worth a half."""
    return (1 + math.tanh(centipawns / CENTIPAWNS_A_LOGIT / 2)) / 2


def _with_report(found: Search, report: str) -> Search:
    """Takes the score and the line from an `info` report, unless its score is only a bound."""
    score = re.search(r"\bscore (cp|mate) (-?\d{1,6})", report)
    if not score or (re.search(r"\b(lower|upper)bound", report) and found.centipawns is not None):
        return found
    number, line = int(score[2]), report.partition(" pv ")[2].split()
    if score[1] == "cp":
        return Search(found.move, number, None, line)
    return Search(found.move, (_MATE if number > 0 else -_MATE) - number, number, line)


def _check_setting(name: str, value: str, declaration: str) -> None:
    """Raises unless the option's declaration allows the value. Engines silently ignore it."""
    if " type check" in declaration and value not in ("true", "false"):
        raise InputError(f"{name} must be true or false, not '{value}'")
    if span := re.search(r" min (-?\d+) max (-?\d+)", declaration):
        if not re.fullmatch(r"-?[0-9]{1,18}", value):
            raise InputError(f"{name} must be a whole number, not '{value}'")
        check_range(name, int(value), int(span[1]), int(span[2]))
    choices = declaration.partition(" type combo")[2].split(" var ")[1:]
    if choices and value.lower() not in map(str.lower, choices):
        raise InputError(f"{name} must be one of {', '.join(choices)}, not '{value}'")


class UciEngine(Program):
    def __init__(self, player: UciPlayer) -> None:
        self._player, self._program = player, program_path(player.model)
        super().__init__(f"the engine {player.model}", [self._program], player.timeout)

    def digest(self) -> str:
        """Hashes the engine's reported name, its executable and the input files in its options."""
        named = [value for name, value in self._player.options if not _WRITTEN_FILE.search(name)]
        parts = [self.own_name]
        for file in [self._program, *map(Path, named)]:
            with suppress(OSError):  # a value may be too long for a path
                if file.is_file():
                    parts.append(file_hash(file))
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()

    def forget(self) -> None:
        """Makes the next search independent of the earlier ones."""
        self.send("ucinewgame", "isready")
        list(self.lines_until("readyok"))

    def search(self, board: Board, among: Sequence[str] = ()) -> Search:
        """Finds the best of the moves in `among`, or else of all."""
        limits = {"depth": self._player.depth, "nodes": self._player.nodes}
        go = " ".join(["go", *(f"{name} {limit}" for name, limit in limits.items() if limit)])
        go += f" searchmoves {' '.join(among)}" if among else ""
        moves = f" moves {' '.join(board.moves)}" if board.moves else ""
        self.send(f"position fen {board.start}{moves}", go)
        found = Search("")
        for line in self.lines_until("bestmove"):
            found = _with_report(found, line)
        named = [*line.split(), "nothing"][1]
        try:
            return found._replace(move=board.read(named))
        except InputError:
            raise InputError(
                f"{self._name} played {named[:20]}, which is illegal in {board.fen}"
            ) from None

    def _greet(self) -> None:
        self.send("uci")
        lines = list(self.lines_until("uciok"))
        self.own_name = next((line for line in lines if line.startswith("id name")), "")
        listed = (re.match(r"option name (.+?) type", line) for line in lines)
        known = {found[1].lower(): found for found in listed if found}
        asked = {name.lower(): value for name, value in self._player.options}
        if "uci_elo" in asked and "uci_limitstrength" in known:
            asked.setdefault("uci_limitstrength", "true")  # or the rating would be ignored
        for key, value in asked.items():
            if key not in known:
                choices = ", ".join(["depth", "nodes", "timeout", *(x[1] for x in known.values())])
                raise InputError(f"{self._name} has no option '{key}'; choose from {choices}")
            _check_setting(known[key][1], value, declaration=known[key].string)
            self.send(f"setoption name {known[key][1]} value {value}")
        self.forget()
