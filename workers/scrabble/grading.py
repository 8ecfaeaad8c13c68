"""Asks players for their moves in positions that a sim has labelled, and finds what each loses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import pyarrow as pa

from engine.files import Asset
from engine.hashing import mixed_key
from engine.options import from_fields
from engine.scrabble.players import Player
from engine.scrabble.position import Move, Situation
from engine.scrabble.rules import effect_of
from engine.scrabble.sim import SimSettings, Simulator, labelled_moves, new_workspace
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from schemas.manifest import Assets, Manifest
from schemas.scrabble.grades import GRADES
from schemas.scrabble.native_nets import native_nets_in
from workers.nets.judges import Nets, Service
from workers.scrabble.movers import Mover

Label = Mapping[str, Any]


@dataclass(frozen=True)
class LabelBatch:
    labels: pa.Table

    def __len__(self) -> int:
        return len(self.labels)

    def __str__(self) -> str:
        return f"the grading from position {self.labels['position'][0].as_py():,}"


class Grader:
    """A job's worker. For each player, it returns a row of grades for each labelled position."""

    def __init__(
        self,
        manifest: Manifest,
        assets: Assets,
        players: Sequence[Player],
        nets: Nets,
        service: Service | None = None,
    ) -> None:
        """The manifest and the assets are those of the labels."""
        self._lexicon, self._wins = Lexicon(assets), WinTable(Asset(*assets["win_table"]))
        self._settings, self._seed = from_fields(SimSettings, manifest.settings), manifest.seed
        self._sims_net = next(iter(native_nets_in(assets).values()), None)
        self._players, self._judges = players, nets.judges(service)
        _ = self._lexicon.tables

    def __call__(self, batch: LabelBatch) -> list[pa.Table]:
        simulator = Simulator(self._lexicon, self._wins, net=self._sims_net)
        workspace, judges = new_workspace(self._lexicon, WinTable.load()), iter(self._judges)
        movers = [Mover(self._lexicon, workspace, player, judges) for player in self._players]
        rows: list[list[Label]] = [[] for _ in movers]
        for label in batch.labels.to_pylist():
            situation, moves = labelled_moves(self._lexicon.tiles, label)
            grade = cache(partial(self._grade, simulator, label, situation, moves))
            for found, mover in zip(rows, movers, strict=True):
                found.append(grade(mover.choose(situation, label["position"])))
        return [pa.Table.from_pylist(found, GRADES.schema) for found in rows]

    def _grade(
        self,
        simulator: Simulator,
        label: Label,
        situation: Situation,
        moves: list[Move],
        chosen: Move,
    ) -> Label:
        """Returns the row of grades for the chosen move: its rank and the win points that it loses.

        A move that the label lacks is simulated against the label's best, on the same deals.
        """
        effect = partial(effect_of, self._lexicon.tiles, situation.position)
        gaps, wanted = [max(label["win"][0] - win, 0) for win in label["win"]], effect(chosen)
        place = next((n for n, move in enumerate(moves) if effect(move) == wanted), None)
        if place is None:
            seed = mixed_key(self._seed, label["position"])
            simmed = simulator.run(situation, self._settings, seed, candidates=[moves[0], chosen])
            wins = {effect(each.move): each.win for each in simmed}
            gap = wins[effect(moves[0])] - wins[wanted]
            place = sum(listed <= gap for listed in gaps)
        else:
            chosen, gap = moves[place], gaps[place]
        return {
            **label,
            "move": chosen.text,
            "best_move": moves[0].text,
            "rank": place + 1,
            "win_points_lost": 100 * gap,
        }
