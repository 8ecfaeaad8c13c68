"""The kinds of chess player: `random`, `net:MODEL,elo=1500` and `uci:PROGRAM,depth=5`."""

import re
from dataclasses import dataclass, field, replace

from engine.errors import InputError, check_range
from engine.players import ANY_MODEL, PlayerSpec, parse_player

STARTER = "chess-starter"
USUAL_ELO, LOWEST_ELO, HIGHEST_ELO = 1500, 400, 3200
MAX_TEMPERATURE = 10
# The temperature for play against people: games vary, but rare human moves stay rare.
SPARRING_TEMPERATURE = 0.5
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

    def __post_init__(self) -> None:
        check_range("elo", USUAL_ELO if self.elo is None else self.elo, LOWEST_ELO, HIGHEST_ELO)
        check_range("temperature", self.temperature, 0, MAX_TEMPERATURE)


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
_KINDS: tuple[type[Player], ...] = RandomPlayer, NetPlayer, UciPlayer


def read_player(text: str) -> Player:
    if text.strip().lower() == STARTER:
        raise InputError(f"{STARTER} is a net and not a player; write net:{STARTER}")
    named = text.partition(":")[0].strip().lower()
    if named not in (kind.NAME for kind in _KINDS):
        raise InputError(f"player '{text}': expected random, net:NET or uci:PROGRAM,depth=N")
    if named != UciPlayer.NAME:
        return parse_player(text, _KINDS)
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
