"""A recipe's sections. The keys of each are the options of its job, and a few of its own."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, make_dataclass
from typing import Any, NamedTuple

from engine.counts import parse_count
from engine.errors import InputError, explained
from engine.files import FilePath
from engine.options import REQUIRED, Declared, Options, count, declared, option, seed_option
from rackmill.game import Game
from rackmill.options import GenOptions, ImportOptions, MatchOptions, TrainOptions
from rackmill.recipes.files import Settings
from rackmill.stages import NetSpec, Site
from trainer.options import RANKING_LOSSES, SIZE_OPTIONS

_MOST_GENERATIONS = 1000


@dataclass(frozen=True, kw_only=True)
class TopSection(Options):
    dataset: FilePath | None = option("")
    net: FilePath | None = option("")
    seed: int | None = seed_option("")
    play_with: str | None = option("")
    gate: str = option("", "both", choices=("both", "parent"))


@dataclass(frozen=True, kw_only=True)
class GenSection(GenOptions):
    head_start: int | None = count("")


@dataclass(frozen=True, kw_only=True)
class MatchSection(MatchOptions, NetSpec):
    opponents: Sequence[str] = option("", (), is_repeated=True)


@dataclass(frozen=True, kw_only=True)
class SimSection(Options):
    generations: int = count("", 1, most=_MOST_GENERATIONS)
    ranking_loss: str | None = option("", choices=RANKING_LOSSES)


@dataclass(frozen=True, kw_only=True)
class SelfPlaySection(GenOptions, NetSpec):
    generations: int = count("", 1, most=_MOST_GENERATIONS)
    share: float = option("", 0.5)
    pairs: int | None = count("")
    sprt: float | None = option("")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.share <= 1:
            raise InputError("share must be above 0, and at most 1")


class Section(NamedTuple):
    kind: type[Options]
    keys: dict[str, Declared]
    needed: Sequence[str]


def sections_of(game: Game) -> dict[str, Section]:
    """The one named "" has the keys above the first section."""
    own = game.recipes
    everywhere = {"out", "seed", *_names(Site), *_names(own.shared_options)}

    def section(
        *bases: type[Options], supplied: str = "", needed: str = "", also: str = ""
    ) -> Section:
        """Its keys are the options that the pipeline does not supply, and those in `also`."""
        kind = make_dataclass("Section", [], bases=bases, frozen=True, kw_only=True)
        left_out = {*everywhere, *supplied.split()}
        keys = {
            each.name: each
            for each in declared(kind)
            if each.usage
            and (each.name in also.split() or not (each.usage.is_argument or each.name in left_out))
        }
        return Section(kind, keys, needed.split())

    of_training = "follow sims ranking_loss"
    of_parent = " ".join(["init", "preset", "relative_bias", *SIZE_OPTIONS])
    sections = {
        "": section(TopSection, own.shared_options, also=" ".join(everywhere)),
        "import": section(game.options_of(ImportOptions), also="files"),
        "train": section(TrainOptions, supplied=of_training, also="workers"),
        "match": section(
            MatchSection, game.options_of(MatchOptions), own.match_player, needed="pairs"
        ),
    }
    if own.self_player:
        playing = game.options_of(GenOptions)
        sections |= {
            "gen": section(GenSection, playing, needed="games"),
            "selfplay": section(
                SelfPlaySection,
                playing,
                own.self_player,
                supplied="player",
                needed="generations games",
            ),
            "fine_tune": section(
                TrainOptions, supplied=f"{of_training} {of_parent}", also="workers"
            ),
        }
    for name, stage in own.stages.items():
        sections[name] = (
            section(SimSection, stage.OPTIONS, supplied="name", needed="positions")
            if name == "sim"
            else section(stage.OPTIONS)
        )
    return sections


def check_keys(settings: Settings, sections: Mapping[str, Section], game: Game) -> None:
    for name in settings.keys_in(""):
        if name and name in sections:
            if not isinstance(settings.value(name), Mapping):
                raise InputError(f"{name} is a section, written [{name}]")
        elif name not in sections[""].keys:
            raise _unknown(
                name, name, [*sections[""].keys, *filter(None, sections)], sections, game
            )
        for key in settings.keys_in(name):
            known = sections[name].keys if name in sections else {}
            if (last := key.partition(".")[2]) not in known:
                raise _unknown(key, last, known, sections, game)


def read_values(settings: Settings, name: str, section: Section) -> dict[str, Any]:
    """Reads counts such as "54M", and finds files. The options check the types."""
    values = {}
    for each in section.keys.values():
        if (key := f"{name}.{each.name}".lstrip(".")) not in settings:
            continue
        value = (
            settings.path(key, takes_folders=bool(name) or each.name in _names(TopSection))
            if each.is_path
            else settings.value(key)
        )
        if each.usage and each.usage.is_count:
            try:
                value = parse_count(str(value))
            except ValueError as error:
                raise InputError(f"{key}: {error}") from None
        is_one_of_several = each.usage and each.usage.is_repeated and isinstance(value, str)
        values[each.name] = [value] if is_one_of_several else value
    if missing := [key for key in section.needed if key not in values]:
        raise InputError(f"[{name}] needs {missing[0]}")
    return values


def options_of(name: str, section: Section, values: Mapping[str, Any]) -> Any:
    """Empty names stand in for the folders that the stages supply."""
    supplied = {
        e.name: "" for e in declared(section.kind) if e.default is REQUIRED or e.name == "out"
    }
    with explained(f"[{name}]" if name else "above the first section"):
        return section.kind.among({**supplied, **values})


def _names(options: type[Options]) -> list[str]:
    return [each.name for each in declared(options)]


def _unknown(
    key: str, name: str, known: Collection[str], sections: Mapping[str, Section], game: Game
) -> InputError:
    homes = [
        f"in [{home}]" if home else "above the first section"
        for home, each in sections.items()
        if name in each.keys
    ]
    close = difflib.get_close_matches(name, known, n=1, cutoff=0.7)
    if homes:
        advice = f"it belongs {' or '.join(homes)}"
    else:
        advice = (
            f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(known) or 'none'}"
        )
    return InputError(f"a recipe for {game.title} has no key '{key}'; {advice}")
