"""The native net, whose inputs and forward pass are in the core. `docs/native-net.md` has both."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.scrabble.features import Judgement
from engine.scrabble.native import core
from engine.scrabble.position import Move, Situation


class Layer(NamedTuple):
    weights: NDArray[np.float32]  # [inputs, outputs]
    biases: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class NativeNet:
    layers: Sequence[Layer]

    def __reduce__(self) -> tuple[Any, ...]:
        """The core's copy of the weights does not pickle, so each process makes its own."""
        return NativeNet, (self.layers,)

    @cached_property
    def native(self) -> core.NativeNet:
        return core.NativeNet([(weights.ravel(), biases) for weights, biases in self.layers])

    @cached_property
    def identity(self) -> str:
        digest = hashlib.sha256()
        for array in chain.from_iterable(self.layers):
            digest.update(str(array.shape).encode() + array.tobytes())
        return digest.hexdigest()

    def takes(self, letters: int) -> bool:
        return self.native.inputs() == core.summary_size(letters)

    def forecasts(
        self, summaries: NDArray[np.float32], plainly: bool = False
    ) -> NDArray[np.float32]:
        """[rows, 2]: the log-odds of a win, and the points of spread that are still to come."""
        return self.native.forecasts(summaries.ravel(), plainly).reshape(-1, 2)

    def judgement(self, summaries: NDArray[np.float32]) -> Judgement:
        """Gives the forecasts on the scales of a transformer's `value` and `spread`."""
        win_logits, later_spreads = self.forecasts(summaries).T
        return Judgement(np.tanh(win_logits / 2), np.tanh(later_spreads / core.SPREAD_SCALE))


def summarize_moves(
    summarizer: core.Summarizer, situation: Situation, moves: Sequence[Move]
) -> NDArray[np.float32]:
    """[moves, inputs]"""
    listed = [move.native for move in moves]
    flat = summarizer.of_moves(situation.position, situation.native_history, listed)
    return flat.reshape(len(moves), -1)
