"""Exports a net to ONNX or as a torch program, and checks that the outputs match the net's."""

import io
import json
import logging
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from engine.errors import RackmillError
from schemas.model import METADATA_KEY, MODEL_VERSION, NetInterface
from trainer.checkpoints import Checkpoint

_OPSET = 17
_IR_VERSION = 8  # opset 17's own; older Triton servers refuse later ones
_PARITY_TOLERANCE = 1e-4


class ExportedNet(nn.Module, ABC):
    """A trained net whose `forward` has the interface's inputs and outputs, in order."""

    interface: NetInterface
    output_scales: Sequence[float]  # each output's error is divided by its scale

    @abstractmethod
    def sample_inputs(self, rows: int) -> tuple[Tensor, ...]: ...

    def pack(self, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """Packs inputs as the core does. A torch program takes packed inputs, to save copying."""
        return inputs

    def unpack(self, packed: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return packed

    def free_axes(self) -> tuple[Any, ...]:
        """Returns each input's dynamic axes."""
        return ({0: torch.export.Dim("batch")},) * len(self.interface.inputs)


class _TakingPackedRows(nn.Module):
    def __init__(self, net: ExportedNet) -> None:
        super().__init__()
        self.exported = net

    def forward(self, *packed: Tensor) -> Any:
        return self.exported(*self.exported.unpack(packed))


def model_metadata(checkpoint: Checkpoint) -> dict[str, Any]:
    return {"format_version": MODEL_VERSION, **checkpoint.origin}


def exported_bytes(net: ExportedNet, checkpoint: Checkpoint, suffix: str) -> tuple[bytes, float]:
    if suffix == ".onnx":
        return _onnx_bytes(net, checkpoint)
    return _program_bytes(net, checkpoint)


def _onnx_bytes(net: ExportedNet, checkpoint: Checkpoint) -> tuple[bytes, float]:
    """Returns the file, and the largest difference between its outputs and torch's."""
    inputs = net.sample_inputs(2)
    # The exporter warns about parts of torch that have nothing to do with this net.
    for logger in ("torch.onnx", "onnxscript"):
        logging.getLogger(logger).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            net,
            inputs,
            input_names=list(net.interface.inputs),
            output_names=net.interface.outputs,
            dynamic_shapes=net.free_axes(),
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    model.ir_version = _IR_VERSION
    _drop_source_notes(model)
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(model_metadata(checkpoint))})
    onnx.checker.check_model(model, full_check=True)
    data = bytes(model.SerializeToString())
    return data, _check_parity(data, net)


def _program_bytes(net: ExportedNet, checkpoint: Checkpoint) -> tuple[bytes, float]:
    """Returns the file, and the largest difference between its outputs and the net's."""
    packed = net.pack(inputs := net.sample_inputs(3))
    program = torch.export.export(_TakingPackedRows(net), packed, dynamic_shapes=(net.free_axes(),))
    row_shapes = {name: x.shape[1:] for name, x in zip(net.interface.inputs, inputs, strict=True)}
    layout = {"row_shapes": row_shapes, "outputs": net.interface.outputs}
    notes = json.dumps(model_metadata(checkpoint) | layout)
    file = io.BytesIO()
    torch.export.save(program, file, extra_files={METADATA_KEY: notes})
    with torch.no_grad():
        found = [output.numpy() for output in program.module()(*packed)]
    return file.getvalue(), _difference(found, net, inputs)


def _drop_source_notes(model: onnx.ModelProto) -> None:
    """Drops the exporter's metadata, which holds local paths and needs a later IR version."""
    graph = model.graph
    values = (*graph.input, *graph.output, *graph.value_info, *graph.initializer)
    for part in (graph, *graph.node, *values):
        del part.metadata_props[:]


def _check_parity(data: bytes, net: ExportedNet) -> float:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import
    import onnxruntime

    session = onnxruntime.InferenceSession(data, providers=["CPUExecutionProvider"])
    differences = []
    for rows in (1, 9):
        inputs = net.sample_inputs(rows)
        named = {name: x.numpy() for name, x in zip(net.interface.inputs, inputs, strict=True)}
        differences.append(_difference(session.run(net.interface.outputs, named), net, inputs))
    return max(differences)


@torch.no_grad()
def _difference(found: Sequence[Any], net: ExportedNet, inputs: Sequence[Tensor]) -> float:
    outputs = zip(found, net(*inputs), net.output_scales, strict=True)
    worst = float(np.max([np.abs(x - true.numpy()).max() / scale for x, true, scale in outputs]))
    if not worst <= _PARITY_TOLERANCE:
        raise RackmillError(f"the model differs from the net by {worst:.2g}, so it was not written")
    return worst
