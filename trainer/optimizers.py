"""AdamW as Macondo uses it, or Muon on the blocks' matrices, each with its schedule."""

import math

import torch
from torch import Tensor

from trainer.muon import IN_BFLOAT16, IN_FLOAT32, Muon
from trainer.objective import Net
from trainer.record import TrainingPlan

WEIGHT_DECAY = 1e-4
_MAX_WARMUP_SHARE = 0.05
_MUON_HOLD_SHARE = 0.4


def learning_rate(plan: TrainingPlan, step: int, progress: float) -> float:
    """Returns the rate: a warmup, then cosine decay for AdamW, or a hold and linear decay for Muon.

    `progress` runs from 0 to 1, so the schedule ends with the run even if that is limited by time.
    """
    warmup = min(1.0, max((step + 1) / plan.warmup_steps, progress / _MAX_WARMUP_SHARE))
    if plan.optimizer == "adamw":
        decay = (1 + math.cos(math.pi * progress)) / 2
    else:
        decay = min(1.0, (1 - progress) / (1 - _MUON_HOLD_SHARE))
    return plan.learning_rate * warmup * decay


class Optimizers:
    def __init__(self, net: Net, kind: str) -> None:
        self._names: dict[Tensor, str] = {
            parameter: name for name, parameter in net.named_parameters()
        }
        blocks, heads = net.block_matrices(), net.head_matrices()
        matrices = {*blocks, *heads}
        groups = [
            {"params": [p for p in net.parameters() if p not in matrices], "weight_decay": 0.0},
            {"params": heads + blocks if kind == "adamw" else heads, "weight_decay": WEIGHT_DECAY},
        ]
        self.parts: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, fused=True)]
        if kind == "muon" and blocks:
            self.parts.append(Muon(blocks, IN_BFLOAT16 if net.trains_in_bfloat16 else IN_FLOAT32))

    def step(self, rate: float) -> None:
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = rate
            part.step()
            part.zero_grad()

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"{self._names[parameter]}/{key}": value
            for part in self.parts
            for parameter, state in part.state.items()
            for key, value in state.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        by_parameter: dict[str, dict[str, Tensor]] = {}
        for path, value in tensors.items():
            name, _, key = path.partition("/")
            by_parameter.setdefault(name, {})[key] = value
        for part in self.parts:
            names = [self._names[p] for group in part.param_groups for p in group["params"]]
            state = {i: by_parameter[name] for i, name in enumerate(names) if name in by_parameter}
            part.load_state_dict(part.state_dict() | {"state": state})
