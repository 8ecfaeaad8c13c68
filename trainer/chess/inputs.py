"""The input and output handling that all chess nets share."""

from typing import NamedTuple

from torch import Tensor, nn

from engine.chess.features import CONTEXT_WIDTH
from engine.chess.native import core

ILLEGAL = -1e4  # the logit of the padding after the last legal move
PIECES = 12  # a square's first 12 features are its piece, one-hot


class MoveNames(NamedTuple):
    """The fields that identify each move. Each is [rows, moves]."""

    legal: Tensor
    origin: Tensor
    target: Tensor
    promotion: Tensor  # 0 for none, then a knight, a bishop, a rook and a queen

    @classmethod
    def of(cls, moves: Tensor) -> "MoveNames":
        legal, origin, target, promotion = moves[..., : core.MOVE_NAME_BYTES].long().unbind(-1)
        return cls(legal > 0, origin, target, promotion)


def context_layer(width: int) -> nn.Linear:
    """A zero-initialized layer, so that inputs never seen in training, like clocks, do nothing."""
    layer = nn.Linear(CONTEXT_WIDTH, width)
    nn.init.zeros_(layer.weight)
    return layer


def summary_heads(inputs: int) -> nn.Module:
    """Makes the head for the result's three logits and for log(1 + seconds spent on the move)."""
    return nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 4))


def outputs_of(logits: Tensor, legal: Tensor, summary: Tensor) -> dict[str, Tensor]:
    return {
        "move": logits.float().masked_fill(~legal, ILLEGAL),
        "result": summary[:, :3].float(),
        "time": summary[:, 3].float(),
    }
