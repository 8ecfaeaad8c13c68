"""The chess nets, as a problem for the trainer."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.chess.stored_games import StoredGames
from engine.errors import InputError
from engine.extras import require_extra
from schemas.chess.games import GAMES
from schemas.dataset import Dataset
from schemas.model import NetInterface
from trainer.checkpoints import Checkpoint
from trainer.problem import Conversion, Distiller, Preset, RowExtras, transformer_sizes
from trainer.record import Shape, TrainingPlan

if TYPE_CHECKING:
    from trainer.chess.rows import PlyRowBuilder
    from trainer.objective import Net, Objective

# The kinds of net: a scorer of move features, a transformer on all the square features, and a
# transformer on the pieces alone.
MOVES, SQUARES, PLAIN = "moves", "squares", "plain"
_RATES = {"muon": 1e-3, "adamw": 3e-4}
# The rows per second on a GPU are estimates, scaled by size from a Scrabble transformer's.
PRESETS = {
    "chess-cpu": Preset(
        {"kind": MOVES, "layers": 1, "width": 128, "heads": 1}, 1024, {"muon": 3e-3, "adamw": 2e-3}
    ),
    "chess-plain": Preset(
        {"kind": PLAIN, "layers": 4, "width": 128, "heads": 4}, 256, {"muon": 2e-3, "adamw": 1e-3}
    ),
    "chess-small": Preset(
        {"kind": SQUARES, "layers": 6, "width": 192, "heads": 6}, 2048, _RATES, 80_000
    ),
    "chess-base": Preset(
        {"kind": SQUARES, "layers": 12, "width": 384, "heads": 12}, 8192, _RATES, 14_000
    ),
}


class ChessProblem:
    name, format, needs = "chess", GAMES, "a move to learn"
    presets: Mapping[str, Preset] = PRESETS
    asset_roles: Sequence[str] = ()
    model_suffixes: Sequence[str] = (".onnx", ".pt2")
    conversions: Mapping[str, Conversion] = {}
    plays_on_gpus = True
    triton_interface: NetInterface | None = None
    distiller: Distiller | None = None
    has_costly_rows = False
    knows_bots = True
    phases: Sequence[str] = ()

    def shape(self, start: Shape, options: Mapping[str, Any], dataset: Dataset) -> Shape:
        if options["relative_bias"] or (start["kind"] == MOVES and "attention_heads" in options):
            raise InputError("this chess net takes neither --relative-bias nor --attention-heads")
        return {"kind": start["kind"], **transformer_sizes(start, options)}

    def describe(self, shape: Shape) -> str:
        kind = {MOVES: "move scorer", SQUARES: "transformer", PLAIN: "plain net"}[shape["kind"]]
        return f"chess {kind} {shape['layers']} x {shape['width']}"

    def heads(self, shape: Shape) -> Mapping[str, float]:
        return {"move": 1.0, "result": 0.1} | ({} if shape.get("kind") == PLAIN else {"time": 0.1})

    def has_rows(self, dataset: Dataset, games: pa.Table, extras: RowExtras) -> bool:
        stored = StoredGames(games)
        rows, plies = stored.every_ply()
        return len(rows) > 0 and (extras.with_bots or not stored.is_bot(rows, plies).all())

    def row_builder(self, dataset: Dataset, extras: RowExtras) -> "PlyRowBuilder":
        from trainer.chess.rows import PlyRowBuilder

        scores_moves = extras.shape["kind"] == MOVES
        with_facts = scores_moves or bool(extras.teacher_reads)
        return PlyRowBuilder(with_facts, scores_moves, extras.held_out_by_id, extras.with_bots)

    def network(self, shape: Shape) -> "Net":
        from trainer.chess.move_net import MoveNet
        from trainer.chess.square_net import SquareNet

        if shape["kind"] == MOVES:
            return MoveNet(shape["layers"], shape["width"])
        return SquareNet(shape["layers"], shape["width"], shape["heads"], shape["kind"] == PLAIN)

    def objective(self, plan: TrainingPlan, dataset: Dataset) -> "Objective":
        from trainer.chess.losses import ChessObjective

        return ChessObjective(self.network(plan.shape), plan.shares(self.heads(plan.shape)))

    def export(self, checkpoint: Checkpoint, suffix: str, byte_inputs: bool) -> tuple[bytes, float]:
        require_extra("train", "torch", "onnx", "onnxscript", "onnxruntime")
        from trainer.chess.export import ExportedChessNet
        from trainer.export import exported_bytes

        plan = checkpoint.record.plan
        net = self.network(plan.shape).with_weights(checkpoint.net)
        # Export only the heads that had targets. The time head has none if the games lack clocks.
        heads = [
            head for head in plan.shares(self.heads(plan.shape)) if checkpoint.losses.get(head)
        ]
        return exported_bytes(ExportedChessNet(net, heads), checkpoint, suffix)
