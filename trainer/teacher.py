"""A net that another learns from. Any net that can play will do."""

from collections.abc import Callable
from dataclasses import dataclass

from schemas.model import Arrays


@dataclass(frozen=True)
class Teacher:
    name: str
    identity: str
    reads: tuple[str, ...]  # the fields of a batch that are its inputs
    # Told whether it has a GPU, this gives a function from those inputs to the net's outputs.
    start: Callable[[bool], Callable[[Arrays], Arrays]]
