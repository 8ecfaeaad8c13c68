"""Opens a net for play, and checks that it suits the lexicon."""

from engine.errors import InputError
from engine.scrabble.features import InputShape
from engine.scrabble.position import BOARD_SIZE
from engine.scrabble.words.lexicon import Lexicon
from schemas.scrabble.model import TRANSFORMER
from workers.nets.model import Model
from workers.nets.opening import open_model


def open_net(place: str, lexicon: Lexicon, any_lexicon: bool) -> Model:
    model, shape = open_model(place, TRANSFORMER), InputShape.of_tiles(lexicon.tiles)
    needed = {"board": [shape.planes, BOARD_SIZE, BOARD_SIZE], "scalars": [shape.scalars]}
    for name, axes in needed.items():
        if list(model.row_shapes[name]) != axes:
            raise InputError(
                f"{model.name} takes {name} of shape {list(model.row_shapes[name])}, "
                f"and these tiles give {axes}"
            )
    for role, trained in model.metadata.get("assets", {}).items():
        if trained["identity"] != lexicon.identity[role] and not any_lexicon:
            raise InputError(
                f"{model.name} was trained with the {role} {trained['name']}, not this "
                f"{lexicon.assets[role].name}; name it with --{role}, or add --any-lexicon"
            )
    return model
