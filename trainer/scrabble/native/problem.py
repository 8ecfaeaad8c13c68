"""The native net, as a problem for the trainer."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.errors import InputError, check_range
from engine.extras import require_extra
from engine.options import flag_of
from engine.scrabble.native import core
from engine.scrabble.native_net import Summarizers
from engine.scrabble.players import NATIVE_SUFFIX
from engine.scrabble.words.lexicon import LEXICON_ROLES, Lexicon
from schemas.dataset import Dataset
from schemas.model import NetInterface
from schemas.scrabble.games import GAMES
from schemas.scrabble.native_nets import NativeNetFile
from schemas.scrabble.sims import SimFolder
from schemas.stores.locations import Location
from trainer.checkpoints import Checkpoint, StoredNet
from trainer.problem import Conversion, Distiller, Preset, RowExtras
from trainer.record import Shape, TrainingPlan
from trainer.scrabble.phases import TRAINED_PHASES, TRAINED_TURN, has_weighted_turns
from trainer.scrabble.transformer import letters_of

if TYPE_CHECKING:
    from trainer.objective import Net, Objective
    from trainer.scrabble.native.rows import SummaryRowBuilder
    from trainer.stream.mix import Mix
    from trainer.stream.rows import SideStream

_LAST_WIDTH = 32
_SHAPE = {"widths": [192, _LAST_WIDTH], "version": core.NET_VERSION}
# A label costs many times what its summaries do, so a run reads each several times.
_LABEL_PASSES = 3
_MOST_LABELS_A_GAME = 32  # so that a short run's batches still fit in memory


class SiblingDistiller:
    losses: Sequence[str] = ("siblings",)

    def open_sims(self, location: Location) -> SimFolder:
        return SimFolder.named(location)

    def labels_a_step(self, labels: int, steps: int, batch_size: int) -> int | None:
        return min(math.ceil(_LABEL_PASSES * labels / steps), _MOST_LABELS_A_GAME * batch_size)

    def side_stream(self, plan: TrainingPlan, sims: str, mix: "Mix") -> "SideStream":
        from trainer.scrabble.label_stream import LabelStream
        from trainer.scrabble.native.siblings import siblings_of

        assert plan.sims is not None
        assert plan.sims.a_step is not None
        folder = SimFolder(sims)
        summarizers = Summarizers(Lexicon(folder.read_assets()))
        return LabelStream(
            folder,
            plan.sims.positions,
            plan.seed,
            mix,
            plan.sims.a_step,
            lambda rows, _: siblings_of(summarizers, rows),
            held_out_per_row=2,
        )


def _as_onnx(data: bytes) -> tuple[bytes, float]:
    require_extra("train", "onnx", "onnxruntime")
    from trainer.scrabble.native.onnx_file import onnx_bytes

    return onnx_bytes(NativeNetFile.decode("the net", data))


class NativeProblem:
    name, format, needs = "native", GAMES, TRAINED_TURN
    has_rows = staticmethod(has_weighted_turns)
    presets: Mapping[str, Preset] = {"native": Preset(_SHAPE, 128, {"muon": 3e-3, "adamw": 2e-3})}
    asset_roles: Sequence[str] = LEXICON_ROLES
    model_suffixes: Sequence[str] = (NATIVE_SUFFIX,)
    conversions: Mapping[str, Conversion] = {".onnx": _as_onnx}
    plays_on_gpus = False
    triton_interface: NetInterface | None = None
    distiller: Distiller | None = SiblingDistiller()
    has_costly_rows = True
    knows_bots = False
    phases: Sequence[str] = TRAINED_PHASES

    def shape(self, start: Shape, options: Mapping[str, Any], dataset: Dataset) -> Shape:
        if foreign := [name for name in ("relative_bias", "attention_heads") if options.get(name)]:
            raise InputError(f"{flag_of(foreign[0])} is for transformers; leave it out")
        widths = start["widths"]
        if options.keys() & {"layers", "width"}:
            layers, width = options.get("layers", len(widths)), options.get("width", widths[0])
            widths = [width] if layers == 1 else [width] * (layers - 1) + [_LAST_WIDTH]
            check_range("a native net's --width", width, 1, core.MAX_NET_WIDTH)
            check_range("a native net's --layers", layers, 1, core.MAX_NET_LAYERS - 1)
        return start | {"widths": widths, "letters": letters_of(dataset)}

    def heads(self, shape: Shape) -> Mapping[str, float]:
        return {"win": 1.0, "spread": 0.4, "next_scores": 0.15}

    def describe(self, shape: Shape) -> str:
        kind = "native" if "version" in shape else "native v1"
        return f"{kind} {' x '.join(map(str, shape['widths']))}, {shape['letters']} letters"

    def row_builder(self, dataset: Dataset, extras: RowExtras) -> "SummaryRowBuilder":
        from trainer.scrabble.native.rows import SummaryRowBuilder

        return SummaryRowBuilder(Lexicon(dataset.read_assets()), extras)

    def network(self, shape: Shape) -> "Net":
        from trainer.scrabble.native.network import SummaryNet

        return SummaryNet(**shape)

    def objective(self, plan: TrainingPlan, dataset: Dataset) -> "Objective":
        from trainer.scrabble.native.losses import NativeObjective

        return NativeObjective(self.network(plan.shape), plan.shares(self.heads(plan.shape)))

    def export(self, checkpoint: Checkpoint, suffix: str, byte_inputs: bool) -> tuple[bytes, float]:
        require_extra("train", "torch")
        from trainer.scrabble.native.export import native_net_bytes

        return native_net_bytes(checkpoint)


def stored_native_net(name: str, file: NativeNetFile) -> StoredNet:
    """Converts a native net's file to trainer weights. The missing next-score heads are zero."""
    *hidden, last = file.net.layers
    weights = {
        "heads.weight": np.pad(last.weights.T, [(0, 2), (0, 0)]),
        "heads.bias": np.pad(last.biases, (0, 2)),
    }
    for number, layer in enumerate(hidden):
        weights[f"trunk.{2 * number}.weight"] = layer.weights.T.copy()
        weights[f"trunk.{2 * number}.bias"] = layer.biases
    shape: Shape = {"widths": [len(layer.biases) for layer in hidden], "letters": file.net.letters}
    if file.net.version > 1:
        shape["version"] = file.net.version
    return StoredNet(name, NativeProblem.name, shape, weights, file.origin, {})
