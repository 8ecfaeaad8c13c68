"""The options of a training run that the trainer itself reads."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.errors import InputError
from engine.options import Options, check_positive, count, option, seed_option, table
from schemas.limits import MAX_STEPS

MAX_BATCH_SIZE = 1 << 17
SIZE_OPTIONS = ("layers", "width", "attention_heads")


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    """The options that decide the weights, which a run stores. None means not given."""

    preset: str | None = option(
        "base (default), large, small, tiny or native; for chess, chess-cpu (default), "
        "chess-plain, chess-small or chess-base.",
        metavar="NAME",
        in_recipes=True,
    )
    layers: int | None = count("Default: the preset's.", most=64, in_recipes=True)
    width: int | None = count("Of a layer. Default: the preset's.", most=2048, in_recipes=True)
    attention_heads: int | None = count("Default: the preset's.", most=128, in_recipes=True)
    head_shares: Mapping[str, float] | None = table(
        "Heads' shares of the gradient; 0 removes a head.", "HEAD=SHARE"
    )
    phase_weights: Mapping[str, float] | None = table(
        "Weights of the game's phases, 1 if not given; 0 leaves a phase out.", "PHASE=WEIGHT"
    )
    relative_bias: bool | None = option("Add 2-D relative position bias.", in_recipes=True)
    passes: float | None = option(
        "The run's length, in passes. Default: 6.", limits=(0, 1_000_000), in_recipes=True
    )
    steps: int | None = count("The run's length, in steps.", most=MAX_STEPS, in_recipes=True)
    minutes: float | None = option(
        "The run's length, in minutes of training.", limits=(0, 1_000_000), in_recipes=True
    )
    optimizer: str | None = option("Default: muon.", choices=("muon", "adamw"), in_recipes=True)
    learning_rate: float | None = option("The peak. Default: the preset's.", in_recipes=True)
    batch_size: int | None = count(
        "Rows a step, over all ranks. Default: the preset's.", most=MAX_BATCH_SIZE, in_recipes=True
    )
    follow: bool | None = option("Take in shards as gen writes them.")
    seed: int | None = seed_option("Default: a fresh one, which the run records.")
    ranking_loss: str | None = option(
        "For --sims. Default: listwise.", choices=("listwise", "pairwise", "top-k")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(length is not None for length in (self.passes, self.steps, self.minutes)) > 1:
            raise InputError("--passes, --steps and --minutes exclude each other; give one")
        check_positive(passes=self.passes, minutes=self.minutes, learning_rate=self.learning_rate)


@dataclass(frozen=True, kw_only=True)
class Tuning(Options):
    """The options for how a run uses its machines, which may change when it resumes."""

    accumulate: int = count(
        "Split each step in N, to save memory.", 1, most=MAX_BATCH_SIZE, in_recipes=True
    )
    compile: bool | None = option(
        "torch.compile. Default: on GPUs.", has_negation=True, in_recipes=True
    )
    checkpoint_seconds: float = option("Between saves. Default: 60.", 60, in_recipes=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.checkpoint_seconds >= 0:
            raise InputError("checkpoint-seconds must be 0 or more")
