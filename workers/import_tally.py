"""Counts what an import met, by cause."""

from collections import Counter
from dataclasses import dataclass, field

from engine.files import printable

EXAMPLES_A_CAUSE = 100
NO_GAME = "a file that is no game"


@dataclass
class ImportTally:
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)  # the first few of each cause

    def add(self, cause: str, example: str) -> None:
        self.counts[cause] += 1
        if len(examples := self.examples.setdefault(cause, [])) < EXAMPLES_A_CAUSE:
            examples.append(printable(example))
