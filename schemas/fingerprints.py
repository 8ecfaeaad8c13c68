"""Checks that a resumed job uses the same code, programs and served models as it began with.

A folder keeps no copy of these and its manifest has only their names, so their fingerprints are
kept in numbered files under `fingerprints/`. The last file is the current one.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from engine.errors import InputError
from schemas.documents import publish_document, read_document
from schemas.stores.store import Store

FOLDER, VERSION = "fingerprints", 1
_HALF_PRECISION_TOLERANCE = 0.02


@dataclass(frozen=True)
class Fingerprint:
    name: str  # for messages, as "the engine stockfish"
    digest: str = ""
    answers: Sequence[float] = ()  # a model's outputs on fixed inputs, if it cannot be hashed

    def matches(self, other: "Fingerprint") -> bool:
        if (self.digest, len(self.answers)) != (other.digest, len(other.answers)):
            return False
        return np.allclose(self.answers, other.answers, rtol=0, atol=_HALF_PRECISION_TOLERANCE)


def check_unchanged(store: Store, given: Sequence[Fingerprint | None], has_work: bool) -> None:
    """Records the fingerprints, but raises if one has changed and the folder has stored work.

    They are matched by their index in `given`. None stands for something whose hash is already in
    the manifest.
    """
    asked = {str(place): each for place, each in enumerate(given) if each}
    cure = f"delete {store.location}/{FOLDER}"
    while asked:
        files = list(store.entries(FOLDER))
        kept = read_document(store, f"{FOLDER}/{files[-1]}", VERSION, _parse, cure) if files else {}
        changed = [new for place, new in asked.items() if not new.matches(kept.get(place, new))]
        if changed and has_work:
            raise InputError(
                f"{changed[0].name} has changed since {store.location} was started; restore it or "
                f"choose another --out, or if its results are the same, {cure}"
            )
        if not changed and asked.keys() <= kept.keys():
            return
        number = int(files[-1].removesuffix(".json")) + 1 if files else 0
        fields = {place: asdict(each) for place, each in (kept | asked).items()}
        if publish_document(store, f"{FOLDER}/{number:06d}.json", VERSION, fields):
            return


def _parse(**fields: Any) -> dict[str, Fingerprint]:
    return {place: Fingerprint(**each) for place, each in fields.items()}
