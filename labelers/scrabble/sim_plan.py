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
    """
    tiles, shards = TileSet.parse(dataset.read_asset("tiles").data), list(dataset.shards())
    key = mixed_key(seed)
    shards = [shards[i] for i in shuffled_order(key, np.array([s.first for s in shards], np.int64))]
    for round_number in count():
        with_more = []
        for shard in shards:
            games = dataset.read_games(GAMES, shard)
            held_out = holdout.mask(dataset, games.rows)
            game, turn = passing_turns(filters, held_out, Turns(tiles, games.rows))
            ids = games.rows["game_id"].to_numpy()[game]
            luck = scramble(
                scramble(ids.astype(np.uint64) + np.uint64(key)) + turn.astype(np.uint64)
            )
            place_in_game = np.arange(len(game)) - np.searchsorted(game, game)
            if filters.bench:
                place_in_game[:] = 0
            chosen = np.lexsort((luck, game))[place_in_game == round_number]
            chosen = chosen[shuffled_order(key, ids[chosen])]
            source = shard.file_name, games.notes["checksum"]
            for game_id, number in zip(ids[chosen].tolist(), turn[chosen].tolist(), strict=True):
                yield Choice((game_id, number, ""), source)
            if (place_in_game > round_number).any():
                with_more.append(shard)
        if not (shards := with_more):
            return


def cgp_choices(cgps: Iterable[str]) -> Iterator[Choice]:
    return (Choice((NO_GAME, NO_GAME, cgp)) for cgp in dict.fromkeys(cgps))


def extend_plan(folder: SimFolder, choices: Callable[[], Iterator[Choice]], wanted: int) -> int:
    """Plans positions until there are `wanted` or the choices run out, and returns the total."""
    if (planned := folder.planned()) >= wanted:
        return planned
    taken: set[tuple[int, int, str]] = set()
    blocks, fresh = 0, None
    while True:
        for block in folder.blocks(first=blocks):
            columns = (block.plan[name].to_pylist() for name in ("game_id", "turn", "cgp"))
            taken.update(zip(*columns, strict=True))
            blocks += 1
        fresh = fresh or (choice for choice in choices() if choice.key not in taken)
        chosen = list(islice(fresh, min(max(wanted - len(taken), 0), BLOCK_POSITIONS)))
        if not chosen:
            return len(taken)
        ids, turns, cgps = zip(*(choice.key for choice in chosen), strict=True)
        numbers = np.arange(len(chosen)) + len(taken)
        plan = PLAN.table({"position": numbers, "game_id": ids, "turn": turns, "cgp": cgps})
        if not folder.add_block(blocks, plan, dict(filter(None, (c.shard for c in chosen)))):
            fresh = None  # another run wrote this block first, maybe with other positions
