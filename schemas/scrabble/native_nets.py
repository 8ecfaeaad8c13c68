"""A native net's file. It is safetensors, which holds arrays and text and so can run no code."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from engine.errors import InputError
from engine.scrabble.native import core
from engine.scrabble.native_net import Layer, NativeNet
from engine.scrabble.players import NATIVE_HASH_PREFIX
from schemas.documents import check_version
from schemas.manifest import Assets
from schemas.model import METADATA_KEY
from schemas.scrabble.assets import NET_ROLE_SUFFIX


class NativeNetFile(NamedTuple):
    net: NativeNet
    origin: Mapping[str, Any]  # the assets, datasets and checkpoint that it came from

    @property
    def tiles(self) -> tuple[str, str]:
        """The name and identity of the tile set that the net was trained with."""
        entry = self.origin["assets"]["tiles"]
        return entry["name"], entry["identity"]

    def encode(self) -> bytes:
        arrays = {
            f"{number}.{part}": np.ascontiguousarray(array)
            for number, layer in enumerate(self.net.layers)
            for part, array in layer._asdict().items()
        }
        notes = {
            "format_version": self.net.version,
            "origin": self.origin,
            "checksum": self._checksum(),
        }
        return safetensors.numpy.save(arrays, {METADATA_KEY: json.dumps(notes)})

    @classmethod
    def decode(cls, name: str, data: bytes) -> "NativeNetFile":
        try:
            arrays = safetensors.numpy.load(data)
            header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
            notes = json.loads(header["__metadata__"][METADATA_KEY])
            check_version(notes["format_version"], core.NET_VERSION, name)
            layers = [
                Layer(*(np.array(arrays[f"{number}.{part}"]) for part in Layer._fields))
                for number in range(len(arrays) // 2)
            ]
            file = cls(NativeNet(layers), notes["origin"])
            has_floats = all(array.dtype == np.float32 for array in arrays.values())
            if not has_floats or file._checksum() != notes["checksum"]:
                raise ValueError("checksum")
            _ = file.net.native, file.tiles  # each raises if it is unusable
        except (safetensors.SafetensorError, InputError, KeyError, TypeError, ValueError):
            raise InputError(
                f"{name} is damaged, or is not a native net; copy or export it again"
            ) from None
        return file

    def _checksum(self) -> str:
        return hashlib.sha256(json.dumps([self.net.identity, self.origin]).encode()).hexdigest()


def native_nets_in(assets: Assets) -> dict[str, NativeNet]:
    """Returns the native nets among a folder's assets, by their names in its manifest."""
    files = (file for role, file in assets.items() if role.endswith(NET_ROLE_SUFFIX))
    nets = (NativeNetFile.decode(*file).net for file in files)
    return {NATIVE_HASH_PREFIX + net.identity: net for net in nets}
