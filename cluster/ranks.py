"""Chooses the number of ranks for a training run, and runs one rank under any launcher."""

import os
import socket
from dataclasses import dataclass
from typing import Any

from cluster.placement import Placement
from engine.errors import RackmillError
from trainer.task import Reporter, Task
from workers.nets.torch_model import usable_gpus


@dataclass(frozen=True)
class Ranks:
    """The GPUs or CPU workers asked for. The default is every GPU, or else one CPU worker."""

    gpus: int | None
    placement: Placement

    def resolve(self, gpus_present: int) -> tuple[int, bool]:
        """Returns the number of ranks, and whether they run on GPUs."""
        if self.gpus is not None and self.gpus > gpus_present:
            raise RackmillError(
                f"--gpus {self.gpus} is more than the {gpus_present} here; use --workers for CPUs"
            )
        gpus = 0 if self.placement.workers else self.gpus or gpus_present
        return int(gpus or self.placement.workers or 1), gpus > 0


def check_local_gpus(ranks: Ranks) -> None:
    if ranks.placement.local and not ranks.placement.workers:
        ranks.resolve(local_gpus())


def check_fits_torchrun(ranks: Ranks) -> None:
    """Raises if --address, --gpus or --workers conflicts with the ranks that torchrun started."""
    if ranks.placement.address:
        raise RackmillError("under torchrun the ranks do not run on Ray; leave out --address")
    here, in_all = (int(os.environ[name]) for name in ("LOCAL_WORLD_SIZE", "WORLD_SIZE"))
    for flag, count in (("--gpus", ranks.gpus), ("--workers", ranks.placement.workers)):
        if count not in (None, here, in_all):
            raise RackmillError(f"torchrun started {here} ranks here; give {flag} {here}")


def local_gpus() -> int:
    return usable_gpus("train on CPUs, with --workers or a recipe's train.workers")


def torchrun_rank() -> int | None:
    return int(os.environ["RANK"]) if "TORCHELASTIC_RUN_ID" in os.environ else None


def loopback_only() -> dict[str, str]:
    """Returns environment variables that make Gloo and NCCL use only the loopback interface."""
    return dict.fromkeys(("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), socket.if_nameindex()[0][1])


def run_rank(
    task: Task, report: Reporter, gpu: int | None, rank: int = 0, ranks: int = 1, store: Any = None
) -> None:
    from trainer.loop import train_rank
    from trainer.team import join_team, leave_team

    if gpu is not None and not local_gpus():
        raise RackmillError("this build of torch cannot use GPUs; install a CUDA build")
    train_rank(task, join_team(gpu, rank, ranks, store), report)
    if ranks > 1:
        leave_team()
