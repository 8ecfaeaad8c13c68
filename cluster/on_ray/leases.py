"""Shares a cluster's cores among jobs, and asks the autoscaler for their sum.

Ray keeps one resource request for the whole cluster, and it never expires. So a broker actor on the
head makes that request for all jobs. When a job stops renewing its lease, for any reason, the
broker drops its claim and its nodes can shut down.
"""

import secrets
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import ray
from ray.autoscaler.sdk import request_resources
from ray.exceptions import RayError

from cluster.on_ray.capacity import bundles_for, cores_for_jobs, live_nodes, read_node_kinds
from cluster.on_ray.internals import ON_THE_HEAD

LEASE_SECONDS = 20
_RENEW_SECONDS = 1


class Claim(NamedTuple):
    cores: int
    is_trainer: bool
    may_add_nodes: bool = True
    gpus: int = 0  # their nodes are kept up, even while nothing runs on them


def fair_shares(claims: Mapping[str, Claim], cores: int) -> dict[str, int]:
    """Gives trainers all they claim, and shares the rest evenly. Every job gets at least a core."""
    shares = {job: claim.cores for job, claim in claims.items() if claim.is_trainer}
    others = sorted(claims.keys() - shares.keys(), key=lambda job: (claims[job].cores, job))
    for index, job in enumerate(others):
        even = (cores - sum(shares.values())) // (len(others) - index)
        shares[job] = max(min(claims[job].cores, even), 1)
    return shares


class Broker:
    def __init__(self) -> None:
        self._leases: dict[str, tuple[Claim, float]] = {}
        self._requested: object = None
        self._lock = threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    def renew(self, job: str, claim: Claim) -> int:
        with self._lock:
            self._leases[job] = claim, time.monotonic() + LEASE_SECONDS
            claims = self._settle()
        return fair_shares(claims, sum(map(cores_for_jobs, live_nodes().values())))[job]

    def release(self, job: str) -> None:
        with self._lock:
            self._leases.pop(job, None)
            self._settle()

    def _watch(self) -> None:
        while True:
            time.sleep(_RENEW_SECONDS)
            with self._lock, suppress(RayError):
                self._settle()

    def _settle(self) -> dict[str, Claim]:
        now = time.monotonic()
        self._leases = {job: lease for job, lease in self._leases.items() if lease[1] > now}
        claims = {job: claim for job, (claim, _) in self._leases.items()}
        cores = sum(claim.cores for claim in claims.values() if claim.may_add_nodes)
        bundles = bundles_for(cores, read_node_kinds()) if cores else []
        bundles += [{"GPU": 1}] * sum(claim.gpus for claim in claims.values())
        if bundles != self._requested:
            request_resources(bundles=bundles)
            self._requested = bundles
        return claims


class Lease:
    """Set `claim` to what the job can use, and read from `share` what it may take."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.share = claim, 0

    def keep_renewed(self, broker: Any, ended: threading.Event) -> None:
        job = secrets.token_hex(8)
        while not ended.is_set():
            if self.claim.cores or self.claim.gpus:
                with suppress(RayError):
                    renewal = broker.renew.remote(job, self.claim)
                    self.share = ray.get(renewal, timeout=LEASE_SECONDS)
            ended.wait(_RENEW_SECONDS if self.share or self.claim.gpus else 0.1)
        with suppress(RayError):
            ray.get(broker.release.remote(job), timeout=LEASE_SECONDS)


@contextmanager
def leased(claim: Claim) -> Iterator[Lease]:
    broker = ray.remote(Broker).options(
        name="broker",
        namespace="rackmill",
        lifetime="detached",
        get_if_exists=True,
        max_restarts=-1,
        num_cpus=0,
        resources=ON_THE_HEAD,
    )
    lease, ended = Lease(claim), threading.Event()
    renewer = threading.Thread(
        target=lease.keep_renewed, args=(broker.remote(), ended), daemon=True
    )
    renewer.start()
    try:
        yield lease
    finally:
        ended.set()
        renewer.join(timeout=5)
