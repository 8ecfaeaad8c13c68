"""Asks a player for its move in positions that a sim has labelled."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.scrabble.advisers import Adviser
from engine.scrabble.native import core
from engine.scrabble.players import NetPlayer, Player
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
    """A job's worker that returns, for each label, the sim's rank of the player's move."""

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
        self._judges = nets.judges(service)
        _ = self._lexicon.tables

    def __call__(self, batch: LabelBatch) -> NDArray[np.int64]:
        workspace = core.Workspace(self._lexicon.tables, WinTable.load().native)
        advisers = [Adviser(self._lexicon, judge) if judge else None for judge in self._judges]
        stages, ranks = list(zip(self._player.stages, advisers, strict=True)), []
        for label in batch.labels.to_pylist():
            situation, moves = labelled_moves(self._lexicon.tiles, label)
            player, adviser = next(s for s in stages if label["unseen"] > (s[0].until or -1))
            if self._has_static_candidates:
                # It may look at no more moves than the sim did, or its choice could have no label.
                player = player.looking_at_most(len(moves))
            top = player.moves if isinstance(player, NetPlayer) else None
            if advice := adviser.rank(situation, top) if adviser else []:
                chosen = advice[0].move
            else:
                where = self._lexicon.tiles.native, situation.position, situation.native_history
                chosen = Move.from_native(
                    player.native().choose(workspace, *where, label["position"])
                )
            texts = label["move"]
            ranks.append(texts.index(chosen.text) if chosen.text in texts else len(texts) - 1)
        return np.array(ranks)
