"""Turns a checkpoint into an ONNX file with Macondo's interface, or a torch program."""

import io
import json
import logging
import os
import warnings
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from engine.scrabble.features import InputShape
from engine.scrabble.position import BOARD_SIZE
from labelers.scrabble.targets import MAX_OPP_SCORE
from schemas.model import INPUTS, METADATA_KEY, MODEL_VERSION, OUTPUTS
from trainer.errors import TrainingError
from trainer.learner import to_tensors
from trainer.run import Checkpoint
from trainer.scrabble.batch import unpack_board
from trainer.scrabble.network import ValueNet

_OPSET = 17
_IR_VERSION = 8  # opset 17's own; older Triton servers refuse later ones
_PARITY_TOLERANCE = 1e-4


class Exported(nn.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.net = ValueNet(checkpoint.record.recipe.shape)
        self.net.load_state_dict(to_tensors(checkpoint.net))
        self.eval()

    def forward(self, board: Tensor, scalars: Tensor) -> tuple[Tensor, ...]:
        outputs = self.net(board.to(scalars.dtype), scalars)
        chances = outputs.wdl.softmax(dim=1)
        return (
            chances[:, 2] - chances[:, 0],
            outputs.spread.tanh(),
            outputs.opp_bingo.sigmoid(),
            outputs.opp_score * MAX_OPP_SCORE,
        )


class _TakingPackedRows(Exported):
    def forward(self, board: Tensor, scalars: Tensor) -> tuple[Tensor, ...]:
        return super().forward(unpack_board(board, scalars.shape[1], scalars.dtype), scalars)


def model_metadata(checkpoint: Checkpoint) -> dict[str, Any]:
    record = checkpoint.record
    return {
        "format_version": MODEL_VERSION,
        "assets": record.assets,
        "datasets": record.datasets,
        "checkpoint": checkpoint.checksum,
        "step": checkpoint.step,
    }


def sample_inputs(checkpoint: Checkpoint, rows: int, byte_board: bool) -> tuple[Tensor, Tensor]:
    shape = InputShape(checkpoint.record.recipe.shape.letters)
    random = torch.Generator().manual_seed(rows)
    board = torch.rand(rows, shape.planes, BOARD_SIZE, BOARD_SIZE, generator=random) < 0.3
    scalars = torch.rand(rows, shape.scalars, generator=random)
    return board.to(torch.uint8 if byte_board else torch.float32), scalars


def onnx_bytes(checkpoint: Checkpoint, byte_board: bool) -> tuple[bytes, float]:
    """The file, and the largest difference between its outputs and torch's."""
    module = Exported(checkpoint)
    batch = {0: torch.export.Dim("batch")}
    # The exporter warns about parts of torch that have nothing to do with this net.
    for logger in ("torch.onnx", "onnxscript"):
        logging.getLogger(logger).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module,
            sample_inputs(checkpoint, 2, byte_board),
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_shapes=(batch, batch),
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
    return data, _check_parity(data, module, checkpoint, byte_board)


def program_bytes(checkpoint: Checkpoint) -> tuple[bytes, float]:
    """The file, which takes rows still packed, and its largest difference from the net itself."""
    board, scalars = sample_inputs(checkpoint, 3, byte_board=True)
    by_square = board.flatten(2).transpose(1, 2).numpy()
    packed = torch.tensor(np.packbits(by_square, axis=2, bitorder="little")).contiguous()
    batch = {0: torch.export.Dim("batch")}
    program = torch.export.export(
        _TakingPackedRows(checkpoint), (packed, scalars), dynamic_shapes=(batch, batch)
    )
    row_shapes = {"board": board.shape[1:], "scalars": scalars.shape[1:]}
    notes = json.dumps(model_metadata(checkpoint) | {"row_shapes": row_shapes})
    file = io.BytesIO()
    torch.export.save(program, file, extra_files={METADATA_KEY: notes})
    with torch.no_grad():
        found = torch.stack(program.module()(packed, scalars)).numpy()
    return file.getvalue(), _difference(found, Exported(checkpoint), (board, scalars))


def _drop_source_notes(model: onnx.ModelProto) -> None:
    """They hold the paths of this machine, and belong to a later IR version."""
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        del part.metadata_props[:]


def _check_parity(data: bytes, module: Exported, checkpoint: Checkpoint, byte_board: bool) -> float:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import
    import onnxruntime

    session = onnxruntime.InferenceSession(data, providers=["CPUExecutionProvider"])
    differences = []
    for rows in (1, 9):
        inputs = sample_inputs(checkpoint, rows, byte_board)
        found = session.run(OUTPUTS, {n: t.numpy() for n, t in zip(INPUTS, inputs, strict=True)})
        differences.append(_difference(found, module, inputs))
    return max(differences)


@torch.no_grad()
def _difference(found: Any, module: Exported, inputs: tuple[Tensor, Tensor]) -> float:
    units = np.array([1, 1, 1, MAX_OPP_SCORE])[:, None]
    worst = float((np.abs(found - torch.stack(module(*inputs)).numpy()) / units).max())
    if not worst <= _PARITY_TOLERANCE:
        raise TrainingError(f"the model differs from the net by {worst:.2g}, so it was not written")
    return worst
