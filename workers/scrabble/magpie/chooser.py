"""Takes a MAGPIE player to the workers, and gives each of their threads its own program."""

import threading
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from engine.move_clock import uncharged
from engine.scrabble.arena import Chooser
from engine.scrabble.players import MagpiePlayer
from engine.scrabble.position import Move, Situation
from engine.scrabble.words.lexicon import Lexicon
from schemas.fingerprints import Fingerprint
from workers.scrabble.magpie.dialogue import Magpie
from workers.scrabble.magpie.installation import Installation


@dataclass(frozen=True)
class MagpieChooser:
    player: MagpiePlayer
    fingerprint: Fingerprint
    is_remote, wants_gpu = True, False

    @classmethod
    def open(cls, player: MagpiePlayer) -> "MagpieChooser":
        digest = Installation(player.model).digest()
        return cls(player, Fingerprint(f"the program {player.model}", digest))

    @property
    def identity(self) -> str:
        return str(self.player)

    def evaluator(self, on_gpu: bool | None = None) -> Chooser:
        per_thread = threading.local()

        def choose(lexicon: Lexicon, situations: Sequence[Situation]) -> list[Move]:
            if not hasattr(per_thread, "programs"):
                per_thread.programs = _Programs(self.player)
            moves: list[Move] = per_thread.programs.choose(lexicon, situations)
            return moves

        return choose


class _Programs:
    """A thread's MAGPIEs, one for each lexicon. They stop when the thread or the chooser ends.

    They are kept from shard to shard, since loading takes as long as hundreds of static moves.
    """

    def __init__(self, player: MagpiePlayer) -> None:
        self._player, self._running = player, ExitStack()
        self._magpies: dict[Lexicon, Magpie] = {}
        weakref.finalize(self, self._running.close)

    def choose(self, lexicon: Lexicon, situations: Sequence[Situation]) -> list[Move]:
        try:
            if lexicon not in self._magpies:
                with uncharged():
                    started = self._running.enter_context(Magpie(self._player, lexicon))
                self._magpies[lexicon] = started
            return list(map(self._magpies[lexicon].choose, situations))
        except BaseException:  # it may still be searching, or have more to say
            self._magpies.clear()
            self._running.close()
            raise
