"""The Muon optimizer. It batches matrices of equal shape, or a GPU would wait on its CPU."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from trainer.objective import CPU_HAS_BFLOAT16

_MOMENTUM = 0.95
_NEWTON_SCHULZ_STEPS, _NEWTON_SCHULZ_COEFFICIENTS = 5, (3.4445, -4.775, 2.0315)
_ADAMW_RMS = 0.2


class MuonSettings(NamedTuple):
    dtype: torch.dtype
    weight_decay: float
    state_name: str  # the momentum's key in checkpoints


# Transformers train on GPUs, in bfloat16. Nets for CPUs were tuned with more decay.
IN_BFLOAT16 = MuonSettings(torch.bfloat16, 1e-4, "momentum_buffer")
IN_FLOAT32 = MuonSettings(torch.float32, 0.1, "momentum")


class Muon(torch.optim.Optimizer):
    """Muon with updates scaled to the RMS of AdamW's, so that one learning rate serves both."""

    def __init__(self, matrices: Iterable[nn.Parameter], settings: MuonSettings) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": settings.weight_decay})
        self._settings = settings

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for matrix in group["params"]:
            by_shape[matrix.shape].append(matrix)
        for matrices in by_shape.values():
            gradients, momenta = [m.grad for m in matrices], list(map(self._momentum, matrices))
            torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
            blended = torch.stack(torch._foreach_lerp(gradients, momenta, _MOMENTUM))
            flat = blended.flatten(2)  # a convolution's weights have more axes
            if not flat.is_cpu or CPU_HAS_BFLOAT16:  # other CPUs multiply bfloat16 ten times slower
                flat = flat.to(self._settings.dtype)
            directions = _orthogonalized(flat).reshape_as(blended)
            steps = directions.to(blended.dtype, memory_format=torch.contiguous_format).unbind()
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_sub_(
                matrices, steps, alpha=group["lr"] * _ADAMW_RMS * math.sqrt(max(flat.shape[1:]))
            )

    def _momentum(self, matrix: Tensor) -> Tensor:
        state: dict[str, Tensor] = self.state[matrix]
        if self._settings.state_name not in state:
            state[self._settings.state_name] = torch.zeros_like(matrix)
        return state[self._settings.state_name]


def _orthogonalized(matrices: Tensor) -> Tensor:
    """Orthogonalizes each matrix by Newton-Schulz iteration: singular values end up near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalized(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        grams = matrices @ matrices.mT
        polynomials = torch.baddbmm(grams, grams, grams, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, polynomials, matrices, beta=linear)
    return matrices
