"""Runs the ONNX file beside it, for a Triton server that has only its Python backend.

`rackmill serve` copies this into a model's folder, where the server's own Python loads it.
"""

import os
from pathlib import Path
from typing import Any

import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, _: object) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import
        import onnxruntime

        self.session = onnxruntime.InferenceSession(str(Path(__file__).with_name("model.onnx")))

    def execute(self, requests: list[Any]) -> list[Any]:
        return [self._answer(request) for request in requests]

    def _answer(self, request: Any) -> Any:
        names = list(request.requested_output_names())
        arrays = self.session.run(names, {x.name(): x.as_numpy() for x in request.inputs()})
        return triton.InferenceResponse(list(map(triton.Tensor, names, arrays)))
