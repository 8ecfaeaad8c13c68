"""What every exported net has: metadata, and an interface of named inputs and outputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from engine.errors import InputError

MODEL_VERSION = 1
METADATA_KEY = "rackmill"
NATIVE_KIND = "native"  # the `kind` in the metadata of a native net that was written as ONNX

# An array for each of a net's inputs or outputs. The first axis of each is the rows.
Arrays: TypeAlias = Sequence[NDArray[Any]]


@dataclass(frozen=True)
class NetInterface:
    inputs: Mapping[str, Sequence[str]]  # the numpy types allowed for each input
    outputs: Sequence[str]
    needed_outputs: Sequence[str]  # the outputs that play reads; a model may lack the others
    unpack: Callable[[Arrays], Arrays]  # turns the core's packed rows into the inputs
    # The shape of one row of each output that is not a scalar; -1 is any length.
    output_shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    suits_cpus: bool = False  # whether it is fast enough to play without a GPU

    def check_names(self, model: str, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        if set(inputs) != set(self.inputs) or not set(outputs) >= set(self.needed_outputs):
            raise InputError(
                f"{model} maps {', '.join(inputs)} to {', '.join(outputs)}; a net must map "
                f"{' and '.join(self.inputs)} to {' and '.join(self.needed_outputs)}"
            )

    def check(self, model: str, input_types: Mapping[str, str], outputs: Sequence[str]) -> None:
        self.check_names(model, list(input_types), outputs)
        for name, allowed in self.inputs.items():
            if input_types[name] not in allowed:
                raise InputError(f"{model} must take {name} as {' or '.join(allowed)}")


class NetFile(NamedTuple):
    """The metadata of an exported net."""

    kind: str
    identity: str
    origin: Mapping[str, Any]  # empty for one that Rackmill did not export
    inputs: Mapping[str, Sequence[Any]]  # each one's shape, without the batch axis
    outputs: Sequence[str]
