"""An ONNX file, run by ONNX Runtime on the CPU or with CUDA."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from typing import Any

from engine.errors import InputError
from engine.extras import require_extra
from engine.move_clock import charge_elsewhere
from schemas.model import METADATA_KEY, NATIVE_KIND, Arrays, NetInterface
from workers.nets.model import Judge, Model

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_NUMPY_TYPES = {"tensor(uint8)": "uint8", "tensor(float)": "float32"}
_MAX_BATCH = {_CUDA: 2048, _CPU: 16}  # on a CPU, larger batches only fall out of the cache


@dataclass(frozen=True)
class OnnxModel(Model):
    data: bytes = field(repr=False)
    input_types: dict[str, str]
    output_axes: dict[str, int]  # each output's number of axes

    @classmethod
    def from_bytes(cls, name: str, data: bytes, interface: NetInterface) -> "OnnxModel":
        session = _session(name, data, gpu=None)
        metadata = json.loads(session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, "{}"))
        if metadata.get("kind") == NATIVE_KIND:
            raise InputError(
                f"{name} is a native net, written for other programs; name the net that it was "
                "exported from, or export its run to NAME.rmnet"
            )
        inputs = {entry.name: entry for entry in session.get_inputs()}
        outputs = {entry.name: len(entry.shape) for entry in session.get_outputs()}
        types = {key: _NUMPY_TYPES.get(entry.type, entry.type) for key, entry in inputs.items()}
        interface.check(name, types, list(outputs))
        if any(isinstance(axis, int) for entry in inputs.values() for axis in entry.shape[:1]):
            raise InputError(f"{name} has a fixed batch size; export it with a dynamic one")
        return cls(
            name=name,
            identity=f"sha256:{hashlib.sha256(data).hexdigest()}",
            metadata=metadata,
            row_shapes={key: entry.shape[1:] for key, entry in inputs.items()},
            data=data,
            interface=interface,
            input_types=types,
            outputs=list(outputs),
            output_axes=outputs,
        )

    @property
    def wants_gpu(self) -> bool:
        return has_cuda() or not self.interface.suits_cpus

    def start(self, on_gpu: bool | None, gpu: int) -> tuple[Judge, int]:
        wants_gpu = has_cuda() if on_gpu is None else on_gpu
        session = _session(self.name, self.data, gpu if wants_gpu and has_cuda() else None)
        # ONNX Runtime falls back to the CPU by itself, which would leave a rented GPU idle.
        if wants_gpu and _CUDA not in session.get_providers():
            raise InputError(
                "ONNX Runtime cannot use the GPU: use a .pt2 model, replace onnxruntime with "
                "onnxruntime-gpu, or add --evaluators 0 to use CPUs"
            )

        def run(packed: Arrays) -> Any:
            if wants_gpu:
                charge_elsewhere(None)
            inputs = self.unpacked(packed, self.input_types)
            return session.run(self.interface.needed_outputs, inputs)

        return run, _MAX_BATCH[session.get_providers()[0]]


def has_cuda() -> bool:
    return _CUDA in _runtime().get_available_providers()


def _runtime() -> Any:
    require_extra("nets", "onnxruntime")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import
    import onnxruntime

    return onnxruntime


def _session(name: str, data: bytes, gpu: int | None) -> Any:
    runtime = _runtime()
    provider = _CPU if gpu is None else (_CUDA, {"device_id": gpu})
    if gpu is not None:
        runtime.preload_dlls()  # finds the CUDA libraries that pip installed
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # each worker has one core, and calls it from its own thread
    try:
        return runtime.InferenceSession(data, options, providers=[provider])
    except Exception as error:  # its errors have no base class of their own
        raise InputError(
            f"{name} is not a usable ONNX model: {str(error).splitlines()[0]}"
        ) from None
