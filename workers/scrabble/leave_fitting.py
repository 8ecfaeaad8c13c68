"""Rounds of policy iteration for leave values. `core/learn/leave_fit.h` explains the method."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.scrabble.native import core
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.tiles import TileSet
from schemas.manifest import Assets

Floats = NDArray[np.float32]

_UNIT_RACKS = 16_384
_EXTRA_TRIES = 0.4  # extra tries per rack on average; likelier racks get more of them
_FEWEST_TRIES = 100_000  # per round, so that even a small alphabet is tried on many boards
_SETTLING_ROUNDS = 3  # these first rounds are far from converged, so they are not averaged in


@dataclass(frozen=True)
class Trial:
    first: int  # the index of its first rack among the round's tries
    racks: NDArray[np.uint64]
    seed: int

    def __len__(self) -> int:
        return len(self.racks)

    def __str__(self) -> str:
        return f"the trial of racks from {self.first:,}"


class RackTrier:
    """A job's worker that finds the equity of each rack in a trial."""

    def __init__(self, assets: Assets) -> None:
        self._tables = Lexicon(assets).private_tables()

    def __call__(self, trial: Trial) -> Floats:
        return core.try_racks(self._tables, trial.racks, trial.seed)


class LeaveFit:
    """Each round tries every rack at least once, playing with the values of the round before."""

    def __init__(self, tiles: TileSet, seed: int) -> None:
        self._tiles, self._random = tiles, np.random.default_rng(seed)
        self._racks, chances = core.list_racks(tiles.native)
        extra = max(_EXTRA_TRIES * len(chances), _FEWEST_TRIES - len(chances))
        self._copies = 1 + (chances * extra).round().astype(np.int64)
        self._tries = np.repeat(np.arange(len(chances), dtype=np.int32), self._copies)
        self._equities = np.zeros(len(self._tries), np.float32)
        self._worths = np.zeros(len(chances))
        self.rounds = 0

    def start_round(self) -> list[Trial]:
        self._random.shuffle(self._tries)
        parts = np.array_split(self._racks[self._tries], max(len(self._tries) // _UNIT_RACKS, 1))
        firsts = np.cumsum([0, *map(len, parts)]).tolist()
        seeds = self._random.integers(2**63, size=len(parts)).tolist()
        return list(map(Trial, firsts, parts, seeds))

    def record(self, trial: Trial, equities: Floats) -> None:
        self._equities[trial.first : trial.first + len(trial)] = equities

    def end_round(self) -> None:
        self.rounds += 1
        found = np.bincount(self._tries, self._equities) / self._copies
        self._worths += (found - self._worths) / max(self.rounds - _SETTLING_ROUNDS, 1)

    def values(self) -> Floats:
        return core.leave_values(self._tiles.native, self._worths.astype(np.float32)).round(2)
