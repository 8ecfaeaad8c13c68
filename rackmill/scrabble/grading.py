"""`rackmill grade`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluster.placement import Placement
from cluster.pool import Job
from engine.errors import RackmillError
from engine.scrabble.phases import PHASES
from engine.scrabble.players import MATCH_TOP, HastyPlayer, read_player
from engine.scrabble.words.lexicon import Lexicon
from rackmill.grades import BaseGrade, Grading, Marks
from rackmill.jobs import run_units
from rackmill.options import PlayerGiven
from rackmill.player_names import by_name
from rackmill.progress import Tally
from rackmill.scrabble.options import ScrabbleGrading
from schemas.scrabble.grades import GRADES
from schemas.scrabble.native_nets import NativeNetFile
from schemas.scrabble.sims import BY_CONTENT, NO_GAME, SimFolder
from trainer.record import datasets_held_out_by_id
from workers.nets.judges import Nets
from workers.scrabble.grading import Grader, LabelBatch
from workers.scrabble.matchup import open_player
from workers.scrabble.nets import OpenedNet, open_net
from workers.scrabble.python_players import as_specs

_BATCH_POSITIONS = 64
_TURN_FILTERS = ("phase", "min_unseen", "max_unseen", "max_spread")


@dataclass(frozen=True, kw_only=True)
class Grade(BaseGrade):
    agreement: float  # the share of positions where the player makes the sim's best move
    # The mean per move, by the sim's estimates. It is None on a bench, which has so few deals that
    # the best move's estimate is biased far upwards.
    win_points_lost: float | None

    def figures(self) -> dict[str, str]:
        figures = super().figures() | {"best move": f"{self.agreement:.1%}"}
        if self.win_points_lost is not None:
            figures["win points lost"] = f"{self.win_points_lost:.2f}"
        return figures


def grade_on_sims(options: ScrabbleGrading) -> Grading:
    """Grades the players against sim labels. On a bench, one player is compared to HastyBot."""
    folder, players = SimFolder.named(options.labels), by_name(options.players)
    is_bench = bool(folder.manifest.settings.get("bench"))
    has_few_deals = is_bench or "thin" in folder.manifest.settings
    if has_few_deals and len(players) == 1:
        players = {HastyPlayer.NAME: HastyPlayer.NAME} | players
    tables = _marked_moves(folder, players, options)
    unseen, game_ids = (tables[0][name].to_numpy() for name in ("unseen", "game_id"))
    groups = {phase: np.isin(unseen, counts) for phase, counts in PHASES.items()}
    groups = {name: rows for name, rows in (groups | {"all": unseen >= 0}).items() if rows.any()}
    games = np.where(game_ids == NO_GAME, tables[0]["position"].to_numpy(), game_ids)

    def marks_of(table: pa.Table) -> Marks:
        lost = table["win_points_lost"].to_numpy()
        agrees = pc.equal(table["move"], table["best_move"]).to_numpy()
        grades = {
            phase: Grade(
                positions=int(rows.sum()),
                agreement=float(agrees[rows].mean()),
                win_points_lost=None if has_few_deals else float(lost[rows].mean()),
            )
            for phase, rows in groups.items()
        }
        return Marks(table, -lost, grades)

    marks = dict(zip(players, map(marks_of, tables), strict=True))
    is_filtered = any(folder.manifest.settings[name] is not None for name in _TURN_FILTERS)
    return Grading(marks, GRADES, groups, games, has_whole_games=is_bench and not is_filtered)


def _marked_moves(
    folder: SimFolder, players: Mapping[str, PlayerGiven], options: ScrabbleGrading
) -> list[pa.Table]:
    """Returns a table for each player, with a row for each position."""
    specs, functions = as_specs({str(n): each for n, each in enumerate(players.values())})
    asked = list(map(read_player, specs.values()))
    labels = folder.snapshot()
    if not labels.sizes:
        raise RackmillError(f"{folder.location} has no labels yet")
    assets = folder.read_assets()
    lexicon = Lexicon(assets)
    opener = partial(open_net, lexicon=lexicon, any_lexicon=options.any_lexicon, folder=folder)
    opened = [open_player(player, opener, MATCH_TOP, functions) for player in asked]
    for net in (net for each in opened for net in each.nets):
        _check_same_holdout(net, folder)
    nets, service = Nets.split([source for each in opened for source in each.sources])

    def batches() -> Iterator[LabelBatch]:
        for table in labels:
            for start in range(0, len(table), _BATCH_POSITIONS):
                # Unlike a slice, this does not pickle the whole table.
                yield LabelBatch(
                    table.take(np.arange(start, min(start + _BATCH_POSITIONS, len(table))))
                )

    grader = partial(Grader, folder.manifest, assets, [each.player for each in opened], nets)
    units = batches(), sum(-(-size // _BATCH_POSITIONS) for size in labels.sizes)
    tally, found = Tally("positions", sum(labels.sizes)), list[list[pa.Table]]()
    job, placement = Job("grade", grader, service), Placement.among(options)
    run_units(job, units, tally, placement, options.progress, lambda _, rows: found.append(rows))
    return [pa.concat_tables(tables).sort_by("position") for tables in zip(*found, strict=True)]


def _check_same_holdout(net: OpenedNet, folder: SimFolder) -> None:
    """Raises if the labels are of held-out games, but the net was trained on another split.

    Earlier releases held out imported games by id, not by content, which picks different games.
    """
    origin = net.model.metadata if net.model else {}
    if net.file:
        origin = NativeNetFile.decode(*net.file).origin
    settings, by_id = folder.manifest.settings, datasets_held_out_by_id(origin)
    trained_on = by_id if BY_CONTENT in settings else set(origin.get("datasets", ())) - set(by_id)
    if settings["held_out"] and settings["dataset"] in trained_on:
        raise RackmillError(
            f"{folder.location} and the net are of releases that held out different games, so it "
            "was trained on these; make the older one again, or grade it on labels of other games"
        )
