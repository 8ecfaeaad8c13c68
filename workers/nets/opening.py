"""From the place that a user names to a model."""

from pathlib import Path

from engine.errors import InputError
from engine.files import read_file
from engine.scrabble.words.lexicon import Lexicon
from schemas.stores.locations import is_remote, open_parent
from workers.nets.model import Model
from workers.nets.onnx_model import OnnxModel
from workers.nets.torch_model import TorchModel
from workers.nets.triton_model import TritonModel


def open_model(place: str, lexicon: Lexicon, any_lexicon: bool) -> Model:
    model: Model
    if place.startswith("triton://"):
        model = TritonModel.open(place)
    else:
        path = Path(place).expanduser()
        if path.is_dir():
            raise InputError(f"{path} is a folder; rackmill export makes a model from a run")
        data = open_parent(place)[0].read(path.name) if is_remote(place) else read_file(path)
        model = (TorchModel if path.suffix == ".pt2" else OnnxModel).from_bytes(path.name, data)
    model.check_fits(lexicon, any_lexicon)
    return model
