"""How much `person:` gives away a move, beside people of its rating in the same positions."""

import random
from collections.abc import Iterator, Sequence
from functools import cache, partial

import click
import numpy as np
from numpy.typing import NDArray

from engine.chess.board import Board
from engine.chess.features import Conditions
from engine.chess.players import STARTER, NetPlayer, Person, UciPlayer
from engine.chess.stored_games import StoredGames
from labelers.holdout import Holdout
from rackmill.chess.grading import questions_of
from rackmill.chess.verdicts import BLUNDER
from rackmill.grades import ci95_by_game
from rackmill.printing import columns
from schemas.chess.games import GAMES
from schemas.dataset import Dataset
from workers.chess.choosers import sampled, with_care
from workers.chess.nets import forecasts, open_net
from workers.chess.uci_engines import UciEngine, chance_of
from workers.nets.model import Judge

_RATINGS, _BAND = (1100, 1400, 1700, 2000), 150
_DRAWS = 4  # of the player's move, in each position
_DECIDED = 1000  # a larger score, in centipawns, counts as this


def _peoples_moves(dataset: Dataset, elo: int, count: int) -> Iterator[tuple[int, Board]]:
    """Samples held-out moves by people near a rating: the game's id, and the board after it."""
    found = []
    for unit in questions_of(dataset, partial(Holdout(GAMES).mask, dataset), 10**6):
        games = StoredGames(unit.games)
        is_near = abs(games.conditions(unit.rows, unit.plies)[:, 0] - elo) <= _BAND
        found += [(games, *at) for at in zip(unit.rows[is_near], unit.plies[is_near], strict=True)]
    for games, row, ply in random.Random(elo).sample(found, min(count, len(found))):
        yield games.table["game_id"][row].as_py(), games.board(row, ply + 1)


def _draws(player: NetPlayer, judge: Judge, board: Board, elo: int) -> list[str]:
    (forecast,) = forecasts(judge, [board], [Conditions(elo, elo)])
    chances = with_care(board, forecast.moves, player.care)
    fractions = (np.arange(_DRAWS) + random.Random(board.fen).random()) / _DRAWS
    return [sampled(chances, player.temperature, fraction) for fraction in fractions]


def _errors(engine: UciEngine, board: Board, moves: Sequence[str]) -> NDArray[np.float64]:
    """Gives each move's loss in centipawns, and 100 if it is a blunder or else 0."""
    best = engine.search(board)

    @cache
    def score(move: str) -> int:
        found = best if move == best.move else engine.search(board, [move])
        return min(max(found.centipawns or 0, -_DECIDED), _DECIDED)

    losses = [max(score(best.move) - score(move), 0) for move in moves]
    blunders = [100 * (chance_of(score(best.move)) - chance_of(score(m)) >= BLUNDER) for m in moves]
    return np.column_stack([losses, blunders])


def _compared(people: NDArray[np.float64], ours: NDArray[np.float64], ids: list[int]) -> list[str]:
    ratio = ours.mean() / people.mean()
    margin = (ci95_by_game(ours - ratio * people, np.array(ids)) or np.nan) / people.mean()
    return [f"{people.mean():.1f}", f"{ours.mean():.1f}", f"{ratio:.2f} +/- {margin:.2f}"]


@click.command(help=__doc__)
@click.argument("dataset")
@click.option("--net", default=STARTER)
@click.option("--positions", default=6000, help="For each rating.")
@click.option("--depth", default=8, help="Of Stockfish.")
def main(dataset: str, net: str, positions: int, depth: int) -> None:
    judge = open_net(net).evaluator(on_gpu=False)
    table = [["elo", "people's loss", "ours", "ratio", "people's blunders, %", "ours", "ratio"]]
    with UciEngine(UciPlayer(model="stockfish", depth=depth)) as engine:
        for elo in _RATINGS:
            player, ids, people, ours = Person(elo=elo).player(), [], [], []
            for game_id, later in _peoples_moves(Dataset(dataset), elo, positions):
                board = later.before(-1)
                errors = _errors(
                    engine, board, [later.moves[-1], *_draws(player, judge, board, elo)]
                )
                ids.append(game_id)
                people.append(errors[0])
                ours.append(errors[1:].mean(axis=0))
            kinds = zip(np.transpose(people), np.transpose(ours), strict=True)
            table.append([str(elo), *(text for kind in kinds for text in _compared(*kind, ids))])
    click.echo(columns(table))


if __name__ == "__main__":
    main()
