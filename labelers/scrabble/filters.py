"""The options that say which of a dataset's positions a sim may label."""

from engine.errors import InputError
from engine.options import Options, option
from engine.scrabble.phases import PHASES


class Filters(Options):
    bench: bool | None = option(
        "Make a bench for grade: every undecided turn of some games, each with a few moves on a "
        "few shared deals.",
        in_recipes=False,
    )
    thin: bool | None = option(
        "Make thin labels, for a native net to learn from: many positions, each with a few moves "
        "on a few shared deals."
    )
    phase: str | None = option(
        "Only positions of this phase.",
        choices=[name for name in PHASES if name != "endgame"],
    )
    min_unseen: int | None = option("Only with this many unseen tiles or more.")
    max_unseen: int | None = option("Only with this many or fewer.")
    max_spread: int | None = option("Only with the scores this close.")
    held_out: bool | None = option("Only from games kept from training.", in_recipes=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bench and self.thin:
            raise InputError("--bench and --thin exclude each other; give one")
