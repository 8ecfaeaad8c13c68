"""Chooses the positions to simulate, and adds them to a label folder's list of positions."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.hashing import mixed_key, scramble, shuffled_order
from engine.scrabble.phases import PHASES
from engine.scrabble.replay import Picks, Turns, eligible_turns
from engine.scrabble.wins import WinTable
from engine.scrabble.words.tiles import TileSet
from labelers.holdout import Holdout
from labelers.scrabble.filters import Filters
from schemas.dataset import Dataset
from schemas.scrabble.games import GAMES
from schemas.scrabble.sims import NO_GAME, PLAN, SimFolder

BLOCK_POSITIONS = 4096
# Thin labels take this share of the turns with up to so many unseen tiles. A net gains most from
# the late ones.
_THIN_SHARES = {14: 1.0, 21: 0.4, 1000: 0.18}
_DECIDED = 0.02  # a bench leaves out turns whose chance to win is this near to 0 or 1


class Choice(NamedTuple):
    key: tuple[int, int, str]  # (game id, turn, "") or (NO_GAME, NO_GAME, CGP)
    shard: tuple[str, str] | None = None  # the file name and checksum of the game's shard


def passing_turns(filters: Filters, held_out: NDArray[np.bool_], turns: Turns) -> Picks:
    game, turn = eligible_turns(turns)
    row = turns.offsets[game] + turn
    unseen, spread = turns.unseen[row], turns.spread_after[row] - turns.score[row]
    wanted = unseen >= (filters.min_unseen or 0)
    if filters.max_unseen is not None:
        wanted &= unseen <= filters.max_unseen
    if filters.phase:
        wanted &= np.isin(unseen, PHASES[filters.phase])
    if filters.max_spread is not None:
        wanted &= abs(spread) <= filters.max_spread
    if filters.bench:
        wanted &= abs(WinTable.load().chances_at(spread, unseen) - 0.5) < 0.5 - _DECIDED
    if filters.held_out:
        wanted &= held_out[game]
    return Picks(game[wanted], turn[wanted])


def stored_choices(
    dataset: Dataset, filters: Filters, holdout: Holdout, seed: int
) -> Iterator[Choice]:
    """Yields each turn that passes the filters, one from each game before a second from any.

    A bench takes all of a game's turns together, so that they add up to a figure for the game.
    Thin labels take a share of them together, and further shares once every game has given one.
    """
    tiles, shards = TileSet.parse(dataset.read_asset("tiles").data), list(dataset.shards())
    key = mixed_key(seed)
    shards = [shards[i] for i in shuffled_order(key, np.array([s.first for s in shards], np.int64))]
    for round_number in count():
        with_more = []
        for shard in shards:
            games = dataset.read_games(GAMES, shard)
            held_out = holdout.mask(dataset, games.rows)
            turns = Turns(tiles, games.rows)
            game, turn = passing_turns(filters, held_out, turns)
            ids = games.rows["game_id"].to_numpy()[game]
            luck = scramble(
                scramble(ids.astype(np.uint64) + np.uint64(key)) + turn.astype(np.uint64)
            )
            order = np.lexsort((luck, game))
            rounds = _rounds(filters, turns, Picks(game[order], turn[order]), luck[order])
            chosen = order[rounds == round_number]
            chosen = chosen[shuffled_order(key, ids[chosen])]
            source = shard.file_name, games.notes["checksum"]
            for game_id, number in zip(ids[chosen].tolist(), turn[chosen].tolist(), strict=True):
                yield Choice((game_id, number, ""), source)
            if (rounds > round_number).any():
                with_more.append(shard)
        if not (shards := with_more):
            return


def chosen_shares(filters: Filters, turns: Turns, picks: Picks) -> NDArray[np.float64]:
    """Returns how likely each turn is to be chosen, relative to the others."""
    if not filters.thin:
        return np.ones(len(picks.game))
    unseen = turns.unseen[turns.offsets[picks.game] + picks.turn]
    return np.select([unseen <= most for most in _THIN_SHARES], [*_THIN_SHARES.values()])


def _rounds(
    filters: Filters, turns: Turns, picks: Picks, luck: NDArray[np.uint64]
) -> NDArray[np.int64]:
    """Returns the round in which each turn is chosen. The picks are sorted by game and by luck."""
    if filters.bench:
        return np.zeros_like(picks.game)
    if filters.thin:
        # Luck is uniform, so each round takes that share of the turns, until none is left.
        return np.asarray(luck / 2.0**64 / chosen_shares(filters, turns, picks), np.int64)
    return np.arange(len(luck)) - np.searchsorted(picks.game, picks.game)


def cgp_choices(cgps: Iterable[str]) -> Iterator[Choice]:
    return (Choice((NO_GAME, NO_GAME, cgp)) for cgp in dict.fromkeys(cgps))


def extend_plan(folder: SimFolder, choices: Callable[[], Iterator[Choice]], wanted: int) -> int:
    """Plans positions until there are `wanted` or the choices run out, and returns the total."""
    while (planned := folder.planned()) < wanted:
        taken, blocks = set[tuple[int, int, str]](), 0
        for block in folder.blocks():
            columns = (block.plan[name].to_pylist() for name in ("game_id", "turn", "cgp"))
            taken.update(zip(*columns, strict=True))
            blocks += 1
        planned, fresh = len(taken), (choice for choice in choices() if choice.key not in taken)
        for number in count(blocks):
            chosen = list(islice(fresh, min(max(wanted - planned, 0), BLOCK_POSITIONS)))
            if not chosen:
                return planned
            if not _add_block(folder, number, planned, chosen):
                break  # another run wrote this block first, maybe with other positions
            planned += len(chosen)
    return planned


def _add_block(folder: SimFolder, number: int, first: int, chosen: list[Choice]) -> bool:
    ids, turns, cgps = zip(*(choice.key for choice in chosen), strict=True)
    numbers = first + np.arange(len(chosen))
    plan = PLAN.table({"position": numbers, "game_id": ids, "turn": turns, "cgp": cgps})
    return folder.add_block(number, plan, dict(filter(None, (each.shard for each in chosen))))
