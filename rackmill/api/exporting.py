"""`rackmill export`."""

from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Unpack

from cluster.placement import Placement, Where
from cluster.runner import is_on_cluster
from engine.extras import require_extra
from engine.scrabble.words.lexicon import FilePath
from rackmill.api.serving import lay_out
from rackmill.errors import RackmillError, user_errors
from schemas.stores.locations import open_parent
from trainer.run import Checkpoint, load_checkpoint
from workers.nets.onnx_model import OnnxModel


@dataclass(frozen=True, kw_only=True)
class ExportedModel:
    path: str
    step: int
    largest_difference: float  # from torch's outputs
    triton_path: str | None


@user_errors()
def export(
    run: FilePath,
    out: FilePath,
    *,
    uint8: bool = False,
    triton: FilePath | None = None,
    **where: Unpack[Where],
) -> ExportedModel:
    """Write a run's latest checkpoint, or a checkpoint file, as ONNX or as a torch program (.pt2).

    With `uint8` the board is bytes and not floats. `triton` names a model repository, which gets a
    folder with the uint8 model under the name of `out`. Without torch here, a GPU node does it.
    """
    path = Path(out)
    if path.suffix not in (".onnx", ".pt2"):
        raise RackmillError(f"the model's name must end in .onnx or .pt2, unlike {path.name}")
    checkpoint = load_checkpoint(run)
    data, difference = _convert(checkpoint, path.suffix, uint8, Placement(**where))
    folder, name = open_parent(out)
    folder.publish_new(name, data)
    served = None
    if triton is not None:
        if not (uint8 and path.suffix == ".onnx"):
            data, _ = _convert(checkpoint, ".onnx", True, Placement(**where))
        served = lay_out(OnnxModel.from_bytes(f"{path.stem}.onnx", data), triton)
    return ExportedModel(
        path=f"{folder.location}/{path.name}",
        step=checkpoint.step,
        largest_difference=difference,
        triton_path=f"{served.path}/{served.name}" if served else None,
    )


def _convert(
    checkpoint: Checkpoint, suffix: str, byte_board: bool, placement: Placement
) -> tuple[bytes, float]:
    convert = partial(_convert_here, checkpoint, suffix, byte_board)
    if find_spec("torch") or not is_on_cluster(placement):
        return convert()
    from cluster.on_ray.gpu_calls import call_on_gpu_node

    return call_on_gpu_node(convert, placement)


def _convert_here(checkpoint: Checkpoint, suffix: str, byte_board: bool) -> tuple[bytes, float]:
    require_extra("train", "torch", "onnx", "onnxscript", "onnxruntime")
    from trainer.export import onnx_bytes, program_bytes

    return onnx_bytes(checkpoint, byte_board) if suffix == ".onnx" else program_bytes(checkpoint)
