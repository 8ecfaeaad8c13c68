"""The datasets of a training run, in the forms that callers may name them."""

import os
from collections.abc import Mapping

from engine.errors import RackmillError, check_range
from engine.files import FilePath
from engine.options import check_positive
from rackmill.options import Sources


def split_sources(sources: Sources) -> tuple[list[FilePath], list[float] | None]:
    if isinstance(sources, str | os.PathLike):
        return [sources], None
    if not sources:
        raise RackmillError("name at least one dataset")
    if not isinstance(sources, Mapping):
        return list(sources), None
    for weight in sources.values():
        check_positive(weight=weight)
        check_range("a weight", weight, 0, 10**12)
    return list(sources), list(map(float, sources.values()))
