"""Runs single calls on chosen nodes: a GPU node, since only that may have torch, or every one."""

import pickle
import time
from collections.abc import Callable
from typing import Any, TypeVar

import ray
from ray import cloudpickle
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.failures import errors_as_text
from cluster.nodes import Admission, admission
from cluster.on_ray.actors import own_error
from cluster.on_ray.capacity import Resources, node_kinds, usual_gpus
from cluster.on_ray.connection import ray_connection
from cluster.placement import Placement
from engine.errors import RackmillError, TimeLimitError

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
        result: Result = _result(_send(call, node_check, num_gpus=0.01), placement, "GPU")
        return result


def call_on_each_node(
    call: Callable[[], Result], placement: Placement, wanted: Callable[[Resources], bool]
) -> dict[str, Result | RackmillError]:
    """Calls each `wanted` node that is up, and one of each kind that is not, with all its GPUs."""
    with (
        ray_connection(placement) as connection,
        admission(connection.environment, None) as node_check,
    ):
        nodes, places = [node for node in ray.nodes() if node["Alive"]], {}
        for node in (node for node in nodes if wanted(node["Resources"])):
            places[f"{node['NodeManagerAddress']} ({node['NodeID'][:6]})"] = {
                "num_gpus": node["Resources"].get("GPU", 0),
                "scheduling_strategy": NodeAffinitySchedulingStrategy(node["NodeID"], soft=False),
            }
        for kind, _ in node_kinds(connection.embedded):
            marks = {name for name, count in kind.items() if count and "memory" not in name}
            if wanted(kind) and not any(marks <= node["Resources"].keys() for node in nodes):
                places[f"a new node with {kind['CPU']} cores and {kind.get('GPU', 0)} GPUs"] = {
                    "num_cpus": 1,
                    "num_gpus": kind.get("GPU", 0),
                    "resources": dict.fromkeys(marks - {"CPU", "GPU"}, 0.001),
                }
        answers = {name: _send(call, node_check, **place) for name, place in places.items()}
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

    return ray.remote(admitted).options(**{"num_cpus": 0} | place).remote(cloudpickle.dumps(call))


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
