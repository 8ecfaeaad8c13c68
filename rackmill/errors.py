"""The public API's one exception."""

from collections.abc import Iterator
from contextlib import contextmanager

from cluster.errors import ClusterError
from engine.errors import InputError
from schemas.errors import StorageError
from trainer.errors import TrainingError


class RackmillError(Exception):
    """Bad input, damaged data or an unusable cluster. The message is one line."""


@contextmanager
def user_errors() -> Iterator[None]:
    """Turn the internal packages' errors into the public one. Works as a decorator too."""
    try:
        yield
    except (ClusterError, InputError, StorageError, TrainingError) as error:
        raise RackmillError(str(error)) from None
