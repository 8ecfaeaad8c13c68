"""Opens the model at a path or URL that the user names."""

from pathlib import Path

from engine.errors import InputError
from engine.files import printable, read_file
from engine.input_limits import NET
from schemas.documents import check_version
from schemas.model import MODEL_VERSION, NetInterface
from schemas.stores.locations import is_remote, open_parent
from workers.nets.model import Model
from workers.nets.onnx_model import OnnxModel
from workers.nets.torch_model import TorchModel
from workers.nets.triton_model import TritonModel


def open_model(place: str, interface: NetInterface) -> Model:
    model: Model
    if place.startswith("triton://"):
        model = TritonModel.open(place, interface)
    else:
        path = Path(place).expanduser()
        if path.is_dir():
            raise InputError(f"{path} is a folder; rackmill export makes a model from a run")
        data = open_parent(place)[0].read(path.name) if is_remote(place) else read_file(path, NET)
        kind = TorchModel if path.suffix == ".pt2" else OnnxModel
        model = kind.from_bytes(path.name, data, interface)
    check_version(model.metadata.get("format_version", 1), MODEL_VERSION, model.name)
    return model


def short_name(place: str) -> str:
    """Shortens a path to its last folder and file name, as nets often differ only by folder."""
    path = Path(place)
    return place if "://" in place else printable(Path(*path.parts[-2:]).as_posix().lstrip("/"))
