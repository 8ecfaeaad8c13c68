"""What a Ray cluster has now, and what its autoscaler could give it."""

import math
import time
from collections.abc import Mapping
from typing import NamedTuple

import ray
from ray._private import state

from cluster.errors import ClusterError

Resources = Mapping[str, float]

ON_THE_HEAD = {"node:__internal_head__": 0.001}
CORES_A_GPU = 4  # they feed a trainer, so CPU jobs leave them free
# Machines reached by SSH join some time after `ray up` returns.
SECONDS_FOR_NODES_TO_JOIN = 30


class NodeKind(NamedTuple):
    resources: Resources
    most: int


def live_nodes() -> dict[str, Resources]:
    return {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}


def node_kinds() -> list[NodeKind]:
    """Empty if there is no autoscaler, or one that keeps its limits to itself."""
    config = state.state.get_cluster_config()
    return [
        NodeKind(dict(group.resources), group.max_count if group.max_count >= 0 else 10_000)
        for group in (config.node_group_configs if config else ())
    ]


def cores_for_gpus(node: Resources) -> int:
    return int(min(CORES_A_GPU * node.get("GPU", 0), node.get("CPU", 0) // 2))


def cores_for_jobs(node: Resources) -> int:
    return int(node.get("CPU", 0)) - cores_for_gpus(node)


def present_gpus() -> int:
    return int(sum(node.get("GPU", 0) for node in live_nodes().values()))


def usual_gpus() -> int:
    """Those present, or else those of one node that the autoscaler could add."""
    addable = (kind.resources.get("GPU", 0) for kind in node_kinds() if kind.most)
    return present_gpus() or int(max(addable, default=0))


def check_gpus_possible(wanted: int, embedded: bool) -> None:
    kinds = node_kinds()
    addable = int(sum(kind.resources.get("GPU", 0) * kind.most for kind in kinds))
    give_up = time.monotonic() + (0 if kinds or embedded else SECONDS_FOR_NODES_TO_JOIN)
    while (most := max(addable, present_gpus())) < wanted:
        if time.monotonic() >= give_up:
            raise ClusterError(
                f"--gpus {wanted} is more than the {most} that this cluster can have; "
                "ask for fewer, add nodes, or use --workers for CPUs"
            )
        time.sleep(1)


def bundles_for(cores: int, kinds: list[NodeKind]) -> list[Resources]:
    """Whole nodes without GPUs. Their custom resources keep a GPU node from standing in for one."""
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
