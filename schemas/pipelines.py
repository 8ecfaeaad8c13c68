"""The folder of `rackmill run`. Its stages keep their own state; this has results and costs."""

from typing import Any

from schemas.documents import encode_document, publish_document, read_document
from schemas.folder import JobFolder

_RESULTS_FILE, _RESULTS_VERSION = "results.json", 2
_SPENDING_FOLDER, _SPENDING_VERSION = "spending", 1


class PipelineFolder(JobFolder):
    KIND, FILE, VERSION = "recipe's folder", "pipeline.json", 1
    FILE_CURE = 'replace its text with {{"format_version": 1}}'

    def write_results(self, results: dict[str, Any]) -> None:
        self.store.replace(_RESULTS_FILE, encode_document(_RESULTS_VERSION, results))

    def read_results(self) -> dict[str, Any]:
        """`nets` is empty until the first net has been judged."""
        if not self.store.exists(_RESULTS_FILE):
            return {"recipe": {}, "nets": []}
        cure = "run the recipe again"
        return read_document(self.store, _RESULTS_FILE, _RESULTS_VERSION, _upgraded, cure)

    def spent(self) -> float:
        """Returns what the runs that were given a price have cost so far."""
        totals = (
            read_document(
                self.store, name, _SPENDING_VERSION, lambda total: float(total), "delete it"
            )
            for name in self.store.files_under(_SPENDING_FOLDER)
        )
        return max(totals, default=0.0)

    def record_spent(self, total: float) -> None:
        """Writes the new total before it deletes the old, so that a kill cannot lose both."""
        name = f"{_SPENDING_FOLDER}/{total:020.6f}.json"
        publish_document(self.store, name, _SPENDING_VERSION, {"total": total})
        for older in self.store.files_under(_SPENDING_FOLDER):
            if older < name:
                self.store.delete(older)

    def _take_fields(self, **fields: Any) -> None:
        """Does nothing, since pipeline.json holds only the version."""


def _upgraded(recipe: dict[str, Any], nets: list[dict[str, Any]]) -> dict[str, Any]:
    """Version 1 kept the match against HastyBot apart from those against other opponents."""
    for net in nets:
        if match := net.pop("against_hasty", None):
            net["against"] = {"hasty": match, **net.get("against", {})}
    return {"recipe": recipe, "nets": nets}
