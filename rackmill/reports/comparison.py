"""Sets several runs, matches and recipes side by side."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple
from xml.etree.ElementTree import Element

from engine.errors import RackmillError
from rackmill.api.match_results import stored_score
from rackmill.drawing.charts import intervals, lines
from rackmill.drawing.markup import card, section, table
from rackmill.reports.sections import curve, run_lineage, run_summary
from schemas.matches import MatchFolder
from schemas.pipelines import PipelineFolder
from schemas.stores.locations import open_store
from schemas.stores.store import Store
from schemas.tournaments import TournamentFolder
from trainer.checkpoints import Checkpoint, latest_checkpoint
from workers.match_statistics import Score


class _Played(NamedTuple):
    name: str
    player: str
    opponent: str
    score: Score
    adjusted: Score | None


def comparison_sections(stores: Sequence[Store]) -> list[Element]:
    shared = _shared_start(store.location for store in stores)
    runs, matches = dict[str, Checkpoint](), list[_Played]()
    for store in {store.location: store for store in stores}.values():
        count = len(runs) + len(matches)
        for folder in _folders(store):
            name = folder.location.removeprefix(shared).lstrip("/")
            if (match := MatchFolder.find(folder.location)) and (score := stored_score(match)):
                specs = (match.manifest.settings[role] for role in ("player", "opponent"))
                player, opponent = map(match.manifest.named, specs)
                matches.append(_Played(name, player, opponent, score, stored_score(match, True)))
            elif checkpoint := latest_checkpoint(folder):
                runs[name.removesuffix("/run")] = checkpoint
        if len(runs) + len(matches) == count:
            raise RackmillError(f"{store.location} holds no run or match that has begun")
    return ([_match_section(matches)] if matches else []) + ([_run_section(runs)] if runs else [])


def _shared_start(locations: Iterable[str]) -> str:
    levels = zip(*(location.split("/")[:-1] for location in locations), strict=False)
    return "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))


def _folders(store: Store) -> Iterator[Store]:
    if tournament := TournamentFolder.find(store.location):
        yield from (match.store for match in tournament.matches().values())
        return
    if not PipelineFolder.find(store.location):
        yield store
        return
    for net in store.folders(""):
        yield from (open_store(f"{store.location}/{net}/{stage}") for stage in store.folders(net))


def _match_section(matches: Sequence[_Played]) -> Element:
    rows, ranges = [], {}
    for each in matches:
        adjusted = f", adjusted {each.adjusted}" if each.adjusted else ""
        rows.append([*each[:3], f"{each.score}{adjusted}", f"{each.score.pairs:,}"])
        surest = each.adjusted or each.score
        ranges[each.name] = 100 * surest.win_rate, 100 * (surest.ci95 or 0)
    listed = table(("match", "player", "opponent", "win rate", "pairs"), rows, stacked=True)
    chart = intervals("Win rates, with 95% intervals", "the player's win rate, %", ranges, 50)
    return section("Matches", [card("Results", listed, wide=True), chart])


def _run_section(runs: Mapping[str, Checkpoint]) -> Element:
    columns = [
        run_summary(run)
        | run_lineage(run)
        | {f"held-out loss: {head}": f"{x:.4f}" for head, x in run.losses.items()}
        for run in runs.values()
    ]
    keys = dict.fromkeys(key for each in columns for key in each if each[key] is not None)
    rows = (
        [key.replace("_", " "), *("" if c.get(key) is None else str(c[key]) for c in columns)]
        for key in keys
    )
    cards = [card("Runs", table(("", *runs), rows, stacked=True), wide=True)]
    for head in dict.fromkeys(head for run in runs.values() for head in run.losses):
        series = {
            name: curve(run.history.get("held_out", []), "losses", head)
            for name, run in runs.items()
        }
        cards.append(lines(f"Held-out loss: {head}", "step", series, y_title="loss"))
    note = "Losses compare only on the same games and weights, and only matches measure strength."
    return section("Training", cards, note)
