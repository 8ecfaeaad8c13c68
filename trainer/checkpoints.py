"""A run's checkpoints. Reading one needs no torch."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from engine.errors import StorageError
from schemas.documents import check_version
from schemas.stores.locations import Location, is_remote, open_parent, open_store
from schemas.stores.store import Store
from trainer.record import RunRecord, Shape

CHECKPOINT_VERSION = 2
CHECKPOINTS_KEPT = 2
_CHECKPOINT_NAME = re.compile(r"\d{9}\.safetensors")

NamedArrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class StoredNet:
    """A net's weights, with the metadata needed to rebuild it or fine-tune it."""

    name: str
    problem: str
    shape: Shape
    weights: NamedArrays
    origin: Mapping[str, Any]  # its assets and datasets
    options: Mapping[str, Any]  # of the run that made it, as far as they are known
    file: bytes | None = None  # the exported model file, if the net was read from one

    @property
    def checksum(self) -> str:
        return _digest(self.weights)


@dataclass(frozen=True)
class Checkpoint:
    """A run's saved state. It is stored as safetensors, so loading it runs no code."""

    record: RunRecord
    step: int
    seconds: float  # the training time so far
    finished: bool
    net: NamedArrays
    optimizer: NamedArrays
    head_weights: dict[str, float]
    losses: dict[str, float]  # the latest losses on held-out games
    base_rates: dict[str, float]
    history: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # for a report

    @property
    def checksum(self) -> str:
        return _digest(self.net)

    @property
    def origin(self) -> dict[str, Any]:
        """The net's provenance, for the files that it is exported to."""
        return self.record.origin | {"checkpoint": self.checksum, "step": self.step}

    def stored_net(self, name: str) -> StoredNet:
        record = self.record
        return StoredNet(
            name, record.problem, record.plan.shape, self.net, record.origin, record.options
        )

    def encode(self) -> bytes:
        notes = dict(vars(self))
        notes |= {"record": self.record.to_fields(), "format_version": CHECKPOINT_VERSION}
        arrays = {
            f"{part}/{name}": array
            for part in ("net", "optimizer")
            for name, array in notes.pop(part).items()
        }
        text = json.dumps(notes)
        return safetensors.numpy.save(arrays, {"rackmill": text, "checksum": _digest(arrays, text)})

    @classmethod
    def decode(cls, data: bytes, path: str) -> "Checkpoint":
        try:
            arrays = safetensors.numpy.load(data)
            header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]
            notes = json.loads(header["rackmill"])
            check_version(notes.pop("format_version"), CHECKPOINT_VERSION, path)
            if _digest(arrays, header["rackmill"]) != header["checksum"]:
                raise ValueError("checksum")
            parts: dict[str, Any] = {"net": {}, "optimizer": {}}
            for key, array in arrays.items():
                part, _, name = key.partition("/")
                parts[part][name] = np.array(array)
            return cls(record=RunRecord.from_fields(**notes.pop("record")), **parts, **notes)
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
            raise StorageError(
                f"{path} is damaged, or is not a Rackmill checkpoint; "
                "a run goes back to its previous one if you delete it"
            ) from None


def _digest(arrays: Mapping[str, NDArray[Any]], text: str = "") -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()


def latest_checkpoint(run: Store) -> Checkpoint | None:
    while names := _checkpoint_names(run):
        try:
            return Checkpoint.decode(run.read(names[-1]), f"{run.location}/{names[-1]}")
        except StorageError:
            if names[-1] in _checkpoint_names(run):  # if not, a newer one has replaced it
                raise
    return None


def save_checkpoint(run: Store, checkpoint: Checkpoint) -> None:
    run.publish(f"checkpoints/{checkpoint.step:09d}.safetensors", checkpoint.encode())
    for name in _checkpoint_names(run)[:-CHECKPOINTS_KEPT]:
        run.delete(name)


def _checkpoint_names(run: Store) -> list[str]:
    names = filter(_CHECKPOINT_NAME.fullmatch, run.entries("checkpoints"))
    return [f"checkpoints/{name}" for name in names]


def has_checkpoint(location: Location) -> bool:
    if str(location).endswith(".safetensors"):
        return True
    may_be_folder = is_remote(location) or Path(location).is_dir()
    return may_be_folder and bool(_checkpoint_names(open_store(location)))


def load_checkpoint(location: Location) -> Checkpoint:
    """Reads a checkpoint file, or the latest checkpoint of a run."""
    store, name = open_parent(location) if str(location).endswith(".safetensors") else (None, "")
    if store and store.exists(name):
        return Checkpoint.decode(store.read(name), f"{store.location}/{name}")
    if checkpoint := latest_checkpoint(open_store(location)):
        return checkpoint
    raise StorageError(f"{location} is neither a checkpoint nor a training run that has one")
