"""Asks a player for its move in positions that a sim has labelled."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from engine.scrabble.advisers import Adviser
from engine.scrabble.native import core
from engine.scrabble.players import NetPlayer, Player, PythonPlayer
from engine.scrabble.position import Move
from engine.scrabble.sim import labelled_moves
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from schemas.manifest import Assets
from workers.nets.judges import Nets, Service


@dataclass(frozen=True)
class LabelBatch:
    labels: pa.Table

    def __len__(self) -> int:
        return len(self.labels)

    def __str__(self) -> str:
        return f"the grading from position {self.labels['position'][0].as_py():,}"


class Grader:
    """A job's worker that returns the player's move in each labelled position."""

    def __init__(
        self,
        assets: Assets,
        has_static_candidates: bool,
        player: Player,
        nets: Nets,
        service: Service | None = None,
    ) -> None:
        self._lexicon, self._player = Lexicon(assets), player
        self._has_static_candidates = has_static_candidates
        self._judges: list[Any] = nets.judges(service)
        _ = self._lexicon.tables

    def __call__(self, batch: LabelBatch) -> list[str]:
        workspace = core.Workspace(self._lexicon.tables, WinTable.load().native)
        advisers = [Adviser(self._lexicon, judge) if judge else None for judge in self._judges]
        stages, played = list(zip(self._player.stages, advisers, self._judges, strict=True)), []
        for label in batch.labels.to_pylist():
            situation, moves = labelled_moves(self._lexicon.tiles, label)
            player, adviser, judge = next(s for s in stages if label["unseen"] > (s[0].until or -1))
            if self._has_static_candidates:
                # It may look at no more moves than the sim did, or its choice could have no label.
                player = player.looking_at_most(len(moves))
            top = player.moves if isinstance(player, NetPlayer) else None
            if isinstance(player, PythonPlayer):
                (chosen,) = judge(self._lexicon, [situation])
            elif advice := adviser.rank(situation, top) if adviser else []:
                chosen = advice[0].move
            else:
                where = self._lexicon.tiles.native, situation.position, situation.native_history
                chosen = Move.from_native(
                    player.native().choose(workspace, *where, label["position"])
                )
            played.append(chosen.text)
        return played
