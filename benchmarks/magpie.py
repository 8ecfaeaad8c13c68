"""Times MAGPIE on one thread, with its word map. Loading time is subtracted."""

import re
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click


@dataclass(frozen=True)
class Magpie:
    folder: Path  # a built checkout
    lexicon: str

    def games_a_second(self, games: int) -> float:
        def seconds(count: int) -> float:
            return self._seconds([f"autoplay games {count}"], rf"Games Played:\s+{count}\b", 1)

        return games / (seconds(games + 1) - seconds(1))

    def plies_a_second(self, cgps: Sequence[str], plies: int, candidates: int, deals: int) -> float:
        """The positions must be early enough that no rollout ends the game."""

        def seconds(each: int) -> float:
            rollouts = candidates * each
            options = f"-numplays {candidates} -plies {plies} -scond none -sr rr -minp {each}"
            commands = [f"set {options} -iterations {rollouts}"]
            commands += [step for cgp in cgps for step in (f"cgp {cgp}", "gen", "sim")]
            return self._seconds(commands, rf"Iters:\s+{rollouts}\b", len(cgps))

        return len(cgps) * plies * candidates * deals / (seconds(deals + 2) - seconds(2))

    def _seconds(self, commands: list[str], proof: str, times: int) -> float:
        setup = f"set -mode sync -lex {self.lexicon} -threads 1 -wmp true -hr true"
        setup += " -savesettings false"  # or its next run would inherit these settings
        script, started = "\n".join([*commands, "quit", ""]), time.perf_counter()
        output = subprocess.run(
            ["bin/magpie", *setup.split()],
            input=script,
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=True,
        )
        if len(re.findall(proof, output.stdout)) != times:
            raise click.ClickException(f"MAGPIE did not do the work: {output.stderr[-2000:]}")
        return time.perf_counter() - started
