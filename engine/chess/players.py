"""Chess players: `random`, `person:elo=1500`, `net:MODEL,elo=1500` and `uci:PROGRAM,depth=5`."""

import re
from dataclasses import dataclass, field, replace

from engine.errors import InputError, check_range
from engine.players import ANY_MODEL, PlayerSpec, parse_player

STARTER = "chess-starter"
STARTERS = (STARTER, "chess-starter-1")  # newest first
USUAL_ELO, LOWEST_ELO, HIGHEST_ELO = 1500, 400, 3200
MAX_TEMPERATURE = 10
_MAX_CARE = 10
# The temperature and care at which the starter is as strong as each rating. Those from 1100 to 2000
# are checked by a tournament, and against people's errors by `benchmarks.chess_errors`.
_HABITS = {
    LOWEST_ELO: (1.6, 0.0),
    1100: (0.91, 0.0),
    1400: (0.84, 0.07),
    1700: (0.7, 0.19),
    2000: (0.4, 0.55),
    HIGHEST_ELO: (0.2, 2.0),
}
_OWN_OPTIONS = ("depth", "nodes", "timeout")


@dataclass(frozen=True, kw_only=True)
class RandomPlayer(PlayerSpec):
    NAME = "random"


@dataclass(frozen=True, kw_only=True)
class NetPlayer(PlayerSpec):
    NAME = "net"

    model: str = ANY_MODEL  # the net's location, or its hash when stored in a manifest
    elo: int | None = None  # None is USUAL_ELO in a game, and the true rating in grading
    temperature: float = 0.0
    care: float | None = None  # a move's logit falls by this much for each pawn that it loses

    def __post_init__(self) -> None:
        check_range("elo", USUAL_ELO if self.elo is None else self.elo, LOWEST_ELO, HIGHEST_ELO)
        check_range("temperature", self.temperature, 0, MAX_TEMPERATURE)
        check_range("care", self.care or 0, 0, _MAX_CARE)
        object.__setattr__(self, "care", self.care or None)  # so that a stored spec omits a 0


@dataclass(frozen=True, kw_only=True)
class Person(PlayerSpec):
    """Shorthand for a net that plays at the strength of its rating."""

    NAME = "person"

    model: str = STARTER
    elo: int = USUAL_ELO

    def __post_init__(self) -> None:
        if self.model.strip().isdecimal():
            raise InputError(f"write a rating as person:elo={self.model.strip()}")

    def player(self) -> NetPlayer:
        import numpy as np

        temperature, care = (
            round(float(np.interp(self.elo, list(_HABITS), values)), 3)
            for values in zip(*_HABITS.values(), strict=True)
        )
        return NetPlayer(model=self.model, elo=self.elo, temperature=temperature, care=care)


@dataclass(frozen=True, kw_only=True)
class UciPlayer(PlayerSpec):
    NAME = "uci"

    model: str = ANY_MODEL  # the program
    depth: int | None = None
    nodes: int | None = None
    timeout: float = field(default=60.0, compare=False)  # the seconds that an answer may take
    options: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # the engine's own

    def __post_init__(self) -> None:
        for name, most in {"depth": 200, "nodes": 10**12, "timeout": 86_400}.items():
            if (value := getattr(self, name)) is not None and not 0 < value <= most:
                raise InputError(f"{name} must be above 0 and at most {most:,}, not {value}")

    def stored(self) -> str:
        """The spec for a manifest. It omits the timeout, so that a job can resume with another."""
        own = re.sub(r",timeout=[^,]*$", "", str(self))
        return ",".join([own, *(f"{name}={value}" for name, value in self.options)])


Player = RandomPlayer | NetPlayer | UciPlayer


def read_player(text: str) -> Player:
    match name := text.partition(":")[0].strip().lower():
        case RandomPlayer.NAME:
            return parse_player(text, (RandomPlayer,))
        case NetPlayer.NAME:
            return parse_player(text, (NetPlayer,))
        case Person.NAME:
            return parse_player(text, (Person,)).player()
        case UciPlayer.NAME:
            return _read_uci_player(text)
    if name in STARTERS:
        raise InputError(f"{name} is a net and not a player; write net:{name}")
    raise InputError(
        f"player '{text}': expected random, person:elo=N, net:NET or uci:PROGRAM,depth=N"
    )


def _read_uci_player(text: str) -> UciPlayer:
    program, *settings = re.split(r",(?=[^,=/]+=)", text)
    pairs = [tuple(part.strip() for part in each.split("=", 1)) for each in settings]
    own = [f"{name.lower()}={value}" for name, value in pairs if name.lower() in _OWN_OPTIONS]
    player = parse_player(",".join([program, *own]), (UciPlayer,))
    if not (player.depth or player.nodes):
        raise InputError(f"player '{text}': give it depth=N or nodes=N")
    if not text.isprintable():
        raise InputError("a player must be written on one line")
    theirs = tuple((name, value) for name, value in pairs if name.lower() not in _OWN_OPTIONS)
    return replace(player, options=theirs)
