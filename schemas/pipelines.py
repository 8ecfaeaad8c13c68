"""The folder of `rackmill run`. Its stages keep their own state; this only lists their results."""

from typing import Any

from schemas.documents import encode_document, read_document
from schemas.folder import JobFolder

_RESULTS_FILE = "results.json"


class PipelineFolder(JobFolder):
    KIND, FILE, VERSION = "recipe's folder", "pipeline.json", 1
    FILE_CURE = 'replace its text with {{"format_version": 1}}'

    def write_results(self, results: dict[str, Any]) -> None:
        self.store.replace(_RESULTS_FILE, encode_document(self.VERSION, results))

    def read_results(self) -> dict[str, Any]:
        """`nets` is empty until the first match has been played."""
        if not self.store.exists(_RESULTS_FILE):
            return {"recipe": {}, "nets": []}
        return read_document(self.store, _RESULTS_FILE, self.VERSION, dict, "run the recipe again")

    def _take_fields(self, **fields: Any) -> None:
        """Does nothing, since pipeline.json holds only the version."""
