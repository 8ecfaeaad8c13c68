"""The datasets of a training run, in the forms that callers may name them."""

import os
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from engine.scrabble.words.lexicon import FilePath
from rackmill.errors import RackmillError
from trainer.settings import check_positive

# One dataset, several in proportion to their sizes, or several with weights.
Sources: TypeAlias = FilePath | Sequence[FilePath] | Mapping[FilePath, float]


def split_sources(sources: Sources) -> tuple[list[FilePath], list[float] | None]:
    if isinstance(sources, str | os.PathLike):
        return [sources], None
    if not sources:
        raise RackmillError("name at least one dataset")
    if not isinstance(sources, Mapping):
        return list(sources), None
    for weight in sources.values():
        check_positive(weight=weight)
    return list(sources), list(map(float, sources.values()))
