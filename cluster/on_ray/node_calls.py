"""Runs a function on a GPU node, since other nodes may lack torch, or on every node."""

import math
import pickle
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import ray
from ray import cloudpickle
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.failures import errors_as_text
from cluster.nodes import Admission, admission
from cluster.on_ray.actors import own_error
from cluster.on_ray.capacity import node_kinds, usual_gpus
from cluster.on_ray.connection import ray_connection
from cluster.placement import Placement
from engine.errors import RackmillError, TimeLimitError

Result = TypeVar("Result")

_GPU_SHARE = 0.01


def call_on_gpu_node(call: Callable[[], Result], placement: Placement) -> Result:
    with (
        ray_connection(placement) as connection,
        admission(connection.environment, None) as node_check,
    ):
        if not usual_gpus(connection.embedded):
            raise RackmillError(
                "this needs torch, here or on a GPU node; run pip install '.[train]'"
            )
        result: Result = _result(_send(call, node_check, num_gpus=_GPU_SHARE), placement, "GPU")
        return result


def call_on_each_node(
    call: Callable[[int], Result], placement: Placement, *, gpus_only: bool, all_gpus: bool
) -> dict[str, Result | RackmillError]:
    """Runs `call` on each live node, and on a new node of each kind that has none running.

    `call` is passed the number of GPUs that it should see: all of the node's with `all_gpus`, and
    otherwise at most one. Returns each node's result or error, by the node's name.
    """

    def send(gpus: float, **place: Any) -> Any:
        taken = gpus if all_gpus else min(gpus, _GPU_SHARE)
        return _send(partial(call, math.ceil(taken)), node_check, num_gpus=taken, **place)

    with (
        ray_connection(placement) as connection,
        admission(connection.environment, None) as node_check,
    ):
        nodes, answers = [node for node in ray.nodes() if node["Alive"]], {}
        for node in nodes:
            if (gpus := node["Resources"].get("GPU", 0)) or not gpus_only:
                there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
                name = f"{node['NodeManagerAddress']} ({node['NodeID'][:6]})"
                answers[name] = send(gpus, scheduling_strategy=there)
        for kind, _ in node_kinds(connection.embedded):
            marks = {name for name, count in kind.items() if count and "memory" not in name}
            is_up = any(marks <= node["Resources"].keys() for node in nodes)
            if ((gpus := kind.get("GPU", 0)) or not gpus_only) and not is_up:
                own = dict.fromkeys(marks - {"CPU", "GPU"}, 0.001)
                name = f"a new node with {kind['CPU']} cores and {gpus} GPUs"
                answers[name] = send(gpus, num_cpus=1, resources=own)
        results: dict[str, Result | RackmillError] = {}
        for name, answer in answers.items():
            try:
                results[name] = _result(answer, placement, "such node, or none of its GPUs,")
            except TimeLimitError:
                raise
            except RackmillError as error:
                results[name] = error
        return results


def _send(call: Callable[[], object], node_check: Admission, **place: Any) -> Any:
    # The call stays pickled until the version check, as another version might not load it.
    def admitted(pickled: bytes) -> object:
        node_check.enter()
        with errors_as_text():
            return pickle.loads(pickled)()

    # max_calls=1 ends the process after the call, which frees its GPU memory.
    return ray.remote(max_calls=1, **{"num_cpus": 0} | place)(admitted).remote(
        cloudpickle.dumps(call)
    )


def _result(answer: Any, placement: Placement, wanted: str) -> Any:
    since = time.monotonic()
    while not ray.wait([answer], timeout=1)[0]:
        placement.check_time()
        placement.check_wait(since, wanted)
    try:
        return ray.get(answer)
    except RayError as wrapped:
        if isinstance(error := own_error(wrapped), RackmillError):
            raise error from None
        raise RackmillError(f"a node failed: {' '.join(str(error).split())[-400:]}") from error
