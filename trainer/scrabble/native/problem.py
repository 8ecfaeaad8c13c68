"""The native net, as a problem for the trainer."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from engine.errors import InputError
from engine.extras import require_extra
from engine.scrabble.players import NATIVE_SUFFIX
from engine.scrabble.words.lexicon import LEXICON_ROLES, Lexicon
from engine.scrabble.words.tiles import TileSet
from schemas.dataset import Dataset
from schemas.model import NetInterface
from trainer.checkpoints import Checkpoint
from trainer.problem import Distiller, Preset
from trainer.record import Shape, TrainingPlan

if TYPE_CHECKING:
    from trainer.objective import Objective
    from trainer.scrabble.native.rows import SummaryRowBuilder


class NativeProblem:
    name = "native"
    presets: Mapping[str, Preset] = {
        "native": Preset({"widths": [96, 32]}, 256, {"muon": 3e-3, "adamw": 2e-3})
    }
    asset_roles: Sequence[str] = LEXICON_ROLES
    model_suffixes: Sequence[str] = (NATIVE_SUFFIX,)
    interface: NetInterface | None = None
    distiller: Distiller | None = None
    has_costly_rows = True

    def shape(self, start: Shape, options: Mapping[str, Any], dataset: Dataset) -> Shape:
        if options["relative_bias"]:
            raise InputError("--relative-bias is for transformers; leave it out")
        return start | {"letters": len(TileSet.parse(dataset.read_asset("tiles").data).kinds) - 1}

    def describe(self, shape: Shape) -> str:
        return f"native {' x '.join(map(str, shape['widths']))}, {shape['letters']} letters"

    def row_builder(self, dataset: Dataset) -> "SummaryRowBuilder":
        from trainer.scrabble.native.rows import SummaryRowBuilder

        return SummaryRowBuilder(Lexicon(dataset.read_assets()))

    def objective(self, plan: TrainingPlan, dataset: Dataset) -> "Objective":
        from trainer.scrabble.native.losses import NativeObjective
        from trainer.scrabble.native.network import SummaryNet

        return NativeObjective(SummaryNet(**plan.shape))

    def export(self, checkpoint: Checkpoint, suffix: str, byte_inputs: bool) -> tuple[bytes, float]:
        require_extra("train", "torch")
        from trainer.scrabble.native.export import native_net_bytes

        return native_net_bytes(checkpoint)
