"""`rackmill grade`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from cluster.placement import Placement, Where
from cluster.pool import Job
from engine.scrabble.phases import PHASES
from engine.scrabble.words.lexicon import FilePath, Lexicon
from rackmill.errors import RackmillError, user_errors
from rackmill.jobs import run_units
from rackmill.progress import Tally
from schemas.scrabble.sims import SimFolder
from workers.nets.judges import Nets
from workers.nets.opening import open_model
from workers.scrabble.grading import Exam, Grader
from workers.scrabble.players import MATCH_TOP, PlayerSpec

_EXAM_POSITIONS = 64


@dataclass(frozen=True, kw_only=True)
class Grade:
    positions: int
    agreement: float  # the share of them where the player makes the sim's best move
    win_points_lost: float  # a move, by the sim's figures


@user_errors()
def grade(
    player: str,
    labels: FilePath,
    *,
    any_lexicon: bool = False,
    evaluators: int | None = None,
    progress: bool = False,
    **where: Unpack[Where],
) -> dict[str, Grade]:
    """Compare a player's moves with a sim's, for each phase that has labels and for "all"."""
    placement = Placement(**where, services=evaluators)
    folder, spec = SimFolder.named(labels), PlayerSpec.parse(player, MATCH_TOP)
    lexicon = Lexicon(folder.read_assets())
    sizes = list(map(len, folder.tables()))
    if not sizes:
        raise RackmillError(f"{folder.store.location} has no labels yet")
    nets, service = Nets.split(
        [open_model(spec.model, lexicon, any_lexicon) if spec.model else None]
    )
    marks = []

    def exams() -> Iterator[Exam]:
        for table in folder.tables():
            for start in range(0, len(table), _EXAM_POSITIONS):
                # Unlike a slice, this does not pickle the whole table.
                yield Exam(table.take(np.arange(start, min(start + _EXAM_POSITIONS, len(table)))))

    def record(exam: Exam, ranks: NDArray[np.int64]) -> None:
        wins = exam.labels["win"].to_pylist()
        lost = [max(win[0] - win[rank], 0) for win, rank in zip(wins, ranks, strict=True)]
        marks.append(np.stack([exam.labels["unseen"].to_numpy(), ranks == 0, lost], axis=1))

    job = Job("grade", partial(Grader, lexicon.assets, spec.player(0), nets), service)
    count = sum(-(-size // _EXAM_POSITIONS) for size in sizes)
    run_units(job, (exams(), count), Tally("positions", sum(sizes)), placement, progress, record)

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
