"""Every use of Ray that its public API does not cover.

A new minor version of Ray may move any of these, so the package allows only the one that is
tested. `tests/cluster/test_ray_internals.py` names the one that has moved.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ray._private import ray_constants, state, utils
from ray._raylet import AuthenticationTokenLoader

ON_THE_HEAD = {"node:__internal_head__": 0.001}
# `ray up` leaves its config in the head's home under this name. Without such a file, a new cluster
# asks three cloud metadata services where it runs.
BOOTSTRAP_FILE = "ray_bootstrap_config.yaml"
# These variables bind all of Ray's processes to 127.0.0.1.
LOOPBACK_ONLY = {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}


def address_of_this_nodes_cluster() -> str | None:
    return utils.read_ray_address()  # type: ignore[no-any-return]


def free_resources_by_node() -> dict[str, dict[str, float]]:
    return state.available_resources_per_node()  # type: ignore[no-any-return]


def forget_token() -> None:
    AuthenticationTokenLoader.instance().reset_cache()


def when_placed(actor: Any) -> Any:
    """Returns a reference that is ready once the actor has been given its cores."""
    return actor.__ray_ready__.remote()


@contextmanager
def this_process_on_loopback() -> Iterator[None]:
    """Applies LOOPBACK_ONLY to this process, where Ray read the variable at import."""
    earlier, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    try:
        yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = earlier


def trainer_class() -> Any:
    """Returns Ray Train's trainer class, imported here because Ray Train is optional."""
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    class Trainer(DataParallelTrainer):  # type: ignore[misc]
        def _register_sigint_handler(self, _: object) -> None:
            """Does nothing. Ray's handler is never removed, and makes Ctrl-C exit with status 0."""

    return Trainer
