"""Writes a native net as ONNX, for other programs, and checks its outputs against the core's."""

import json
import os
from typing import Any

import numpy as np
import onnx
import onnx.parser
from numpy.typing import NDArray

from engine.errors import RackmillError
from engine.scrabble.native import core
from engine.scrabble.native_net import NativeNet
from schemas.model import METADATA_KEY, MODEL_VERSION, NATIVE_KIND
from schemas.scrabble.native_nets import NativeNetFile

_PARITY_ROWS, _PARITY_TOLERANCE = 256, 1e-3

# By the net's version, what follows its last layer, as in core/net/native_net.cpp.
_FORECASTS = {
    1: """
        correction, later = Split <axis = 1> (outputs)
        log_odds = Add (lead, correction)
        chances = Sigmoid (log_odds)
        points = Mul (later, spread_unit)
    """,
    2: """
        bounded = Clip (outputs, lowest, highest)
        later, unused_1, unused_2 = Split <axis = 1> (outputs)
        unused_3, log_sharpness, log_weights = Split <axis = 1> (bounded)
        means = Mul (later, spread_unit)
        sharpness = Exp (log_sharpness)
        weights = Softmax <axis = 1> (log_weights)
        scaled_per_point = Gather <axis = 1> (summaries, per_point_input)
        per_point = Div (scaled_per_point, input_scale)
        correction = Mul (means, per_point)
        corrected = Add (lead, correction)
        log_odds = Mul (corrected, sharpness)
        component_chances = Sigmoid (log_odds)
        chances = Mul (weights, component_chances)
        scaled_leave = Gather <axis = 1> (summaries, leave_input)
        leave = Mul (scaled_leave, input_scale)
        usual = Sub (leave, worth_of_turn)
        component_points = Add (usual, means)
        points = Mul (weights, component_points)
    """,
}
_INDICES = {
    "lead_input": core.LEAD_INPUT,
    "leave_input": core.LEAVE_INPUT,
    "per_point_input": core.PER_POINT_INPUT,
    "columns": 1,
}
_NUMBERS = {
    "spread_unit": core.LATER_SPREAD_UNIT,
    "input_scale": core.INPUT_SCALE,
    "worth_of_turn": core.WORTH_OF_TURN,
    "lowest": -8,
    "highest": 8,
}


def onnx_bytes(file: NativeNetFile) -> tuple[bytes, float]:
    """Returns the file, and the largest difference between its outputs and the core's."""
    model = _model(file.net)
    notes = {"format_version": MODEL_VERSION, "kind": NATIVE_KIND, "net_version": file.net.version}
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps({**file.origin, **notes})})
    onnx.checker.check_model(model, full_check=True)
    data = bytes(model.SerializeToString())
    return data, _check_parity(data, file.net)


def _model(net: NativeNet) -> onnx.ModelProto:
    arrays: dict[str, NDArray[Any]] = {}
    arrays |= {name: np.array([index], np.int64) for name, index in _INDICES.items()}
    arrays |= {name: np.array(number, np.float32) for name, number in _NUMBERS.items()}
    steps, rows = [], "summaries"
    for number, layer in enumerate(net.layers):
        arrays |= {f"weights_{number}": layer.weights, f"biases_{number}": layer.biases}
        sums = "outputs" if number == len(net.layers) - 1 else f"sums_{number}"
        steps.append(f"{sums} = Gemm ({rows}, weights_{number}, biases_{number})")
        if sums != "outputs":
            steps.append(f"{(rows := f'hidden_{number}')} = Relu ({sums})")
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        native_net (float[batch, {net.native.inputs()}] summaries)
            => (float[batch] win_chance, float[batch] later_spread) {{
            {" ".join(steps)}
            lead = Gather <axis = 1> (summaries, lead_input)
            {_FORECASTS[net.version]}
            win_chance = ReduceSum <keepdims = 0> (chances, columns)
            later_spread = ReduceSum <keepdims = 0> (points, columns)
        }}
    """)
    used = {name for node in model.graph.node for name in node.input}
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in arrays.items() if name in used
    )
    return model


def _check_parity(data: bytes, net: NativeNet) -> float:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import
    import onnxruntime

    session = onnxruntime.InferenceSession(data, providers=["CPUExecutionProvider"])
    summaries = np.random.default_rng(0).random((_PARITY_ROWS, net.native.inputs()), np.float32)
    errors = np.stack(session.run(None, {"summaries": summaries}), 1) - net.forecasts(summaries)
    difference = float(np.abs(errors / [1, core.LATER_SPREAD_UNIT]).max())
    if not difference <= _PARITY_TOLERANCE:
        raise RackmillError(
            f"ONNX Runtime's outputs differ from the core's by {difference:.2g}, so the model was "
            "not written; use a net with smaller weights"
        )
    return difference
