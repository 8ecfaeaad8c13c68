"""What a Ray cluster has now, and what its autoscaler could give it."""

import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import ray
import yaml

from cluster.on_ray.internals import BOOTSTRAP_FILE, ON_THE_HEAD
from engine.errors import RackmillError

Resources = Mapping[str, float]

CORES_A_GPU = 4  # these cores feed a trainer, so CPU jobs leave them free
# Machines reached by SSH join some time after `ray up` returns.
SECONDS_FOR_NODES_TO_JOIN = 30


class NodeKind(NamedTuple):
    resources: Resources
    most: int


def live_nodes() -> dict[str, Resources]:
    return {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}


def read_node_kinds() -> list[NodeKind]:
    """Reads the kinds of node that the autoscaler may add. It must run on the head."""
    file = Path.home() / BOOTSTRAP_FILE
    config = (yaml.safe_load(file.read_text()) if file.exists() else None) or {}
    kinds = (
        NodeKind(kind.get("resources") or {}, kind.get("max_workers", config.get("max_workers", 0)))
        for kind in config.get("available_node_types", {}).values()
    )
    return [kind for kind in kinds if kind.most and kind.resources.get("CPU")]


def node_kinds(embedded: bool) -> list[NodeKind]:
    if embedded:
        return []
    on_head = ray.remote(num_cpus=0, resources=ON_THE_HEAD)(read_node_kinds)
    return list(ray.get(on_head.remote()))


def cores_for_gpus(node: Resources) -> int:
    return int(min(CORES_A_GPU * node.get("GPU", 0), node.get("CPU", 0) // 2))


def cores_for_jobs(node: Resources) -> int:
    return int(node.get("CPU", 0)) - cores_for_gpus(node)


def present_gpus() -> int:
    return int(sum(node.get("GPU", 0) for node in live_nodes().values()))


def usual_gpus(embedded: bool) -> int:
    """Counts the GPUs that are up, or if there are none, the most that one new node could add."""
    return present_gpus() or int(
        max((kind.resources.get("GPU", 0) for kind in node_kinds(embedded)), default=0)
    )


def check_gpus_possible(wanted: int, embedded: bool) -> None:
    kinds = node_kinds(embedded)
    addable = int(sum(kind.resources.get("GPU", 0) * kind.most for kind in kinds))
    give_up = time.monotonic() + (0 if kinds or embedded else SECONDS_FOR_NODES_TO_JOIN)
    while (most := max(addable, present_gpus())) < wanted:
        if time.monotonic() >= give_up:
            raise RackmillError(
                f"--gpus {wanted} is more than the {most} that this cluster can have; "
                "ask for fewer, add nodes, or use --workers for CPUs"
            )
        time.sleep(1)


def bundles_for(cores: int, kinds: list[NodeKind]) -> list[Resources]:
    """Returns the resource bundles that ask the autoscaler for this many cores.

    Each is a whole node without GPUs, whose custom resources keep a GPU node from matching it. If
    the kinds of node are unknown, each is one core.
    """
    if not kinds:
        return [{"CPU": 1}] * min(cores, 10_000)
    bundles: list[Resources] = []
    for resources, most in kinds:
        if resources.get("CPU") and not resources.get("GPU"):
            count = min(math.ceil(max(cores, 0) / resources["CPU"]), most)
            shape = {name: int(n) for name, n in resources.items() if "memory" not in name and n}
            bundles += [shape] * count
            cores -= count * int(resources["CPU"])
    return bundles
