"""A training run's folder."""

from typing import Any

from engine.users_code import UsersCode
from schemas.fingerprints import Fingerprint, check_unchanged
from schemas.folder import JobFolder
from trainer.checkpoints import Checkpoint, latest_checkpoint
from trainer.record import RunRecord
from trainer.teacher import Teacher


class Run(JobFolder):
    KIND, FILE, VERSION = "training run", "run.json", 2
    FILE_CURE = "restore it from a copy, or train into another --out with --init {folder}"

    def latest(self) -> Checkpoint | None:
        return latest_checkpoint(self.store)

    def check_unchanged(self, model: Any, teacher: Teacher | None) -> None:
        """Raises if the run has a checkpoint, and the user's model or the teacher has changed."""
        own = None
        if model is not None:
            # Weights are left out of the hash, since a resumed run loads them from its checkpoint.
            code, weights = UsersCode(model), model.state_dict(keep_vars=True).values()
            own = Fingerprint(f"the model {code.name}", code.digest(ignored=weights))
        if (served := teacher.fingerprint if teacher else None) or own:
            check_unchanged(self.store, [own, served], has_work=self.latest() is not None)

    def _take_fields(self, **fields: Any) -> None:
        self.record = RunRecord.from_fields(**fields)
