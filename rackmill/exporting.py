"""`rackmill export`."""

from dataclasses import dataclass
from pathlib import Path

from engine.features import InputShape
from engine.lexicon import FilePath
from rackmill.errors import RackmillError, user_errors
from rackmill.extras import require_extra
from schemas.model import triton_config
from schemas.store import Store
from trainer.run import load_checkpoint


@dataclass(frozen=True, kw_only=True)
class ExportedModel:
    path: str
    step: int
    largest_difference: float  # from torch's outputs
    triton_path: str | None


@user_errors()
def export(
    run: FilePath, out: FilePath, *, uint8: bool = False, triton: FilePath | None = None
) -> ExportedModel:
    """Write a run's latest checkpoint, or a checkpoint file, as ONNX.

    With `uint8` the board is bytes and not floats. `triton` names a model repository, which gets a
    folder with the uint8 model under the name of `out`.
    """
    require_extra("train", "torch", "onnx", "onnxscript", "onnxruntime")
    path = Path(out)
    if path.suffix != ".onnx":
        raise RackmillError(f"the model's name must end in .onnx, and {path.name} does not")
    checkpoint = load_checkpoint(run)
    from trainer.export import model_metadata, onnx_bytes

    kinds = {uint8} if triton is None else {uint8, True}
    models = {byte_board: onnx_bytes(checkpoint, byte_board) for byte_board in kinds}
    folder = Store(path.parent)
    _write_new(folder, path.name, models[uint8][0])
    served = None
    if triton is not None:
        served = Store(Path(triton, path.stem))
        shape = InputShape(checkpoint.record.recipe.shape.letters)
        config = triton_config(
            path.stem,
            planes=shape.planes,
            scalars=shape.scalars,
            byte_board=True,
            metadata=model_metadata(checkpoint),
        )
        _write_new(served, "1/model.onnx", models[True][0])
        _write_new(served, "config.pbtxt", config.encode())
    return ExportedModel(
        path=f"{folder.location}/{path.name}",
        step=checkpoint.step,
        largest_difference=max(difference for _, difference in models.values()),
        triton_path=served.location if served else None,
    )


def _write_new(store: Store, name: str, data: bytes) -> None:
    if not store.publish(name, data) and store.read(name) != data:
        raise RackmillError(
            f"{store.location}/{name} exists and holds something else; delete it, or choose "
            "another name"
        )
