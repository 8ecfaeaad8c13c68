"""`rackmill report`."""

import os
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from engine.errors import RackmillError
from engine.files import FilePath
from rackmill.drawing.markup import page
from rackmill.reports.comparison import comparison_sections
from rackmill.reports.game_review import review_sections
from rackmill.reports.sections import dataset_section, match_section, nets_section, run_sections
from rackmill.reports.tournament import tournament_section
from rackmill.scrabble.analysis_results import GameReview
from rackmill.signatures import checks_types
from schemas.dataset import Dataset
from schemas.matches import MatchFolder
from schemas.pipelines import PipelineFolder
from schemas.stores.locations import open_parent, open_store
from schemas.stores.store import Store
from schemas.tournaments import TournamentFolder
from trainer.checkpoints import latest_checkpoint


@checks_types
def report(source: FilePath | Sequence[FilePath] | GameReview, out: FilePath | None = None) -> str:
    """Write one HTML page, and return its path.

    It is on a dataset, a run, a match, a tournament or a recipe's folder; on a list of any but
    datasets, side by side; or on a game's analysis.
    """
    sources = [source] if isinstance(source, str | os.PathLike | GameReview) else list(source)
    if not sources:
        raise RackmillError("source is empty; name at least one folder")
    stores = [open_store(each) for each in sources if not isinstance(each, GameReview)]
    usual = f"{stores[0].location}/report.html" if len(stores) == 1 else "report.html"
    folder, name = open_parent(usual if out is None else out)
    if not name.endswith(".html"):
        raise RackmillError(f"the report's name must end in .html, unlike {name}")
    if isinstance(source, GameReview):
        title, sections = " against ".join(source.players), review_sections(source)
    elif len(stores) > 1:
        title, sections = "side by side", comparison_sections(stores)
    else:
        title, sections = stores[0].location.rpartition("/")[2], list(_sections(stores[0]))
        if not sections:
            raise RackmillError(
                f"{stores[0].location} holds no dataset, match or run with a checkpoint"
            )
    folder.replace(name, page(f"Rackmill: {title}", sections))
    return f"{folder.location}/{name}"


def _sections(store: Store) -> Iterator[Element]:
    if match := MatchFolder.find(store.location):
        yield match_section("Match", match)
    if tournament := TournamentFolder.find(store.location):
        yield tournament_section(tournament)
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
