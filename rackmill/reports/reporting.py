"""`rackmill report`."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from engine.errors import RackmillError
from engine.files import FilePath
from rackmill.reports.markup import page
from rackmill.reports.sections import dataset_section, match_section, nets_section, run_sections
from rackmill.signatures import checks_types
from schemas.dataset import Dataset
from schemas.matches import MatchFolder
from schemas.pipelines import PipelineFolder
from schemas.stores.locations import open_parent, open_store
from schemas.stores.store import Store
from trainer.checkpoints import latest_checkpoint


@checks_types
def report(source: FilePath, out: FilePath | None = None) -> str:
    """Write one HTML page on a dataset, a run, a match or a recipe's folder; return its path."""
    store = open_store(source)
    folder, name = (store, "report.html") if out is None else open_parent(out)
    if not name.endswith(".html"):
        raise RackmillError(f"the report's name must end in .html, unlike {name}")
    if not (sections := list(_sections(store))):
        raise RackmillError(f"{store.location} holds no dataset, match or run with a checkpoint")
    folder.replace(name, page(f"Rackmill: {store.location.rpartition('/')[2]}", sections))
    return f"{folder.location}/{name}"


def _sections(store: Store) -> Iterator[Element]:
    if match := MatchFolder.find(store.location):
        yield match_section("Match", match)
    places = [("", store.location, store.location)]
    if pipeline := PipelineFolder.find(store.location):
        if nets := pipeline.read_results()["nets"]:
            yield nets_section(nets)
        names = dict.fromkeys([net["name"] for net in nets] + store.folders(""))
        folders = {name: f"{store.location}/{name}" for name in names}
        places = [(f" of {name}", f"{at}/games", f"{at}/run") for name, at in folders.items()]
    for whose, games, run in places:
        if dataset := Dataset.find(games):
            yield dataset_section(f"Games{whose}", dataset)
        if checkpoint := latest_checkpoint(open_store(run)):
            yield from run_sections(f"Training{whose}", checkpoint)
