"""Players that users write in Python: a function from a list of positions to a move for each."""

import re
import runpy
import secrets
import sys
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import InputError, explained
from engine.move_clock import charge_elsewhere
from engine.scrabble.arena import Chooser
from engine.scrabble.players import PythonPlayer
from engine.scrabble.position import Move, Situation
from engine.scrabble.search import Searcher
from engine.scrabble.words.lexicon import Lexicon
from engine.users_code import UsersCode, described
from schemas.fingerprints import Fingerprint
from workers.scrabble.positions import Position

# A lock for each player's name, since one function may play in several matches at once.
_TURNS: dict[str, threading.Lock] = {}


@dataclass(frozen=True)
class PythonChooser:
    name: str  # the only part that a manifest stores
    code: UsersCode
    identity: str = field(default_factory=secrets.token_hex)  # unique even if names are equal
    is_remote, wants_gpu = True, False

    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint(f"the player {self.name}", self.code.digest())

    @classmethod
    def load(cls, place: str) -> "PythonChooser":
        """Runs the file in `FILE.py:NAME`, and takes the function of that name."""
        file, _, name = place.rpartition(":")
        if not Path(file).is_file():
            cause = f"there is no file {file}" if file else f"no copy of {place}'s code is kept"
            raise InputError(f"{cause}; give the function itself, or python:FILE.py:NAME")
        try:
            function = runpy.run_path(file).get(name)
        except Exception as error:
            raise InputError(f"{file} raised {described(error)}") from error
        if not callable(function):
            raise InputError(f"{file} has no function named {name}")
        return cls(_plain(f"{Path(file).with_suffix('')}.{name}"), UsersCode(function))

    def evaluator(self, on_gpu: bool | None = None) -> Chooser:
        turn, per_thread = _TURNS.setdefault(self.name, threading.Lock()), threading.local()

        def choose(lexicon: Lexicon, situations: Sequence[Situation]) -> list[Move]:
            if getattr(per_thread, "lexicon", None) is not lexicon:
                per_thread.lexicon, per_thread.searcher = lexicon, Searcher(lexicon)
            positions = [Position(lexicon, per_thread.searcher, each) for each in situations]
            with turn, explained(f"the player {self.name}"):  # its code need not be thread-safe
                moves = self._ask(positions)
                if _torch_works_elsewhere():
                    charge_elsewhere(None)
                return [each._checked(move) for each, move in zip(positions, moves, strict=True)]

        return choose

    def _ask(self, positions: list[Position]) -> list[str]:
        try:
            answer = self.code.value(list(positions))
            is_list = isinstance(answer, Iterable) and not isinstance(answer, str)
            moves = list(answer) if is_list else None
        except (Exception, SystemExit) as error:
            raise InputError(f"it raised {described(error)}") from error
        if moves is None or len(moves) != len(positions):
            raise InputError(
                f"it must return a list with a move for each of the {len(positions)} positions, "
                f"not {answer!r:.60}"
            )
        return moves


def _torch_works_elsewhere() -> bool:
    """Says whether a player may have used torch on a GPU or on other threads."""
    torch = sys.modules.get("torch")
    return bool(torch and (torch.get_num_threads() > 1 or torch.cuda.is_initialized()))


def _plain(name: str) -> str:
    """Replaces the characters that are special in a player's spec with hyphens."""
    return re.sub(r"[^\w.-]+", "-", name).strip("-.")


def as_specs(
    players: Mapping[str, object],
) -> tuple[dict[str, str], dict[str, PythonChooser]]:
    """Returns each role's spec, and the players that are functions, by the key in their spec."""
    specs, functions = {}, {}
    for role, player in players.items():
        if callable(player):
            name = _plain((code := UsersCode(player)).name)
            functions[key := f"{name}@{role}"] = PythonChooser(name, code)
            player = f"{PythonPlayer.NAME}:{key}"
        specs[role] = str(player)
    return specs, functions
