"""`rackmill tournament`."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cluster.placement import Placement
from engine.errors import InputError
from rackmill.api.matches import check_can_deluck, open_match, play_together
from rackmill.api.standings import TournamentResult, result_of_tournament
from rackmill.game_parts import Setup
from rackmill.options import MatchOptions, PlayerGiven, TournamentOptions
from rackmill.player_names import by_name
from rackmill.progress import say
from rackmill.registry import for_game, game_of_players, takes_games_options
from schemas.manifest import fresh_seed
from schemas.matches import MatchFolder
from schemas.tournaments import Pairing, TournamentFolder, pairings_of


@takes_games_options(TournamentOptions, like=MatchOptions)
def tournament(options: TournamentOptions, **added: Any) -> TournamentResult:
    """Play a match between every two players, all on the same bags, and rate them.

    If `out` holds a tournament, its games are reused, and an option left as None takes its value.
    """
    placement = Placement.among(options)
    existing = None if options.out is None else TournamentFolder.find(options.out)
    options = _completed(options, existing)
    players = by_name(options.players or (existing.players if existing else ()))
    matches = _set_up_matches(players, options, added, existing)
    assert options.pairs is not None
    with tempfile.TemporaryDirectory(prefix="rackmill-") as scratch:
        fields = {"seed": options.seed, "pairs": options.pairs, "players": list(players)}
        folder = TournamentFolder.find_or_create(options.out or scratch, fields)
        boards = [open_match(*each, folder.location_of(two)) for two, each in matches.items()]
        folder.ask_for(list(players), options.pairs)
        say(f"tournament: {boards[0].setup.description}, seed {folder.seed}", options.progress)
        home = folder.location if options.out else None
        play_together("tournament", boards, placement, options.progress, home)
        return result_of_tournament(folder)


def _completed(options: TournamentOptions, existing: TournamentFolder | None) -> TournamentOptions:
    """Fills in the seed and the number of pairs."""
    if len(options.players or ()) < 2 and (options.players or not existing):
        raise InputError("name two or more players, or only with --out a tournament to resume")
    if not existing:
        if not options.pairs:
            raise InputError("say how many pairs each match has, with --pairs")
        return replace(options, seed=fresh_seed() if options.seed is None else options.seed)
    if options.seed not in (None, existing.seed):
        raise InputError(
            f"{existing.location} was made with seed {existing.seed}, not {options.seed}; "
            "leave out --seed, or choose another --out"
        )
    return replace(options, seed=existing.seed, pairs=options.pairs or existing.pairs)


def _set_up_matches(
    players: Mapping[str, PlayerGiven],
    options: TournamentOptions,
    added: Mapping[str, Any],
    existing: TournamentFolder | None,
) -> dict[Pairing, tuple[Setup, MatchOptions]]:
    """Checks every player and every match, and writes nothing."""
    # A new match takes the options that were left out, such as the lexicon, from an earlier one.
    stored = list(existing.matches().values()) if existing else []
    earlier = stored[0] if stored else None
    if any(match.luck() for match in stored):  # ratings need every match adjusted, or none
        added = {**added, "deluck": True}
    game = game_of_players(players.values(), earlier)
    common = for_game(game, MatchOptions.among(options), added)
    common = replace(common, keep_games=common.keep_games or bool(earlier and earlier.keeps_games))
    matches, copies = {}, dict[tuple[str, bytes], tuple[str, bytes]]()
    for pairing in pairings_of(list(players)):
        begun = MatchFolder.find(existing.location_of(pairing)) if existing else None
        match = common
        if options.players or not begun:  # otherwise it resumes with its stored players and nets
            match = replace(
                common, player=players[pairing.player], opponent=players[pairing.opponent]
            )
        setup = game.players.set_up_match(match, begun or earlier)
        if begun:
            begun.check_same(setup.manifest(options.seed or 0))
        check_can_deluck(setup, begun)
        # Share equal assets between matches, so that the lexicon is pickled only once.
        assets = {role: copies.setdefault(file, file) for role, file in setup.assets.items()}
        matches[pairing] = replace(setup, assets=assets), match
    setups = {pairing: setup for pairing, (setup, _) in matches.items()}
    _check_alike(setups)
    _check_one_player_a_name(setups)
    return matches


def _check_one_player_a_name(setups: Mapping[Pairing, Setup]) -> None:
    """Raises if a name means another player in a new match than in an earlier release's."""
    specs: dict[str, str] = {}
    for pairing, setup in setups.items():
        for role, name in pairing._asdict().items():
            if specs.setdefault(name, setup.settings[role]) != setup.settings[role]:
                raise InputError(
                    f"{name} has changed since this tournament began, so it cannot play new "
                    "opponents; choose another --out"
                )


def _check_alike(setups: Mapping[Pairing, Setup]) -> None:
    """Raises if the matches differ in more than their players, as when a net brings a lexicon."""
    (first, usual), *others = ((pairing, setup.manifest(0)) for pairing, setup in setups.items())
    for pairing, manifest in others:
        for difference in manifest.differences(usual):
            if not difference.startswith(("player", "opponent")):
                raise InputError(
                    f"{pairing} would have {difference} as {first} would; "
                    f"choose one for all with --{difference.split()[0]}"
                )
