"""The options of a training run that the trainer itself reads."""

from collections.abc import Mapping

from engine.errors import InputError
from engine.options import Options, check_positive, count, option, seed_option, table
from schemas.limits import MAX_STEPS

MAX_BATCH_SIZE = 1 << 17
RANKING_LOSSES = ("listwise", "pairwise", "top-k")
SIZE_OPTIONS = ("layers", "width", "attention_heads")


class RunOptions(Options):
    """The options that decide the weights, which a run stores. None means not given."""

    preset: str | None = option(
        "base (default), large, small, tiny or native; for chess, chess-cpu (default), "
        "chess-plain, chess-small or chess-base.",
        metavar="NAME",
    )
    layers: int | None = count("Default: the preset's.", most=64)
    width: int | None = count("Of a layer. Default: the preset's.", most=2048)
    attention_heads: int | None = count("Default: the preset's.", most=128)
    head_shares: Mapping[str, float] | None = table(
        "Heads' shares of the gradient; 0 removes a head.", "HEAD=SHARE"
    )
    phase_weights: Mapping[str, float] | None = table(
        "Weights of the game's phases, 1 if not given; 0 leaves a phase out.", "PHASE=WEIGHT"
    )
    bots: bool | None = option("In chess, also learn the moves of players titled BOT.")
    relative_bias: bool | None = option("Add 2-D relative position bias.")
    passes: float | None = option("The run's length, in passes. Default: 6.", limits=(0, 1_000_000))
    steps: int | None = count("The run's length, in steps.", most=MAX_STEPS)
    minutes: float | None = option(
        "The run's length, in minutes of training.", limits=(0, 1_000_000)
    )
    optimizer: str | None = option("Default: muon.", choices=("muon", "adamw"))
    learning_rate: float | None = option("The peak. Default: the preset's.")
    batch_size: int | None = count(
        "Rows a step, over all ranks. Default: the preset's.", most=MAX_BATCH_SIZE
    )
    follow: bool | None = option("Take in shards as gen writes them.", in_recipes=False)
    seed: int | None = seed_option("Default: a fresh one, which the run records.")
    ranking_loss: str | None = option(
        "For --sims. Default: listwise.", choices=RANKING_LOSSES, in_recipes=False
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(length is not None for length in (self.passes, self.steps, self.minutes)) > 1:
            raise InputError("--passes, --steps and --minutes exclude each other; give one")
        check_positive(passes=self.passes, minutes=self.minutes, learning_rate=self.learning_rate)


class Tuning(Options):
    """The options for how a run uses its machines, which may change when it resumes."""

    accumulate: int = count("Split each step in N, to save memory.", 1, most=MAX_BATCH_SIZE)
    compile: bool | None = option(
        "torch.compile. Default: for transformers on GPUs.", has_negation=True
    )
    checkpoint_seconds: float = option("Between saves. Default: 60.", 60)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.checkpoint_seconds >= 0:
            raise InputError("checkpoint-seconds must be 0 or more")
