"""The options of the jobs that every game has. `engine/options.py` says how they are declared."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

from cluster.placement import MAX_WORKERS, Where
from engine.errors import InputError
from engine.files import FilePath
from engine.options import REQUIRED, Options, argument, count, option, seed_option
from schemas.limits import MAX_GAMES, MAX_SHARD_GAMES
from trainer.options import RunOptions, Tuning

_MAX_SHARDS, _MAX_RANKS = 1_000_000, 4096

# One dataset, several in proportion to their sizes, or several with weights.
Sources: TypeAlias = FilePath | Sequence[FilePath] | Mapping[FilePath, float]
# A spec, or a function that takes a list of positions and returns a move for each.
PlayerGiven: TypeAlias = str | Callable[..., Any]
TorchModule: TypeAlias = Callable[..., Any]  # torch is optional, and slow to import


@dataclass(frozen=True, kw_only=True)
class Verbosity(Options):
    progress: bool = False  # the command always reports on stderr


@dataclass(frozen=True, kw_only=True)
class TileOptions(Options):
    tiles: FilePath | None = option(
        "A tile set, such as french. Default: the lexicon's, or English.", metavar="NAME|FILE"
    )


@dataclass(frozen=True, kw_only=True)
class LexiconOptions(TileOptions):
    lexicon: FilePath | None = option(
        "A fetched name, a KWG, a word list or a dataset. Default: that of --out or of the net, "
        "or else builtin.",
        metavar="NAME|FILE",
    )
    leaves: FilePath | None = option(
        "Leave values, as KLV2 or CSV. Default: the lexicon's.", metavar="FILE"
    )


@dataclass(frozen=True, kw_only=True)
class ForeignNetOptions(Options):
    any_lexicon: bool = option(
        "Allow a net that was trained with other words, leaves or tiles.", False
    )


@dataclass(frozen=True, kw_only=True)
class NetOptions(ForeignNetOptions):
    evaluators: int | None = option(
        "Actors that run the nets for all workers. Default: one on each GPU.",
        limits=(0, _MAX_RANKS),
    )


@dataclass(frozen=True, kw_only=True)
class PlayOptions(LexiconOptions, ForeignNetOptions):
    player: PlayerGiven | None = option(
        "hasty (default), softmax, sim, best, net:MODEL or python:FILE:NAME; "
        "for chess, random, net:MODEL or uci:PROGRAM.",
        metavar="SPEC",
        in_recipes=True,
    )
    opponent: PlayerGiven | None = option(
        "Default: the same as the player.", metavar="SPEC", in_recipes=True
    )
    opening_plies: float | None = option(
        "Sampled plies; 0 for none. Default: 2.", metavar="MEAN", in_recipes=True
    )
    endgame_plies: int | None = option("Search depth; 0 for none. Default: 2.", in_recipes=True)


@dataclass(frozen=True)
class GenOptions(PlayOptions, NetOptions, Where, Verbosity):
    out: FilePath = option("A folder, or s3://BUCKET/PREFIX.", REQUIRED, metavar="DATASET")
    games: int = count(
        "The dataset's size: 5000, 250k, 54M.", REQUIRED, most=MAX_GAMES, in_recipes=True
    )
    _: KW_ONLY
    seed: int | None = seed_option("Default: a fresh one, which the dataset records.")
    shard_games: int | None = count(
        "Games in each new file. Default: by the job's size.", most=MAX_SHARD_GAMES, in_recipes=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shard_games and self.games > self.shard_games * _MAX_SHARDS:
            raise InputError(f"that is more than {_MAX_SHARDS:,} shards; raise --shard-games")


@dataclass(frozen=True)
class MatchOptions(LexiconOptions, NetOptions, Where, Verbosity):
    player: PlayerGiven | None = argument(default=None)
    opponent: PlayerGiven | None = argument(default=None)
    pairs: int | None = count("Game pairs to play.", most=MAX_GAMES // 2, in_recipes=True)
    _: KW_ONLY
    out: FilePath | None = option(
        "Keep the results here. Given alone, it resumes that match.", metavar="FOLDER"
    )
    keep_games: bool = option("Keep the games too, in FOLDER/dataset.", False)
    sprt: float | None = option(
        "Stop once PLAYER's win rate is shown to be 0.5 or this.", metavar="RATE", in_recipes=True
    )
    seed: int | None = seed_option("Default: a fresh one.")
    opening_plies: float | None = option(
        "Sampled plies. Default: 0.", metavar="MEAN", in_recipes=True
    )
    endgame_plies: int | None = option("Search depth. Default: 0.", in_recipes=True)
    opponent_leaves: FilePath | None = option("Default: the same as the player's.", metavar="FILE")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sprt is not None and not 0.5 < self.sprt < 1:
            raise InputError(
                f"--sprt is a win rate above 0.5 and below 1, such as 0.52; not {self.sprt}"
            )
        if self.keep_games and self.out is None:
            raise InputError("--keep-games needs --out, the folder to keep them in")


@dataclass(frozen=True, kw_only=True)
class PgnFilters(Options):
    min_elo: int | None = count(
        "Only chess games where both have this rating or more.", most=9999, in_recipes=True
    )
    max_elo: int | None = count("Or this rating or less.", most=9999, in_recipes=True)
    speeds: Sequence[str] | None = option(
        "Only these, such as blitz,rapid.", metavar="SPEED,...", is_repeated=True, in_recipes=True
    )
    min_plies: int | None = count("Only of this length or more.", most=10**6, in_recipes=True)
    max_plies: int | None = count("Or this length or less.", most=10**6, in_recipes=True)


@dataclass(frozen=True)
class ImportOptions(PgnFilters, LexiconOptions, Where, Verbosity):
    files: FilePath | Sequence[FilePath] = argument("FILE...")
    out: FilePath = option("The new dataset.", REQUIRED, metavar="DATASET")
    _: KW_ONLY
    shard_games: int = count("Games in each file. Default: 10k.", 10_000, in_recipes=True)
    for_analysis: bool = option(
        "Also keep GCG games that are unfinished or have phonies. Nothing can train on them.", False
    )


@dataclass(frozen=True)
class GradeOptions(NetOptions, Where, Verbosity):
    player: PlayerGiven = argument()
    labels: FilePath = argument("DATASET|LABELS")
    _: KW_ONLY
    positions: int | None = count(
        "About how many, of chess games. Default: 50k.", most=10**8, in_recipes=True
    )
    out: FilePath | None = option(
        "Also write a row for each position.", metavar="NAME.parquet|.csv"
    )


@dataclass(frozen=True)
class VerifyOptions(Where, Verbosity):
    dataset: FilePath = argument("DATASET|MATCH|LABELS")
    _: KW_ONLY
    sample: float = option(
        "The share of games to play again from the seed. Default: 0.01.",
        0.01,
        metavar="SHARE",
        limits=(0, 1),
    )
    repair: bool = option("Set bad files aside, and make again those that can be.", False)


@dataclass(frozen=True)
class TrainOptions(RunOptions, Tuning, Where, Verbosity):
    datasets: Sources = argument("DATASET[:WEIGHT]...")
    out: FilePath = option("The run's folder.", REQUIRED, metavar="RUN")
    _: KW_ONLY
    init: FilePath | None = option(
        "Fine-tune from this run, checkpoint file or native net.", metavar="NET", in_recipes=True
    )
    teacher: FilePath | None = option(
        "Also learn what this run, or any net that plays, predicts.", metavar="NET", in_recipes=True
    )
    any_lexicon: bool = option(
        "Allow an --init or a --teacher of other words or leaves.", False, in_recipes=True
    )
    model: TorchModule | None = None
    sims: FilePath | None = option(
        "Also learn to rank moves from these sim labels.", metavar="LABELS"
    )
    gpus: int | None = count("GPUs to train on. Default: all.", most=_MAX_RANKS, in_recipes=True)
    workers: int | None = count(
        "CPU processes to train on, in place of GPUs.", most=_MAX_RANKS, in_recipes=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gpus is not None and self.workers is not None:
            raise InputError("--gpus and --workers exclude each other; drop one")
        if self.model is not None and self.preset is not None:
            raise InputError("a model of your own needs no preset; leave it out")


@dataclass(frozen=True)
class ExportOptions(Where):
    run: FilePath = argument()
    out: FilePath = option("What to write.", REQUIRED, metavar="FILE")
    _: KW_ONLY
    uint8: bool = option("Make a net take the board as bytes, not floats.", False)
    triton: FilePath | None = option(
        "Also add the net to this Triton repository.", metavar="FOLDER"
    )
    model: TorchModule | None = None


@dataclass(frozen=True, kw_only=True)
class PriceOptions(Verbosity):
    cores: int | None = count(
        "The cores that the job will have. Default: this machine's.", most=MAX_WORKERS
    )
    price: float | None = option("Of all those cores, for an hour.")
    pilot_seconds: float = option("Default: 15.", 15)
    workers: int | None = count("Cores for the pilot. Default: all.", most=MAX_WORKERS)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 < self.pilot_seconds < math.inf and 0 <= (self.price or 0) < math.inf):
            raise InputError("--pilot-seconds must be above 0, and --price at least 0")


@dataclass(frozen=True)
class PlanGenOptions(PlayOptions, PriceOptions):
    games: int = count("How many games to price.", REQUIRED, most=MAX_GAMES)


@dataclass(frozen=True)
class PlanMatchOptions(LexiconOptions, ForeignNetOptions, PriceOptions):
    player: PlayerGiven = argument()
    opponent: PlayerGiven = argument()
    pairs: int = count("How many pairs to price.", REQUIRED, most=MAX_GAMES // 2)
    _: KW_ONLY
    opening_plies: float = option("Sampled plies. Default: 0.", 0, metavar="MEAN")
    endgame_plies: int = option("Search depth. Default: 0.", 0)


@dataclass(frozen=True, kw_only=True)
class GpuPriceOptions(PriceOptions):
    gpus: int | None = count(
        "The GPUs that it will have. Default: this machine's.", most=_MAX_RANKS
    )
    price: float | None = option("Of all its machines, for an hour.")


@dataclass(frozen=True)
class PlanTrainOptions(RunOptions, Tuning, GpuPriceOptions):
    datasets: Sources = argument("DATASET[:WEIGHT]...")


@dataclass(frozen=True)
class PlanRunOptions(LexiconOptions, GpuPriceOptions):
    recipe: FilePath = argument("NAME|RECIPE.toml")
    _: KW_ONLY
    local: bool = option("It will run with --local, and so need not start Ray.", False)
    changes: Mapping[str, Any] | None = None  # the command builds these from --set


@dataclass(frozen=True, kw_only=True)
class DoctorOptions(LexiconOptions, Where, Verbosity):
    out: FilePath | None = option(
        "The folder or s3:// prefix to check. Default, on one machine: a temporary folder.",
        metavar="FOLDER",
    )


@dataclass(frozen=True)
class RecipeOptions(LexiconOptions, Where, Verbosity):
    recipe: FilePath = argument("NAME|RECIPE.toml")
    out: FilePath = option("Where every stage keeps its work.", REQUIRED, metavar="FOLDER")
    _: KW_ONLY
    changes: Mapping[str, Any] | None = None  # the command builds these from --set
