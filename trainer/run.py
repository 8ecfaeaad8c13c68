"""A training run's folder: what it was told to do, and its checkpoints."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from schemas.documents import check_version, publish_document, read_document
from schemas.errors import StorageError
from schemas.stores.locations import Location, open_parent, open_store
from trainer.settings import Distillation, NetShape, Recipe

RUN_FILE = "run.json"
RUN_VERSION = 1
CHECKPOINT_VERSION = 1
_CHECKPOINTS_KEPT = 2
_CHECKPOINT_NAME = re.compile(r"\d{9}\.safetensors")

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class RunRecord:
    options: dict[str, Any]  # as the user chose them, with the defaults filled in
    recipe: Recipe
    datasets: list[str]  # identities
    assets: dict[str, dict[str, str]]  # by role, a name and an identity
    parent: str | None  # the checksum of the checkpoint that it was fine-tuned from

    @classmethod
    def from_fields(cls, *, recipe: dict[str, Any], **fields: Any) -> "RunRecord":
        shape = NetShape(**recipe.pop("shape"))
        sims = Distillation(**stored) if (stored := recipe.pop("sims", None)) else None
        return cls(recipe=Recipe(shape=shape, sims=sims, **recipe), **fields)


@dataclass(frozen=True)
class Checkpoint:
    """Stored as safetensors, which holds arrays and text and so can run no code."""

    record: RunRecord
    step: int
    seconds: float  # of training so far
    finished: bool
    net: Arrays
    optimizer: Arrays
    head_weights: dict[str, float]
    losses: dict[str, float]  # held out, when last measured
    base_rates: dict[str, float]
    history: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # for a report

    @property
    def checksum(self) -> str:
        return _digest(self.net)

    def encode(self) -> bytes:
        notes = dict(vars(self))
        notes |= {"record": asdict(self.record), "format_version": CHECKPOINT_VERSION}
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


class Run:
    def __init__(self, location: Location) -> None:
        self.store = open_store(location)

    def record(self) -> RunRecord | None:
        if not self.store.exists(RUN_FILE):
            return None
        return read_document(self.store, RUN_FILE, RUN_VERSION, RunRecord.from_fields)

    def create(self, record: RunRecord) -> RunRecord:
        """If another process gets there first, the result is that process's record."""
        self.store.check_unused(RUN_FILE, "training run")
        publish_document(self.store, RUN_FILE, RUN_VERSION, asdict(record))
        return self.record() or record

    def latest(self) -> Checkpoint | None:
        if not (names := self._checkpoint_names()):
            return None
        return Checkpoint.decode(self.store.read(names[-1]), f"{self.store.location}/{names[-1]}")

    def save(self, checkpoint: Checkpoint) -> None:
        self.store.publish(f"checkpoints/{checkpoint.step:09d}.safetensors", checkpoint.encode())
        for name in self._checkpoint_names()[:-_CHECKPOINTS_KEPT]:
            self.store.delete(name)

    def _checkpoint_names(self) -> list[str]:
        names = filter(_CHECKPOINT_NAME.fullmatch, self.store.entries("checkpoints"))
        return [f"checkpoints/{name}" for name in names]


def load_checkpoint(location: Location) -> Checkpoint:
    """A checkpoint file, or a run's latest."""
    store, name = open_parent(location) if str(location).endswith(".safetensors") else (None, "")
    if store and store.exists(name):
        return Checkpoint.decode(store.read(name), f"{store.location}/{name}")
    if checkpoint := Run(location).latest():
        return checkpoint
    raise StorageError(f"{location} is neither a checkpoint nor a training run that has one")
