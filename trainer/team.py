"""The processes that train together."""

from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

# This must outlast the first compile, during which the other ranks wait.
TIMEOUT = timedelta(minutes=15)


class Team:
    """One rank's handle on the process group. A single rank has no group, and sends nothing."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        joined = distributed.is_initialized()
        self.rank = distributed.get_rank() if joined else 0
        self.size = distributed.get_world_size() if joined else 1

    @property
    def is_rank_zero(self) -> bool:
        return self.rank == 0

    def from_rank_zero(self, values: Tensor) -> Tensor:
        """Broadcasts rank 0's values, in place. With a CPU tensor, no GPU has to synchronize."""
        if self.size > 1:
            distributed.broadcast(values, src=0)
        return values

    def agrees(self, *numbers: int) -> bool:
        """Whether every rank has these same numbers."""
        ours = torch.tensor(numbers)
        return not self.total((self.from_rank_zero(ours.clone()) != ours).sum())

    def total(self, values: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(values)
        return values


def join_team(gpu: int | None, rank: int, ranks: int, store: Any) -> Team:
    """Joins the process group. Without a store, ranks meet through torchrun's environment."""
    device = torch.device("cpu") if gpu is None else torch.device("cuda", gpu)
    if gpu is not None:
        torch.cuda.set_device(device)
    if ranks > 1:
        backend = "gloo" if gpu is None else "cpu:gloo,cuda:nccl"
        distributed.init_process_group(
            backend, store=store, rank=rank, world_size=ranks, timeout=TIMEOUT
        )
    return Team(device)


def leave_team() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()
