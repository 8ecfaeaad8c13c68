"""The public API's exceptions."""

from collections.abc import Iterator
from contextlib import contextmanager

from cluster.errors import ClusterError, TimeUpError
from engine.errors import InputError
from schemas.errors import StorageError
from trainer.errors import TrainingError


class RackmillError(Exception):
    """Bad input, damaged data or an unusable cluster. The message is one line."""


class TimeLimitError(RackmillError):
    """A job reached `max_hours`. Its work is kept, and the same call resumes it."""


@contextmanager
def user_errors() -> Iterator[None]:
    """Turn the internal packages' errors into the public one. Works as a decorator too."""
    try:
        yield
    except TimeUpError as error:
        raise TimeLimitError(str(error)) from None
    except (ClusterError, InputError, StorageError, TrainingError) as error:
        raise RackmillError(str(error)) from None
