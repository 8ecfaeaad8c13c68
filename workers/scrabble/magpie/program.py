"""Runs MAGPIE's commands. It works in a folder of ours, and so reads and leaves no settings."""

from pathlib import Path

from engine.errors import InputError
from workers.programs import Program

_START = (
    "set -mode sync -threads 1 -savesettings false -autosavegcg false -fgrequired false "
    "-hr false -shprompt false -shwithmoves false -printonfinish true"
)


class MagpieProgram(Program):
    def __init__(self, program: Path, timeout: float, folder: Path) -> None:
        super().__init__("MAGPIE", [program, *_START.split()], timeout, folder)

    def run(self, *commands: str) -> list[str]:
        """Returns all that the commands print, and raises if one of them fails."""
        # A command's error is printed after it has "finished", so the end is marked by another.
        self.send(*commands, "version")
        lines = []
        for line in self.lines_until("finished version", awaited="finish"):
            if line.startswith("(error"):
                raise InputError(f"MAGPIE said {line[:200]!r}")
            lines.append(line)
        return lines
