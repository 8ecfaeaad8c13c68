"""Starts the ranks of a training run through Ray Train."""

import logging
import os
import socket
import tempfile
import threading
import time
import uuid
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import ray
import ray.train
from ray.train.backend import Backend, BackendConfig
from ray.train.collective import broadcast_from_rank_zero
from ray.util.queue import Queue

from cluster.failures import WorkerError, errors_as_text
from cluster.nodes import Admission, admission
from cluster.on_ray.capacity import CORES_A_GPU, check_gpus_possible, usual_gpus
from cluster.on_ray.connection import ray_connection
from cluster.on_ray.internals import ON_THE_HEAD, trainer_class
from cluster.on_ray.leases import Claim, leased
from cluster.placement import Placement, usable_cores
from cluster.ranks import Ranks, loopback_only, run_rank
from engine.errors import RackmillError
from engine.extras import require_extra
from trainer.run import Run
from trainer.task import Reporter, Status, Task

_RESTARTS = 3


class _NoRendezvous(BackendConfig):  # type: ignore[misc]
    """Replaces Ray's torch backend, which would listen on every interface. See `_rendezvous`."""

    class backend_cls(Backend):  # type: ignore[misc]  # noqa: N801
        share_cuda_visible_devices = True  # NCCL needs to see a node's other GPUs


def train_on_ray(task: Task, ranks: Ranks, report: Reporter) -> None:
    placement = ranks.placement
    cores = placement.workers and max(placement.workers, usable_cores())
    with ray_connection(replace(placement, workers=cores)) as connection, ExitStack() as stack:
        if ranks.gpus:
            check_gpus_possible(ranks.gpus, connection.embedded)
        count, on_gpus = ranks.resolve(
            ranks.gpus or (0 if placement.workers else usual_gpus(connection.embedded))
        )
        if connection.shared and not on_gpus:
            stack.enter_context(leased(Claim(count, is_trainer=True)))
        environment = {**connection.environment, **(loopback_only() if connection.embedded else {})}
        node_check = stack.enter_context(
            admission(environment, None if connection.embedded else task.out)
        )
        messages = Queue(actor_options={"num_cpus": 0, "resources": ON_THE_HEAD})
        relay = threading.Thread(target=_relay, args=(messages, report), daemon=True)
        relay.start()
        # A GPU rank reserves no cores, since CPU jobs leave some free for each GPU.
        scaling = ray.train.ScalingConfig(
            num_workers=count,
            use_gpu=on_gpus,
            resources_per_worker={"GPU": 1} if on_gpus else {"CPU": 1},
            placement_strategy="PACK" if on_gpus else "SPREAD",
        )
        try:
            _fit(
                task,
                scaling,
                lambda: _worker(task, on_gpus, node_check, messages),
                placement,
                report,
            )
        finally:
            messages.put(None)
            relay.join()


def _wait_for_room(scaling: Any, placement: Placement) -> None:
    """Waits, within the time limits, for the ranks' resources. Ray Train would wait for ever."""
    bundles = [scaling.resources_per_worker] * scaling.num_workers
    group, since = ray.util.placement_group(bundles), time.monotonic()
    try:
        while not group.wait(1):
            placement.check_time()
            placement.check_wait(
                since, f"{len(bundles)} free {'GPU' if scaling.use_gpu else 'CPU'}s"
            )
    finally:
        ray.util.remove_placement_group(group)


def _relay(messages: Queue, report: Reporter) -> None:
    for status in iter(messages.get, None):
        report(status)


def _fit(task: Task, scaling: Any, worker: Any, placement: Placement, report: Reporter) -> None:
    """Runs the ranks, and restarts them on failure. Ray's restarts would retry user errors too."""
    logging.getLogger("ray.train").setLevel(logging.CRITICAL)
    run = Run(task.out)
    failures, last_step = 0, None
    while True:
        _wait_for_room(scaling, placement)
        try:
            # A run resumes from our own checkpoints, so Ray's run state goes to a temporary folder.
            with tempfile.TemporaryDirectory(
                prefix="rackmill-", ignore_cleanup_errors=True
            ) as notes:
                limits = ray.train.FailureConfig(controller_failure_limit=_RESTARTS)
                config = ray.train.RunConfig(uuid.uuid4().hex, notes, failure_config=limits)
                trainer_class()(
                    worker,
                    backend_config=_NoRendezvous(),
                    scaling_config=scaling,
                    run_config=config,
                ).fit()
            return
        except ray.train.TrainingFailedError as failure:
            causes = list(getattr(failure, "worker_failures", {}).values()) or [failure]
            for cause in causes:
                if isinstance(cause, RackmillError):
                    raise cause from None
            first = next((each for each in causes if isinstance(each, WorkerError)), causes[0])
            reason = str(first).strip().splitlines()[0]
        step = checkpoint.step if (checkpoint := run.latest()) else None
        failures, last_step = failures + 1 if step == last_step else 1, step
        if failures > _RESTARTS:
            raise RackmillError(
                f"training failed {failures} times with no progress: {reason}"
            ) from first
        report(Status(f"a worker failed, so all are starting again: {reason}", 0, is_news=True))


@errors_as_text()
def _worker(task: Task, on_gpus: bool, node_check: Admission, messages: Queue) -> None:
    node_check.enter()
    require_extra("train", "torch", "tensorboard")
    import torch

    context = ray.train.get_context()
    threads = max(usable_cores() // context.get_local_world_size(), 1)
    torch.set_num_threads(min(threads, CORES_A_GPU) if on_gpus else threads)
    rank, count = context.get_world_rank(), context.get_world_size()
    gpu = None
    if on_gpus:
        gpu = os.environ["CUDA_VISIBLE_DEVICES"].split(",").index(str(ray.get_gpu_ids()[0]))
    store = _rendezvous(rank, count) if count > 1 else None
    run_rank(task, messages.put, gpu, rank, count, store)


def _rendezvous(rank: int, count: int) -> Any:
    """Returns the TCPStore through which the ranks find each other.

    Rank 0 listens only on its node's address, which for an embedded Ray is loopback.
    """
    from torch.distributed import TCPStore

    if rank != 0:
        return TCPStore(*broadcast_from_rank_zero(None), count)
    listener = socket.create_server((ray.util.get_node_ip_address(), 0))
    host, port = broadcast_from_rank_zero(listener.getsockname()[:2])
    return TCPStore(host, port, count, is_master=True, master_listen_fd=listener.detach())
