"""The interfaces of a net and its losses, and the balancing of the heads' gradients."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from trainer.checkpoints import NamedArrays

MAX_HEAD_WEIGHT = 10.0
BFLOAT16_DEVICES = {"cuda"}
CPU_HAS_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16")


class Net(nn.Module, ABC):
    trunk: nn.Module  # the part that all heads share
    trains_in_bfloat16 = True  # applies on a GPU; nets that are meant for CPUs set it to False
    has_ragged_batches = False  # whether batch shapes vary from step to step

    def with_weights(self, weights: NamedArrays) -> Self:
        self.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        return self

    def shared_parameters(self) -> list[nn.Parameter]:
        return list(self.trunk.parameters())

    def at_play(self, *inputs: Tensor) -> dict[str, Tensor]:
        """Returns at least the outputs that an exported net needs."""
        return self(*inputs)  # type: ignore[no-any-return]

    def for_users(self) -> nn.Module:
        return self

    @abstractmethod
    def block_matrices(self) -> list[nn.Parameter]:
        """Lists the hidden layers' matrices, which Muon trains."""

    @abstractmethod
    def head_matrices(self) -> list[nn.Parameter]:
        """Lists the other parameters that have weight decay."""


class Evaluation(NamedTuple):
    losses: dict[str, float]  # each head's mean loss
    base_rates: dict[str, float]  # the losses of a baseline that ignores the position
    exhibits: dict[str, list[dict[str, Any]]]  # for the report, as JSON


class Objective(nn.Module, ABC):
    """Computes a packed batch's losses in one module, so that it all compiles together."""

    def __init__(self, net: Net, gradient_shares: Mapping[str, float]) -> None:
        """`gradient_shares` are the target ratios of the heads' gradient norms on the trunk."""
        super().__init__()
        self.net, self.gradient_shares = net, gradient_shares

    def forward(self, batch: Any, side: Any = None) -> Tensor:
        """Stacks the losses of the heads that have a share. `side` is from the side stream."""
        losses = self.losses(batch, side)
        kept = torch.stack([losses.pop(head) for head in self.gradient_shares if head in losses])
        # Add the removed heads' losses times zero, since DDP needs a gradient for every parameter.
        return kept + 0 * sum(losses.values()) if losses else kept

    @abstractmethod
    def losses(self, batch: Any, side: Any) -> dict[str, Tensor]:
        """Returns each head's loss, summed over the rows."""

    @abstractmethod
    def evaluate(self, batch: Any, side: Any) -> Evaluation:
        """Measures the losses on held-out data, which is on the CPU and may be of any size."""

    def precision(self, device: torch.device) -> AbstractContextManager[object]:
        """Returns the autocast context that the net runs in."""
        is_halved = self.net.trains_in_bfloat16 and device.type in BFLOAT16_DEVICES
        return torch.autocast(device.type, torch.bfloat16) if is_halved else nullcontext()

    def by_head(self, values: Tensor) -> dict[str, float]:
        return dict(zip(self.gradient_shares, values.tolist(), strict=False))

    def means(self, sums: Mapping[str, Tensor], rows: float) -> dict[str, float]:
        return {head: float(sums[head]) / rows for head in self.gradient_shares if head in sums}

    def balanced_weights(self, batch: Any, side: Any = None) -> Tensor:
        """Finds the weights that give each head its share of the gradient on the trunk."""
        trunk = self.net.shared_parameters()
        gradients = partial(torch.autograd.grad, materialize_grads=True)
        norms = torch.stack(
            [
                nn.utils.get_total_norm(gradients(loss, trunk, retain_graph=True))
                for loss in self(batch, side)
            ]
        )
        shares = torch.tensor(list(self.gradient_shares.values()), device=norms.device)
        weights = shares[: len(norms)] * norms[0] / norms.clamp(min=1e-30)
        return weights.clamp(max=MAX_HEAD_WEIGHT)


def divergence(logits: Tensor, taught_values: Tensor) -> Tensor:
    """Returns the KL divergence of each win probability from a teacher's value, in [-1, 1]."""
    chances = ((taught_values + 1) / 2).clamp(0, 1)
    entropy = torch.special.entr(chances) + torch.special.entr(1 - chances)
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, chances, reduction="none")
    return cross_entropy - entropy  # type: ignore[no-any-return]
