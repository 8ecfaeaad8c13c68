"""A program from `rackmill export` or from `torch.export`, run by torch in this process."""

import hashlib
import io
import json
import threading
import warnings
import zipfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.extras import require_extra
from engine.move_clock import charge_elsewhere
from schemas.model import METADATA_KEY, Arrays, NetInterface
from workers.nets.model import Judge, Model

_CPU_BATCH, _GPU_BATCH = 32, 2048
# A GPU does one batch at a time anyway, and compiling and the choice of kernels are process-wide.
_GPU_TURN = threading.Lock()


def usable_gpus(way_round: str = "") -> int:
    """Counts torch's GPUs, and raises if the driver is too old for torch to use them."""
    import torch

    if (count := torch.cuda.device_count()) and not torch.cuda.is_available():
        raise InputError(
            f"torch {torch.__version__} needs a driver for CUDA {torch.version.cuda}, and cannot "
            "start this machine's; upgrade the driver, or install the build of torch for the CUDA "
            f"version that nvidia-smi shows{f', or {way_round}' if way_round else ''}"
        )
    return count


@dataclass(frozen=True)
class TorchModel(Model):
    data: bytes = field(repr=False)

    @classmethod
    def from_bytes(cls, name: str, data: bytes, interface: NetInterface) -> "TorchModel":
        # Read without torch, which the machine that starts a job need not have.
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                names = archive.namelist()
                notes = [name for name in names if name.endswith(f"extra/{METADATA_KEY}")]
                metadata = json.loads(archive.read(notes[0])) if notes else {}
            if not any(name.endswith("archive_format") for name in names):
                raise ValueError
            row_shapes = metadata["row_shapes"] if metadata else {}
        except (zipfile.BadZipFile, KeyError, ValueError):
            raise InputError(
                f"{name} is not a program from rackmill export or torch.export.save"
            ) from None
        identity = f"sha256:{hashlib.sha256(data).hexdigest()}"
        usual = interface.outputs if metadata else interface.needed_outputs
        outputs = metadata.get("outputs", usual)
        interface.check_names(name, list(row_shapes or interface.inputs), outputs)
        return cls(name, identity, metadata, row_shapes, interface, outputs, data)

    def start(self, on_gpu: bool | None, gpu: int) -> tuple[Judge, int]:
        require_extra("train", "torch")
        gpus = 0 if on_gpu is False else usable_gpus("add --evaluators 0 to use CPUs")
        if on_gpu and not gpus:
            raise InputError(
                "torch cannot use the GPU: install a CUDA build, or add --evaluators 0"
            )
        if gpus:
            return self.runner(f"cuda:{gpu}", fast=True), _GPU_BATCH
        return self.runner("cpu", fast=False), _CPU_BATCH

    def runner(self, device: str, fast: bool) -> Judge:
        """`fast` compiles the net and runs it in half precision."""
        import torch
        from torch.export.passes import move_to_device_pass
        from torch.nn.attention import SDPBackend, sdpa_kernel

        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The given buffer is not writable")  # torch 2.11
                program = torch.export.load(io.BytesIO(self.data))
        except Exception as error:  # a bad archive can raise nearly anything
            raise InputError(
                f"torch {torch.__version__} cannot load {self.name} ({type(error).__name__}); "
                "export it again from its run"
            ) from None
        module: Any = move_to_device_pass(program, device).module()
        # The exported graph asserts float32 here and there, which half precision would break.
        assertion = torch.ops.aten._assert_tensor_metadata.default
        for node in module.graph.find_nodes(op="call_function", target=assertion):
            module.graph.erase_node(node)
        module.recompile()
        forward = torch.compile(module, dynamic=True) if fast else module
        types = {name: allowed[0] for name, allowed in self.interface.inputs.items()}
        turn = _GPU_TURN if fast else nullcontext()

        # Every batch has its own size, and cuDNN would spend half a second on a plan for each.
        kernels = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

        def run(packed: Arrays) -> Any:
            if device != "cpu" or torch.get_num_threads() > 1:
                charge_elsewhere(None)
            rows = len(packed[0])
            # Torch would compile again for a batch of one, so a single row is doubled.
            inputs = [np.concatenate([x, x]) if rows == 1 else x for x in packed]
            if not self.metadata:  # only our own programs take packed rows
                inputs = list(self.unpacked(inputs, types).values())
            tensors = [torch.tensor(x, device=device) for x in inputs]
            with turn, torch.no_grad(), ExitStack() as modes:
                if fast:
                    modes.enter_context(torch.autocast(torch.device(device).type, torch.float16))
                    modes.enter_context(sdpa_kernel(kernels))
                outputs = self._named_outputs(forward, tensors)
            return [outputs[n][:rows].float().cpu().numpy() for n in self.interface.needed_outputs]

        return run

    def _named_outputs(self, forward: Callable[..., Any], inputs: Sequence[Any]) -> dict[str, Any]:
        try:
            found = forward(*inputs)
        except Exception as error:
            if self.metadata:
                raise
            shapes = " and ".join(str(list(each.shape)) for each in inputs)
            raise InputError(
                f"{self.name} cannot take {shapes} ({' '.join(str(error).split())[:200]}); export "
                f"it with {' and '.join(self.interface.inputs)} as inputs, and a dynamic batch size"
            ) from None
        if not isinstance(found, dict):
            listed = found if isinstance(found, tuple | list) else [found]
            found = dict(zip(self.outputs, listed, strict=False))
        self.interface.check_names(self.name, list(self.interface.inputs), list(found))
        return found
