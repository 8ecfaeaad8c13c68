"""`rackmill grade`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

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
    lexicon = Lexicon(folder.read_assets())
    sizes = list(map(len, folder.tables()))
    if not sizes:
        raise RackmillError(f"{folder.location} has no labels yet")
    opener = partial(open_net, lexicon=lexicon, any_lexicon=options.any_lexicon, folder=folder)
    player, opened, sources = open_player(player, opener, MATCH_TOP, functions)
    for net in opened:
        _check_same_holdout(net, folder)
    nets, service = Nets.split(sources)
    marks = []

    def batches() -> Iterator[LabelBatch]:
        for table in folder.tables():
            for start in range(0, len(table), _BATCH_POSITIONS):
                # Unlike a slice, this does not pickle the whole table.
                yield LabelBatch(
                    table.take(np.arange(start, min(start + _BATCH_POSITIONS, len(table))))
                )

    def record(batch: LabelBatch, played: list[str]) -> None:
        marks.append(_marks(batch.labels, played))

    has_static_candidates = "model" not in folder.manifest.settings
    grader = partial(Grader, lexicon.assets, has_static_candidates, player, nets)
    job = Job("grade", grader, service)
    count = sum(-(-size // _BATCH_POSITIONS) for size in sizes)
    run_units(
        job, (batches(), count), Tally("positions", sum(sizes)), placement, options.progress, record
    )

    table = pa.concat_tables(marks).sort_by("position")
    if out:
        out.write(GRADES, table)
    unseen, rank, lost = (table[name].to_numpy() for name in ("unseen", "rank", "win_points_lost"))
    groups = {phase: np.isin(unseen, counts) for phase, counts in PHASES.items()}
    return {
        phase: Grade(
            positions=int(rows.sum()),
            agreement=float((rank[rows] == 1).mean()),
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


def _marks(labels: pa.Table, played: list[str]) -> pa.Table:
    """A move that the sim did not list counts as its worst."""
    listed, wins = labels["move"].to_pylist(), labels["win"].to_pylist()
    ranks = [
        moves.index(move) if move in moves else len(moves) - 1
        for moves, move in zip(listed, played, strict=True)
    ]
    lost = [100 * max(win[0] - win[rank], 0) for win, rank in zip(wins, ranks, strict=True)]
    return GRADES.table(
        {name: labels[name] for name in ("position", "game_id", "turn", "cgp", "unseen")}
        | {"move": played, "best_move": [moves[0] for moves in listed]}
        | {"rank": np.add(ranks, 1), "win_points_lost": lost}
    )
