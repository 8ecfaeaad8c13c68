"""Splits a folder's planned positions into work units, simulates them and saves the labels."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.errors import StorageError
from engine.files import Asset
from engine.hashing import mixed_key
from engine.scrabble.advisers import Adviser
from engine.scrabble.arena import Judge
from engine.scrabble.notation.cgp import format_cgp, parse_cgp
from engine.scrabble.notation.last_move import parse_last_move
from engine.scrabble.position import RACK_SIZE, SQUARES, Move, Situation
from engine.scrabble.replay import Turns
from engine.scrabble.sim import SimmedMove, SimSettings, Simulator
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.manifest import Assets
from schemas.scrabble.games import GAMES
from schemas.scrabble.native_nets import native_nets_in
from schemas.scrabble.sims import CANDIDATE_COLUMNS, Block, SimFolder, merged, sims_format

# How often labels are saved. Units take about ten seconds, so a kill loses under a minute's work.
SAVE_SECONDS = 15.0
_PLIES_A_UNIT = 60_000


@dataclass(frozen=True)
class SimUnit:
    span: Shard  # the positions of the block that it belongs to
    plan: pa.Table  # some rows of that block's plan
    games: pa.Table | None  # the games that they name, sorted by id; None for CGPs

    @classmethod
    def of(cls, span: Shard, plan: pa.Table, games: pa.Table | None) -> "SimUnit":
        """Keeps only the games that the plan names."""
        return cls(span, plan, None if games is None else _games_in(plan, games))

    def __len__(self) -> int:
        return len(self.plan)

    def __str__(self) -> str:
        return f"the sim of position {self.plan['position'][0].as_py():,}"

    def situations(self, lexicon: Lexicon) -> Iterator[Situation]:
        if self.games is None:
            return (_situation_of(cgp, lexicon) for cgp in self.plan["cgp"].to_pylist())
        rows = np.searchsorted(self.games["game_id"].to_numpy(), self.plan["game_id"].to_numpy())
        turns = Turns(lexicon.tiles, self.games)
        return map(turns.situation, rows.tolist(), self.plan["turn"].to_pylist())


def _situation_of(cgp: str, lexicon: Lexicon) -> Situation:
    position = parse_cgp(cgp, lexicon.tiles)
    return Situation(position, parse_last_move(cgp, lexicon, position))


def _games_in(plan: pa.Table, games: pa.Table) -> pa.Table:
    return games.filter(pc.is_in(games["game_id"], plan["game_id"].combine_chunks()))


class SimLabeller:
    """A job's worker that labels one unit per call. It needs no storage."""

    def __init__(
        self, assets: Assets, settings: SimSettings, seed: int, judge: Judge | None = None
    ) -> None:
        """The sim's net, if it has one, is among the assets or is run by `judge`."""
        self._lexicon, self._wins = Lexicon(assets), WinTable(Asset(*assets["win_table"]))
        self._settings, self._seed, self._judge = settings, seed, judge
        self._native_net = next(iter(native_nets_in(assets).values()), None)
        self._schema, self._scratch = sims_format(settings.thin).schema, threading.local()
        _ = self._lexicon.tables

    def __call__(self, unit: SimUnit) -> pa.Table:
        labels = map(self._label, unit.plan.to_pylist(), unit.situations(self._lexicon))
        return pa.Table.from_pylist(list(labels), self._schema)

    def _simulate(self, situation: Situation, seed: int) -> list[SimmedMove]:
        scratch, net = self._scratch, self._native_net or self._judge
        if not hasattr(scratch, "simulator"):
            scratch.adviser = (
                Adviser(self._lexicon, net) if net and not self._settings.thin else None
            )
            scratch.simulator = Simulator(self._lexicon, self._wins, net=self._native_net)
        adviser: Adviser | None = scratch.adviser
        advice = adviser.candidates(situation, self._settings.candidates) if adviser else []
        simulator: Simulator = scratch.simulator
        moves = [each.move for each in advice]
        return simulator.run(situation, self._settings, seed, candidates=moves)

    def _label(self, keys: dict[str, Any], situation: Situation) -> dict[str, Any]:
        position, last_move, turns_since_bingo, _ = situation
        tiles = self._lexicon.tiles
        simmed = self._simulate(situation, mixed_key(self._seed, keys["position"]))
        candidates = zip(*((*move, *figures) for move, *figures, _ in simmed), strict=True)
        last = last_move or Move("", 0)
        return keys | {
            "cgp": format_cgp(self._settings.as_seen(position), tiles),
            "unseen": tiles.total - SQUARES + position.board.count(0) - len(position.racks[0]),
            "last_move": last.text,
            "last_score": last.score,
            "turns_since_bingo": turns_since_bingo,
            "plies": self._settings.plies,
            "opponent_racks": self._racks_used(situation),
            **dict(zip(CANDIDATE_COLUMNS, candidates, strict=True)),
        }

    def _racks_used(self, situation: Situation) -> str:
        """Returns the `opponent_racks` value: what the sim could really use of the settings."""
        position, last_move, *_ = situation
        placed_tiles = last_move and last_move.native[0]
        if self._settings.opponent_racks == "inferred" and not placed_tiles:
            return "uniform"
        if self._settings.opponent_racks == "leave" and last_move and position.bag:
            used = self._lexicon.tiles.read(last_move.native[1].replace(".", ""))
            return "leave" if len(used) + len(position.racks[1]) == RACK_SIZE else "partial leave"
        return self._settings.opponent_racks


@dataclass
class _OpenBlock:
    block: Block
    left: int
    saved: list[pa.Table]
    unsaved: list[pa.Table] = field(default_factory=list)


class SimWork:
    """The driver's side of a job: hands out what is left of `wanted` positions, and saves them."""

    def __init__(self, folder: SimFolder, dataset: Dataset | None, wanted: int) -> None:
        self._folder, self._dataset = folder, dataset
        self._saved_at = time.monotonic()
        self._shard_named = lru_cache(maxsize=1)(self._read_shard)
        self._open: dict[Shard, _OpenBlock] = {}
        self.total = 0
        begun, finished = folder.begun_blocks(), folder.shards()
        for block in folder.blocks():
            span = block.span
            if span.first >= wanted:
                break
            self.total += span.games
            if span not in finished:
                parts = folder.read_parts(span.first) if span.first in begun else []
                saved = [merged(parts)] if parts else []
                self._open[span] = _OpenBlock(block, span.games - sum(map(len, saved)), saved)
                self._finish_if_whole(span)
            elif span.first in begun:
                folder.drop_parts(span.first)
        self.left = sum(open_block.left for open_block in self._open.values())

    def units(self, settings: SimSettings) -> tuple[Iterator[SimUnit], int]:
        """Returns lazily made units and their count. Small jobs get small units, to fill cores."""
        by_cost = _PLIES_A_UNIT // (settings.plies * settings.iterations)
        size = max(min(by_cost, self.left // 1000, 512), 1)
        open_blocks = list(self._open.values())

        def make() -> Iterator[SimUnit]:
            while open_blocks:
                open_block = open_blocks.pop(0)
                block, plan = open_block.block, open_block.block.plan
                for table in open_block.saved:
                    done = table["position"].combine_chunks()
                    plan = plan.filter(pc.invert(pc.is_in(plan["position"], done)))
                games = self._games_of(block)
                for start in range(0, len(plan), size):
                    # Unlike a slice, this does not pickle the whole table.
                    rows = plan.take(np.arange(start, min(start + size, len(plan))))
                    yield SimUnit.of(block.span, rows, games)

        return make(), sum(-(-open_block.left // size) for open_block in open_blocks)

    def record(self, unit: SimUnit, rows: pa.Table) -> None:
        self._open[unit.span].unsaved.append(rows)
        self._open[unit.span].left -= len(rows)
        self._finish_if_whole(unit.span)
        if time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        for span, open_block in self._open.items():
            if open_block.unsaved:
                part = merged(open_block.unsaved)
                self._folder.add_part(span, part)
                open_block.saved, open_block.unsaved = [*open_block.saved, part], []
        self._saved_at = time.monotonic()

    def _finish_if_whole(self, span: Shard) -> None:
        if (open_block := self._open[span]).left == 0:
            self._folder.finish(open_block.block, merged(open_block.saved + open_block.unsaved))
            del self._open[span]

    def _games_of(self, block: Block) -> pa.Table | None:
        if self._dataset is None:
            return None
        shards = (self._shard_named(*each) for each in block.games.items())
        used = (_games_in(block.plan, games) for games in shards)
        return pa.concat_tables(used).sort_by("game_id")

    def _read_shard(self, file_name: str, checksum: str) -> pa.Table:
        shard = Shard.from_file_name(file_name)
        assert self._dataset is not None
        assert shard is not None
        games = self._dataset.read_games(GAMES, shard)
        if games.notes["checksum"] != checksum:
            raise StorageError(
                f"games/{shard.file_name} has changed since {self._folder.store.location} chose "
                "positions from it; choose another --name"
            )
        return games.rows
