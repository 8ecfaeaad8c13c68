"""Scrabble, as the jobs that serve every game see it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pyarrow as pa

from engine.errors import InputError
from engine.files import Asset
from engine.options import flag_of, given
from engine.scrabble.native import core
from engine.scrabble.players import GEN_TOP, MATCH_TOP, PLAYERS, STARTER, NetPlayer, is_native
from engine.scrabble.replay import find_faults
from engine.scrabble.words.lexicon import BUILTIN, Lexicon
from engine.scrabble.words.lexicon_files import read_leaves
from labelers.scrabble.side_tables import TargetTable, TurnTable
from labelers.side_tables import SideTable
from rackmill.game import Importer, Setup
from rackmill.options import GenOptions, ImportOptions, LexiconOptions, MatchOptions, PgnFilters
from rackmill.scrabble.exporting import write_games
from rackmill.scrabble.grading import grade_on_sims
from rackmill.scrabble.options import TURN_CHOICES
from schemas.dataset import Dataset
from schemas.folder import ShardFolder
from schemas.label_sets import LabelSet
from schemas.manifest import FOR_ANALYSIS, Assets, Manifest
from schemas.matches import MatchFolder
from schemas.model import NetFile
from schemas.scrabble.assets import asset_entries
from schemas.scrabble.games import GAMES
from schemas.scrabble.results import RESULTS
from schemas.scrabble.sims import SimFolder
from trainer.checkpoints import StoredNet
from trainer.problem import Problem
from trainer.scrabble.native.problem import NativeProblem, stored_native_net
from trainer.scrabble.own.problem import OwnProblem
from trainer.scrabble.transformer import TransformerProblem
from trainer.teacher import Teacher
from workers.nets.model import Judge
from workers.nets.opening import short_name
from workers.scrabble.games import ShardPlayer, result_rows
from workers.scrabble.importing import ScrabbleImporter, holds_games
from workers.scrabble.lexicon_choice import choose_lexicon
from workers.scrabble.matchup import Matchup, OpenedMatchup
from workers.scrabble.nets import OpenedNet, net_assets, open_net, read_native, read_net
from workers.scrabble.python_players import PythonChooser, as_specs

MAX_GAMES_ON_DEFAULT_LEXICON = 1_000_000


class Scrabble:
    name, starter = "scrabble", STARTER
    format = GAMES
    results_format = RESULTS
    side_tables: Sequence[SideTable] = (*map(TargetTable, TURN_CHOICES), TurnTable())
    label_set: type[LabelSet] | None = SimFolder
    problems: Sequence[Problem] = (TransformerProblem(), NativeProblem(), OwnProblem())
    player, results = staticmethod(ShardPlayer), staticmethod(result_rows)
    recognizes, grade = staticmethod(holds_games), staticmethod(grade_on_sims)
    export_games = staticmethod(write_games)

    def has_player(self, spec: str) -> bool:
        name, _, details = spec.strip().lower().partition(":")
        if name == NetPlayer.NAME:
            return is_native(details.partition(",")[0])
        return any(name == kind.NAME for kind in PLAYERS)

    def has_net(self, place: str) -> bool:
        return is_native(place)

    def set_up_games(self, options: GenOptions, existing: Dataset | None) -> Setup:
        matchup = Matchup(**existing.manifest.settings) if existing else Matchup()
        asked, functions = _asked(options)
        if "player" in asked and matchup.opponent == matchup.player:
            asked.setdefault("opponent", asked["player"])
        matchup = replace(matchup, **asked)
        words = _lexicon(options, existing, () if options.any_lexicon else matchup.nets)
        is_default = options.lexicon is None and words.name == BUILTIN
        if is_default and options.games > MAX_GAMES_ON_DEFAULT_LEXICON:
            raise InputError(
                "a job of more than 1M games must name its lexicon: "
                "add --lexicon NAME or FILE, or --lexicon builtin"
            )
        return _with_players(
            words,
            matchup.with_nets_opened(words, GEN_TOP, options.any_lexicon, existing, functions),
        )

    def set_up_match(self, options: MatchOptions, existing: MatchFolder | None) -> Setup:
        usual = Matchup(opening_plies=0, endgame_plies=0, paired=True)
        matchup = Matchup(**existing.manifest.settings) if existing else usual
        if existing and existing.named and not all(stage.repeats for stage in matchup.stages):
            # The folder keeps no transformer, but knows where it was.
            matchup = replace(matchup, player=existing.named[0], opponent=existing.named[1])
        asked, functions = _asked(options)
        matchup = replace(matchup, **asked)
        words = _lexicon(options, existing, () if options.any_lexicon else matchup.nets)
        setup = _with_players(
            words,
            matchup.with_nets_opened(words, MATCH_TOP, options.any_lexicon, existing, functions),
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
        for name in PgnFilters.among(options).given():
            raise InputError(f"{flag_of(name)} is for PGN, and these are games of Scrabble")
        words = _lexicon(options, existing)
        was_named = options.lexicon is not None or words.name != BUILTIN
        return _setup(words), ScrabbleImporter(words, was_named, shard_games, options.for_analysis)

    def read_net(self, place: str) -> NetFile:
        return read_net(place)

    def stored_net(self, place: str) -> StoredNet | None:
        if not is_native(place):
            return None
        return stored_native_net(short_name(place), read_native(place))

    def teacher(self, place: str, dataset: Dataset, any_lexicon: bool) -> Teacher:
        net = open_net(place, Lexicon(dataset.read_assets()), any_lexicon, flag="--teacher")
        reads = ("summaries",) if net.native else ("planes", "scalars")
        return Teacher(net.name, net.identity, reads, partial(_start_teacher, net))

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


def _asked(options: GenOptions | MatchOptions) -> tuple[dict[str, Any], dict[str, PythonChooser]]:
    specs, functions = as_specs(given(player=options.player, opponent=options.opponent))
    plies = given(opening_plies=options.opening_plies, endgame_plies=options.endgame_plies)
    return specs | plies, functions


def _start_teacher(net: OpenedNet, on_gpu: bool) -> Judge:
    if native := net.native:
        return lambda rows: native.judgement(rows[0])
    assert net.model is not None
    return net.model.teaching(on_gpu)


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
        names=matchup.names,
        holds_gil=any(isinstance(each, PythonChooser) for each in matchup.models),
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
