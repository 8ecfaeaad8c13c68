"""Sets up the players of Scrabble, in their lexicon."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from engine.errors import InputError
from engine.files import Asset
from engine.options import given
from engine.scrabble.players import GEN_TOP, MATCH_TOP, PLAYERS, NetPlayer, is_native
from engine.scrabble.words.lexicon import BUILTIN, Lexicon
from engine.scrabble.words.lexicon_files import read_leaves
from rackmill.game_parts import LuckSetup, Setup
from rackmill.scrabble.game import SCRABBLE
from rackmill.scrabble.options import LexiconOptions, ScrabbleGen, ScrabbleMatch
from schemas.dataset import Dataset
from schemas.folder import ShardFolder
from schemas.manifest import Manifest
from schemas.matches import MatchFolder
from schemas.scrabble.assets import asset_entries
from workers.scrabble.games import ShardPlayer
from workers.scrabble.lexicon_choice import choose_lexicon
from workers.scrabble.luck import ShardLuck, open_judge
from workers.scrabble.matchup import Matchup, OpenedMatchup
from workers.scrabble.nets import net_assets
from workers.scrabble.python_players import PythonChooser, as_specs

MAX_GAMES_ON_DEFAULT_LEXICON = 1_000_000

shard_player = ShardPlayer


def has_player(spec: str) -> bool:
    name, _, details = spec.strip().lower().partition(":")
    if name == NetPlayer.NAME:
        return is_native(details.partition(",")[0])
    return any(name == kind.NAME for kind in PLAYERS)


def set_up_games(options: ScrabbleGen, existing: Dataset | None) -> Setup:
    matchup = Matchup(**existing.manifest.settings) if existing else Matchup()
    asked, functions = _asked(options)
    if "player" in asked and matchup.opponent == matchup.player:
        asked.setdefault("opponent", asked["player"])
    matchup = replace(matchup, **asked)
    words = lexicon_of(options, existing, () if options.any_lexicon else matchup.nets)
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


def set_up_match(options: ScrabbleMatch, existing: MatchFolder | None) -> Setup:
    usual = Matchup(opening_plies=0, endgame_plies=0, paired=True)
    matchup = Matchup(**existing.manifest.settings) if existing else usual
    if existing and existing.named and not all(stage.repeats for stage in matchup.stages):
        # The folder has no copy of a transformer, so use the specs as first written.
        matchup = replace(matchup, player=existing.named[0], opponent=existing.named[1])
    asked, functions = _asked(options)
    matchup = replace(matchup, **asked)
    words = lexicon_of(options, existing, () if options.any_lexicon else matchup.nets)
    setup = _with_players(
        words,
        matchup.with_nets_opened(words, MATCH_TOP, options.any_lexicon, existing, functions),
    )
    setup = replace(setup, luck=_luck_setup(options, words, existing))
    if options.opponent_leaves is not None:
        return _with_opponent_leaves(setup, read_leaves(options.opponent_leaves))
    entry = existing.manifest.assets.get("opponent_leaves") if existing else None
    if existing and entry and existing.store.exists(entry.file):
        return _with_opponent_leaves(setup, existing.read_asset("opponent_leaves"))
    return setup


def usual_shard_games(manifest: Manifest, new_games: int) -> int:
    stages = Matchup(**manifest.settings).stages
    return min(stage.usual_shard_games(new_games) for stage in stages)


def are_repeatable(manifest: Manifest) -> bool:
    return all(stage.repeats for stage in Matchup(**manifest.settings).stages)


def _asked(options: ScrabbleGen | ScrabbleMatch) -> tuple[dict[str, Any], dict[str, PythonChooser]]:
    specs, functions = as_specs(given(player=options.player, opponent=options.opponent))
    plies = given(opening_plies=options.opening_plies, endgame_plies=options.endgame_plies)
    return specs | plies, functions


def lexicon_of(
    options: LexiconOptions, folder: ShardFolder | None, nets: Sequence[str] = ()
) -> Lexicon:
    return choose_lexicon(options.lexicon, options.leaves, options.tiles, folder, nets)


def setup_in(words: Lexicon) -> Setup:
    entries = asset_entries(words.assets, words.identity)
    return Setup(SCRABBLE, {}, words.describe(), words.assets, entries)


def _with_players(words: Lexicon, matchup: OpenedMatchup) -> Setup:
    setup, (files, entries) = setup_in(words), net_assets(matchup.native_nets)
    return replace(
        setup,
        settings=asdict(matchup.stored),
        models=matchup.models,
        names=matchup.names,
        holds_gil=any(isinstance(each, PythonChooser) for each in matchup.models),
        assets={**setup.assets, **files},
        entries=setup.entries | entries,
    )


def _luck_setup(
    options: ScrabbleMatch, words: Lexicon, existing: MatchFolder | None
) -> LuckSetup | None:
    """Sets up --deluck. A resumed match that measured luck continues to, with the same judge."""
    begun = existing.luck() if existing else None
    if not (options.deluck or begun or (existing and existing.began_with_deluck)):
        return None
    name = begun.manifest.settings["judge"] if begun else None
    judge = open_judge(name if options.judge is None else os.fspath(options.judge), words, begun)
    if begun and judge.identity != name:
        raise InputError(
            f"{begun.location} was judged by {begun.manifest.named(name)}; leave out --judge, or "
            "if the match kept its games, delete that folder to measure them again"
        )
    files, entries = net_assets({"judge_net": judge})
    setup = Setup(SCRABBLE, {"judge": judge.identity}, "", files, entries, names=judge.names())
    return LuckSetup(setup, partial(ShardLuck, judge.native))


def _with_opponent_leaves(setup: Setup, leaves: Asset) -> Setup:
    role, theirs = "opponent_leaves", Lexicon({**setup.assets, "leaves": leaves})
    leaves = theirs.assets["leaves"]
    return replace(
        setup,
        assets={**setup.assets, role: leaves},
        entries=setup.entries | asset_entries({role: leaves}, {role: theirs.identity["leaves"]}),
        description=f"{setup.description}, the opponent's leaves {leaves.name}",
    )
