"""Scrabble, as the jobs that serve every game see it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial

import pyarrow as pa

from engine.errors import InputError
from engine.files import Asset
from engine.options import given
from engine.scrabble.players import GEN_TOP, MATCH_TOP
from engine.scrabble.replay import find_faults
from engine.scrabble.words.lexicon import BUILTIN, Lexicon
from engine.scrabble.words.lexicon_files import load_lexicon, read_assets, read_leaves
from labelers.scrabble.side_tables import TargetTable
from labelers.side_tables import SideTable
from rackmill.game import Importer, Setup
from rackmill.options import GenOptions, ImportOptions, MatchOptions
from rackmill.scrabble.options import TURN_CHOICES
from schemas.dataset import Dataset
from schemas.label_sets import LabelSet
from schemas.manifest import Assets, Manifest
from schemas.scrabble.assets import asset_entries
from schemas.scrabble.games import GAMES
from schemas.scrabble.results import RESULTS
from schemas.scrabble.sims import SimFolder
from trainer.problem import Problem
from trainer.scrabble.native.problem import NativeProblem
from trainer.scrabble.transformer import TransformerProblem
from workers.scrabble.games import ShardPlayer, result_rows
from workers.scrabble.importing import ScrabbleImporter
from workers.scrabble.matchup import Matchup, OpenedMatchup, choose_assets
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
        named = read_assets(options.lexicon, options.leaves, options.tiles)
        words = Lexicon(choose_assets(existing, named))
        is_default = options.lexicon is None and words.name == BUILTIN
        if is_default and options.games > MAX_GAMES_ON_DEFAULT_LEXICON:
            raise InputError(
                "a job of more than 1M games must name its lexicon: "
                "add --lexicon NAME or FILE, or --lexicon builtin"
            )
        matchup = Matchup(**existing.manifest.settings) if existing else Matchup()
        asked = given(
            player=options.player,
            opponent=options.opponent,
            opening_plies=options.opening_plies,
            endgame_plies=options.endgame_plies,
        )
        if "player" in asked and matchup.opponent == matchup.player:
            asked.setdefault("opponent", options.player)
        matchup = replace(matchup, **asked)
        return _with_players(
            words, matchup.with_nets_opened(words, GEN_TOP, options.any_lexicon, existing)
        )

    def set_up_match(self, options: MatchOptions) -> Setup:
        words = load_lexicon(options.lexicon, options.leaves, options.tiles)
        plies = options.opening_plies, options.endgame_plies
        matchup = Matchup(options.player, options.opponent, *plies, paired=True)
        setup = _with_players(
            words, matchup.with_nets_opened(words, MATCH_TOP, options.any_lexicon, None)
        )
        if options.opponent_leaves is None:
            return setup
        return _with_opponent_leaves(setup, read_leaves(options.opponent_leaves))

    def set_up_import(self, options: ImportOptions, shard_games: int) -> tuple[Setup, Importer]:
        words = load_lexicon(options.lexicon, options.leaves, options.tiles)
        return _setup(words), ScrabbleImporter(words, options.lexicon is not None, shard_games)

    def usual_shard_games(self, manifest: Manifest, new_games: int) -> int:
        stages = Matchup(**manifest.settings).stages
        return min(stage.usual_shard_games(new_games) for stage in stages)

    def has_repeatable_players(self, manifest: Manifest) -> bool:
        return all(stage.repeats for stage in Matchup(**manifest.settings).stages)

    def referee(self, manifest: Manifest, assets: Assets) -> Callable[[pa.Table], dict[int, str]]:
        return partial(find_faults, Lexicon(assets), partial_racks=manifest.is_imported)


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
    return replace(
        setup,
        assets={**setup.assets, role: leaves},
        entries=setup.entries | asset_entries({role: leaves}, {role: theirs.identity["leaves"]}),
        description=f"{setup.description}, the opponent's leaves {leaves.name}",
    )
