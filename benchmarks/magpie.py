"""Times MAGPIE on one thread, with its word map. Loading time is left out."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from engine.scrabble.players import MagpiePlayer
from engine.scrabble.words.lexicon import Lexicon
from workers.scrabble.magpie.dialogue import Magpie


@dataclass(frozen=True)
class MagpieRates:
    folder: Path  # a built checkout
    lexicon: Lexicon

    def games_a_second(self, games: int) -> float:
        commands = ["autoplay games 1"], [f"autoplay games {games}"]
        return games / self._seconds(*commands, proof=rf"Games Played:\s+{games}\b", times=1)

    def plies_a_second(self, cgps: Sequence[str], plies: int, candidates: int, deals: int) -> float:
        """The positions must be early enough that no rollout ends the game."""
        rollouts = candidates * deals
        options = f"-numplays {candidates} -plies {plies} -scond none -sr rr -minp {deals}"
        sims = [step for cgp in cgps for step in (f"cgp {cgp}", "gen", "sim")]
        warm_up = [f"set {options} -iterations {rollouts}", *sims[:3]]
        seconds = self._seconds(warm_up, sims, rf"Iters:\s+{rollouts}\b", len(cgps))
        return len(cgps) * plies * rollouts / seconds

    def _seconds(self, warm_up: list[str], commands: list[str], proof: str, times: int) -> float:
        with Magpie(MagpiePlayer(model=str(self.folder / "bin/magpie")), self.lexicon) as magpie:
            magpie.run("set -hr true", *warm_up)
            started = time.perf_counter()
            output = "\n".join(magpie.run(*commands))
            if len(re.findall(proof, output)) != times:
                raise click.ClickException(f"MAGPIE did not do the work: {output[-2000:]}")
            return time.perf_counter() - started
