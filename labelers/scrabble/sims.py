"""Splits a folder's planned positions into work units, simulates them and saves the labels."""

import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import pyarrow as pa

from engine.errors import StorageError
from engine.files import Asset
from engine.hashing import mixed_key
from engine.scrabble.advisers import Adviser
from engine.scrabble.arena import Judge
from engine.scrabble.notation.cgp import format_cgp, parse_cgp
from engine.scrabble.position import RACK_SIZE, Move, Situation
from engine.scrabble.replay import Turns
from engine.scrabble.sim import SimmedMove, SimSettings, Simulator
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.tiles import TileSet
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.manifest import Assets
from schemas.scrabble.games import GAMES
from schemas.scrabble.native_nets import native_nets_in
from schemas.scrabble.sims import CANDIDATE_COLUMNS, SIMS, Block, SimFolder, merged

# How often labels are saved. Units take about ten seconds, so a kill loses under a minute's work.
SAVE_SECONDS = 15.0
_PLIES_A_UNIT = 60_000


class SimInput(NamedTuple):
    position: int
    game_id: int
    turn: int
    situation: Situation


@dataclass(frozen=True)
class SimUnit:
    span: Shard  # the positions of the block that it belongs to
    inputs: Sequence[SimInput]

    def __len__(self) -> int:
        return len(self.inputs)

    def __str__(self) -> str:
        return f"the sim of position {self.inputs[0].position:,}"


class SimLabeller:
    """A job's worker that labels one unit per call. It needs no storage."""

    def __init__(
        self, assets: Assets, settings: SimSettings, seed: int, judge: Judge | None = None
    ) -> None:
        """The sim's net, if it has one, is among the assets or is run by `judge`."""
        self._lexicon, self._wins = Lexicon(assets), WinTable(Asset(*assets["win_table"]))
        self._settings, self._seed, self._judge = settings, seed, judge
        self._native_net = next(iter(native_nets_in(assets).values()), None)
        self._scratch = threading.local()
        _ = self._lexicon.tables

    def __call__(self, unit: SimUnit) -> pa.Table:
        return pa.Table.from_pylist(list(map(self._label, unit.inputs)), SIMS.schema)

    def _simulate(self, situation: Situation, seed: int) -> list[SimmedMove]:
        scratch, net = self._scratch, self._native_net or self._judge
        if not hasattr(scratch, "simulator"):
            scratch.adviser = Adviser(self._lexicon, net) if net else None
            scratch.simulator = Simulator(self._lexicon, self._wins, net=self._native_net)
        advice = scratch.adviser.candidates(situation, self._settings.candidates) if net else []
        simulator: Simulator = scratch.simulator
        moves = [each.move for each in advice]
        return simulator.run(situation.position, self._settings, seed, candidates=moves)

    def _label(self, sim_input: SimInput) -> dict[str, Any]:
        position, last_move, turns_since_bingo, _ = sim_input.situation
        tiles = self._lexicon.tiles
        simmed = self._simulate(sim_input.situation, mixed_key(self._seed, sim_input.position))
        candidates = zip(*((*move, *figures) for move, *figures in simmed), strict=True)
        last = last_move or Move("", 0)
        return sim_input._asdict() | {
            "cgp": format_cgp(self._settings.as_seen(position), tiles),
            "unseen": tiles.total - sum(map(bool, position.board)) - len(position.racks[0]),
            "last_move": last.text,
            "last_score": last.score,
            "turns_since_bingo": turns_since_bingo,
            "plies": self._settings.plies,
            "opponent_racks": self._racks_used(sim_input.situation),
            **dict(zip(CANDIDATE_COLUMNS, candidates, strict=True)),
        }

    def _racks_used(self, situation: Situation) -> str:
        """Returns the `opponent_racks` value: "partial leave" if the leave is partly unknown."""
        position, last_move, *_ = situation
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

    def __init__(
        self, folder: SimFolder, dataset: Dataset | None, tiles: TileSet, wanted: int
    ) -> None:
        self._folder, self._dataset, self._tiles = folder, dataset, tiles
        self._saved_at = time.monotonic()
        self._turns_of = lru_cache(maxsize=1)(self._read_turns)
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
        size = max(min(by_cost, self.left // 10_000, 64), 1)
        open_blocks = list(self._open.values())

        def make() -> Iterator[SimUnit]:
            while open_blocks:
                open_block = open_blocks.pop(0)
                done = {n for table in open_block.saved for n in table["position"].to_pylist()}
                rows = [r for r in open_block.block.plan.to_pylist() if r["position"] not in done]
                for start in range(0, len(rows), size):
                    inputs = [
                        self._input_for(open_block.block, **r) for r in rows[start : start + size]
                    ]
                    yield SimUnit(open_block.block.span, inputs)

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

    def _input_for(
        self, block: Block, position: int, game_id: int, turn: int, cgp: str
    ) -> SimInput:
        if cgp:
            return SimInput(position, game_id, turn, Situation(parse_cgp(cgp, self._tiles)))
        assert self._dataset is not None
        number = game_id - self._dataset.manifest.first_game_id
        shards = filter(None, map(Shard.from_file_name, block.games))
        shard = next(shard for shard in shards if shard.first <= number <= shard.last)
        turns = self._turns_of(shard, block.games[shard.file_name])
        return SimInput(position, game_id, turn, turns.situation(number - shard.first, turn))

    def _read_turns(self, shard: Shard, checksum: str) -> Turns:
        assert self._dataset is not None
        games = self._dataset.read_games(GAMES, shard)
        if games.notes["checksum"] != checksum:
            raise StorageError(
                f"games/{shard.file_name} has changed since {self._folder.store.location} chose "
                "positions from it; choose another --name"
            )
        return Turns(self._tiles, games.rows)
