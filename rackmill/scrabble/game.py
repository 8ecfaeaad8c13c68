"""Scrabble, as the jobs that serve every game see it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pyarrow as pa

from engine.errors import InputError
from engine.files import Asset
from engine.options import given
from engine.scrabble.native import core
from engine.scrabble.players import GEN_TOP, MATCH_TOP
from engine.scrabble.replay import find_faults
from engine.scrabble.words.lexicon import BUILTIN, Lexicon
from engine.scrabble.words.lexicon_files import read_leaves
from labelers.scrabble.side_tables import TargetTable
from labelers.side_tables import SideTable
from rackmill.game import Importer, Setup
from rackmill.options import GenOptions, ImportOptions, LexiconOptions, MatchOptions
from rackmill.scrabble.options import TURN_CHOICES
from schemas.dataset import Dataset
from schemas.folder import ShardFolder
from schemas.label_sets import LabelSet
from schemas.manifest import FOR_ANALYSIS, Assets, Manifest
from schemas.matches import MatchFolder
from schemas.scrabble.assets import asset_entries
from schemas.scrabble.games import GAMES
from schemas.scrabble.results import RESULTS
from schemas.scrabble.sims import SimFolder
from trainer.problem import Problem
from trainer.scrabble.native.problem import NativeProblem
from trainer.scrabble.transformer import TransformerProblem
from workers.scrabble.games import ShardPlayer, result_rows
from workers.scrabble.importing import ScrabbleImporter
from workers.scrabble.lexicon_choice import choose_lexicon
from workers.scrabble.matchup import Matchup, OpenedMatchup
from workers.scrabble.nets import net_assets

MAX_GAMES_ON_DEFAULT_LEXICON = 1_000_000


class Scrabble:
    name = "scrabble"
    format = GAMES
    results_format = RESULTS
    side_tables: Sequence[SideTable] = tuple(map(TargetTable, TURN_CHOICES))
    label_set: type[LabelSet] = SimFolder
    problems: Sequence[Problem] = (TransformerProblem(), NativeProblem())
    player, results = staticmethod(ShardPlayer), staticmethod(result_rows)

    def set_up_games(self, options: GenOptions, existing: Dataset | None) -> Setup:
        matchup = Matchup(**existing.manifest.settings) if existing else Matchup()
        asked = _asked(options)
        if "player" in asked and matchup.opponent == matchup.player:
            asked.setdefault("opponent", options.player)
        matchup = replace(matchup, **asked)
        words = _lexicon(options, existing, () if options.any_lexicon else matchup.nets)
        is_default = options.lexicon is None and words.name == BUILTIN
        if is_default and options.games > MAX_GAMES_ON_DEFAULT_LEXICON:
            raise InputError(
                "a job of more than 1M games must name its lexicon: "
                "add --lexicon NAME or FILE, or --lexicon builtin"
            )
        return _with_players(
            words, matchup.with_nets_opened(words, GEN_TOP, options.any_lexicon, existing)
        )

    def set_up_match(self, options: MatchOptions, existing: MatchFolder | None) -> Setup:
        usual = Matchup(opening_plies=0, endgame_plies=0, paired=True)
        matchup = Matchup(**existing.manifest.settings) if existing else usual
        if existing and existing.named and not all(stage.repeats for stage in matchup.stages):
            # The folder keeps no transformer, but knows where it was.
            matchup = replace(matchup, player=existing.named[0], opponent=existing.named[1])
        matchup = replace(matchup, **_asked(options))
        words = _lexicon(options, existing, () if options.any_lexicon else matchup.nets)
        setup = _with_players(
            words, matchup.with_nets_opened(words, MATCH_TOP, options.any_lexicon, existing)
        )
        if options.opponent_leaves is not None:
            return _with_opponent_leaves(setup, read_leaves(options.opponent_leaves))
        entry = existing.manifest.assets.get("opponent_leaves") if existing else None
        if existing and entry and existing.store.exists(entry.file):
            return _with_opponent_leaves(setup, existing.read_asset("opponent_leaves"))
        return setup

    def set_up_import(
        self, options: ImportOptions, shard_games: int, existing: Dataset | None
    ) -> tuple[Setup, Importer]:
        words = _lexicon(options, existing)
        was_named = options.lexicon is not None or words.name != BUILTIN
        return _setup(words), ScrabbleImporter(words, was_named, shard_games, options.for_analysis)

    def usual_shard_games(self, manifest: Manifest, new_games: int) -> int:
        stages = Matchup(**manifest.settings).stages
        return min(stage.usual_shard_games(new_games) for stage in stages)

    def has_repeatable_players(self, manifest: Manifest) -> bool:
        return all(stage.repeats for stage in Matchup(**manifest.settings).stages)

    def referee(self, manifest: Manifest, assets: Assets) -> Callable[[pa.Table], dict[int, str]]:
        leniency = core.Leniency.UNKNOWN_TILES if manifest.is_imported else core.Leniency.NONE
        if manifest.settings.get(FOR_ANALYSIS):
            leniency = core.Leniency.ANALYSIS
        return partial(find_faults, Lexicon(assets), leniency=leniency)


def _asked(options: GenOptions | MatchOptions) -> dict[str, Any]:
    names = "player", "opponent", "opening_plies", "endgame_plies"
    return given(**{name: getattr(options, name) for name in names})


def _lexicon(
    options: LexiconOptions, folder: ShardFolder | None, nets: Sequence[str] = ()
) -> Lexicon:
    return choose_lexicon(options.lexicon, options.leaves, options.tiles, folder, nets)


def _setup(words: Lexicon) -> Setup:
    entries = asset_entries(words.assets, words.identity)
    return Setup(Scrabble.name, {}, words.assets, entries, words.describe())


def _with_players(words: Lexicon, matchup: OpenedMatchup) -> Setup:
    setup, (files, entries) = _setup(words), net_assets(matchup.native_nets)
    return replace(
        setup,
        settings=asdict(matchup.stored),
        models=matchup.models,
        assets={**setup.assets, **files},
        entries=setup.entries | entries,
    )


def _with_opponent_leaves(setup: Setup, leaves: Asset) -> Setup:
    role, theirs = "opponent_leaves", Lexicon({**setup.assets, "leaves": leaves})
    leaves = theirs.assets["leaves"]
    return replace(
        setup,
        assets={**setup.assets, role: leaves},
        entries=setup.entries | asset_entries({role: leaves}, {role: theirs.identity["leaves"]}),
        description=f"{setup.description}, the opponent's leaves {leaves.name}",
    )
