"""The folder of `rackmill run`. Its stages keep their own state; this only lists their results."""

from typing import Any

from schemas.documents import encode_document, publish_document, read_document
from schemas.stores.store import Store

PIPELINE_FILE, RESULTS_FILE = "pipeline.json", "results.json"
PIPELINE_VERSION = 1


def claim_folder(store: Store) -> None:
    store.check_unused(PIPELINE_FILE, "recipe's folder")
    publish_document(store, PIPELINE_FILE, PIPELINE_VERSION, {})
    read_document(store, PIPELINE_FILE, PIPELINE_VERSION, dict)


def write_results(store: Store, results: dict[str, Any]) -> None:
    store.replace(RESULTS_FILE, encode_document(PIPELINE_VERSION, results))


def read_results(store: Store) -> dict[str, Any]:
    """`nets` is empty until the first match has been played."""
    if not store.exists(RESULTS_FILE):
        return {"recipe": {}, "nets": []}
    return read_document(store, RESULTS_FILE, PIPELINE_VERSION, dict)
