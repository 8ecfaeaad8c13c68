"""Runs another program's chess engine, and holds it to the rules and to a time limit."""

import hashlib
import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple, Self

from engine.chess.board import Board
from engine.chess.players import UciPlayer
from engine.errors import InputError, check_range

CENTIPAWNS_A_LOGIT = 272  # as Lichess turns a score into a chance
_MATE = 10_000  # in centipawns, less the moves that it takes
_DEBIANS_GAMES = "/usr/games"  # which is not on every user's path
_LONGEST_LINE = 1 << 16
# Kills its process group once its input closes, as it does however this process ends.
_WATCHDOG = ("/bin/sh", "-c", "read line; kill -9 0")
_WRITTEN_FILE = re.compile("log|debug|learn|experience|hash", re.IGNORECASE)  # by option name


class Search(NamedTuple):
    move: str
    centipawns: int | None  # for the mover, if the engine said


def find_program(name: str) -> str | None:
    path = os.pathsep.join([os.environ.get("PATH", ""), _DEBIANS_GAMES])
    return shutil.which(str(Path(name).expanduser()) if name.startswith("~") else name, path=path)


@lru_cache(maxsize=16)
def _file_hash(path: str, *_version: int) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_setting(name: str, value: str, declaration: str) -> None:
    """Engines ignore a value that they cannot take, and say nothing."""
    if " type check" in declaration and value not in ("true", "false"):
        raise InputError(f"{name} must be true or false, not '{value}'")
    if span := re.search(r" min (-?\d+) max (-?\d+)", declaration):
        if not re.fullmatch(r"-?[0-9]{1,18}", value):
            raise InputError(f"{name} must be a whole number, not '{value}'")
        check_range(name, int(value), int(span[1]), int(span[2]))
    choices = declaration.partition(" type combo")[2].split(" var ")[1:]
    if choices and value.lower() not in map(str.lower, choices):
        raise InputError(f"{name} must be one of {', '.join(choices)}, not '{value}'")


class UciEngine:
    """The program runs inside a `with` block, and neither it nor its children outlive us."""

    def __init__(self, player: UciPlayer) -> None:
        self._player, self._name = player, f"the engine {player.model}"
        self._lines: SimpleQueue[str | None] = SimpleQueue()

    def __enter__(self) -> Self:
        if not (program := find_program(self._player.model)):
            raise InputError(
                f"there is no program {self._player.model}; install it, give its path, or run this "
                "in the folder that the path starts from"
            )
        self._program, pipe = program, subprocess.PIPE
        with ExitStack() as stack:
            watchdog = stack.enter_context(subprocess.Popen(_WATCHDOG, stdin=pipe, process_group=0))
            try:
                self._process = subprocess.Popen(
                    [program],
                    stdin=pipe,
                    stdout=pipe,
                    stderr=subprocess.STDOUT,
                    process_group=watchdog.pid,
                )
            except OSError as error:
                raise InputError(f"cannot start {self._name}: {error.strerror}") from None
            stack.callback(self._stop)
            threading.Thread(target=self._listen, daemon=True).start()
            self._greet()
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def digest(self) -> str:
        """A hash of the name that it gives, of its program, and of the files that options name."""
        named = [value for name, value in self._player.options if not _WRITTEN_FILE.search(name)]
        parts = [self.own_name]
        for file in map(Path, [self._program, *named]):
            with suppress(OSError):  # a value may be too long for a path
                if file.is_file():
                    about = file.stat()
                    parts.append(_file_hash(str(file.absolute()), about.st_size, about.st_ctime_ns))
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()

    def forget(self) -> None:
        """Makes the next search independent of the earlier ones."""
        self._send("ucinewgame", "isready")
        list(self._lines_until("readyok"))

    def search(self, board: Board) -> Search:
        limits = {"depth": self._player.depth, "nodes": self._player.nodes}
        go = " ".join(["go", *(f"{name} {limit}" for name, limit in limits.items() if limit)])
        moves = f" moves {' '.join(board.moves)}" if board.moves else ""
        self._send(f"position fen {board.start}{moves}", go)
        centipawns = None
        for line in self._lines_until("bestmove"):
            if found := re.search(r"\bscore (cp|mate) (-?\d{1,6})", line):
                number = int(found[2])
                centipawns = (
                    number if found[1] == "cp" else (_MATE if number > 0 else -_MATE) - number
                )
        named = [*line.split(), "nothing"][1]
        try:
            return Search(board.read(named), centipawns)
        except InputError:
            raise InputError(
                f"{self._name} played {named[:20]}, which is illegal in {board.fen}"
            ) from None

    def _stop(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin is not None
            self._process.stdin.close()

    def _greet(self) -> None:
        self._send("uci")
        lines = list(self._lines_until("uciok"))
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
            self._send(f"setoption name {known[key][1]} value {value}")
        self.forget()

    def _send(self, *commands: str) -> None:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):  # its death is reported when it does not answer
            self._process.stdin.write("".join(f"{each}\n" for each in commands).encode())
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as output:
            while line := output.readline(_LONGEST_LINE):
                self._lines.put(line.decode(errors="replace").strip())
        self._lines.put(None)

    def _lines_until(self, word: str) -> Iterator[str]:
        """Yields its lines, up to and including the one that begins with `word`."""
        deadline, last = time.monotonic() + self._player.timeout, ""
        with suppress(Empty):
            while (left := deadline - time.monotonic()) > 0:
                if (line := self._lines.get(timeout=left)) is None:
                    raise InputError(f"{self._name} ended before it said '{word}'{last}")
                last = f"; its last words were {line[:200]!r}" if line else last
                yield line
                if line.split()[:1] == [word]:
                    return
        raise InputError(
            f"{self._name} did not say '{word}' within {self._player.timeout:g} s; "
            "if it is only slow, add timeout=SECONDS to the player"
        )
