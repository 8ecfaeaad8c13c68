"""What every kind of model has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.scrabble.arena import Judge
from engine.scrabble.features import Features, InputShape, Judgement
from engine.scrabble.position import BOARD_SIZE
from engine.scrabble.words.lexicon import Lexicon
from schemas.documents import check_version
from schemas.model import INPUTS, MODEL_VERSION, NEEDED_OUTPUTS

# Takes at most a model's `max_batch` rows, and gives the value and the spread of each.
BatchRunner = Callable[[Features], Sequence[Any]]


@dataclass(frozen=True)
class Model(ABC):
    """A description that pickles, so that each process can start its own evaluator from it."""

    name: str  # as the user gave it
    identity: str
    metadata: Mapping[str, Any]  # empty for a model that Rackmill did not export
    row_shapes: Mapping[str, Sequence[Any]]  # each input's axes after the batch

    @property
    def is_remote(self) -> bool:
        return False

    @abstractmethod
    def start(self, on_gpu: bool | None) -> tuple[BatchRunner, int]:
        """A runner that threads may share, and its largest batch. None takes a GPU if any."""

    def evaluator(self, on_gpu: bool | None = None) -> Judge:
        run, max_batch = self.start(on_gpu)

        def evaluate(features: Features) -> Judgement:
            rows = len(features.scalars)
            parts = [
                run(features.rows(start, start + max_batch)) for start in range(0, rows, max_batch)
            ]
            outputs = [
                np.concatenate([np.ravel(x) for x in each]) for each in zip(*parts, strict=True)
            ]
            for name, output in zip(NEEDED_OUTPUTS, outputs, strict=True):
                if len(output) != rows:
                    raise InputError(f"{self.name} gave {len(output)} of '{name}' for {rows} rows")
                if not np.isfinite(output).all():
                    raise InputError(f"{self.name} gave a '{name}' that is not finite")
            return Judgement(*(output.astype(np.float32) for output in outputs))

        return evaluate

    def check_fits(self, lexicon: Lexicon, any_lexicon: bool) -> None:
        check_version(self.metadata.get("format_version", 1), MODEL_VERSION, self.name)
        shape = InputShape.of_tiles(lexicon.tiles)
        needed = {"board": [shape.planes, BOARD_SIZE, BOARD_SIZE], "scalars": [shape.scalars]}
        for name, axes in needed.items():
            if list(self.row_shapes[name]) != axes:
                raise InputError(
                    f"{self.name} takes {name} of shape {list(self.row_shapes[name])}, "
                    f"and these tiles give {axes}"
                )
        for role, trained in self.metadata.get("assets", {}).items():
            if trained["identity"] != lexicon.identity[role] and not any_lexicon:
                raise InputError(
                    f"{self.name} was trained with the {role} {trained['name']}, not this "
                    f"{lexicon.assets[role].name}; name it with --{role}, or add --any-lexicon"
                )


def check_interface(name: str, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    if set(inputs) != set(INPUTS) or not set(outputs) >= set(NEEDED_OUTPUTS):
        raise InputError(
            f"{name} maps {', '.join(inputs)} to {', '.join(outputs)}; "
            "a net must map board and scalars to value and spread"
        )
