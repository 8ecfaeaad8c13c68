"""`rackmill grade`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from cluster.placement import Placement
from cluster.pool import Job
from engine.errors import RackmillError
from engine.scrabble.phases import PHASES
from engine.scrabble.players import MATCH_TOP, read_player
from engine.scrabble.words.lexicon import Lexicon
from rackmill.jobs import run_units
from rackmill.progress import Tally
from rackmill.scrabble.options import GradeOptions
from rackmill.signatures import takes
from schemas.scrabble.sims import SimFolder
from workers.nets.judges import Nets
from workers.scrabble.grading import Grader, LabelBatch
from workers.scrabble.matchup import open_player
from workers.scrabble.nets import open_net

_BATCH_POSITIONS = 64


@dataclass(frozen=True, kw_only=True)
class Grade:
    positions: int
    agreement: float  # the share of positions where the player makes the sim's best move
    win_points_lost: float  # the mean per move, by the sim's figures


@takes(GradeOptions)
def grade(options: GradeOptions) -> dict[str, Grade]:
    """Compare a player's moves with a sim's, for each phase that has labels and for "all"."""
    placement = Placement.among(options)
    folder, player = SimFolder.named(options.labels), read_player(options.player)
    lexicon = Lexicon(folder.read_assets())
    sizes = list(map(len, folder.tables()))
    if not sizes:
        raise RackmillError(f"{folder.location} has no labels yet")
    opener = partial(open_net, lexicon=lexicon, any_lexicon=options.any_lexicon, folder=folder)
    player, opened = open_player(player, opener, MATCH_TOP)
    nets, service = Nets.split([net.model if net else None for net in opened])
    marks = []

    def batches() -> Iterator[LabelBatch]:
        for table in folder.tables():
            for start in range(0, len(table), _BATCH_POSITIONS):
                # Unlike a slice, this does not pickle the whole table.
                yield LabelBatch(
                    table.take(np.arange(start, min(start + _BATCH_POSITIONS, len(table))))
                )

    def record(batch: LabelBatch, ranks: NDArray[np.int64]) -> None:
        wins = batch.labels["win"].to_pylist()
        lost = [max(win[0] - win[rank], 0) for win, rank in zip(wins, ranks, strict=True)]
        marks.append(np.stack([batch.labels["unseen"].to_numpy(), ranks == 0, lost], axis=1))

    has_static_candidates = "model" not in folder.manifest.settings
    grader = partial(Grader, lexicon.assets, has_static_candidates, player, nets)
    job = Job("grade", grader, service)
    count = sum(-(-size // _BATCH_POSITIONS) for size in sizes)
    run_units(
        job, (batches(), count), Tally("positions", sum(sizes)), placement, options.progress, record
    )

    unseen, agreed, lost = np.concatenate(marks).T
    groups = {phase: np.isin(unseen, counts) for phase, counts in PHASES.items()}
    return {
        phase: Grade(
            positions=int(rows.sum()),
            agreement=float(agreed[rows].mean()),
            win_points_lost=100 * float(lost[rows].mean()),
        )
        for phase, rows in (groups | {"all": unseen >= 0}).items()
        if rows.any()
    }
