"""Asks players for their moves in positions that a sim has labelled, and finds what each loses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import pyarrow as pa

from engine.files import Asset
from engine.hashing import mixed_key
from engine.options import from_fields
from engine.scrabble.advisers import Adviser
from engine.scrabble.native import core
from engine.scrabble.players import NetPlayer, Player
from engine.scrabble.position import Move, Position, Situation
from engine.scrabble.rules import effect_of
from engine.scrabble.sim import SimSettings, Simulator, labelled_moves
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from schemas.manifest import Assets, Manifest
from schemas.scrabble.grades import GRADES
from schemas.scrabble.native_nets import native_nets_in
from workers.nets.judges import Nets, Service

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
        judges = iter(nets.judges(service))
        self._players = [[(stage, next(judges)) for stage in each.stages] for each in players]
        _ = self._lexicon.tables

    def __call__(self, batch: LabelBatch) -> list[pa.Table]:
        simulator = Simulator(self._lexicon, self._wins, net=self._sims_net)
        workspace = core.Workspace(self._lexicon.tables, WinTable.load().native)
        players = [[self._ready(*stage) for stage in stages] for stages in self._players]
        rows: list[list[Label]] = [[] for _ in self._players]
        for label in batch.labels.to_pylist():
            situation, moves = labelled_moves(self._lexicon.tiles, label)
            grade = cache(partial(self._grade, simulator, label, situation.position, moves))
            seen = situation.as_seen_by_mover()
            for found, stages in zip(rows, players, strict=True):
                player, judge = next(s for s in stages if label["unseen"] > (s[0].until or -1))
                found.append(grade(self._choice(workspace, player, judge, seen, label["position"])))
        return [pa.Table.from_pylist(found, GRADES.schema) for found in rows]

    def _ready(self, player: Player, judge: Any) -> tuple[Player, Any]:
        """Gives a net's judge its adviser, once a batch, since that holds scratch space."""
        if judge and isinstance(player, NetPlayer):
            return player, Adviser(self._lexicon, judge)
        return player, judge

    def _choice(
        self, workspace: core.Workspace, player: Player, judge: Any, situation: Situation, seed: int
    ) -> Move:
        if judge and isinstance(player, NetPlayer):
            if advice := judge.rank(situation, player.moves):
                best: Move = advice[0].move
                return best
        elif judge:
            moves: Sequence[Move] = judge(self._lexicon, [situation])
            return moves[0]
        where = self._lexicon.tiles.native, situation.position, situation.native_history
        return Move.from_native(player.native().choose(workspace, *where, seed))

    def _grade(
        self,
        simulator: Simulator,
        label: Label,
        position: Position,
        moves: list[Move],
        chosen: Move,
    ) -> Label:
        """Returns the row of grades for the chosen move: its rank and the win points that it loses.

        A move that the label lacks is simulated against the label's best, on the same deals.
        """
        effect = partial(effect_of, self._lexicon.tiles, position)
        gaps, wanted = [max(label["win"][0] - win, 0) for win in label["win"]], effect(chosen)
        place = next((n for n, move in enumerate(moves) if effect(move) == wanted), None)
        if place is None:
            seed = mixed_key(self._seed, label["position"])
            simmed = simulator.run(position, self._settings, seed, candidates=[moves[0], chosen])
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
