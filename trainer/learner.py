"""A net with its optimizers and head weights, and the steps that change them."""

import contextlib
from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from trainer.batch import Batch
from trainer.losses import HEADS, Objective, balanced_weights
from trainer.network import ValueNet
from trainer.optimizers import Optimizers
from trainer.run import Arrays, Checkpoint
from trainer.settings import Recipe, Tuning
from trainer.team import Team

_MAX_GRADIENT_NORM = 1.0
BALANCE_ROWS = 256


def to_tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def to_arrays(tensors: Mapping[str, Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def by_head(values: Tensor) -> dict[str, float]:
    return dict(zip(HEADS, values.tolist(), strict=True))


class Learner:
    def __init__(self, recipe: Recipe, tuning: Tuning, team: Team) -> None:
        self._batch_size, self._accumulate, self._team = recipe.batch_size, tuning.accumulate, team
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(recipe.seed)
            self.net = ValueNet(recipe.shape).to(team.device)
        self.optimizers = Optimizers(self.net, recipe.optimizer)
        self.head_weights = torch.ones(len(HEADS), device=team.device)
        self._objective = Objective(self.net)

        module: nn.Module = self._objective
        self._without_sync: Callable[[], contextlib.AbstractContextManager[object]]
        self._without_sync = contextlib.nullcontext
        if team.size > 1:
            module = DistributedDataParallel(
                module, broadcast_buffers=False, gradient_as_bucket_view=True
            )
            self._without_sync = module.no_sync
        compiles = team.device.type == "cuda" if tuning.compile is None else tuning.compile
        self._losses = torch.compile(module, dynamic=False) if compiles else module

    def restore(self, checkpoint: Checkpoint, *, weights_only: bool = False) -> None:
        self.net.load_state_dict(to_tensors(checkpoint.net))
        if not weights_only:
            self.optimizers.restore(to_tensors(checkpoint.optimizer))
            self.head_weights.copy_(torch.tensor([checkpoint.head_weights[h] for h in HEADS]))

    def step(self, batch: Batch, rate: float) -> Tensor:
        """Returns this rank's part of each head's mean loss, then of the gradient's norm."""
        size = -(-len(batch) // self._accumulate)
        total = torch.zeros_like(self.head_weights)
        for start in range(0, len(batch), size):
            is_last = start + size >= len(batch)
            with contextlib.nullcontext() if is_last else self._without_sync():
                losses = self._losses(batch[start : start + size]) / self._batch_size
                # DDP averages over ranks, where these parts should add up.
                (losses @ self.head_weights * self._team.size).backward()
            total += losses.detach()
        norm = nn.utils.clip_grad_norm_(self.net.parameters(), _MAX_GRADIENT_NORM)
        self.optimizers.step(rate)
        return torch.cat([total, norm.unsqueeze(0) / self._team.size])

    def balance_heads(self, held_out: Batch | None) -> None:
        """Every rank calls this, and all take the weights that rank 0 finds with its rows."""
        if held_out:
            rows = held_out[:BALANCE_ROWS].to(self._team.device)
            self.head_weights.copy_(balanced_weights(self._objective, rows))
        self._team.leaders(self.head_weights)

    @torch.no_grad()
    def mean_losses(self, batch: Batch) -> Tensor:
        parts = (
            batch[start : start + BALANCE_ROWS] for start in range(0, len(batch), BALANCE_ROWS)
        )
        sums = [self._objective(part.to(self._team.device)) for part in parts]
        return torch.stack(sums).sum(dim=0) / len(batch)

    @torch.no_grad()
    def weight_norm(self) -> float:
        return float(nn.utils.get_total_norm(list(self.net.parameters())))
