"""Hand-made ONNX files with Macondo's older interface, which cost nothing to run."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SCORE, LEAVE, SPREAD = 68, 69, 71


def write_net(
    path, value, *, spread=None, scalars=72, byte_board=False, metadata=None, name="value"
):
    """Each output is a weighted sum of scalars, {index: weight}. The board leaves a trace."""

    def weights(chosen):
        return np.array([chosen.get(index, 0) for index in range(scalars)], np.float32)

    constants = {"v": weights(value), "s": weights(spread or {}), "trace": np.float32(1e-3)}
    nodes = [
        helper.make_node("Cast", ["board"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMean", ["floats"], ["mean"], axes=[1, 2, 3], keepdims=0),
        helper.make_node("Mul", ["mean", "trace"], ["faint"]),
        helper.make_node("MatMul", ["scalars", "v"], ["sum"]),
        helper.make_node("Add", ["sum", "faint"], [name]),
        helper.make_node("MatMul", ["scalars", "s"], ["spread"]),
    ]
    board_type = TensorProto.UINT8 if byte_board else TensorProto.FLOAT
    graph = helper.make_graph(
        nodes,
        "toy",
        [
            helper.make_tensor_value_info("board", board_type, ["batch", 85, 15, 15]),
            helper.make_tensor_value_info("scalars", TensorProto.FLOAT, ["batch", scalars]),
        ],
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, ["batch"]) for n in (name, "spread")],
        [numpy_helper.from_array(np.asarray(array), key) for key, array in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    if metadata:
        helper.set_model_props(model, {"rackmill": json.dumps(metadata)})
    onnx.save(model, path)
    return path


def sensible_net(path, **options):
    return write_net(path, {SCORE: 0.4, LEAVE: 0.2}, **options)
