"""The native net in torch. `core/net/native_net.h` is the same net, without `next_scores`."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from engine.scrabble.native import core
from trainer.objective import Net

# The standard deviation of the heads' initial weights. It is small, so that a new net plays close
# to static equity. It cannot be zero, since the heads are balanced by their gradients on the trunk.
_HEAD_SPREAD = 0.01
_USUAL_SCORE, _SCORE_SPREAD = 35, 30


class SummaryNet(Net):
    trains_in_bfloat16 = False
    has_ragged_batches = True

    def __init__(self, widths: Sequence[int], letters: int) -> None:
        super().__init__()
        sizes = pairwise([core.summary_size(letters), *widths])
        self.trunk = nn.Sequential(*(part for n in sizes for part in (nn.Linear(*n), nn.ReLU())))
        self.heads = nn.Linear(widths[-1], 4)
        nn.init.normal_(self.heads.weight, std=_HEAD_SPREAD)
        nn.init.zeros_(self.heads.bias)

    def forward(self, summaries: Tensor) -> dict[str, Tensor]:
        """Gives the log-odds of a win, the points of spread to come, and both next scores."""
        heads = self.heads(self.trunk(summaries))
        return {
            "win": summaries[:, 0] + heads[:, 0],
            "spread": heads[:, 1] * core.LATER_SPREAD_UNIT,
            "next_scores": _USUAL_SCORE + _SCORE_SPREAD * heads[:, 2:],
        }

    def block_matrices(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.trunk.parameters() if parameter.ndim == 2]

    def head_matrices(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.heads.parameters() if parameter.ndim == 2]
