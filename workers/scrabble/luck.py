"""Measures the luck in a match's games, and opens the net or win table that judges it."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.errors import InputError
from engine.hashing import mixed_key
from engine.scrabble.luck import luck_of_turns
from engine.scrabble.native_net import NativeNet
from engine.scrabble.players import NATIVE_SUFFIX, STARTER, is_native
from engine.scrabble.replay import Turns
from engine.scrabble.words.lexicon import Lexicon
from schemas.folder import ShardFolder
from schemas.manifest import Assets, Manifest
from workers.scrabble.nets import OpenedNet, open_net, read_native

TABLE = "table"  # the judge that is the win table, and not a net
_RACKS = 20  # other racks tried for each turn; more would remove little extra variance


def open_judge(name: str | None, lexicon: Lexicon, folder: ShardFolder | None = None) -> OpenedNet:
    """Opens the judge of luck: by default the starter, or the win table for another alphabet.

    A net of any lexicon will do, since a poor judge only removes less luck.
    """
    if name is None:
        fits = read_native(STARTER).net.takes(len(lexicon.tiles.kinds) - 1)
        name = STARTER if fits else TABLE
    if name.lower() == TABLE:
        return OpenedNet(TABLE)
    if not is_native(name):
        raise InputError(f"--judge is {STARTER}, FILE{NATIVE_SUFFIX} or {TABLE}, not {name}")
    return open_net(name, lexicon, any_lexicon=True, folder=folder, flag="--judge")


class ShardLuck:
    """Gives the first player's luck in each game of a shard, less the opponent's."""

    def __init__(self, judge: NativeNet | None, manifest: Manifest, assets: Assets) -> None:
        self._judge, self._seed, self._lexicon = judge, manifest.seed, Lexicon(assets)
        _ = self._lexicon.tables

    def __call__(self, games: pa.Table) -> NDArray[np.float64]:
        # A pair's games share a seed, so their luck cancels for as long as they are the same.
        seeds = [mixed_key(self._seed, number // 2) for number in games["game_number"].to_pylist()]
        turns = Turns(self._lexicon.tiles, games)
        luck = luck_of_turns(self._lexicon, self._judge, turns, seeds, _RACKS)
        game, ply = turns.games_and_plies()
        is_players = (ply % 2 == 0) == games["player_starts"].to_numpy()[game]
        return np.asarray(np.bincount(game, np.where(is_players, luck, -luck)), np.float64)
