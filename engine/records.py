"""Converts games between Arrow columns and the flat arrays of `core/records.h`, copying little."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.position import MOVE_KINDS

FlatGames = dict[str, NDArray[Any]]

_TURN_STRINGS = ("rack", "place", "tiles")
_GAME_STRINGS = ("first_leftover", "second_leftover")
_GAME_NUMBERS = ("first_score", "second_score", "opening_plies")
_UNKNOWN_KIND = len(MOVE_KINDS)


def to_arrow(flat: FlatGames) -> dict[str, pa.Array]:
    def strings(name: str) -> pa.Array:
        offsets, text = flat[f"{name}.offsets"], flat[f"{name}.bytes"]
        return pa.StringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, text)))

    by_turn = {name: strings(name) for name in _TURN_STRINGS}
    by_turn["kind"] = pa.array(MOVE_KINDS).take(flat["kind"])
    by_turn["score"] = pa.array(flat["score"])
    return (
        {name: pa.ListArray.from_arrays(flat["turn_offsets"], by_turn[name]) for name in by_turn}
        | {name: strings(name) for name in _GAME_STRINGS}
        | {name: pa.array(flat[name]) for name in _GAME_NUMBERS}
    )


def from_arrow(games: pa.Table) -> FlatGames:
    def whole(name: str) -> pa.Array:
        column = games[name]
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()  # it copies

    def by_turn(name: str) -> pa.Array:
        return whole(name).flatten()

    flat = {name: games[name].to_numpy() for name in _GAME_NUMBERS}
    turns = pc.list_value_length(games["kind"]).to_numpy()
    flat["turn_offsets"] = np.concatenate([[0], turns.cumsum()]).astype(np.int32)
    # Encoding costs nothing if they were read as dictionaries.
    kinds, places = (by_turn(name).dictionary_encode() for name in ("kind", "place"))
    known = pc.index_in(kinds.dictionary, pa.array(MOVE_KINDS)).fill_null(_UNKNOWN_KIND)
    flat["kind"] = known.cast(pa.uint8()).take(kinds.indices).to_numpy()
    flat["place_index"] = places.indices.to_numpy()
    flat["score"] = by_turn("score").to_numpy()
    strings = {"rack": by_turn("rack"), "place": places.dictionary, "tiles": by_turn("tiles")}
    strings |= {name: whole(name) for name in _GAME_STRINGS}
    for name, array in strings.items():
        _, offsets, text = array.buffers()
        flat[f"{name}.offsets"] = np.frombuffer(offsets, np.int32)[array.offset :][: len(array) + 1]
        flat[f"{name}.bytes"] = np.frombuffer(text or b"", np.uint8)
    return flat
