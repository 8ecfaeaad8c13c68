"""Starts the ranks of a training run: in this process, as its children, or under torchrun."""

import multiprocessing
import os
import signal
import tempfile
import threading
import traceback
from multiprocessing.connection import Connection, wait
from typing import Any

from cluster.failures import failures_kept
from cluster.placement import usable_cores
from cluster.ranks import Ranks, local_gpus, loopback_only, run_rank, torchrun_rank
from engine.errors import RackmillError
from trainer.task import Reporter, Status, Task


def launch_training(task: Task, ranks: Ranks, report: Reporter) -> None:
    rank = torchrun_rank()
    if rank is None and not ranks.placement.local:
        from cluster.on_ray.training import train_on_ray  # a local run must not import Ray

        with failures_kept(task.out):
            train_on_ray(task, ranks, report)
        return
    count, on_gpus = ranks.resolve(0 if ranks.placement.workers else local_gpus())
    if rank is not None:
        gpu = int(os.environ["LOCAL_RANK"]) if on_gpus else None
        run_rank(task, report, gpu, rank, int(os.environ["WORLD_SIZE"]))
    elif count == 1:
        run_rank(task, report, 0 if on_gpus else None)
    else:
        _run_children(task, count, on_gpus, report)


def _run_children(task: Task, count: int, on_gpus: bool, report: Reporter) -> None:
    context = multiprocessing.get_context("spawn")
    pipes = [context.Pipe() for _ in range(count)]
    with tempfile.TemporaryDirectory(prefix="rackmill-") as scratch:
        children = [
            context.Process(target=_child, args=(task, rank, count, on_gpus, scratch, theirs))
            for rank, (_, theirs) in enumerate(pipes)
        ]
        try:
            for child, (_, theirs) in zip(children, pipes, strict=True):
                child.start()
                theirs.close()
            _listen([ours for ours, _ in pipes], report)
        finally:
            for child in filter(lambda child: child.pid, children):
                child.kill()
                child.join()


def _listen(pipes: list[Any], report: Reporter) -> None:
    """Relays the ranks' reports until every rank is done, and raises if one fails."""
    while pipes:
        ready: list[Any] = wait(pipes)
        for pipe in ready:
            try:
                message = pipe.recv()
            except EOFError:
                raise RackmillError(
                    "a training process died, perhaps for want of memory; "
                    "the same command resumes from the last checkpoint"
                ) from None
            if isinstance(message, Status):
                report(message)
            elif message is None:
                pipes.remove(pipe)
            else:
                raise message


def _child(
    task: Task, rank: int, count: int, on_gpus: bool, scratch: str, pipe: Connection
) -> None:
    def die_with_parent() -> None:
        wait([pipe])  # the parent sends nothing, so this ends only when its end closes
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    watcher = threading.Thread(target=die_with_parent)
    watcher.start()
    os.environ.update(loopback_only(), OMP_NUM_THREADS=str(max(usable_cores() // count, 1)))
    try:
        from torch.distributed import FileStore

        store = FileStore(f"{scratch}/rendezvous", count)
        run_rank(task, pipe.send, rank if on_gpus else None, rank, count, store)
        pipe.send(None)
    except Exception as error:
        error.add_note(traceback.format_exc())
        pipe.send(error)
    # Wait to be killed. Exiting would make the other ranks fail, and their errors could hide this
    # one.
    watcher.join()
