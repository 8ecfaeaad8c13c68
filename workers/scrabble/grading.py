"""Asks a player for its move in positions that a sim has labelled."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.scrabble.features import Judgement, candidate_features, net_choice
from engine.scrabble.native import core
from engine.scrabble.players import NetPlayer, Player
from engine.scrabble.position import Move
from engine.scrabble.sim import labelled_moves
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from schemas.manifest import Assets
from workers.nets.judges import Nets, Service
from workers.nets.model import Judge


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
        self, assets: Assets, player: Player, nets: Nets, service: Service | None = None
    ) -> None:
        self._lexicon, self._player = Lexicon(assets), player
        self._judges = nets.judges(service)
        _ = self._lexicon.tables

    def __call__(self, batch: LabelBatch) -> NDArray[np.int64]:
        workspace = core.Workspace(self._lexicon.tables, WinTable.load().native)
        ranks = []
        for label in batch.labels.to_pylist():
            situation, moves = labelled_moves(self._lexicon.tiles, label)
            player, judge = self._stage_at(label["unseen"])
            # It may look at no more moves than the sim did, or its choice could have no label.
            player = player.looking_at_most(len(moves))
            if judge and isinstance(player, NetPlayer) and situation.position.bag:
                seen = sorted(moves, key=lambda move: (-move.equity, -move.score))[: player.moves]
                features = candidate_features(self._lexicon, [(situation, seen)])
                chosen = seen[net_choice(seen, Judgement(*judge(features)))]
            else:
                where = self._lexicon.tiles.native, situation.position, situation.native_history
                chosen = Move.from_native(
                    player.native().choose(workspace, *where, label["position"])
                )
            texts = label["move"]
            ranks.append(texts.index(chosen.text) if chosen.text in texts else len(texts) - 1)
        return np.array(ranks)

    def _stage_at(self, unseen: int) -> tuple[Player, Judge | None]:
        stages = zip(self._player.stages, self._judges, strict=True)
        return next((stage, judge) for stage, judge in stages if unseen > (stage.until or -1))
