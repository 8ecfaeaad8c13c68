"""`rackmill grade`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluster.placement import Placement
from cluster.pool import Job
from engine.errors import RackmillError
from engine.scrabble.phases import PHASES
from engine.scrabble.players import MATCH_TOP, read_player
from engine.scrabble.words.lexicon import Lexicon
from rackmill.jobs import run_units
from rackmill.progress import Tally
from rackmill.scrabble.options import ScrabbleGrading
from rackmill.tables import TableFile
from schemas.scrabble.grades import GRADES
from schemas.scrabble.native_nets import NativeNetFile
from schemas.scrabble.sims import BY_CONTENT, SimFolder
from trainer.record import datasets_held_out_by_id
from workers.nets.judges import Nets
from workers.scrabble.grading import Grader, LabelBatch
from workers.scrabble.matchup import open_player
from workers.scrabble.nets import OpenedNet, open_net
from workers.scrabble.python_players import as_specs

_BATCH_POSITIONS = 64


@dataclass(frozen=True, kw_only=True)
class Grade:
    positions: int
    agreement: float  # the share of positions where the player makes the sim's best move
    win_points_lost: float  # the mean per move, by the sim's figures

    def figures(self) -> dict[str, str]:
        return {
            "positions": f"{self.positions:,}",
            "best move": f"{self.agreement:.1%}",
            "win points lost": f"{self.win_points_lost:.2f}",
        }


def grade_on_sims(options: ScrabbleGrading) -> dict[str, Grade]:
    """Compare a player's moves with a sim's, for each phase that has labels and for "all"."""
    placement = Placement.among(options)
    specs, functions = as_specs({"player": options.player})
    folder, player = SimFolder.named(options.labels), read_player(specs["player"])
    out = None if options.out is None else TableFile(options.out)
    labels = folder.snapshot()
    if not labels.sizes:
        raise RackmillError(f"{folder.location} has no labels yet")
    assets = folder.read_assets()
    lexicon = Lexicon(assets)
    opener = partial(open_net, lexicon=lexicon, any_lexicon=options.any_lexicon, folder=folder)
    player, opened, sources = open_player(player, opener, MATCH_TOP, functions)
    for net in opened:
        _check_same_holdout(net, folder)
    nets, service = Nets.split(sources)
    marks: list[pa.Table] = []

    def batches() -> Iterator[LabelBatch]:
        for table in labels:
            for start in range(0, len(table), _BATCH_POSITIONS):
                # Unlike a slice, this does not pickle the whole table.
                yield LabelBatch(
                    table.take(np.arange(start, min(start + _BATCH_POSITIONS, len(table))))
                )

    job = Job("grade", partial(Grader, folder.manifest, assets, player, nets), service)
    units = batches(), sum(-(-size // _BATCH_POSITIONS) for size in labels.sizes)
    tally = Tally("positions", sum(labels.sizes))
    run_units(job, units, tally, placement, options.progress, lambda _, rows: marks.append(rows))

    table = pa.concat_tables(marks).sort_by("position")
    if out:
        out.write(GRADES, table)
    unseen, lost = table["unseen"].to_numpy(), table["win_points_lost"].to_numpy()
    agrees = pc.equal(table["move"], table["best_move"]).to_numpy()
    groups = {phase: np.isin(unseen, counts) for phase, counts in PHASES.items()}
    return {
        phase: Grade(
            positions=int(rows.sum()),
            agreement=float(agrees[rows].mean()),
            win_points_lost=float(lost[rows].mean()),
        )
        for phase, rows in (groups | {"all": unseen >= 0}).items()
        if rows.any()
    }


def _check_same_holdout(net: OpenedNet, folder: SimFolder) -> None:
    """Earlier releases held imported games out by id, which picks others than their content."""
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
