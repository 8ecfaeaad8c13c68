"""A native net's file. It is safetensors, which holds arrays and text and so can run no code."""

import hashlib
import json
from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from engine.errors import InputError, explained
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
        notes = {
            "format_version": self.net.version,
            "origin": self.origin,
            "checksum": self._checksum(),
        }
        return safetensors.numpy.save(named_arrays(self.net), {METADATA_KEY: json.dumps(notes)})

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


def named_arrays(net: NativeNet) -> dict[str, NDArray[np.float32]]:
    return {
        f"{number}.{part}": np.ascontiguousarray(array)
        for number, layer in enumerate(net.layers)
        for part, array in layer._asdict().items()
    }


def net_of_arrays(arrays: Mapping[str, Any]) -> NativeNet:
    """The inverse of `named_arrays`. Raises InputError unless the core can run the net."""
    names = [(f"{n}.weights", f"{n}.biases") for n in range(len(arrays) // 2)]
    if set(arrays) != set(chain(*names)) or not 2 <= len(names) <= core.MAX_NET_LAYERS:
        raise InputError(
            f"expected 0.weights, 0.biases and so on, for 2 to {core.MAX_NET_LAYERS} layers"
        )
    layers: list[Layer] = []
    for number, pair in enumerate(names):
        try:
            weights, biases = (np.array(arrays[name], np.float32) for name in pair)
        except (TypeError, ValueError):
            raise InputError(f"{' and '.join(pair)} must be arrays of numbers") from None
        rows = layers[-1].biases.shape if layers else weights.shape[:1]
        if biases.ndim != 1 or weights.shape != (*rows, len(biases)):
            raise InputError(
                f"layer {number} has weights {weights.shape} and biases {biases.shape}; expected "
                "(inputs, outputs) and (outputs,), with as many inputs as the layer before gives"
            )
        layers.append(Layer(weights, biases))
    if len(layers[-1].biases) not in (2, outputs := 3 * core.NET_COMPONENTS):
        raise InputError(f"the last layer must have {outputs} outputs, or 2 for version 1")
    limits = f"keep layers within {core.MAX_NET_WIDTH} units, and weights within -1000 to 1000"
    with explained("the core refuses them", limits):
        _ = (net := NativeNet(layers)).native
    return net


def native_nets_in(assets: Assets) -> dict[str, NativeNet]:
    """Returns the native nets among a folder's assets, by their names in its manifest."""
    files = (file for role, file in assets.items() if role.endswith(NET_ROLE_SUFFIX))
    nets = (NativeNetFile.decode(*file).net for file in files)
    return {NATIVE_HASH_PREFIX + net.identity: net for net in nets}
