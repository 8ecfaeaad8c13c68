"""A net that another learns from. Any net that can play will do."""

from collections.abc import Callable
from dataclasses import dataclass

from schemas.fingerprints import Fingerprint
from schemas.model import Arrays


@dataclass(frozen=True)
class Teacher:
    name: str
    identity: str
    reads: tuple[str, ...]  # the fields of a batch that are its inputs
    # Given its rank's GPU or None, this gives a function from those inputs to the net's outputs.
    start: Callable[[int | None], Callable[[Arrays], Arrays]]
    fingerprint: Fingerprint | None = None
