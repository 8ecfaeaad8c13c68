"""Starts the ranks of a training run through Ray Train."""

import logging
import os
import socket
import threading
import uuid
from collections.abc import Mapping
from typing import Any

import ray
import ray.train
from ray.train.backend import Backend, BackendConfig
from ray.train.collective import broadcast_from_rank_zero
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer
from ray.util.queue import Queue

from cluster.connection import ray_connection
from cluster.errors import ClusterError
from cluster.pool import Placement, usable_cores
from cluster.training import Ranks, loopback_only, run_rank
from engine.errors import InputError
from schemas.errors import StorageError
from trainer.errors import TrainingError
from trainer.run import Run
from trainer.task import Reporter, Status, Task

_RESTARTS = 3
_USER_ERRORS = (InputError, StorageError, TrainingError)
_CORES_A_GPU = 4


class _NoRendezvous(BackendConfig):  # type: ignore[misc]
    """Ray's torch backend would listen on every interface, so the ranks meet by themselves."""

    class backend_cls(Backend):  # type: ignore[misc]  # noqa: N801
        share_cuda_visible_devices = True  # NCCL needs to see a node's other GPUs


def train_on_ray(task: Task, ranks: Ranks, report: Reporter) -> None:
    cores = ranks.placement.workers and max(ranks.placement.workers, usable_cores())
    with ray_connection(Placement(cores, ranks.placement.address)) as connection:
        resources = ray.cluster_resources()
        count, on_gpus = ranks.resolve(int(resources.get("GPU", 0)), not connection.embedded)
        threads = _threads_a_rank(count, on_gpus)
        environment = {**connection.environment, **(loopback_only() if connection.embedded else {})}
        messages = Queue(actor_options={"num_cpus": 0})
        relay = threading.Thread(target=_relay, args=(messages, report), daemon=True)
        relay.start()
        scaling = ray.train.ScalingConfig(
            num_workers=count, use_gpu=on_gpus, resources_per_worker={"CPU": threads}
        )
        try:
            _fit(
                task,
                scaling,
                lambda: _worker(task, on_gpus, threads, environment, messages),
                report,
            )
        finally:
            messages.put(None)
            relay.join()


def _threads_a_rank(count: int, on_gpus: bool) -> int:
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if on_gpus:
        shares = [node.get("CPU", 0) // node["GPU"] for node in nodes if node.get("GPU")]
        return int(min([_CORES_A_GPU, *shares]))
    cores = [int(node.get("CPU", 0)) for node in nodes]
    fitting = (n for n in range(max(cores), 0, -1) if sum(c // n for c in cores) >= count)
    return next(fitting, 1)


def _relay(messages: Queue, report: Reporter) -> None:
    for status in iter(messages.get, None):
        report(status)


def _fit(task: Task, scaling: Any, worker: Any, report: Reporter) -> None:
    """Restarts are made here and not by Ray, which would also retry a user's mistake."""
    logging.getLogger("ray.train").setLevel(logging.CRITICAL)
    run = Run(task.out)
    failures, last_step = 0, None
    while True:
        # Ray resumes a name that it has seen, and only our own checkpoints should decide that.
        where = ray.train.RunConfig(name=uuid.uuid4().hex, storage_path=f"{run.store.location}/ray")
        trainer = DataParallelTrainer(
            worker, backend_config=_NoRendezvous(), scaling_config=scaling, run_config=where
        )
        try:
            trainer.fit()
            return
        except ray.train.TrainingFailedError as failure:
            causes = list(getattr(failure, "worker_failures", {}).values()) or [failure]
            for cause in causes:
                if isinstance(cause, _USER_ERRORS):
                    raise cause from None
            reason = str(causes[0]).strip().splitlines()[0]
        step = checkpoint.step if (checkpoint := run.latest()) else None
        failures, last_step = failures + 1 if step == last_step else 1, step
        if failures > _RESTARTS:
            raise ClusterError(f"training failed {failures} times with no progress: {reason}")
        report(Status(f"a worker failed, so all are starting again: {reason}", 0, is_news=True))


def _worker(
    task: Task, on_gpus: bool, threads: int, environment: Mapping[str, str], messages: Queue
) -> None:
    os.environ.update(environment)
    import torch

    torch.set_num_threads(max(threads, 1))
    context = ray.train.get_context()
    rank, count = context.get_world_rank(), context.get_world_size()
    gpu = None
    if on_gpus:
        gpu = os.environ["CUDA_VISIBLE_DEVICES"].split(",").index(str(ray.get_gpu_ids()[0]))
    store = _rendezvous(rank, count) if count > 1 else None
    run_rank(task, messages.put, gpu, rank, count, store)


def _rendezvous(rank: int, count: int) -> Any:
    """Rank 0 listens on its node's address alone, which for an embedded Ray is loopback."""
    from torch.distributed import TCPStore

    if rank != 0:
        return TCPStore(*broadcast_from_rank_zero(None), count)
    listener = socket.create_server((ray.util.get_node_ip_address(), 0))
    host, port = broadcast_from_rank_zero(listener.getsockname()[:2])
    return TCPStore(host, port, count, is_master=True, master_listen_fd=listener.detach())
