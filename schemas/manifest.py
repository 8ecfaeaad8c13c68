"""`dataset.json`: where a dataset's games came from."""

import hashlib
import json
import secrets
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

MANIFEST_FILE = "dataset.json"
MANIFEST_VERSION = 1
IMPORTED = "imported"  # in the recipe of games that no seed gives: a hash of their files


@dataclass(frozen=True)
class AssetEntry:
    name: str  # of the file that the user gave
    file: str  # in the dataset
    sha256: str  # of that file
    identity: str  # of its meaning, whatever its bytes


@dataclass(frozen=True)
class Manifest:
    seed: int
    engine_signature: int
    recipe: dict[str, Any]
    assets: dict[str, AssetEntry]

    @classmethod
    def from_fields(cls, *, checksum: str, **fields: Any) -> "Manifest":
        if _digest(fields) != checksum:
            raise ValueError("it was changed after it was written")
        assets = {role: AssetEntry(**entry) for role, entry in fields.pop("assets").items()}
        return cls(assets=assets, **fields)

    def to_fields(self) -> dict[str, Any]:
        return asdict(self) | {"checksum": _digest(asdict(self))}

    @cached_property
    def identity(self) -> str:
        """Equal for datasets that hold the same games."""
        assets = {role: entry.identity for role, entry in self.assets.items()}
        return _digest([self.seed, self.engine_signature, self.recipe, assets])

    @property
    def first_game_id(self) -> int:
        """Game n has this id plus n. Ids stay exact in tools that read them as doubles."""
        return int(self.identity, 16) % 2**52


def fresh_seed() -> int:
    """Below 2^53, so that every JSON reader gets it exactly."""
    return secrets.randbits(53)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
