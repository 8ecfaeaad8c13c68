"""A user's own model, as a problem for the trainer."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from engine.errors import InputError
from engine.options import flag_of
from engine.users_code import UsersCode
from schemas.dataset import Dataset
from trainer.options import SIZE_OPTIONS
from trainer.problem import Preset, RowExtras
from trainer.record import Shape
from trainer.scrabble.transformer import TransformerProblem, letters_of

if TYPE_CHECKING:
    from trainer.objective import Net
    from trainer.scrabble.losses import BoardObjective


class OwnProblem(TransformerProblem):
    """Trains a user's model. Without one it can only describe a run: checkpoints hold no code."""

    name = "own"

    def __init__(self, model: object = None) -> None:
        self._model = None if model is None else UsersCode(model)
        usual = Preset({}, 256, {"muon": 1e-3, "adamw": 3e-4})
        self.presets = {} if model is None else {self.name: usual}

    def shape(self, start: Shape, options: Mapping[str, Any], dataset: Dataset) -> Shape:
        from trainer.scrabble.own.network import shape_of

        model = self._given(start)
        if name := next(filter(options.get, (*SIZE_OPTIONS, "relative_bias")), None):
            raise InputError(f"{model.name} has its own shape; leave out {flag_of(name)}")
        builder = self.row_builder(dataset, RowExtras())
        return shape_of(model, builder.collate([builder.padding(7)])) | {
            "letters": letters_of(dataset)
        }

    def describe(self, shape: Shape) -> str:
        return f"{shape['model']}, {shape['parameters']:,} parameters, {shape['letters']} letters"

    def heads(self, shape: Shape) -> Mapping[str, float]:
        return dict(shape["heads"])

    def network(self, shape: Shape) -> "Net":
        from trainer.scrabble.own.network import OwnNet

        return OwnNet(self._given(shape), shape)

    def _objective_class(self) -> type["BoardObjective"]:
        from trainer.scrabble.own.network import OwnObjective

        return OwnObjective

    def _given(self, shape: Shape) -> UsersCode:
        if self._model is None:
            raise InputError(
                f"this net is a {shape['model']}, whose code a run does not keep; call rackmill's "
                f"train, export or load_net from Python, with model={shape['model']}(...)"
            )
        return self._model
