"""Where a folder keeps its copies of the lexicon, the win table and native nets."""

import hashlib
from collections.abc import Mapping
from pathlib import PurePath

from schemas.manifest import AssetEntry, Assets

NET_ROLE_SUFFIX = "_net"
_FILE_NAMES = {
    "lexicon": "{}.kwg",
    "leaves": "{}.klv2",
    "tiles": "{}.csv",
    "opponent_leaves": "opponent/{}.klv2",
    "win_table": "wins/{}.csv",
}


def asset_entries(assets: Assets, identities: Mapping[str, str]) -> dict[str, AssetEntry]:
    return {
        role: AssetEntry(
            name=name,
            file=f"assets/{_file_name(role, name)}",
            sha256=hashlib.sha256(data).hexdigest(),
            identity=identities[role],
        )
        for role, (name, data) in assets.items()
    }


def _file_name(role: str, name: str) -> str:
    if role.endswith(NET_ROLE_SUFFIX):
        return f"nets/{role.removesuffix(NET_ROLE_SUFFIX)}.rmnet"
    return _FILE_NAMES[role].format(PurePath(name).stem)
