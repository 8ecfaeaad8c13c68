"""The interface of an exported net, which is Macondo's, and how Triton is told of it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

MODEL_VERSION = 1
METADATA_KEY = "rackmill"

INPUTS = ("board", "scalars")
OUTPUTS = ("value", "spread", "opp_bingo_prob", "opp_score")

TRITON_MAX_BATCH = 1024
_TRITON_DELAY_MICROSECONDS = 200


def triton_config(
    name: str,
    *,
    planes: int,
    scalars: int,
    byte_board: bool,
    metadata: Mapping[str, Any] | None,
    outputs: Sequence[str] = OUTPUTS,
    backend: str = "onnxruntime",
    max_batch: int = TRITON_MAX_BATCH,
) -> str:
    board_type = "TYPE_UINT8" if byte_board else "TYPE_FP32"
    lines = [
        f"name: {json.dumps(name)}",
        f'backend: "{backend}"',
        f"max_batch_size: {max_batch}",
        f'input {{ name: "board" data_type: {board_type} dims: [{planes}, 15, 15] }}',
        f'input {{ name: "scalars" data_type: TYPE_FP32 dims: [{scalars}] }}',
        # Triton cannot say that a row has no axes; it says one, and reshapes that away.
        *(
            f'output {{ name: "{output}" data_type: TYPE_FP32 dims: [1] reshape {{ shape: [] }} }}'
            for output in outputs
        ),
        f"dynamic_batching {{ max_queue_delay_microseconds: {_TRITON_DELAY_MICROSECONDS} }}",
    ]
    if metadata:
        text = json.dumps(json.dumps(metadata))
        lines.append(f'parameters {{ key: "{METADATA_KEY}" value {{ string_value: {text} }} }}')
    return "\n".join(lines) + "\n"
