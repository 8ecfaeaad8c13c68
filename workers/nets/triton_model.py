"""A model on a Triton server, reached by gRPC."""

import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar
from urllib.parse import urlsplit

import numpy as np

from engine.errors import InputError
from engine.extras import require_extra
from engine.hashing import scramble
from engine.move_clock import charge_elsewhere
from schemas.fingerprints import Fingerprint
from schemas.model import METADATA_KEY, Arrays, NetInterface
from workers.nets.model import Judge, Model

Result = TypeVar("Result")

DEADLINE_SECONDS = 60
# How long to retry an unreachable server: longer during a job, when it may be restarting.
START_PATIENCE_SECONDS, JOB_PATIENCE_SECONDS = 5, 300
_MAX_BACKOFF_SECONDS = 5
_DEFAULT_PORT = 8001
_PROBE_ROWS, _PROBE_AXIS = 32, 4  # the latter is the length used for a dynamic axis
_PASSING_FAULTS = ("UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED", "NOT_FOUND")
TRITON_TYPES = {"uint8": "UINT8", "float32": "FP32"}
_NUMPY_TYPES = {triton: numpy for numpy, triton in TRITON_TYPES.items()}


@dataclass(frozen=True)
class TritonModel(Model):
    server: str
    served_name: str
    version: str  # pinned, so that no job is played by two nets
    max_batch: int
    input_types: dict[str, str]
    answers: Sequence[float] = field(default=(), compare=False)  # outputs on the probe rows

    @classmethod
    def open(cls, url: str, interface: NetInterface) -> "TritonModel":
        require_extra("nets", "tritonclient")
        try:
            parts = urlsplit(url)
            server = parts.netloc if parts.port else f"{parts.netloc}:{_DEFAULT_PORT}"
            served_name, _, version = parts.path.strip("/").partition("/")
            if not (parts.hostname and served_name):
                raise ValueError
        except ValueError:
            raise InputError(f"expected triton://HOST:PORT/NAME[/VERSION], not {url}") from None
        return _with_retries(
            url,
            START_PATIENCE_SECONDS,
            lambda: cls._describe(_connect(server), url, server, served_name, version, interface),
        )

    @classmethod
    def _describe(
        cls,
        client: Any,
        url: str,
        server: str,
        served_name: str,
        version: str,
        interface: NetInterface,
    ) -> "TritonModel":
        about = client.get_model_metadata(
            served_name, version, client_timeout=START_PATIENCE_SECONDS
        )
        version = version or max(about.versions, key=int)
        config = client.get_model_config(
            served_name, version, client_timeout=DEADLINE_SECONDS
        ).config
        inputs = {entry.name: entry for entry in about.inputs}
        types = {name: _NUMPY_TYPES.get(entry.datatype, "") for name, entry in inputs.items()}
        outputs = [entry.name for entry in about.outputs]
        interface.check(url, types, outputs)
        if config.max_batch_size < 1:
            raise InputError(f"{url} must have a max_batch_size")
        metadata = json.loads(config.parameters[METADATA_KEY].string_value or "{}")
        # All versions share one config, whose hash describes only version 1, written with it.
        hashed = version == "1" and "sha256" in metadata
        model = cls(
            name=url,
            identity=f"sha256:{metadata['sha256']}"
            if hashed
            else f"triton:{server}/{served_name}/{version}",
            metadata=metadata,
            row_shapes={name: list(entry.shape[1:]) for name, entry in inputs.items()},
            server=server,
            served_name=served_name,
            version=version,
            max_batch=config.max_batch_size,
            interface=interface,
            outputs=outputs,
            input_types=types,
        )
        return replace(model, answers=model._probe(client))

    @property
    def is_remote(self) -> bool:
        return True

    @property
    def fingerprint(self) -> Fingerprint:
        """The model's outputs on fixed inputs, since a server's weights can change unseen."""
        return Fingerprint(f"the model {self.name}", answers=self.answers)

    def start(self, on_gpu: bool | None, gpu: int) -> tuple[Judge, int]:
        return _Session(self).run, self.max_batch

    def connect(self) -> Any:
        """Returns a client, after checking that the server still has this same model."""
        client = _connect(self.server)
        now = self._describe(
            client, self.name, self.server, self.served_name, self.version, self.interface
        )
        if now != self or not now.fingerprint.matches(self.fingerprint):
            raise InputError(f"{self.name} has become another model in the middle of the job")
        return client

    def infer(self, client: Any, inputs: Mapping[str, Any], outputs: Sequence[str]) -> Arrays:
        from tritonclient import grpc

        tensors = [
            grpc.InferInput(name, x.shape, TRITON_TYPES[x.dtype.name]).set_data_from_numpy(x)
            for name, x in inputs.items()
        ]
        wanted = list(map(grpc.InferRequestedOutput, outputs))
        result = client.infer(
            self.served_name, tensors, self.version, wanted, client_timeout=DEADLINE_SECONDS
        )
        return [result.as_numpy(name) for name in outputs]

    def _probe(self, client: Any) -> list[float]:
        answers: list[Any] = []
        for row in range(_PROBE_ROWS):
            inputs = {
                name: _probe_row(row, axes).astype(self.input_types[name])
                for name, axes in self.row_shapes.items()
            }
            answers += self.infer(client, inputs, self.interface.outputs[:2])
        return list(np.nan_to_num(np.concatenate(answers, axis=None)).astype(float).round(4))


def _probe_row(number: int, axes: Sequence[int]) -> Any:
    """Makes a fixed row of 0s and 1s, valid for any input. A higher `number` gives more 1s."""
    shape = [1, *(_PROBE_AXIS if axis < 0 else axis for axis in axes)]
    noise = scramble(np.arange(math.prod(shape), dtype=np.uint64) + np.uint64(number << 32))
    return (noise % np.uint64(2 * _PROBE_ROWS) <= number).reshape(shape)


class _Session:
    def __init__(self, model: TritonModel) -> None:
        self._model = model
        self._client: Any = None

    def run(self, packed: Arrays) -> Arrays:
        from tritonclient.utils import InferenceServerException

        charge_elsewhere(None)
        model = self._model
        inputs = model.unpacked(packed, model.input_types)

        def infer() -> Arrays:
            client = self._client = self._client or model.connect()
            try:
                return model.infer(client, inputs, model.interface.needed_outputs)
            except InferenceServerException:
                self._client = None
                raise

        return _with_retries(model.name, JOB_PATIENCE_SECONDS, infer)


def _connect(server: str) -> Any:
    from tritonclient import grpc

    # Shared connections would keep gRPC's own backoff, which grows to two minutes.
    limits = [(f"grpc.max_{way}_message_length", 2**31 - 1) for way in ("send", "receive")]
    return grpc.InferenceServerClient(
        server, channel_args=[*limits, ("grpc.use_local_subchannel_pool", 1)]
    )


def _with_retries(url: str, patience: float, attempt: Callable[[], Result]) -> Result:
    from tritonclient.utils import InferenceServerException

    deadline, pause = time.monotonic() + patience, 0.1
    while True:
        try:
            return attempt()
        except InferenceServerException as error:
            passing = str(error.status()).endswith(_PASSING_FAULTS)
            if not passing or time.monotonic() + pause > deadline:
                raise InputError(f"cannot use {url}: {error.message().splitlines()[0]}") from None
        time.sleep(pause)
        pause = min(2 * pause, _MAX_BACKOFF_SECONDS)
