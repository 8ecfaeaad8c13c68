"""Joins a Ray cluster, or starts a private one that stays on loopback and contacts nothing."""

import contextlib
import logging
import os
import secrets
import signal
import site
import socket
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import ray

from cluster.on_ray import internals
from cluster.placement import Placement, usable_cores
from engine.errors import RackmillError
from schemas.stores.credentials import aws_environment

_CONNECT_SECONDS = 10
# Shards go straight to storage, so only batches on their way to a shared net pass through Ray.
_OBJECT_STORE_BYTES_A_CORE = 128 << 20


class RayConnection(NamedTuple):
    embedded: bool
    shared: bool  # whether other jobs may be running on it
    environment: Mapping[str, str]  # variables that workers must set for themselves

    def has_head(self) -> bool:
        try:
            _knock(ray.get_runtime_context().gcs_address)
        except OSError:
            return False
        return True

    def check_head(self) -> None:
        if not any(self.has_head() for _ in range(2)):  # a busy head may miss one try
            raise RackmillError(
                "the cluster's head is gone; finished work is kept, so start the cluster again and "
                "run the same command"
            )


_opened: list[RayConnection] = []  # Ray allows a process one connection, which jobs may share


def cluster_address(placement: Placement) -> str:
    """Returns the address of the cluster to use, or "local" for an embedded Ray."""
    if _opened and _opened[0].embedded:
        return "local"
    return (
        placement.address
        or os.environ.get("RAY_ADDRESS")
        or internals.address_of_this_nodes_cluster()
        or "local"
    )


@contextmanager
def ray_connection(placement: Placement) -> Iterator[RayConnection]:
    if ray.is_initialized():
        ours = _opened[0] if _opened else RayConnection(False, True, aws_environment())
        yield ours._replace(shared=True)
        return
    address = cluster_address(placement)
    with tempfile.TemporaryDirectory(prefix="rackmill-", ignore_cleanup_errors=True) as scratch:
        try:
            if address == "local":
                environment = _start_embedded(Path(scratch), placement.workers)
                _opened.append(RayConnection(True, False, environment))
            else:
                _join(address, Path(scratch))
                _opened.append(RayConnection(False, True, aws_environment()))
            yield _opened[0]
        finally:
            _opened.clear()
            ray.shutdown()
            # The next cluster that this process joins will have another authentication token.
            internals.forget_token()


def _init(scratch: Path, **options: Any) -> None:
    on_terminate = signal.getsignal(signal.SIGTERM)
    # Ray puts the working directory first on its workers' import path, where a user's own
    # engine.py would replace our package.
    with contextlib.chdir(scratch):
        ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
    if callable(on_terminate) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, on_terminate)  # ray.init replaced our handler


def _knock(address: str) -> None:
    """Raises if nothing listens at the address. Ray itself would retry for minutes."""
    target = urlsplit(address if "://" in address else f"//{address}")
    if target.port is None:
        raise ValueError("expected HOST:PORT")
    socket.create_connection((target.hostname, target.port), _CONNECT_SECONDS).close()


def _join(address: str, scratch: Path) -> None:
    try:
        known = internals.address_of_this_nodes_cluster() if address == "auto" else address
        if known:
            _knock(known)
        _init(scratch, address=address)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise RackmillError(
            f"cannot join the Ray cluster at {address}: {str(error).splitlines()[0]}; "
            "check --address, or use --local"
        ) from None


def _start_embedded(scratch: Path, cores: int | None) -> Mapping[str, str]:
    (scratch / internals.BOOTSTRAP_FILE).write_text("{}\n")
    private = {
        "HOME": str(scratch),
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32),
        "RAY_USAGE_STATS_ENABLED": "0",
        **internals.LOOPBACK_ONLY,
        "PYTHONUSERBASE": site.getuserbase(),  # packages installed with --user stay in reach
    }
    try:
        with _environment(private), internals.this_process_on_loopback():
            _init(
                scratch,
                address="local",
                num_cpus=cores and int(cores),
                include_dashboard=False,
                object_store_memory=_OBJECT_STORE_BYTES_A_CORE * (cores or usable_cores()),
            )
    except Exception as error:  # Ray raises a bare Exception when its start times out
        cause = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        raise RackmillError(
            f"Ray did not start: {cause}; if this machine is busy, try again, or else add --local"
        ) from error
    return {"HOME": str(Path.home())}


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Sets variables for Ray's processes to inherit, then restores the whole environment."""
    earlier = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - earlier.keys():
            del os.environ[name]
        os.environ.update(earlier)
