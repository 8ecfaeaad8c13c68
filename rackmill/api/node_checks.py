"""What `doctor` checks on one machine. Each check returns what it found, or raises."""

import secrets
import shutil
import subprocess
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from cluster.nodes import check_shared, installed_version
from engine.errors import RackmillError, StorageError, StoreAccessError, TimeLimitError
from engine.native import BUILD
from rackmill.game_parts import Setup
from schemas.layout import Shard
from schemas.model import Arrays
from schemas.parquet import checksum
from schemas.stores.locations import open_store
from workers.nets.onnx_model import has_cuda
from workers.nets.torch_model import TorchModel, usable_gpus

_GAMES = Shard(0, 19)
_HALF_PRECISION_TOLERANCE = 0.02


@dataclass(frozen=True, kw_only=True)
class Check:
    name: str
    node: str = ""
    ok: bool
    detail: str  # what was found, or the error and how to fix it


def attempt(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name=name, ok=True, detail=check())
    except TimeLimitError:
        raise
    except RackmillError as error:
        return Check(name=name, ok=False, detail=str(error))
    except Exception:  # doctor reports unexpected errors too
        cure = "check that the driver, a C++ compiler and the tested torch are installed"
        return Check(name=name, ok=False, detail=f"{cure}\n{traceback.format_exc().strip()}")


def games_checksum(setup: Setup) -> str:
    return checksum(
        setup.game.players.shard_player(setup.manifest(seed=1), setup.assets, [])(_GAMES)
    )


def check_core(setup: Setup, expected: str) -> str:
    if games_checksum(setup) != expected:
        raise RackmillError(
            "a seed gives other games here than where the command runs; install Rackmill again "
            "from one checkout, and delete its cache"
        )
    return f"{installed_version()}, {BUILD} build, plays the expected games"


def check_store(location: str, marker: str | None = None) -> str:
    """Checks that the store can be written and read, and that the driver's `marker` is in it."""
    store, name = open_store(location), f".{secrets.token_hex(8)}.probe"
    if marker:
        check_shared(location, marker)
    store.exists(name)  # outside the try, so that a read error keeps its own message
    try:
        store.publish(name, b"first")
        is_intact = store.read(name) == b"first"
        store.delete(name)
    except StoreAccessError as error:
        raise RackmillError(
            f"{location} is read-only here ({error}); allow s3:PutObject and s3:DeleteObject on it"
        ) from None
    except StorageError as error:
        raise RackmillError(f"{error}; choose an --out that is a folder you can write in") from None
    if not is_intact:
        raise RackmillError(
            f"{location} gave back other bytes than it was given; use another store"
        )
    return f"{store.location} can be written and read"


def check_conditional_put(location: str) -> str:
    open_store(location).check_never_overwrites()
    return "a second writer of a file is refused"


def check_gpus(declared: int = 0, plays_onnx: bool = False) -> str:
    """Checks that torch can use the GPUs. `declared` is the cluster's count for this node."""
    if not find_spec("torch"):
        if declared:
            raise RackmillError("this node has GPUs and no torch; run pip install '.[train]' on it")
        return "no GPU is used, since there is no torch"
    import torch

    count = usable_gpus()
    if not count and torch.version.cuda is None and (declared or _driver_lists_a_gpu()):
        raise RackmillError(
            f"there is a GPU, and torch {torch.__version__} is for CPUs; install a CUDA build"
        )
    if count < declared:
        raise RackmillError(
            f"torch sees {count} of {declared} GPUs; see nvidia-smi, or rent another node"
        )
    if not count:
        return f"no GPU; torch {torch.__version__} will use the CPU"
    if plays_onnx and not has_cuda():
        raise RackmillError(
            "ONNX Runtime cannot use the GPU; add --set play_with=pt2, or replace "
            "onnxruntime with onnxruntime-gpu"
        )
    for index in range(count):
        torch.ones(2, 2, device=f"cuda:{index}").square().sum().item()  # a build may lack kernels
    return f"{count} x {torch.cuda.get_device_name()}, torch {torch.__version__}"


def _driver_lists_a_gpu() -> bool:
    if not shutil.which("nvidia-smi"):
        return False
    return b"GPU 0" in subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False).stdout


def check_answers(setup: Setup) -> str:
    """Plays a game with the net on the CPU, and checks that each GPU gives the same outputs."""
    model = setup.models[0]
    assert isinstance(model, TorchModel)
    on_cpu, asked = model.evaluator(on_gpu=False), list[Arrays]()

    def noting(rows: Arrays) -> Arrays:
        asked.append(rows)
        return on_cpu(rows)

    setup.game.players.shard_player(setup.manifest(seed=1), setup.assets, [noting, noting])(
        Shard(0, 0)
    )
    rows = [np.concatenate(arrays) for arrays in zip(*asked, strict=True)]
    expected, gpus = np.array(on_cpu(rows)), usable_gpus()
    for device in [f"cuda:{index}" for index in range(gpus)] or ["cpu"]:
        # Compile only for the first GPU: it takes most of a minute, and the code is the same.
        found = model.runner(device, fast=device == "cuda:0")(rows)
        if not (error := np.abs(np.array(found) - expected).max()) <= _HALF_PRECISION_TOLERANCE:
            raise RackmillError(
                f"{device} is {error:.2g} from the CPU's answers; hide that GPU with "
                "CUDA_VISIBLE_DEVICES, or rent another node"
            )
    return f"{gpus} GPUs agree with the CPU" if gpus else "it plays on the CPU"
