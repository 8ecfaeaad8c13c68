"""Checks that a node has the driver's version and sees its files, before it does any work."""

import os
import pkgutil
import secrets
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from importlib.metadata import version

import engine
from engine.errors import RackmillError
from schemas.stores.locations import is_remote, open_store


def installed_version() -> str:
    games = [each.name for each in pkgutil.iter_modules(engine.__path__) if each.ispkg]
    engines = (f"{game} engine {import_module(f'engine.{game}').ENGINE_VERSION}" for game in games)
    return f"Rackmill {version('rackmill')} ({', '.join(engines)})"


@dataclass(frozen=True)
class Admission:
    version: str
    environment: Mapping[str, str] = field(repr=False)  # it may hold credentials
    beacon: tuple[str, str] | None  # a folder, and a file that the driver has just put there

    def enter(self) -> None:
        """Checks this node and sets the environment. Each worker process calls it first."""
        node = f"the node {socket.gethostname()}"
        if installed_version() != self.version:
            raise RackmillError(
                f"{node} has {installed_version()}, and this command is {self.version}; "
                "install one version on every node"
            )
        os.environ.update(self.environment)
        if self.beacon:
            check_shared(*self.beacon)


def check_shared(folder: str, fresh_file: str) -> None:
    if not open_store(folder).exists(fresh_file):
        raise RackmillError(
            f"the node {socket.gethostname()} does not share the folder {folder}; use "
            "s3://BUCKET/PREFIX, or a disk that every node mounts at that path"
        )


@contextmanager
def admission(environment: Mapping[str, str], writes_to: str | None) -> Iterator[Admission]:
    """Yields the checks that a node must pass to join a job.

    For an output folder, it writes a temporary file that only nodes sharing the folder will see.
    """
    if writes_to is None or is_remote(writes_to):
        yield Admission(installed_version(), environment, None)
        return
    store, name = open_store(writes_to), f".{secrets.token_hex(8)}.beacon"
    store.publish(name, b"")
    try:
        yield Admission(installed_version(), environment, (store.location, name))
    finally:
        store.delete(name)
