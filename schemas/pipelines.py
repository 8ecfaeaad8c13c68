"""The output folder of `rackmill run`: results and costs. Each stage keeps its own state."""

from typing import Any

from schemas.documents import encode_document, read_document
from schemas.folder import JobFolder

_RESULTS_FILE, _RESULTS_VERSION = "results.json", 2
_COST_FILE, _COST_VERSION = "cost.json", 1


class PipelineFolder(JobFolder):
    KIND, FILE, VERSION = "recipe's folder", "pipeline.json", 1
    FILE_CURE = 'replace its text with {{"format_version": 1}}'

    def write_results(self, results: dict[str, Any]) -> None:
        self.store.replace(_RESULTS_FILE, encode_document(_RESULTS_VERSION, results))

    def read_results(self) -> dict[str, Any]:
        """Returns the recipe and each net's results. `nets` is empty until a net has some."""
        if not self.store.exists(_RESULTS_FILE):
            return {"recipe": {}, "nets": []}
        cure = "run the recipe again"
        return read_document(self.store, _RESULTS_FILE, _RESULTS_VERSION, _upgraded, cure)

    def spent(self) -> float:
        """Returns what the runs that were given a price have cost so far."""
        if not self.store.exists(_COST_FILE):
            return 0.0
        return read_document(self.store, _COST_FILE, _COST_VERSION, _spent, "delete it")

    def record_spent(self, spent: float) -> None:
        self.store.replace(_COST_FILE, encode_document(_COST_VERSION, {"spent": spent}))

    def _take_fields(self, **fields: Any) -> None:
        """Does nothing, since pipeline.json holds only the version."""


def _spent(spent: float) -> float:
    return float(spent)


def _upgraded(recipe: dict[str, Any], nets: list[dict[str, Any]]) -> dict[str, Any]:
    """Converts version 1 results, which had a separate key for the match against HastyBot."""
    for net in nets:
        if match := net.pop("against_hasty", None):
            net["against"] = {"hasty": match, **net.get("against", {})}
    return {"recipe": recipe, "nets": nets}
