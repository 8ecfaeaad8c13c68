"""`rackmill export`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cluster.failures import failures_kept
from cluster.placement import Placement
from cluster.runner import is_on_cluster
from engine.errors import InputError
from rackmill.api.serving import lay_out
from rackmill.options import ExportGamesOptions, ExportOptions
from rackmill.problems import problem_named
from rackmill.registry import for_game, game_of, takes_games_options
from rackmill.signatures import takes
from schemas.dataset import Dataset
from schemas.stores.locations import open_parent
from trainer.checkpoints import load_checkpoint
from workers.nets.onnx_model import OnnxModel


@dataclass(frozen=True, kw_only=True)
class ExportedModel:
    path: str
    step: int
    largest_difference: float  # between the file's outputs and torch's
    triton_path: str | None


@takes(ExportOptions)
def export(options: ExportOptions) -> ExportedModel:
    """Write a run's latest checkpoint, or a checkpoint file, as a model that can play.

    A transformer becomes ONNX or a torch program (.pt2), and a native net a .rmnet file. With
    `uint8` the board input is bytes, not floats. `triton` names a model repository, which gets a
    folder with the uint8 model under the name of `out`. If torch is not installed here, a GPU node
    does the export. For a run of your own `model`, pass that module again.
    """
    path, placement = Path(options.out), Placement.among(options)
    checkpoint = load_checkpoint(options.run)
    problem = problem_named(checkpoint.record.problem, options.model)
    if path.suffix not in problem.model_suffixes:
        suffixes = " or ".join(problem.model_suffixes)
        raise InputError(f"the model's name must end in {suffixes}, unlike {path.name}")
    interface = problem.triton_interface
    if interface is None and (options.uint8 or options.triton is not None):
        raise InputError(f"--uint8 and --triton are not for a {problem.name} net; leave them out")
    convert = partial(problem.export, checkpoint)
    folder, name = open_parent(options.out)
    with failures_kept(folder.location):
        data, difference = _where_torch_is(partial(convert, path.suffix, options.uint8), placement)
    folder.publish_new(name, data)
    served = None
    if options.triton is not None and interface is not None:
        if not (options.uint8 and path.suffix == ".onnx"):
            data, _ = _where_torch_is(partial(convert, ".onnx", True), placement)
        model = OnnxModel.from_bytes(f"{path.stem}.onnx", data, interface)
        served = lay_out(model, options.triton)
    return ExportedModel(
        path=f"{folder.location}/{path.name}",
        step=checkpoint.step,
        largest_difference=difference,
        triton_path=f"{served.path}/{served.name}" if served else None,
    )


def _where_torch_is(
    convert: Callable[[], tuple[bytes, float]], placement: Placement
) -> tuple[bytes, float]:
    if find_spec("torch") or not is_on_cluster(placement):
        return convert()
    from cluster.on_ray.node_calls import call_on_gpu_node

    return call_on_gpu_node(convert, placement)


@takes_games_options(ExportGamesOptions)
def export_games(options: ExportGamesOptions, **added: Any) -> int:
    """Write a dataset as a turn log, a folder of GCG files, or PGN. Returns the number of games."""
    return export_records(options, added)[0]


def export_records(options: ExportGamesOptions, added: Mapping[str, Any]) -> tuple[int, str]:
    game = game_of(Dataset.find(options.dataset))
    return game.records.export(for_game(game, options, added))
