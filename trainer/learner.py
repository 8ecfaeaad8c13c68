"""A net with its optimizers and head weights, and the steps that change them."""

import contextlib
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from trainer.optimizers import Optimizers
from trainer.run import Arrays, Checkpoint
from trainer.scrabble.batch import Batch
from trainer.scrabble.losses import HEADS, RANKING_HEAD, Objective, balanced_weights
from trainer.scrabble.network import Outputs, ValueNet
from trainer.scrabble.ranking import Groups, ranking_losses
from trainer.settings import Recipe, Tuning
from trainer.team import Team

_MAX_GRADIENT_NORM = 1.0
BALANCE_ROWS = 256
_BALANCE_GROUPS = 16


def to_tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def to_arrays(tensors: Mapping[str, Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def by_head(values: Tensor) -> dict[str, float]:
    return dict(zip((*HEADS, RANKING_HEAD), values.tolist(), strict=False))


class Learner:
    def __init__(self, recipe: Recipe, tuning: Tuning, team: Team) -> None:
        self._batch_size, self._accumulate, self._team = recipe.batch_size, tuning.accumulate, team
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(recipe.seed)
            self.net = ValueNet(recipe.shape).to(team.device)
        self.optimizers = Optimizers(self.net, recipe.optimizer)
        self.head_weights = torch.ones(len(HEADS) + bool(recipe.sims), device=team.device)
        self._ranking_loss = recipe.sims.loss if recipe.sims else None
        self._objective = Objective(self.net, self._ranking_loss)

        module: nn.Module = self._objective
        self._without_sync: Callable[[], contextlib.AbstractContextManager[object]]
        self._without_sync = contextlib.nullcontext
        if team.size > 1:
            # Torch 2.13 has a new name for the first option, which 2.11 lacks.
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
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
            self.head_weights.copy_(
                torch.tensor([checkpoint.head_weights[h] for h in by_head(self.head_weights)])
            )

    def step(self, batch: Batch, rate: float, groups: Groups | None = None) -> Tensor:
        """Returns this rank's part of each head's mean loss, then of the gradient's norm."""
        size = -(-len(batch) // self._accumulate)
        total = torch.zeros_like(self.head_weights)
        for start in range(0, len(batch), size):
            is_last = start + size >= len(batch)
            some = None
            if groups is not None:
                first, end = (row * len(groups) // len(batch) for row in (start, start + size))
                some = groups[first:end]
            with contextlib.nullcontext() if is_last else self._without_sync():
                losses = self._losses(batch[start : start + size], some) / self._batch_size
                # DDP averages over ranks, where these parts should add up.
                (losses @ self.head_weights * self._team.size).backward()
            total += losses.detach()
        norm = nn.utils.clip_grad_norm_(self.net.parameters(), _MAX_GRADIENT_NORM)
        self.optimizers.step(rate)
        return torch.cat([total, norm.unsqueeze(0) / self._team.size])

    def balance_heads(self, held_out: Batch | None, groups: Groups | None = None) -> None:
        """Every rank calls this, and all take the weights that rank 0 finds with its rows."""
        if held_out:
            rows, some = held_out[:BALANCE_ROWS].to(self._team.device), None
            if groups:
                some = groups[:_BALANCE_GROUPS].to(self._team.device)
                some = replace(some, weight=some.weight * len(rows) / len(some))
            weights = balanced_weights(self._objective, rows, some)
            self.head_weights[: len(weights)] = weights
        self._team.leaders(self.head_weights)

    @torch.no_grad()
    def outputs(self, planes: Tensor, scalars: Tensor) -> Outputs:
        """On the CPU, for any number of rows."""
        parts = [
            self._objective.outputs(*(rows.to(self._team.device) for rows in inputs))
            for inputs in zip(planes.split(BALANCE_ROWS), scalars.split(BALANCE_ROWS), strict=True)
        ]
        return Outputs(*(torch.cat(each).cpu() for each in zip(*parts, strict=True)))

    def mean_ranking_losses(self, groups: Groups) -> tuple[float, float]:
        """The net's, and that of a guess that values every move alike."""
        assert self._ranking_loss is not None
        logits = self.outputs(groups.planes.flatten(0, 1), groups.scalars.flatten(0, 1)).wdl
        ours, guess = (ranking_losses(self._ranking_loss, x, groups) for x in (logits, 0 * logits))
        return float(ours.mean()), float(guess.mean())

    @torch.no_grad()
    def weight_norm(self) -> float:
        return float(nn.utils.get_total_norm(list(self.net.parameters())))
