"""What the training loop needs from a net and its losses, and how it balances their heads."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

MAX_HEAD_WEIGHT = 10.0


class Net(nn.Module, ABC):
    trunk: nn.Module  # the part that all heads share
    trains_in_bfloat16 = True  # on a GPU; a net that does not is meant for CPUs

    @abstractmethod
    def block_matrices(self) -> list[nn.Parameter]:
        """Lists the hidden layers' matrices, which Muon trains."""

    @abstractmethod
    def head_matrices(self) -> list[nn.Parameter]:
        """Lists the other parameters that have weight decay."""


class Evaluation(NamedTuple):
    losses: dict[str, float]  # each head's mean loss
    base_rates: dict[str, float]  # the losses of a guess that ignores the position
    exhibits: dict[str, list[dict[str, Any]]]  # for the report, as JSON


class Objective(nn.Module, ABC):
    """Computes a packed batch's losses in one module, so that it all compiles together."""

    net: Net
    # Each head's target gradient norm on the trunk, as a share of the first head's.
    gradient_shares: Mapping[str, float]

    @abstractmethod
    def forward(self, batch: Any, side: Any = None) -> Tensor:
        """Returns each head's loss, summed over the rows. `side` is from the side stream."""

    @abstractmethod
    def evaluate(self, batch: Any, side: Any) -> Evaluation:
        """Measures the losses on held-out data, which is on the CPU and may be of any size."""

    def by_head(self, values: Tensor) -> dict[str, float]:
        return dict(zip(self.gradient_shares, values.tolist(), strict=False))

    def balanced_weights(self, batch: Any, side: Any = None) -> Tensor:
        """Finds the weights that give each head its share of the gradient on the trunk."""
        trunk = list(self.net.trunk.parameters())
        norms = torch.stack(
            [
                nn.utils.get_total_norm(torch.autograd.grad(loss, trunk, retain_graph=True))
                for loss in self(batch, side)
            ]
        )
        shares = torch.tensor(list(self.gradient_shares.values()), device=norms.device)
        weights = shares[: len(norms)] * norms[0] / norms.clamp(min=1e-30)
        return weights.clamp(max=MAX_HEAD_WEIGHT)
