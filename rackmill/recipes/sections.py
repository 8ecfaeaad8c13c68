"""A recipe's sections. The keys of each are the options of its job, and a few of its own."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from engine.counts import parse_count
from engine.errors import InputError, explained
from engine.files import FilePath
from engine.options import REQUIRED, Declared, Options, count, declared, option, seed_option
from rackmill.game import Game
from rackmill.options import GenOptions, ImportOptions, MatchOptions, TrainOptions
from rackmill.recipes.files import Settings
from rackmill.stages import NetSpec, Site
from trainer.options import RANKING_LOSSES, SIZE_OPTIONS

_MOST_GENERATIONS, _MOST_GROWTH = 1000, 100


class Section(Options):
    """A section's keys. The stage supplies the job's arguments, folder, seed and placement."""

    NAME: ClassVar[str]
    SHARED: ClassVar[Sequence[str]]  # the game's keys above the first section
    NEEDED: ClassVar[Sequence[str]] = ()
    NO_KEYS: ClassVar[Sequence[str]] = ()  # more options that the stages supply
    MORE_KEYS: ClassVar[Sequence[str]] = ()  # options that are keys here, though usually supplied

    @classmethod
    def keys(cls) -> dict[str, Declared]:
        supplied = {"out", "seed", *(each.name for each in declared(Site)), *cls.NO_KEYS}
        supplied |= set(cls.SHARED if cls.NAME else ())
        return {
            each.name: each
            for each in declared(cls)
            if each.name in cls.MORE_KEYS
            or (
                each.usage
                and each.usage.in_recipes
                and not each.usage.is_argument
                and each.name not in supplied
            )
        }

    @classmethod
    def read(cls, settings: Settings, **usual: Any) -> Self:
        """Builds the section from its keys. Required options are "" until a stage sets them."""
        values = {e.name: "" for e in declared(cls) if e.default is REQUIRED}
        written = {key.rpartition(".")[2]: key for key in settings.keys_in(cls.NAME)}
        with explained(f"[{cls.NAME}]" if cls.NAME else "above the first section"):
            if missing := [name for name in cls.NEEDED if name not in written]:
                raise InputError(f"it needs {missing[0]}")
            for name, each in cls.keys().items():
                if name in written:
                    usual[name] = cls._value(settings, written[name], each)
            return cls(**values | usual)

    @classmethod
    def _value(cls, settings: Settings, key: str, option: Declared) -> object:
        """Reads counts such as "54M", and finds files. The options then check the types."""
        value = settings.value(key)
        if option.usage and option.usage.is_count:
            try:
                return parse_count(str(value))
            except ValueError as error:
                raise InputError(f"{option.name}: {error}") from None
        if option.usage and option.usage.is_repeated and isinstance(value, str):
            return [value]
        return settings.path(key, takes_folders=key not in cls.SHARED) if option.is_path else value


class TopSection(Section):
    MORE_KEYS = ("seed",)

    dataset: FilePath | None = option("")
    net: FilePath | None = option("")
    seed: int | None = seed_option("")
    play_with: str | None = option("")
    gate: str = option("", "both", choices=("both", "parent", "pool"))


class ImportSection(Section, ImportOptions):
    MORE_KEYS = ("files",)


class GenSection(Section, GenOptions):
    NEEDED = ("games",)

    head_start: int | None = count("")


class TrainSection(Section, TrainOptions):
    MORE_KEYS = ("workers",)


class FineTuneSection(TrainSection):
    NO_KEYS = ("init", "preset", "relative_bias", *SIZE_OPTIONS)


class MatchSection(Section, MatchOptions, NetSpec):
    NEEDED = ("pairs",)

    out: FilePath | None = option("", "")
    opponents: Sequence[str] = option("", (), is_repeated=True)


class SimSection(Section):
    NEEDED = ("positions",)

    generations: int = count("", 1, most=_MOST_GENERATIONS)
    growth: int = count("", 1, most=_MOST_GROWTH)
    ranking_loss: str | None = option("", choices=RANKING_LOSSES)


class SelfPlaySection(Section, GenOptions, NetSpec):
    NEEDED, NO_KEYS = ("generations", "games"), ("player",)

    generations: int = count("", 1, most=_MOST_GENERATIONS)
    share: float = option("", 0.5)
    pairs: int | None = count("")
    sprt: float | None = option("")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.share <= 1:
            raise InputError("share must be above 0, and at most 1")


def sections_of(game: Game) -> dict[str, Any]:
    """Returns each section's class, with the game's options. "" is the recipe's top level."""
    own = game.recipes
    bases: dict[str, tuple[type, ...]] = {
        "": (TopSection, own.shared_options),
        "import": (ImportSection, game.options_of(ImportOptions)),
        "train": (TrainSection,),
        "fine_tune": (FineTuneSection,),
        "match": (MatchSection, game.options_of(MatchOptions), own.match_player),
    }
    if own.self_player:
        bases["gen"] = GenSection, game.options_of(GenOptions)
        bases["selfplay"] = SelfPlaySection, game.options_of(GenOptions), own.self_player
    for name, stage in own.stages.items():
        bases[name] = SimSection if name == "sim" else Section, stage.OPTIONS
    shared = [each.name for each in declared(own.shared_options)]
    return {
        name: type("Section", each, {"NAME": name, "SHARED": shared})
        for name, each in bases.items()
    }
