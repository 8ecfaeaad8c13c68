"""What every kind of model has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError
from schemas.fingerprints import Fingerprint
from schemas.model import Arrays, NetFile, NetInterface

# Takes packed rows, and gives the interface's needed outputs for each.
Judge = Callable[[Arrays], Arrays]


def check_value(net: str, value: float) -> None:
    """Raises unless the value is from -1 to 1. Teaching and reviews read it as a chance to win."""
    if abs(value) > 1.01:
        raise InputError(f"{net} gave the value {value:.3g}; make it P(win) - P(loss), -1 to 1")


class JudgeSource(Protocol):
    """Whatever decides a player's moves outside the core. It is sent to the workers."""

    @property
    def identity(self) -> str: ...

    @property
    def is_remote(self) -> bool:
        """Whether each worker starts its own, and does not share one through the job's service."""

    @property
    def wants_gpu(self) -> bool:
        """Whether a job takes the cluster's GPUs for it, unless told otherwise."""

    @property
    def fingerprint(self) -> Fingerprint | None:
        """A fingerprint of its content, or None if its identity is already its file's hash."""

    def evaluator(self, on_gpu: bool | None = None) -> Callable[..., Any]: ...


@dataclass(frozen=True)
class Model(ABC):
    """A picklable description of a model, from which each process starts its own evaluator."""

    name: str  # as the user gave it
    identity: str
    metadata: Mapping[str, Any]  # empty for a model that Rackmill did not export
    row_shapes: Mapping[str, Sequence[Any]]  # each input's shape, without the batch axis
    interface: NetInterface
    outputs: Collection[str]

    @property
    def is_remote(self) -> bool:
        return False

    @property
    def wants_gpu(self) -> bool:
        return not self.is_remote

    @property
    def fingerprint(self) -> Fingerprint | None:
        return None

    def with_every_output(self) -> Self:
        present = [name for name in self.interface.outputs if name in self.outputs]
        return replace(self, interface=replace(self.interface, needed_outputs=present))

    def described(self) -> NetFile:
        kind = type(self).__name__.removesuffix("Model").lower()
        return NetFile(kind, self.identity, self.metadata, self.row_shapes, list(self.outputs))

    @abstractmethod
    def start(self, on_gpu: bool | None, gpu: int) -> tuple[Judge, int]:
        """Returns a judge that threads may share, and the most rows that it takes at once.

        If `on_gpu` is None, it uses a GPU if there is one. `gpu` says which.
        """

    def evaluator(self, on_gpu: bool | None = None, gpu: int = 0) -> Judge:
        """Returns a judge that takes any number of rows, and checks the model's answers."""
        run, max_batch = self.start(on_gpu, gpu)

        def evaluate(packed: Arrays) -> Arrays:
            rows = len(packed[0])
            parts = [
                run([array[start : start + max_batch] for array in packed])
                for start in range(0, rows, max_batch)
            ]
            outputs = [
                np.concatenate([np.ravel(x) for x in each]) for each in zip(*parts, strict=True)
            ]
            named = zip(self.interface.needed_outputs, outputs, strict=True)
            return [self._checked(name, output, rows) for name, output in named]

        return evaluate

    def teaching(self, gpu: int | None) -> Judge:
        """Returns a judge for use as a teacher, which also checks that values lie in [-1, 1].

        Given a `gpu`, it falls back to the CPU if need be: ONNX Runtime's usual build has no CUDA.
        """
        judge = self.evaluator(False) if gpu is None else self.evaluator(None, gpu)

        def teach(packed: Arrays) -> Arrays:
            outputs = judge(packed)
            check_value(self.name, float(np.abs(outputs[0]).max()))
            return outputs

        return teach

    def _checked(self, name: str, output: NDArray[Any], rows: int) -> NDArray[np.float32]:
        shape = (rows, *self.interface.output_shapes.get(name, ()))
        if len(output) % rows if -1 in shape else len(output) != math.prod(shape):
            raise InputError(f"{self.name} gave {len(output)} of '{name}' for {rows} rows")
        if not np.isfinite(output).all():
            raise InputError(f"{self.name} gave a '{name}' that is not finite")
        return output.astype(np.float32).reshape(shape)

    def unpacked(self, packed: Arrays, types: Mapping[str, str]) -> dict[str, Any]:
        """Gives the inputs by name, each as the numpy type that the model takes."""
        inputs = zip(self.interface.inputs, self.interface.unpack(packed), strict=True)
        return {name: array.astype(types[name], copy=False) for name, array in inputs}
