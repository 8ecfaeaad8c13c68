"""Asks a player for its move in positions that a sim has labelled, and finds what it loses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from engine.files import Asset
from engine.hashing import mixed_key
from engine.options import from_fields
from engine.scrabble.advisers import Adviser
from engine.scrabble.native import core
from engine.scrabble.players import NetPlayer, Player, PythonPlayer
from engine.scrabble.position import Move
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
    """A job's worker that returns a row of grades for each labelled position."""

    def __init__(
        self,
        manifest: Manifest,
        assets: Assets,
        player: Player,
        nets: Nets,
        service: Service | None = None,
    ) -> None:
        """The manifest and the assets are those of the labels."""
        self._lexicon, self._wins = Lexicon(assets), WinTable(Asset(*assets["win_table"]))
        self._settings, self._seed = from_fields(SimSettings, manifest.settings), manifest.seed
        self._sims_net = next(iter(native_nets_in(assets).values()), None)
        self._player = player
        self._judges: list[Any] = nets.judges(service)
        _ = self._lexicon.tables

    def __call__(self, batch: LabelBatch) -> pa.Table:
        labels = batch.labels.to_pylist()
        grade = partial(self._grade, Simulator(self._lexicon, self._wins, net=self._sims_net))
        return pa.Table.from_pylist(list(map(grade, labels, self._choices(labels))), GRADES.schema)

    def _choices(self, labels: Sequence[Label]) -> Iterator[Move]:
        workspace = core.Workspace(self._lexicon.tables, WinTable.load().native)
        advisers = [Adviser(self._lexicon, judge) if judge else None for judge in self._judges]
        stages = list(zip(self._player.stages, advisers, self._judges, strict=True))
        for label in labels:
            situation, _ = labelled_moves(self._lexicon.tiles, label)
            player, adviser, judge = next(s for s in stages if label["unseen"] > (s[0].until or -1))
            top = player.moves if isinstance(player, NetPlayer) else None
            if isinstance(player, PythonPlayer):
                yield from judge(self._lexicon, [situation])
            elif advice := adviser.rank(situation, top) if adviser else []:
                yield advice[0].move
            else:
                where = self._lexicon.tiles.native, situation.position, situation.native_history
                yield Move.from_native(player.native().choose(workspace, *where, label["position"]))

    def _grade(self, simulator: Simulator, label: Label, chosen: Move) -> Label:
        """A move that the label lacks is rolled out beside its best, on the label's own deals."""
        (position, *_), moves = labelled_moves(self._lexicon.tiles, label)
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
