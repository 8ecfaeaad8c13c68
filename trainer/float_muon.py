"""Muon in float32. Torch's own works in bfloat16, which most CPUs multiply ten times slower."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_NEWTON_SCHULZ_STEPS, _NEWTON_SCHULZ_COEFFICIENTS = 5, (3.4445, -4.775, 2.0315)
_ADAMW_RMS = 0.2
_WEIGHT_DECAY = 0.1


class FloatMuon(torch.optim.Optimizer):
    """Its steps are as large as AdamW's, so that one learning rate serves both."""

    def __init__(self, matrices: Iterable[nn.Parameter]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in group["params"]:
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                direction = _orthogonalized(matrix.grad.lerp(momentum, _MOMENTUM))
                matrix.mul_(1 - group["lr"] * _WEIGHT_DECAY)
                matrix.sub_(
                    direction, alpha=group["lr"] * _ADAMW_RMS * math.sqrt(max(matrix.shape))
                )


def _orthogonalized(matrix: Tensor) -> Tensor:
    """Brings every singular value near to 1."""
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=linear)
    return matrix
