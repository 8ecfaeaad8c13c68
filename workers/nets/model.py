"""What every kind of model has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.errors import InputError
from schemas.model import Arrays, NetInterface

# Takes packed rows, and gives the interface's needed outputs for each.
Judge = Callable[[Arrays], Arrays]


@dataclass(frozen=True)
class Model(ABC):
    """A picklable description of a model, from which each process starts its own evaluator."""

    name: str  # as the user gave it
    identity: str
    metadata: Mapping[str, Any]  # empty for a model that Rackmill did not export
    row_shapes: Mapping[str, Sequence[Any]]  # each input's axes after the batch
    interface: NetInterface

    @property
    def is_remote(self) -> bool:
        return False

    @abstractmethod
    def start(self, on_gpu: bool | None) -> tuple[Judge, int]:
        """Returns a judge that threads may share, and the most rows that it takes at once.

        If `on_gpu` is None, it uses a GPU if there is one.
        """

    def evaluator(self, on_gpu: bool | None = None) -> Judge:
        """Returns a judge that takes any number of rows, and checks the model's answers."""
        run, max_batch = self.start(on_gpu)

        def evaluate(packed: Arrays) -> Arrays:
            rows = len(packed[0])
            parts = [
                run([array[start : start + max_batch] for array in packed])
                for start in range(0, rows, max_batch)
            ]
            outputs = [
                np.concatenate([np.ravel(x) for x in each]) for each in zip(*parts, strict=True)
            ]
            for name, output in zip(self.interface.needed_outputs, outputs, strict=True):
                if len(output) != rows:
                    raise InputError(f"{self.name} gave {len(output)} of '{name}' for {rows} rows")
                if not np.isfinite(output).all():
                    raise InputError(f"{self.name} gave a '{name}' that is not finite")
            return [output.astype(np.float32) for output in outputs]

        return evaluate

    def unpacked(self, packed: Arrays, types: Mapping[str, str]) -> dict[str, Any]:
        """Gives the inputs by name, each as the numpy type that the model takes."""
        inputs = zip(self.interface.inputs, self.interface.unpack(packed), strict=True)
        return {name: array.astype(types[name], copy=False) for name, array in inputs}
