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
from rackmill.api.nets import stored_net
from rackmill.api.serving import lay_out
from rackmill.options import ExportGamesOptions, ExportOptions
from rackmill.problems import problem_named
from rackmill.registry import for_game, game_of, takes_games_options
from rackmill.signatures import takes
from schemas.dataset import Dataset
from schemas.stores.locations import open_parent
from trainer.checkpoints import Checkpoint, StoredNet, has_checkpoint, load_checkpoint
from trainer.problem import Problem
from workers.nets.onnx_model import OnnxModel


@dataclass(frozen=True, kw_only=True)
class ExportedModel:
    path: str
    step: int | None  # None for a net that `save_net` wrote
    largest_difference: float  # between the file's outputs and the net's
    triton_path: str | None


@takes(ExportOptions)
def export(options: ExportOptions) -> ExportedModel:
    """Write a run's latest checkpoint, or a checkpoint file, as a model that can play.

    A transformer becomes ONNX or a torch program (.pt2). A native net, which may also be a starter
    or a .rmnet file, becomes a .rmnet file, or ONNX for other programs. With `uint8` the board
    input is bytes, not floats. `triton` names a model repository, which gets a folder with the
    uint8 model under the name of `out`. If torch is not installed here, a GPU node does the export.
    For a run of your own `model`, pass that module again.
    """
    path, placement = Path(options.out), Placement.among(options)
    source = (
        load_checkpoint(options.run) if has_checkpoint(options.run) else stored_net(options.run)
    )
    kind = source.record.problem if isinstance(source, Checkpoint) else source.problem
    problem = problem_named(kind, options.model)
    if path.suffix not in (suffixes := [*problem.model_suffixes, *problem.conversions]):
        raise InputError(
            f"the model's name must end in {' or '.join(suffixes)}, unlike {path.name}"
        )
    interface = problem.triton_interface
    if interface is None and (options.uint8 or options.triton is not None):
        raise InputError(f"--uint8 and --triton are not for a {problem.name} net; leave them out")
    convert = partial(_converted, problem, source)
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
        step=source.origin.get("step"),
        largest_difference=difference,
        triton_path=f"{served.path}/{served.name}" if served else None,
    )


def _converted(
    problem: Problem, source: Checkpoint | StoredNet, suffix: str, byte_inputs: bool
) -> tuple[bytes, float]:
    if conversion := problem.conversions.get(suffix):
        return conversion(_converted(problem, source, problem.model_suffixes[0], byte_inputs)[0])
    if isinstance(source, Checkpoint):
        return problem.export(source, suffix, byte_inputs)
    assert source.file is not None
    return source.file, 0.0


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
