"""The interface of an exported net, which is Macondo's, and how Triton is told of it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

MODEL_VERSION = 1
METADATA_KEY = "rackmill"

INPUTS = ("board", "scalars")
OUTPUTS = ("value", "spread", "opp_bingo_prob", "opp_score")
NEEDED_OUTPUTS = OUTPUTS[:2]  # older files have no more

TRITON_MAX_BATCH = 1024
_TRITON_DELAY_MICROSECONDS = 200


def triton_config(
    name: str,
    *,
    row_shapes: Mapping[str, Sequence[int]],
    byte_board: bool,
    outputs: Mapping[str, int],
    metadata: Mapping[str, Any],
    backend: str,
    max_batch: int,
) -> str:
    """`outputs` has each one's number of axes, the batch included."""
    types = {"board": "TYPE_UINT8" if byte_board else "TYPE_FP32", "scalars": "TYPE_FP32"}
    # Triton cannot say that a row has no axes; it says one, and reshapes that away.
    dims = {1: "dims: [1] reshape { shape: [] }", 2: "dims: [1]"}
    notes = json.dumps(json.dumps(metadata))
    lines = [
        f"name: {json.dumps(name)}",
        f'backend: "{backend}"',
        f"max_batch_size: {max_batch}",
        *(
            f'input {{ name: "{n}" data_type: {types[n]} dims: {list(row_shapes[n])} }}'
            for n in INPUTS
        ),
        *(
            f'output {{ name: "{n}" data_type: TYPE_FP32 {dims[outputs[n]]} }}'
            for n in OUTPUTS
            if outputs.get(n) in dims
        ),
        f"dynamic_batching {{ max_queue_delay_microseconds: {_TRITON_DELAY_MICROSECONDS} }}",
        f'parameters {{ key: "{METADATA_KEY}" value {{ string_value: {notes} }} }}',
    ]
    return "\n".join(lines) + "\n"
