"""Asks a player for its move in single positions, outside any game."""

from collections.abc import Iterator
from typing import Any

from engine.scrabble.advisers import Adviser
from engine.scrabble.native import core
from engine.scrabble.players import NetPlayer, Player
from engine.scrabble.position import RACK_SIZE, Move, Position, Situation
from engine.scrabble.words.lexicon import Lexicon


class Mover:
    """It uses the workspace's scratch space, so only one caller may use it at a time."""

    def __init__(
        self, lexicon: Lexicon, workspace: core.Workspace, player: Player, judges: Iterator[Any]
    ) -> None:
        """It takes a judge for each of the player's stages: None for one that runs in the core."""
        self._lexicon, self._workspace = lexicon, workspace
        self._judges = {stage: next(judges) for stage in player.stages}
        self._advisers = {
            stage: Adviser(lexicon, judge)
            for stage, judge in self._judges.items()
            if judge and isinstance(stage, NetPlayer)
        }

    def stage_in(self, position: Position) -> Player:
        unseen = position.bag + RACK_SIZE if position.bag else len(position.racks[1])
        return next(stage for stage in self._judges if unseen > (stage.until or -1))

    def choose(self, situation: Situation, seed: int) -> Move:
        seen = situation.as_seen_by_mover()
        stage = self.stage_in(seen.position)
        if stage in self._advisers:
            if advice := self._advisers[stage].rank(seen, stage.moves):
                return advice[0].move
        elif chooser := self._judges[stage]:
            move: Move = chooser(self._lexicon, [seen])[0]
            return move
        return Move.from_native(stage.native().choose(self._workspace, seen.native, seed))
