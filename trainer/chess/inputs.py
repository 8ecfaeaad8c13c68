"""What every chess net does with its inputs and outputs."""

from typing import NamedTuple

from torch import Tensor, nn

from engine.chess.features import CONTEXT_WIDTH
from engine.chess.native import core

ILLEGAL = -1e4  # the logit of a place past the last legal move
PIECES = 12  # the first of a square's features


class MoveNames(NamedTuple):
    """Each is [rows, moves]."""

    legal: Tensor
    origin: Tensor
    target: Tensor
    promotion: Tensor  # 0 for none, then a knight, a bishop, a rook and a queen

    @classmethod
    def of(cls, moves: Tensor) -> "MoveNames":
        legal, origin, target, promotion = moves[..., : core.MOVE_NAME_BYTES].long().unbind(-1)
        return cls(legal > 0, origin, target, promotion)


def context_layer(width: int) -> nn.Linear:
    """It starts at zero, so that an input that the games lacked, such as clocks, does nothing."""
    layer = nn.Linear(CONTEXT_WIDTH, width)
    nn.init.zeros_(layer.weight)
    return layer


def summary_heads(inputs: int) -> nn.Module:
    """Gives the three logits of the result, and the log of the seconds that the move takes."""
    return nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 4))


def outputs_of(logits: Tensor, legal: Tensor, summary: Tensor) -> dict[str, Tensor]:
    return {
        "move": logits.float().masked_fill(~legal, ILLEGAL),
        "result": summary[:, :3].float(),
        "time": summary[:, 3].float(),
    }
