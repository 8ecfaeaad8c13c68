"""The nets that learn chess."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from engine.chess.players import STARTERS
from engine.errors import InputError
from schemas.dataset import Dataset
from schemas.model import NetFile
from trainer.checkpoints import StoredNet
from trainer.chess.problem import ChessProblem
from trainer.problem import Problem
from trainer.teacher import Teacher
from workers.chess.nets import is_chess_net, open_net
from workers.nets.opening import short_name

starters: Sequence[str] = STARTERS
has_net = is_chess_net
problems: Sequence[Problem] = (ChessProblem(),)


def own_problem(model: object) -> Problem:
    raise InputError("a model of your own cannot learn chess; choose a preset")


def read_net(place: str) -> NetFile:
    return open_net(place).described()


def stored_net(place: str) -> StoredNet | None:
    return None


def teacher(place: str, dataset: Dataset, any_lexicon: bool) -> Teacher:
    net = open_net(place)
    reads = tuple(net.interface.inputs)
    return Teacher(short_name(place), net.identity, reads, net.teaching, net.fingerprint)


def exhibit_sections(title: str, history: Mapping[str, Any]) -> Iterable[Element]:
    return ()
