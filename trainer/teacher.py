"""The teacher net for distillation. It can be any net that can play."""

from collections.abc import Callable
from dataclasses import dataclass

from schemas.fingerprints import Fingerprint
from schemas.model import Arrays


@dataclass(frozen=True)
class Teacher:
    name: str
    identity: str
    reads: tuple[str, ...]  # the fields of a batch that are its inputs
    # Takes the rank's GPU or None, and returns a function from those inputs to the net's outputs.
    start: Callable[[int | None], Callable[[Arrays], Arrays]]
    fingerprint: Fingerprint | None = None
