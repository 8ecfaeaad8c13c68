"""Says where the games or labels in a folder came from."""

import hashlib
import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError
from schemas.layout import Shard

IMPORTED = "imported"  # the setting that marks imported games; it holds a hash of their files
FOR_ANALYSIS = "for_analysis"  # marks an import that allowed games without a valid result
FIRST_GAME = "scrabble"  # the default, for a manifest with no `game` key
_LONG_HASH = re.compile("([0-9a-f]{8})[0-9a-f]{56}")

# Maps each role, such as "lexicon", to a file's original name and its bytes.
Assets = Mapping[str, tuple[str, bytes]]


@dataclass(frozen=True)
class AssetEntry:
    name: str  # the name of the file that the user gave
    file: str  # the path of the copy in the folder
    sha256: str  # the hash of that copy
    identity: str  # a hash of what the file means, so two files with the same words share it


@dataclass(frozen=True)
class Manifest:
    seed: int
    engine_signature: int
    settings: dict[str, Any]  # stored under the key "recipe"
    assets: dict[str, AssetEntry]
    game: str = FIRST_GAME
    # The names of the nets that the settings give by hash, and of an import's files, by hash.
    # Neither is part of `identity`.
    names: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_fields(cls, *, checksum: str, **fields: Any) -> "Manifest":
        if _digest(fields) != checksum:
            raise ValueError("it was changed after it was written")
        assets = {role: AssetEntry(**entry) for role, entry in fields.pop("assets").items()}
        return cls(settings=fields.pop("recipe"), assets=assets, **fields)

    def to_fields(self) -> dict[str, Any]:
        fields = {"recipe" if key == "settings" else key: v for key, v in asdict(self).items()}
        if self.game == FIRST_GAME:
            del fields["game"]
        for name in ("names", "sources"):
            if not fields[name]:
                del fields[name]
        return fields | {"checksum": _digest(fields)}

    @cached_property
    def identity(self) -> str:
        """A hash shared by datasets of the same games. Game ids and shard notes depend on it."""
        assets = {role: entry.identity for role, entry in self.assets.items()}
        game = [] if self.game == FIRST_GAME else [self.game]
        return _digest([self.seed, self.engine_signature, self.settings, assets, *game])

    @property
    def is_imported(self) -> bool:
        return IMPORTED in self.settings

    @property
    def first_game_id(self) -> int:
        """Game n has this id plus n. Ids stay exact in tools that read them as doubles."""
        return int(self.identity, 16) % 2**52

    def named(self, setting: Any) -> Any:
        """Formats a setting for display: a net's hash becomes its name and a short hash."""
        return with_names(setting, self.names) if isinstance(setting, str) else setting

    def game_ids(self, shard: Shard) -> NDArray[np.int64]:
        return shard.numbers() + self.first_game_id

    def check_engine(self, what: str, version: int) -> None:
        if self.engine_signature != version:
            raise InputError(
                f"{what} was made by engine version {self.engine_signature}, and this is "
                f"{version}, which plays other games; use one version throughout"
            )

    def differences(self, wanted: "Manifest") -> list[str]:
        """Names each setting or asset that differs, as in "seed 1, not 2"."""
        made, asked = ({"game": m.game, "seed": m.seed, **m.settings} for m in (self, wanted))
        found = [
            f"{key.replace('_', '-')} {_shown(self.named(made.get(key)))}, "
            f"not {_shown(wanted.named(asked.get(key)))}"
            for key in made | asked
            if made.get(key) != asked.get(key)
        ]
        for role in dict.fromkeys([*self.assets, *wanted.assets]):
            ours, theirs = self.assets.get(role), wanted.assets.get(role)
            if not (ours and theirs and ours.identity == theirs.identity):
                had, given = (entry.name if entry else "unset" for entry in (ours, theirs))
                given = "this file of the same name" if given == had else given
                found.append(f"{role.replace('_', '-')} {had}, not {given}")
        return [_LONG_HASH.sub(r"\1...", difference) for difference in found]


def with_names(text: str, names: Mapping[str, str]) -> str:
    for identity, name in names.items():
        if _LONG_HASH.search(identity):
            text = text.replace(identity, f"{name} ({identity.rpartition(':')[2][:8]})")
    return text


def _shown(setting: object) -> object:
    return "unset" if setting is None else setting


def fresh_seed() -> int:
    """Returns a random seed below 2^53, so that every JSON reader gets it exactly."""
    return secrets.randbits(53)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
