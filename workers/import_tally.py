"""What every game's importer uses: a tally of problems by cause, and a sink for shards."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import pyarrow as pa

from engine.files import printable
from engine.text import NOT_UTF8, STRAY

EXAMPLES_A_CAUSE = 100
NO_GAME = "a file that is no game"
DAMAGED = "a file that is cut short or damaged"


@dataclass
class ImportTally:
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)  # the first few of each cause

    def add(self, cause: str, example: str) -> None:
        self.counts[cause] += 1
        if len(examples := self.examples.setdefault(cause, [])) < EXAMPLES_A_CAUSE:
            examples.append(printable(f"{example}: {NOT_UTF8}" if STRAY in example else example))

    def include(self, other: "ImportTally") -> None:
        self.counts += other.counts
        for cause, examples in other.examples.items():
            self.examples[cause] = (self.examples.get(cause, []) + examples)[:EXAMPLES_A_CAUSE]


class ShardKeeper(Protocol):
    def keep(self, games: pa.Table, place: Mapping[str, Any] | None = None) -> None:
        """Stores the next shard. `place` is the position in the input to resume from after it."""

    def skip_kept(self) -> Mapping[str, Any] | None:
        """Skips the shards already stored, and returns the input's `place` to resume from."""
