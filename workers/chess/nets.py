"""Opens a chess net, and asks it about positions."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from numpy.typing import ArrayLike

import engine.chess
from engine.chess.board import Board
from engine.chess.features import board_features
from engine.chess.players import STARTER, STARTERS
from engine.errors import InputError, RackmillError
from schemas.chess.model import CHESS_NET
from schemas.stores.locations import is_remote
from workers.nets.model import Judge, Model
from workers.nets.opening import open_model

_BUILTIN = Path(engine.chess.__file__).with_name("builtin")


class Forecast(NamedTuple):
    moves: dict[str, float]  # each legal move's probability, likeliest first
    loss: float  # these three are the mover's chances
    draw: float
    win: float


def open_net(place: str) -> Model:
    if place.startswith("sha256:"):
        raise InputError(f"no copy of the net {place[:15]}... is kept; name it again, as net:FILE")
    if place.lower().startswith("net:") and not Path(place).exists():
        raise InputError(f"{place} is a player; the net is {place.partition(':')[2]}")
    if place.lower().endswith(".rmnet") or place.lower() == "starter":
        raise InputError(f"{place} is a net for Scrabble; the one for chess is {STARTER}")
    if place.lower() in STARTERS:
        place = str(_BUILTIN / f"{place.lower()}.onnx")
    return open_model(place, CHESS_NET)


def is_chess_net(place: str) -> bool:
    if not (is_remote(place) or Path(place).expanduser().is_file()):
        return place.lower() in STARTERS
    try:
        return bool(open_net(place).metadata)
    except RackmillError:
        return False


def forecasts(judge: Judge, boards: Sequence[Board], conditions: ArrayLike) -> list[Forecast]:
    features, listed = board_features(boards, conditions)
    policies, results = (output.tolist() for output in judge(features)[:2])
    return [
        Forecast(dict(sorted(zip(moves, policy, strict=False), key=lambda x: -x[1])), *result)
        for moves, policy, result in zip(listed, policies, results, strict=True)
    ]
