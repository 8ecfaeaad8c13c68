"""Finds the net that a user names: a run, a checkpoint, or a file that can play."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import InputError
from engine.extras import require_extra
from engine.files import FilePath
from rackmill.options import TorchModule
from rackmill.problems import NET_SUFFIXES, game_of_problem, problem_named
from rackmill.registry import DEFAULT_GAME, games_with
from rackmill.signatures import checks_types
from schemas.model import NetFile
from trainer.checkpoints import StoredNet, has_checkpoint, load_checkpoint
from workers.nets.opening import short_name

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True, kw_only=True)
class NetInfo:
    path: str
    game: str
    kind: str  # "native", "onnx", "torch", "triton" or "checkpoint"
    identity: str
    inputs: dict[str, list[Any]]  # each one's shape, without the batch axis
    outputs: list[str]
    # The rest is known only of a net that Rackmill made.
    trained_with: dict[str, str]  # the name of its lexicon, leaves and tiles
    datasets: list[str]
    checkpoint: str | None
    step: int | None


@checks_types
def load_net(net: FilePath, model: TorchModule | None = None) -> "nn.Module":
    """Return the torch module of a run, a checkpoint or a native net, in evaluation mode.

    A transformer's module maps `board` and `scalars` to each head's raw outputs. A native net's
    maps `summaries` to `win` (a logit), `spread` (the points still to come) and `next_scores`.
    For a run of your own `model`, give that again; a copy of it gets the weights.
    """
    require_extra("train", "torch")
    stored = stored_net(net)
    network = problem_named(stored.problem, model).network(stored.shape)
    return network.with_weights(stored.weights).eval().for_users()


def stored_net(location: FilePath) -> StoredNet:
    place = os.fspath(location)
    if not has_checkpoint(place):
        for game in games_with("nets"):
            if found := game.nets.stored_net(place):
                return found
        if names_a_net(place):
            raise InputError(f"{place} holds only what play needs; name the run that it came from")
    return load_checkpoint(place).stored_net(short_name(place))


def net_info(location: FilePath) -> NetInfo:
    place = os.fspath(location)
    if place.endswith(".safetensors"):
        checkpoint = load_checkpoint(place)
        game = game_of_problem(checkpoint.record.problem)
        heads = list(checkpoint.head_weights)
        found = NetFile("checkpoint", checkpoint.checksum, checkpoint.origin, {}, heads)
    else:
        game = next((game for game in games_with("nets") if game.nets.has_net(place)), DEFAULT_GAME)
        found = game.nets.read_net(place)
    origin = found.origin
    return NetInfo(
        path=place,
        game=game.name,
        kind=found.kind,
        identity=found.identity,
        inputs={name: list(axes) for name, axes in found.inputs.items()},
        outputs=list(found.outputs),
        trained_with={role: asset["name"] for role, asset in origin.get("assets", {}).items()},
        datasets=list(origin.get("datasets", ())),
        checkpoint=origin.get("checkpoint"),
        step=origin.get("step"),
    )


def names_a_net(location: FilePath) -> bool:
    place = os.fspath(location)
    is_shipped = any(place.lower() in game.nets.starters for game in games_with("nets"))
    is_net = (
        is_shipped
        or place.lower().endswith((".safetensors", *NET_SUFFIXES))
        or place.startswith("triton://")
    )
    return is_net and not Path(place).is_dir()
