"""What every exported net has: metadata, and an interface of named inputs and outputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from numpy.typing import NDArray

from engine.errors import InputError

MODEL_VERSION = 1
METADATA_KEY = "rackmill"

# An array for each of a net's inputs or outputs. The first axis of each is the rows.
Arrays: TypeAlias = Sequence[NDArray[Any]]


@dataclass(frozen=True)
class NetInterface:
    inputs: Mapping[str, Sequence[str]]  # the numpy types allowed for each input
    outputs: Sequence[str]
    needed_outputs: Sequence[str]  # the outputs that play reads; a model may lack the others
    unpack: Callable[[Arrays], Arrays]  # turns the core's packed rows into the inputs

    def check(self, model: str, input_types: Mapping[str, str], outputs: Sequence[str]) -> None:
        if input_types.keys() != self.inputs.keys() or not set(outputs) >= set(self.needed_outputs):
            raise InputError(
                f"{model} maps {', '.join(input_types)} to {', '.join(outputs)}; a net must map "
                f"{' and '.join(self.inputs)} to {' and '.join(self.needed_outputs)}"
            )
        for name, allowed in self.inputs.items():
            if input_types[name] not in allowed:
                raise InputError(f"{model} must take {name} as {' or '.join(allowed)}")
