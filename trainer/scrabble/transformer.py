"""Macondo's transformer, as a problem for the trainer."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from engine.extras import require_extra
from engine.scrabble.features import InputShape
from engine.scrabble.words.lexicon import LEXICON_ROLES, Lexicon
from engine.scrabble.words.tiles import TileSet
from schemas.dataset import Dataset
from schemas.model import NetInterface
from schemas.scrabble.games import GAMES
from schemas.scrabble.model import TRANSFORMER
from schemas.scrabble.sims import SimFolder
from schemas.stores.locations import Location
from trainer.checkpoints import Checkpoint
from trainer.options import RANKING_LOSSES
from trainer.problem import Conversion, Distiller, Preset, RowExtras, transformer_sizes
from trainer.record import Shape, TrainingPlan
from trainer.scrabble.phases import TRAINED_PHASES, TRAINED_TURN, has_weighted_turns
from trainer.scrabble.shapes import GRADIENT_SHARES, PRESETS, NetShape

if TYPE_CHECKING:
    from trainer.objective import Net, Objective
    from trainer.scrabble.losses import BoardObjective
    from trainer.scrabble.rows import TurnRowBuilder
    from trainer.stream.mix import Mix
    from trainer.stream.rows import SideStream


class RankingDistiller:
    losses: Sequence[str] = RANKING_LOSSES

    def open_sims(self, location: Location) -> SimFolder:
        return SimFolder.named(location)

    def labels_a_step(self, labels: int, steps: int, batch_size: int) -> int | None:
        return None

    def side_stream(self, plan: TrainingPlan, sims: str, mix: "Mix") -> "SideStream":
        from trainer.scrabble.groups import group_stream

        assert plan.sims is not None
        return group_stream(SimFolder(sims), plan.sims.positions, plan.seed, plan.batch_size, mix)


class TransformerProblem:
    name, format, needs = "transformer", GAMES, TRAINED_TURN
    has_rows = staticmethod(has_weighted_turns)
    presets: Mapping[str, Preset] = PRESETS
    asset_roles: Sequence[str] = LEXICON_ROLES
    model_suffixes: Sequence[str] = (".onnx", ".pt2")
    conversions: Mapping[str, Conversion] = {}
    plays_on_gpus = True
    triton_interface: NetInterface | None = TRANSFORMER
    distiller: Distiller | None = RankingDistiller()
    has_costly_rows = False
    knows_bots = False
    phases: Sequence[str] = TRAINED_PHASES

    def shape(self, start: Shape, options: Mapping[str, Any], dataset: Dataset) -> Shape:
        sizes, letters = transformer_sizes(start, options), letters_of(dataset)
        return asdict(NetShape(**sizes, letters=letters, relative_bias=options["relative_bias"]))

    def describe(self, shape: Shape) -> str:
        return str(NetShape(**shape))

    def heads(self, shape: Shape) -> Mapping[str, float]:
        return GRADIENT_SHARES

    def row_builder(self, dataset: Dataset, extras: RowExtras) -> "TurnRowBuilder":
        from trainer.scrabble.rows import TurnRowBuilder

        return TurnRowBuilder(Lexicon(dataset.read_assets()), extras)

    def network(self, shape: Shape) -> "Net":
        from trainer.scrabble.network import ValueNet

        return ValueNet(NetShape(**shape))

    def objective(self, plan: TrainingPlan, dataset: Dataset) -> "Objective":
        net, shares = self.network(plan.shape), plan.shares(self.heads(plan.shape))
        ranking = plan.sims.loss if plan.sims else None
        return self._objective_class()(net, shares, _tiles(dataset), ranking)

    def export(self, checkpoint: Checkpoint, suffix: str, byte_inputs: bool) -> tuple[bytes, float]:
        require_extra("train", "torch", "onnx", "onnxscript", "onnxruntime")
        from trainer.export import exported_bytes
        from trainer.scrabble.export import ExportedBoardNet

        plan = checkpoint.record.plan
        net = ExportedBoardNet(
            self.network(plan.shape).with_weights(checkpoint.net),
            plan.shares(self.heads(plan.shape)),
            plan.shape["letters"],
            byte_board=byte_inputs or suffix == ".pt2",
        )
        return exported_bytes(net, checkpoint, suffix)

    def _objective_class(self) -> type["BoardObjective"]:
        from trainer.scrabble.losses import BoardObjective

        return BoardObjective


def letters_of(dataset: Dataset) -> int:
    return InputShape.of_tiles(_tiles(dataset)).letters


def _tiles(dataset: Dataset) -> TileSet:
    return TileSet.parse(dataset.read_asset("tiles").data)
