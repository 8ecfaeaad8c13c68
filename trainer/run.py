"""A training run's folder."""

from typing import Any

from schemas.folder import JobFolder
from trainer.checkpoints import Checkpoint, latest_checkpoint
from trainer.record import RunRecord


class Run(JobFolder):
    KIND, FILE, VERSION = "training run", "run.json", 2
    FILE_CURE = "restore it from a copy, or train into another --out with --init {folder}"

    def latest(self) -> Checkpoint | None:
        return latest_checkpoint(self.store)

    def _take_fields(self, **fields: Any) -> None:
        self.record = RunRecord.from_fields(**fields)
