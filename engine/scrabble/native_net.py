"""The native net, whose inputs and forward pass are in the core. `docs/native-net.md` has both."""

import hashlib
import threading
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
from engine.scrabble.words.lexicon import Lexicon


class Layer(NamedTuple):
    weights: NDArray[np.float32]  # [inputs, outputs]
    biases: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class NativeNet:
    layers: Sequence[Layer]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles only the layers, since the core's copy of the weights cannot be pickled."""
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

    @property
    def version(self) -> int:
        return 1 if len(self.layers[-1].biases) == 2 else 2  # as in core/net/native_net.h

    @property
    def letters(self) -> int:
        return (self.native.inputs() - core.summary_size(0, self.version)) // 2

    def takes(self, letters: int) -> bool:
        return self.native.inputs() == core.summary_size(letters, self.version)

    def forecasts(
        self, summaries: NDArray[np.float32], plainly: bool = False
    ) -> NDArray[np.float32]:
        """Returns [rows, 2]: the chance to win, and the points of spread still to be gained."""
        own_inputs = summaries[:, : self.native.inputs()]
        return self.native.forecasts(own_inputs.ravel(), plainly).reshape(-1, 2)

    def judgement(self, summaries: NDArray[np.float32]) -> Judgement:
        """Returns the forecasts on the scales of a transformer's `value` and `spread`."""
        chances, later_spreads = self.forecasts(summaries).T
        return Judgement(2 * chances - 1, np.tanh(later_spreads / core.SPREAD_SCALE))


class Summarizers:
    """Keeps one summarizer for each thread, since a summarizer holds scratch space."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._per_thread = lexicon, threading.local()
        self.inputs = core.summary_size(len(lexicon.tiles.kinds) - 1, core.NET_VERSION)

    def mine(self) -> core.Summarizer:
        if not hasattr(self._per_thread, "summarizer"):
            self._per_thread.summarizer = core.Summarizer(self._lexicon.tables)
        return self._per_thread.summarizer  # type: ignore[no-any-return]


def summarize_moves(
    summarizer: core.Summarizer, situation: Situation, moves: Sequence[Move]
) -> NDArray[np.float32]:
    """Returns the native net's inputs for each move, as [moves, inputs]."""
    listed = [move.native for move in moves]
    flat = summarizer.of_moves(situation.position, situation.native_history, listed)
    return flat.reshape(len(moves), -1)
