"""The nets that learn Scrabble."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from engine.scrabble.players import STARTERS, is_native
from engine.scrabble.words.lexicon import Lexicon
from rackmill.scrabble.cards import exhibit_sections as exhibit_sections
from schemas.dataset import Dataset
from trainer.checkpoints import StoredNet
from trainer.problem import Problem
from trainer.scrabble.native.problem import NativeProblem, stored_native_net
from trainer.scrabble.own.problem import OwnProblem
from trainer.scrabble.transformer import TransformerProblem
from trainer.teacher import Teacher
from workers.nets.model import Judge
from workers.nets.opening import short_name
from workers.scrabble.nets import (
    OpenedNet,
    open_net,
    read_native,
    read_native_file,
    read_net as read_net,
)

starters: Sequence[str] = STARTERS
own_problem = OwnProblem
problems: Sequence[Problem] = TransformerProblem(), NativeProblem(), OwnProblem()


def has_net(place: str) -> bool:
    return is_native(place)


def stored_net(place: str) -> StoredNet | None:
    if not is_native(place):
        return None
    stored = stored_native_net(short_name(place), read_native(place))
    return replace(stored, file=read_native_file(place).data)


def teacher(place: str, dataset: Dataset, any_lexicon: bool) -> Teacher:
    net = open_net(place, Lexicon(dataset.read_assets()), any_lexicon, flag="--teacher")
    reads = ("summaries",) if net.native else ("planes", "scalars")
    served = net.model.fingerprint if net.model else None
    return Teacher(net.name, net.identity, reads, partial(_start_teacher, net), served)


def _start_teacher(net: OpenedNet, gpu: int | None) -> Judge:
    if native := net.native:
        return lambda rows: native.judgement(rows[0])
    assert net.model is not None
    return net.model.teaching(gpu)
