"""`rackmill grade`, on people's games of chess."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluster.placement import Placement
from cluster.pool import Job
from engine.chess.players import NetPlayer, Player, read_player
from engine.chess.stored_games import StoredGames
from engine.errors import InputError
from engine.hashing import shuffled_order
from labelers.holdout import Holdout, content_hashes
from rackmill.chess.options import ChessGrading
from rackmill.grades import BaseGrade, Grading, Marks, ci95_by_game
from rackmill.jobs import run_units
from rackmill.options import PlayerGiven
from rackmill.player_names import by_name
from rackmill.progress import Tally
from schemas.chess.games import GAMES
from schemas.chess.results import GRADES
from schemas.dataset import Dataset
from trainer.record import datasets_held_out_by_id
from workers.chess.choosers import open_player
from workers.chess.grading import Grader, Questions
from workers.nets.judges import Nets
from workers.nets.model import JudgeSource, Model

# The protocol of the Maia papers leaves out each game's opening, and moves made in a hurry.
_OPENING_PLIES, _HURRIED_SECONDS = 10, 30
USUAL_POSITIONS, _UNIT_POSITIONS, _MOST_SHARDS = 50_000, 1000, 200
_BANDS = {
    "under 1200": (0, 1200),
    "1200-1499": (1200, 1500),
    "1500-1799": (1500, 1800),
    "1800-2099": (1800, 2100),
    "2100 and up": (2100, math.inf),
}

# Returns a mask of the games in a table that may be graded.
GameTest = Callable[[pa.Table], NDArray[np.bool_]]


@dataclass(frozen=True, kw_only=True)
class ChessGrade(BaseGrade):
    agreement: float  # how often its likeliest move was played; one of n that tie counts 1/n
    ci95: float | None  # half its 95% interval, clustered by game; None for few games
    log_loss: float | None  # None for an engine, which gives no probabilities

    def figures(self) -> dict[str, str]:
        return super().figures() | {
            "top-1": f"{self.agreement:.2%}",
            "+/-": "" if self.ci95 is None else f"{100 * self.ci95:.2f}",
            "log loss": "" if self.log_loss is None else f"{self.log_loss:.3f}",
        }


def grade_on_games(options: ChessGrading) -> Grading:
    dataset = Dataset(options.labels)
    players = {name: _opened(spec) for name, spec in by_name(options.players).items()}
    tests = [_unseen_by(source, dataset) for _, source in players.values()]

    def is_unseen(games: pa.Table) -> NDArray[np.bool_]:
        return np.asarray(np.all([test(games) for test in tests], axis=0))

    if not (units := list(questions_of(dataset, is_unseen, options.positions or USUAL_POSITIONS))):
        raise InputError(
            f"{dataset.location} has no held-out game with a person's move past its opening; "
            "import more"
        )
    tables = {name: _answers(*opened, units, options) for name, opened in players.items()}
    first = next(iter(tables.values()))
    ratings = first["elo"].to_numpy()
    groups = {name: (low <= ratings) & (ratings < high) for name, (low, high) in _BANDS.items()}
    groups |= {"unrated": np.isnan(ratings), "all": np.ones(len(first), np.bool_)}
    groups = {name: rows for name, rows in groups.items() if rows.any()}
    marks = {
        name: Marks(
            table,
            100 * table["agreement"].to_numpy().astype(np.float64),
            {group: _grade(table.filter(rows)) for group, rows in groups.items()},
        )
        for name, table in tables.items()
    }
    return Grading(marks, GRADES, groups, first["game_id"].to_numpy())


def _opened(spec: PlayerGiven) -> tuple[Player, JudgeSource | None]:
    if not isinstance(spec, str):
        raise InputError("a chess player is a spec, such as net:chess-starter")
    player = read_player(spec)
    if isinstance(player, NetPlayer) and (player.temperature or player.care):
        raise InputError(
            "a net is graded on its own probabilities; write net:NET, with no temperature or care"
        )
    return player, open_player(player)


def _answers(
    player: Player, source: JudgeSource | None, units: list[Questions], options: ChessGrading
) -> pa.Table:
    nets, service = Nets.split([source])
    job = Job("grade", partial(Grader, player, nets), service, wants_gpus=nets.want_gpus)
    tally, found = Tally("positions", sum(map(len, units))), list[pa.Table]()
    placement, progress = Placement.among(options), options.progress
    run_units(job, (units, len(units)), tally, placement, progress, lambda _, t: found.append(t))
    return pa.concat_tables(found).sort_by([("game_id", "ascending"), ("ply", "ascending")])


def _unseen_by(net: JudgeSource | None, dataset: Dataset) -> GameTest:
    """Returns a test for the games that the net was not trained on.

    These are the games held out by content, unless the net is an older one that held them out by
    id. Raises if such a net was trained on another import of the same files.
    """
    if not isinstance(net, Model):
        return partial(Holdout(GAMES).mask, dataset)
    manifest, by_id = dataset.manifest, datasets_held_out_by_id(net.metadata)
    shared = manifest.sources.keys() & set(net.metadata.get("sources", ()))
    if shared and manifest.identity not in by_id:
        raise InputError(
            f"{net.name} was trained on {manifest.sources[min(shared)]} by an earlier release, "
            "which held out other games; grade it on the dataset that it had, or on other files"
        )
    if by_id and {*by_id, *net.metadata["datasets"]} != {manifest.identity}:
        warnings.warn(
            "the net was trained on another dataset, which was not held out by content; "
            "if these games were in that too, its figures are too high",
            stacklevel=5,
        )
    is_held_out = partial(Holdout(GAMES, by_id).mask, dataset)
    if not (manifest.is_imported and manifest.identity in by_id):
        return is_held_out
    tables = (dataset.read_games(GAMES, shard).rows for shard in dataset.shards())
    trained_on = [content_hashes(GAMES, games)[~is_held_out(games)] for games in tables]
    hashes = np.sort(np.concatenate([np.zeros(0, np.uint64), *trained_on]))

    def has_no_copy_in_training(games: pa.Table) -> NDArray[np.bool_]:
        theirs = content_hashes(GAMES, games)
        return np.equal(hashes.searchsorted(theirs, "left"), hashes.searchsorted(theirs, "right"))

    return has_no_copy_in_training


def questions_of(dataset: Dataset, is_unseen: GameTest, wanted: int) -> Iterator[Questions]:
    """Samples about `wanted` positions evenly from the held-out games, the same each time."""
    shards = list(dataset.shards())
    shards = shards[:: len(shards) // _MOST_SHARDS + 1]
    for shard in shards:
        table = dataset.read_games(GAMES, shard).rows
        table = table.filter(is_unseen(table))
        if not len(table):
            continue
        games = StoredGames(table)
        rows, plies = games.every_ply()
        is_hurried = games.conditions(rows, plies)[:, 2] <= _HURRIED_SECONDS
        (fit,) = np.nonzero((plies >= _OPENING_PLIES) & ~is_hurried & ~games.is_bot(rows, plies))
        share = math.ceil(wanted * shard.games / sum(each.games for each in shards))
        drawn = np.sort(fit[shuffled_order(shard.first, fit)[:share]])
        for start in range(0, len(drawn), _UNIT_POSITIONS):
            part = drawn[start : start + _UNIT_POSITIONS]
            used, places = np.unique(rows[part], return_inverse=True)
            yield Questions(table.take(used), places, plies[part])


def _grade(marks: pa.Table) -> ChessGrade:
    agreed = marks["agreement"].to_numpy().astype(np.float64)
    chances = marks["probability"].to_numpy()
    return ChessGrade(
        positions=len(marks),
        agreement=float(agreed.mean()),
        ci95=ci95_by_game(agreed, marks["game_id"].to_numpy()),
        log_loss=None if np.isnan(chances).all() else float(-np.log(chances.clip(1e-9)).mean()),
    )
