"""Sets up the players of chess."""

import re
import warnings
from dataclasses import asdict, replace

from engine.chess.players import (
    STARTER,
    STARTERS,
    USUAL_ELO,
    NetPlayer,
    Person,
    Player,
    RandomPlayer,
    UciPlayer,
)
from engine.errors import InputError
from engine.options import given
from rackmill.chess.game import CHESS
from rackmill.chess.options import ChessGen, ChessMatch
from rackmill.game_parts import Setup
from schemas.dataset import Dataset
from schemas.folder import ShardFolder
from schemas.manifest import Manifest
from schemas.matches import MatchFolder
from workers.chess.choosers import open_player, temperature_of
from workers.chess.games import Matchup, ShardPlayer
from workers.chess.nets import is_chess_net, open_net
from workers.nets.model import Model
from workers.nets.opening import short_name

shard_player = ShardPlayer


def has_player(spec: str) -> bool:
    name, _, details = spec.strip().partition(":")
    if name.lower() == NetPlayer.NAME:
        return is_chess_net(re.split(r",(?=\s*\w+\s*=)", details)[0])
    return name.lower() in (RandomPlayer.NAME, Person.NAME, UciPlayer.NAME, *STARTERS)


def set_up_games(options: ChessGen, existing: Dataset | None) -> Setup:
    matchup = Matchup(**existing.manifest.settings) if existing else Matchup()
    if options.player and matchup.opponent == matchup.player:
        matchup = replace(matchup, opponent=str(options.player))
    return _with_players(matchup, options, existing)


def set_up_match(options: ChessMatch, existing: MatchFolder | None) -> Setup:
    matchup = Matchup(paired=True)
    if existing:  # the folder has no copy of a net, only its path
        matchup = replace(
            Matchup(**existing.manifest.settings),
            player=existing.named[0],
            opponent=existing.named[1],
        )
    return _with_players(matchup, options, existing)


def usual_shard_games(manifest: Manifest, new_games: int) -> int:
    """Returns the default games per shard: 8 to 16 with a UCI engine, otherwise 8 to 512.

    A UCI engine is restarted for each shard, and a net evaluates a shard's games as one batch.
    """
    has_engine = any(isinstance(p, UciPlayer) for p in Matchup(**manifest.settings).players)
    return 8 * min(max(new_games // 128, 1), 2 if has_engine else 64)


def are_repeatable(manifest: Manifest) -> bool:
    return all(isinstance(p, RandomPlayer) for p in Matchup(**manifest.settings).players)


def _with_players(
    matchup: Matchup, options: ChessGen | ChessMatch, existing: ShardFolder | None
) -> Setup:
    if callable(options.player) or callable(options.opponent):
        raise InputError("a chess player is a spec; one of your own can play as uci:PROGRAM")
    asked = given(
        player=options.player, opponent=options.opponent, opening_plies=options.opening_plies
    )
    matchup, specs, names = replace(matchup, **asked), [], {}
    if not (matchup.opening_plies or any(map(temperature_of, matchup.players))):
        cure = "give --opening-plies, or a net a temperature"
        warnings.warn(f"every game with the same colours may be the same; {cure}", stacklevel=2)
    sources = [open_player(_with_jobs_starter(each, existing)) for each in matchup.players]
    for player, source in zip(matchup.players, sources, strict=True):
        if isinstance(player, NetPlayer) and isinstance(source, Model):
            names[source.identity] = short_name(player.model)
            player = replace(player, model=source.identity, elo=player.elo or USUAL_ELO)
        specs.append(player.stored() if isinstance(player, UciPlayer) else str(player))
    settings = asdict(replace(matchup, player=specs[0], opponent=specs[1]))
    return Setup(CHESS, settings, "chess", models=sources, names=names, holds_gil=True)


def _with_jobs_starter(player: Player, existing: ShardFolder | None) -> Player:
    """Replaces the starter with an earlier one, if the job began with that under the same name."""
    if existing and isinstance(player, NetPlayer) and player.model.lower() == STARTER:
        for name in STARTERS[1:]:
            if existing.manifest.names.get(open_net(name).identity, "").lower() == STARTER:
                return replace(player, model=name)
    return player
