"""`rackmill serve`: lays out a Triton model repository, and says how to start a server on it."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.files import FilePath
from schemas.limits import TRITON_MAX_BATCH
from schemas.model import METADATA_KEY
from schemas.stores.locations import open_store
from workers.nets.onnx_model import OnnxModel
from workers.nets.triton_model import TRITON_TYPES

# Blackwell cards need 25.01 or later.
CONTAINER = "nvcr.io/nvidia/tritonserver:25.06-py3"
_TRTEXEC = "/usr/src/tensorrt/bin/trtexec"
_QUEUE_DELAY_MICROSECONDS = 200
_PYTHON_BACKEND = Path(__file__).with_name("triton_backend.py")


@dataclass(frozen=True)
class Repository:
    path: str
    model: OnnxModel
    name: str
    backend: str
    max_batch: int

    @property
    def needs_engine(self) -> bool:
        return (
            self.backend == "tensorrt" and not Path(self.path, self.name, "1/model.plan").exists()
        )

    def server_command(self, host: str, port: int, root: str | None = None) -> list[str]:
        options = {
            "model-repository": root or self.path,
            "grpc-address": host,
            "grpc-port": port,
            "allow-http": "false",
            "allow-metrics": "false",
        }
        return ["tritonserver", *(f"--{name}={value}" for name, value in options.items())]

    def engine_command(self, root: str | None = None) -> list[str]:
        """Returns the command that builds a TensorRT engine, on the kind of card that runs it."""

        def shapes(rows: int) -> str:
            axes = self.model.row_shapes.items()
            return ",".join(f"{name}:{'x'.join(map(str, [rows, *row]))}" for name, row in axes)

        file = f"{root or self.path}/{self.name}/1/model"
        sizes = {"min": 1, "opt": self.max_batch, "max": self.max_batch}
        options = [f"--{which}Shapes={shapes(rows)}" for which, rows in sizes.items()]
        return [_TRTEXEC, f"--onnx={file}.onnx", f"--saveEngine={file}.plan", "--fp16", *options]

    def container_commands(self, host: str, port: int, options: Sequence[str]) -> list[str]:
        docker = ["docker", "run", "--rm", "--gpus=all", "--shm-size=1g"]
        docker += [f"--volume={self.path}:/models"]
        build = [*docker, CONTAINER, *self.engine_command("/models")]
        serve = [*docker, f"--publish={host}:{port}:{port}", CONTAINER]
        serve += [*self.server_command("0.0.0.0", port, "/models"), *options]
        return list(map(shlex.join, [build, serve] if self.needs_engine else [serve]))


def lay_out(
    model: OnnxModel,
    repository: FilePath,
    backend: str = "onnxruntime",
    max_batch: int = TRITON_MAX_BATCH,
) -> Repository:
    served_name = Path(model.name).stem
    config = _config(model, served_name, backend, max_batch)
    store = open_store(repository)
    store.publish_new(f"{served_name}/1/model.onnx", model.data)
    # The same model may be laid out again for another backend or batch limit.
    derived, old = {"config.pbtxt": config.encode()}, f"{served_name}/config.pbtxt"
    if store.exists(old) and f"max_batch_size: {max_batch}\n".encode() not in store.read(old):
        store.delete(f"{served_name}/1/model.plan")  # a TensorRT engine is built for one limit
    if backend == "python":
        derived["1/model.py"] = _PYTHON_BACKEND.read_bytes()
    for name, data in derived.items():
        store.replace(f"{served_name}/{name}", data)
    return Repository(store.location, model, served_name, backend, max_batch)


def _config(model: OnnxModel, name: str, backend: str, max_batch: int) -> str:
    # Triton needs at least one axis per row, so a scalar output declares one and reshapes it away.
    dims_by_axes = {1: "dims: [1] reshape { shape: [] }", 2: "dims: [1]"}
    metadata = {**model.metadata, "sha256": model.identity.removeprefix("sha256:")}
    notes = json.dumps(json.dumps(metadata))
    lines = [f"name: {json.dumps(name)}", f'backend: "{backend}"', f"max_batch_size: {max_batch}"]
    for input_name in model.interface.inputs:
        kind, dims = TRITON_TYPES[model.input_types[input_name]], list(model.row_shapes[input_name])
        lines.append(f'input {{ name: "{input_name}" data_type: TYPE_{kind} dims: {dims} }}')
    for output in model.interface.outputs:
        if shape := dims_by_axes.get(model.output_axes.get(output, 0)):
            lines.append(f'output {{ name: "{output}" data_type: TYPE_FP32 {shape} }}')
    lines += [
        f"dynamic_batching {{ max_queue_delay_microseconds: {_QUEUE_DELAY_MICROSECONDS} }}",
        f'parameters {{ key: "{METADATA_KEY}" value {{ string_value: {notes} }} }}',
    ]
    return "\n".join(lines) + "\n"
