"""The interface between the trainer and one kind of net, which is called a problem.

A problem itself needs no torch, so a machine without it can plan a run and report on it. The
methods that train or export import torch when they are called.
"""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import pyarrow as pa

from engine.errors import InputError
from schemas.dataset import Dataset, GameFormat
from schemas.label_sets import LabelSet
from schemas.model import NetInterface
from schemas.stores.locations import Location
from trainer.checkpoints import Checkpoint
from trainer.options import SIZE_OPTIONS
from trainer.record import Shape, TrainingPlan

if TYPE_CHECKING:
    from trainer.objective import Net, Objective
    from trainer.stream.mix import Mix
    from trainer.stream.rows import RowBuilder, SideStream


# Maps a net's file to another, and to the largest difference between their outputs.
Conversion: TypeAlias = Callable[[bytes], tuple[bytes, float]]


class Preset(NamedTuple):
    shape: Shape
    batch_size: int
    learning_rates: dict[str, float]  # by optimizer
    gpu_rows_a_second: float | None = None  # the throughput that `plan` assumes without a GPU


class RowExtras(NamedTuple):
    """The settings of a run that affect how its rows are built."""

    phase_weights: Mapping[str, float] = MappingProxyType({})
    teacher_reads: Sequence[str] = ()
    shape: Mapping[str, Any] = MappingProxyType({})
    held_out_by_id: Sequence[str] = ()  # see `Holdout.by_id`
    with_bots: bool = False


class Distiller(Protocol):
    """Feeds sim labels to a run, beside its games."""

    losses: Sequence[str]  # the choices of --ranking-loss; the first is the default

    def open_sims(self, location: Location) -> LabelSet: ...

    def labels_a_step(self, labels: int, steps: int, batch_size: int) -> int | None:
        """Returns how many labels each step takes, or None if that follows the batch size."""

    def side_stream(self, plan: TrainingPlan, sims: str, mix: "Mix") -> "SideStream": ...


class Problem(Protocol):
    """One kind of net and how to train it. It is sent to each rank, so it must pickle."""

    name: str  # stored in a run's record
    format: GameFormat  # of the games that it learns from
    needs: str  # what a game needs to give a row, as worded in error messages
    presets: Mapping[str, Preset]  # the first is the default
    asset_roles: Sequence[str]  # the assets that a run's datasets must share
    model_suffixes: Sequence[str]  # the kinds of file that `export` writes for play
    # The kinds that it writes only for other programs, each converted from the first of those.
    conversions: Mapping[str, Conversion]
    plays_on_gpus: bool  # False for a net that runs in the C++ core
    triton_interface: NetInterface | None  # None for a net that Triton does not serve
    distiller: Distiller | None  # None for a net that cannot learn from sim labels
    has_costly_rows: bool  # whether building a batch takes longer than learning from it on a CPU
    knows_bots: bool  # whether its games say which players are programs
    phases: Sequence[str]  # the phases of a game that a run can weight

    def shape(self, start: Shape, options: Mapping[str, Any], dataset: Dataset) -> Shape:
        """Returns a preset's or a parent's shape, adjusted for the run's options and dataset."""

    def describe(self, shape: Shape) -> str: ...

    def heads(self, shape: Shape) -> Mapping[str, float]:
        """Returns each head's default gradient share. The first head is the one used in play."""

    def has_rows(self, dataset: Dataset, games: pa.Table, extras: RowExtras) -> bool:
        """Says whether any of these games has a turn to learn from."""

    def row_builder(self, dataset: Dataset, extras: RowExtras) -> "RowBuilder[Any, Any]":
        """Makes a row builder, which works for every dataset with the same assets as this one."""

    def network(self, shape: Shape) -> "Net":
        """Makes a new net, whose weights come from torch's current seed."""

    def objective(self, plan: TrainingPlan, dataset: Dataset) -> "Objective":
        """Makes a new net and its losses."""

    def export(self, checkpoint: Checkpoint, suffix: str, byte_inputs: bool) -> tuple[bytes, float]:
        """Returns the file, and the largest difference between its outputs and the net's."""


def distiller_of(problem: Problem, loss: str | None = None) -> Distiller:
    if problem.distiller is None:
        raise InputError(f"a {problem.name} net learns from games alone; leave out the sim labels")
    if loss and loss not in problem.distiller.losses:
        raise InputError(f"a {problem.name} net has no {loss} loss; leave out --ranking-loss")
    return problem.distiller


def transformer_sizes(start: Shape, options: Mapping[str, Any]) -> dict[str, int]:
    """Returns a transformer's layers, width and heads, from the options or else from `start`."""
    keys = dict(zip(("layers", "width", "heads"), SIZE_OPTIONS, strict=True))
    sizes = {key: options.get(option, start[key]) for key, option in keys.items()}
    if sizes["width"] % sizes["heads"]:
        raise InputError(
            f"a width of {sizes['width']} cannot be split among {sizes['heads']} attention heads; "
            "give --attention-heads a number that divides it"
        )
    return sizes
