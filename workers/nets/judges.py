"""Turns a job's nets into judges: the functions that games call to evaluate moves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from schemas.fingerprints import Fingerprint
from schemas.model import Arrays
from workers.nets.model import Judge, JudgeSource

# Runs the model with this identity on rows. Many workers may share one, in another process.
Service = Callable[[str, Arrays], Arrays]


def start_service(models: Mapping[str, JudgeSource], on_gpu: bool | None) -> Service:
    evaluators = {identity: model.evaluator(on_gpu) for identity, model in models.items()}
    return lambda identity, rows: evaluators[identity](rows)


def fingerprints_of(models: Sequence[JudgeSource | None]) -> list[Fingerprint | None]:
    return [model.fingerprint if model else None for model in models]


@dataclass(frozen=True)
class Nets:
    """Each player's model. Workers call remote models directly, and files through the service."""

    identities: Sequence[str | None] = (None, None)
    remote: Sequence[JudgeSource] = ()
    want_gpus: bool = False

    @classmethod
    def split(
        cls, models: Sequence[JudgeSource | None]
    ) -> tuple["Nets", Callable[[bool | None], Service] | None]:
        files = {model.identity: model for model in models if model and not model.is_remote}
        nets = cls(
            [model.identity if model else None for model in models],
            [model for model in models if model and model.is_remote],
            any(model.wants_gpu for model in files.values()),
        )
        return nets, partial(start_service, files) if files else None

    def judges(self, service: Service | None) -> list[Judge | None]:
        judges: dict[str | None, Judge] = {
            model.identity: model.evaluator() for model in self.remote
        }
        for identity in self.identities:
            if identity and service:
                judges.setdefault(identity, partial(service, identity))
        return [judges.get(identity) for identity in self.identities]
