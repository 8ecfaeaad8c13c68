"""Teaches the native net from sim labels. A position's candidates are called siblings here.

Play depends only on the differences between siblings. They share their deals, and so their
luck. Subtracting their mean error cancels it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from numpy.typing import NDArray
from torch import Tensor

from engine.scrabble.native_net import Summarizers
from engine.scrabble.position import RACK_SIZE
from trainer.scrabble.native.forecasts import Forecast, cross_entropy
from trainer.scrabble.native.rows import Grouped

# The weights of the squared differences, against 1 for the cross-entropy of a turn of a game.
_CHANCE_WEIGHT, _SPREAD_WEIGHT = 15, 1.2
_OUTCOME_BLUR = 2.5  # points; a near miss teaches a little too
# A label with this many deals weighs half as much as an exact one, which weighs _EXACT_WEIGHT.
_HALF_WEIGHT_DEALS, _EXACT_WEIGHT = 8, 5


@dataclass(frozen=True, kw_only=True)
class Siblings(Grouped):
    """Labelled positions. `weight` and `counts` have a row for each, and the rest for each move."""

    weight: Tensor
    counts: Tensor
    summaries: Tensor
    win: Tensor
    later_spread: Tensor
    deals: Tensor
    is_played_out: Tensor
    outcomes: Tensor  # [moves, deals]: the final spreads, if played out


def siblings_of(summarizers: Summarizers, labels: pa.Table) -> Siblings:
    labels = labels.filter(pc.greater(labels["unseen"], RACK_SIZE))  # the net judges no endgame

    def flat(name: str) -> NDArray[Any]:
        return np.asarray(pc.list_flatten(labels[name])).astype(np.float32)

    names = "cgp", "last_move", "last_score", "move", "score"
    fields = list(zip(*(labels[name].to_pylist() for name in names), strict=True))
    counts = np.asarray(pc.list_value_length(labels["move"])).astype(np.int64)
    spreads = np.array([_spread_in(cgp) for cgp, *_ in fields], np.float32).repeat(counts)
    is_played_out, outcomes = _outcomes(labels, counts.sum())
    arrays = {
        "weight": np.ones(len(labels), np.float32),
        "counts": counts,
        "summaries": summarizers.mine().of_labels(fields).reshape(-1, summarizers.inputs),
        "win": flat("win"),
        "later_spread": flat("equity") - flat("score"),
        "deals": flat("iterations"),
        "is_played_out": is_played_out,
        "outcomes": outcomes + spreads[:, None],
    }
    return Siblings(**{name: torch.from_numpy(array) for name, array in arrays.items()})


def _spread_in(cgp: str) -> int:
    own, other = cgp.split()[2].split("/")
    return int(own) - int(other)


def _outcomes(labels: pa.Table, moves: int) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
    """Returns which moves have outcomes, and [moves, deals] that is zero for the others."""
    if "outcomes" not in labels.column_names:
        return np.zeros(moves, np.bool_), np.zeros((moves, 1), np.float32)
    by_move = pc.list_flatten(labels["outcomes"])
    lengths = np.array(pc.list_value_length(by_move), np.int64)
    outcomes = np.zeros((moves, lengths.max(initial=1)), np.float32)
    outcomes[lengths > 0] = np.array(pc.list_flatten(by_move)).reshape(-1, outcomes.shape[1])
    return lengths > 0, outcomes


def sibling_losses(forecast: Forecast, labels: Siblings) -> Tensor:
    """Returns each move's loss: on its outcomes if it has them, and else on its means."""
    position = labels.groups()

    def sibling_means(values: Tensor) -> Tensor:
        sums = values.new_zeros(*values.shape[:-1], len(labels)).index_add(-1, position, values)
        return (sums / labels.counts)[..., position]

    def squared_differences(errors: Tensor) -> Tensor:
        return (errors - sibling_means(errors)).square()

    spread_errors = forecast.later_spread - labels.later_spread
    on_means = _CHANCE_WEIGHT * squared_differences(forecast.chance() - labels.win)
    on_means += _SPREAD_WEIGHT * squared_differences(
        spread_errors / sibling_means(forecast.deviation())
    )

    handicaps = sibling_means(forecast.close_handicaps())
    chances = forecast.chances(handicaps)
    seen = ((labels.outcomes.T[:, None] + handicaps) / _OUTCOME_BLUR).sigmoid().mean(dim=0)
    on_outcomes = cross_entropy(chances, seen) + _CHANCE_WEIGHT * squared_differences(
        chances - seen
    )

    weights = _EXACT_WEIGHT * labels.deals / (labels.deals + _HALF_WEIGHT_DEALS)
    return weights * on_outcomes.mean(dim=0).where(labels.is_played_out, on_means)
