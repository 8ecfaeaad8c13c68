"""The options of the jobs that every game has. A game adds its own to them by subclassing.

`engine/options.py` says how they are declared.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any, TypeAlias

from cluster.placement import MAX_WORKERS, Where
from engine.errors import InputError
from engine.files import FilePath
from engine.options import REQUIRED, Options, argument, check_positive, count, option, seed_option
from schemas.limits import MAX_GAMES, MAX_SHARD_GAMES
from trainer.options import RunOptions, Tuning

_MAX_SHARDS, _MAX_RANKS, _MAX_PRICE = 1_000_000, 4096, 10**9
_MAX_TOURNAMENT_PAIRS = 10**7  # the ratings hold every pair's score in memory

# One dataset, several in proportion to their sizes, or several with weights.
Sources: TypeAlias = FilePath | Sequence[FilePath] | Mapping[FilePath, float]
# A spec, or a function that takes a list of positions and returns a move for each.
PlayerGiven: TypeAlias = str | Callable[..., Any]
TorchModule: TypeAlias = Callable[..., Any]  # torch is optional, and slow to import


class Verbosity(Options):
    progress: bool = False  # the command always reports on stderr


class NetOptions(Options):
    evaluators: int | None = option(
        "Actors that run the nets for all workers. Default: one on each GPU.",
        limits=(0, _MAX_RANKS),
        in_recipes=False,
    )


class PlayOptions(Options):
    player: PlayerGiven | None = option(
        "hasty (default), softmax, sim, best, net:MODEL, python:FILE:NAME or magpie:PROGRAM; "
        "for chess, random, person:elo=N, net:MODEL or uci:PROGRAM.",
        metavar="SPEC",
    )
    opponent: PlayerGiven | None = option("Default: the same as the player.", metavar="SPEC")


class GenOptions(PlayOptions, NetOptions, Where, Verbosity, kw_only=False):
    out: FilePath = option("A folder, or s3://BUCKET/PREFIX.", REQUIRED, metavar="DATASET")
    games: int = count("The dataset's size: 5000, 250k, 54M.", REQUIRED, most=MAX_GAMES)
    _: KW_ONLY
    seed: int | None = seed_option("Default: a fresh one, which the dataset records.")
    shard_games: int | None = count(
        "Games in each new file. Default: by the job's size.", most=MAX_SHARD_GAMES
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shard_games and self.games > self.shard_games * _MAX_SHARDS:
            raise InputError(f"that is more than {_MAX_SHARDS:,} shards; raise --shard-games")


class MatchOptions(NetOptions, Where, Verbosity, kw_only=False):
    player: PlayerGiven | None = argument(default=None)
    opponent: PlayerGiven | None = argument(default=None)
    pairs: int | None = count("Game pairs to play.", most=MAX_GAMES // 2)
    _: KW_ONLY
    out: FilePath | None = option(
        "Keep the results here. Given alone, it resumes that match.", metavar="FOLDER"
    )
    keep_games: bool = option("Keep the games too, in FOLDER/dataset.", False)
    sprt: float | None = option(
        "Stop once PLAYER's win rate is shown to be 0.5 or this.", metavar="RATE"
    )
    seed: int | None = seed_option("Default: a fresh one.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sprt is not None and not 0.5 < self.sprt < 1:
            raise InputError(
                f"--sprt is a win rate above 0.5 and below 1, such as 0.52; not {self.sprt}"
            )
        if self.keep_games and self.out is None:
            raise InputError("--keep-games needs --out, the folder to keep them in")


class TournamentOptions(NetOptions, Where, Verbosity, kw_only=False):
    players: Sequence[PlayerGiven] | None = argument("PLAYER...", default=None)
    pairs: int | None = count("Game pairs in each match.", most=_MAX_TOURNAMENT_PAIRS)
    _: KW_ONLY
    out: FilePath | None = option(
        "Keep the matches here. Given alone, it resumes that tournament.", metavar="FOLDER"
    )
    keep_games: bool = option("Keep the games too, in each match's folder.", False)
    seed: int | None = seed_option("Default: a fresh one.")


class ImportOptions(Where, Verbosity, kw_only=False):
    files: FilePath | Sequence[FilePath] = argument("FILE...")
    out: FilePath = option("The new dataset.", REQUIRED, metavar="DATASET")
    _: KW_ONLY
    shard_games: int = count("Games in each file. Default: 10k.", 10_000, most=MAX_SHARD_GAMES)


class GradeOptions(NetOptions, Where, Verbosity, kw_only=False):
    player: PlayerGiven | Sequence[PlayerGiven] = argument("PLAYER...")
    labels: FilePath = argument("DATASET|LABELS")
    _: KW_ONLY
    out: FilePath | None = option(
        "Also write a row for each position.", metavar="NAME.parquet|.csv"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.players:
            raise InputError("name a player to grade")

    @property
    def has_list(self) -> bool:
        return not (isinstance(self.player, str) or callable(self.player))

    @property
    def players(self) -> Sequence[PlayerGiven]:
        return self.player if self.has_list else [self.player]  # type: ignore[list-item, return-value]


class VerifyOptions(Where, Verbosity, kw_only=False):
    dataset: FilePath = argument("DATASET|MATCH|TOURNAMENT|LABELS")
    _: KW_ONLY
    sample: float | None = option(
        "The share of a dataset's games to play again from the seed. Default: 0.01.",
        metavar="SHARE",
        limits=(0, 1),
    )
    repair: bool = option("Set bad files aside, and make again those that can be.", False)


class TrainOptions(RunOptions, Tuning, Where, Verbosity, kw_only=False):
    datasets: Sources = argument("DATASET[:WEIGHT]...")
    out: FilePath = option("The run's folder.", REQUIRED, metavar="RUN")
    _: KW_ONLY
    init: FilePath | None = option(
        "Fine-tune from this run, checkpoint file or native net.", metavar="NET"
    )
    teacher: FilePath | None = option(
        "Also learn what this run, or any net that plays, predicts.", metavar="NET"
    )
    any_lexicon: bool = option("Allow an --init or a --teacher of other words or leaves.", False)
    model: TorchModule | None = None
    sims: FilePath | None = option(
        "Also learn to rank moves from these sim labels.", metavar="LABELS", in_recipes=False
    )
    gpus: int | None = count("GPUs to train on. Default: all.", most=_MAX_RANKS)
    workers: int | None = count("CPU processes to train on, in place of GPUs.", most=_MAX_RANKS)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gpus is not None and self.workers is not None:
            raise InputError("--gpus and --workers exclude each other; drop one")
        if self.model is not None and self.preset is not None:
            raise InputError("a model of your own needs no preset; leave it out")


class ExportOptions(Where, kw_only=False):
    run: FilePath = argument()
    out: FilePath = option("What to write.", REQUIRED, metavar="FILE")
    _: KW_ONLY
    uint8: bool = option("Make a net take the board as bytes, not floats.", False)
    triton: FilePath | None = option(
        "Also add the net to this Triton repository.", metavar="FOLDER"
    )
    model: TorchModule | None = None


class ExportGamesOptions(Options, kw_only=False):
    dataset: FilePath = argument()
    out: FilePath = argument()


class ShowOptions(Options, kw_only=False):
    dataset: FilePath = argument()
    game: int = argument(default=0)
    _: KW_ONLY
    turn: int | None = option("Show the position before this turn, counted from 0.")


class AnalyzeOptions(Options, kw_only=False):
    file: str = argument()
    _: KW_ONLY
    top: int | None = count("How many moves to list. Default: 10, or in chess all.")
    all: bool = option("List every move.", False)
    model: str | None = option(
        "Rank or search with this net: starter, chess-starter, a file, or triton://HOST:PORT/NAME.",
        metavar="MODEL",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.all and self.top:
            raise InputError("--top and --all exclude each other; drop one")


class PriceOptions(Verbosity):
    cores: int | None = count(
        "The cores that the job will have. Default: this machine's.", most=MAX_WORKERS
    )
    price: float | None = option("Of all those cores, for an hour.", limits=(0, _MAX_PRICE))
    pilot_seconds: float = option("Default: 15.", 15)
    workers: int | None = count("Cores for the pilot. Default: all.", most=MAX_WORKERS)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(pilot_seconds=self.pilot_seconds)


class PlanGenOptions(PlayOptions, PriceOptions, kw_only=False):
    games: int = count("How many games to price.", REQUIRED, most=MAX_GAMES)


class PlanMatchOptions(PriceOptions, kw_only=False):
    player: PlayerGiven = argument()
    opponent: PlayerGiven = argument()
    pairs: int = count("How many pairs to price.", REQUIRED, most=MAX_GAMES // 2)


class GpuPriceOptions(PriceOptions):
    gpus: int | None = count(
        "The GPUs that it will have. Default: this machine's.", most=_MAX_RANKS
    )
    price: float | None = option("Of all its machines, for an hour.", limits=(0, _MAX_PRICE))


class PlanTrainOptions(RunOptions, Tuning, GpuPriceOptions, kw_only=False):
    datasets: Sources = argument("DATASET[:WEIGHT]...")


class RecipePrices(Options):
    price: float | None = option("Of all the cores, for an hour.", limits=(0, _MAX_PRICE))
    train_price: float | None = option(
        "Of the machines that train, if they are others, for an hour.", limits=(0, _MAX_PRICE)
    )

    def check_prices(self, local: bool) -> None:
        if self.train_price is not None and local:
            raise InputError("--local has one machine, whose cost is --price; drop --train-price")
        if self.train_price is not None and self.price is None:
            raise InputError("--train-price needs --price, the cost of the other machines")


class PlanRunOptions(RecipePrices, GpuPriceOptions, kw_only=False):
    recipe: FilePath = argument("NAME|RECIPE.toml")
    _: KW_ONLY
    local: bool = option("It will run with --local, on one machine and without Ray.", False)
    changes: Mapping[str, Any] | None = None  # the command builds these from --set

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_prices(self.local)


class DoctorOptions(Where, Verbosity):
    out: FilePath | None = option(
        "The folder or s3:// prefix to check. Default, on one machine: a temporary folder.",
        metavar="FOLDER",
    )


class RecipeOptions(RecipePrices, Where, Verbosity, kw_only=False):
    recipe: FilePath = argument("NAME|RECIPE.toml")
    out: FilePath = option("Where every stage keeps its work.", REQUIRED, metavar="FOLDER")
    _: KW_ONLY
    changes: Mapping[str, Any] | None = None  # the command builds these from --set
    budget: float | None = option(
        "Stop, and exit with 3, once all the runs in --out have cost this much.", metavar="DOLLARS"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_prices(self.local)
        check_positive(budget=self.budget)
        if self.budget and not self.price:
            raise InputError("--budget needs --price, the cost of the machines for an hour")
