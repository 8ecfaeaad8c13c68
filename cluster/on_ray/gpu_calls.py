"""Runs one call on a GPU node, since a cluster may have torch nowhere else."""

import time
from collections.abc import Callable
from typing import TypeVar

import ray
from ray.exceptions import RayTaskError

from cluster.nodes import admission
from cluster.on_ray.actors import own_error
from cluster.on_ray.capacity import usual_gpus
from cluster.on_ray.connection import ray_connection
from cluster.placement import Placement
from engine.errors import RackmillError

Result = TypeVar("Result")


def call_on_gpu_node(call: Callable[[], Result], placement: Placement) -> Result:
    with (
        ray_connection(placement) as connection,
        admission(connection.environment, None) as node_check,
    ):
        if not usual_gpus(connection.embedded):
            raise RackmillError(
                "this needs torch, here or on a GPU node; run pip install '.[train]'"
            )

        def admitted_call() -> Result:
            node_check.enter()
            return call()

        answer, since = (
            ray.remote(num_cpus=0, num_gpus=0.01)(admitted_call).remote(),
            time.monotonic(),
        )
        while not ray.wait([answer], timeout=1)[0]:
            placement.check_time()
            placement.check_wait(since, "GPU")
        try:
            return ray.get(answer)  # type: ignore[no-any-return]
        except RayTaskError as error:
            raise own_error(error) from None
