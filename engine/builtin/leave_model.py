"""Leave values from a linear model, fitted to games that start with no leave values at all.

A leave is worth the points it adds to the player's next move, plus the worth of the leave after
that. Least-squares temporal differences solve for it; each round plays with the last round's fit.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.arena import PlaySettings, play_games
from engine.lexicon import Asset, Lexicon
from engine.position import RACK_SIZE
from engine.replay import PADDING, Turns
from engine.tiles import TileSet
from engine.writers import klv2_bytes

ROUND_GAMES = (10_000, 20_000, 40_000, 100_000)
_BATCH_GAMES = 2_000
_RIDGE = 20.0
_COPIES = 4  # more copies of a tile than this share a feature
_MIN_BAG = 14  # later on, a leave's worth depends on how the game will end

Floats = NDArray[np.float32]


def leave_features(tiles: TileSet, leaves: NDArray[np.uint8]) -> Floats:
    """Each copy of a tile, each pair of tiles, and the mix of vowels and consonants.

    All are 0 for the empty leave, whose value is 0 by definition.
    """
    counts = (leaves[:, :, None] == np.arange(len(tiles.kinds))).sum(axis=1)
    copies = [counts > earlier for earlier in range(_COPIES)]
    first, second = np.triu_indices(len(tiles.kinds), k=1)
    pairs = copies[0][:, first] & copies[0][:, second]
    vowels = counts @ [kind.vowel for kind in tiles.kinds]
    consonants = counts[:, 1:].sum(axis=1) - vowels
    mix = (vowels * RACK_SIZE + consonants)[:, None] == np.arange(1, RACK_SIZE**2)
    return np.hstack([*copies, pairs, mix], dtype=np.float32)


def fit_leaves(words: Asset, tile_file: Asset) -> bytes:
    tiles = TileSet.parse(tile_file.data)
    padded = b"".join(leave.ljust(RACK_SIZE, bytes([PADDING])) for leave in tiles.native.leaves())
    leaves = np.frombuffer(padded, np.uint8).reshape(-1, RACK_SIZE)
    klv2 = klv2_bytes(tiles, np.zeros(len(leaves)))
    for seed, games in enumerate(ROUND_GAMES):
        assets = {"lexicon": words, "leaves": Asset("fitted.klv2", klv2), "tiles": tile_file}
        weights = _fit_weights(Lexicon(assets), PlaySettings.hasty(seed, endgame_plies=0), games)
        parts = [leave_features(tiles, part) @ weights for part in np.array_split(leaves, 50)]
        klv2 = klv2_bytes(tiles, np.concatenate(parts).round(2))
    return klv2


def _fit_weights(lexicon: Lexicon, settings: PlaySettings, games: int) -> NDArray[np.float64]:
    sums = [
        _equations(lexicon.tiles, play_games(lexicon, settings, first, _BATCH_GAMES))
        for first in range(0, games, _BATCH_GAMES)
    ]
    matrices, vectors = (np.array(parts, np.float64) for parts in zip(*sums, strict=True))
    ridge = _RIDGE * np.eye(vectors.shape[1])
    return np.asarray(np.linalg.solve(matrices.sum(axis=0) + ridge, vectors.sum(axis=0))[1:])


def _equations(tiles: TileSet, games: pa.Table) -> tuple[Floats, Floats]:
    turns = Turns(tiles, games)
    leaves = turns.leaves()
    game = np.repeat(np.arange(len(games)), np.diff(turns.offsets))
    ply = np.arange(len(game)) - turns.offsets[game]
    sampled = ply < games["opening_plies"].to_numpy()[game]
    then = np.flatnonzero((ply >= 2) & ~sampled & (turns.bag >= _MIN_BAG))
    # The first column is a constant, which takes up the average score of a move.
    kept = np.pad(leave_features(tiles, leaves[then - 2]), ((0, 0), (1, 0)), constant_values=1)
    kept_next = np.pad(leave_features(tiles, leaves[then]), ((0, 0), (1, 0)))
    return kept.T @ (kept - kept_next), kept.T @ turns.score[then].astype(np.float32)
