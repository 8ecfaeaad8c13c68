"""Chess, as the jobs that serve every game see it."""

import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import pyarrow as pa

from cluster.placement import Placement
from engine.chess.pgn_blocks import looks_like_pgn
from engine.chess.players import STARTER, USUAL_ELO, NetPlayer, RandomPlayer, UciPlayer
from engine.chess.stored_games import StoredGames
from engine.errors import InputError
from engine.options import Options, flag_of, given
from engine.text import text_head
from labelers.side_tables import SideTable
from rackmill.chess.exporting import write_pgn
from rackmill.chess.grading import grade_on_games
from rackmill.chess.importing import ChessImporter, checked_filters
from rackmill.game import Importer, Setup
from rackmill.options import GenOptions, ImportOptions, MatchOptions, PgnFilters
from schemas.chess.games import GAMES
from schemas.chess.results import RESULTS
from schemas.dataset import Dataset
from schemas.label_sets import LabelSet
from schemas.manifest import Assets, Manifest
from schemas.matches import MatchFolder
from schemas.model import NetFile
from trainer.checkpoints import StoredNet
from trainer.chess.problem import ChessProblem
from trainer.problem import Problem
from trainer.teacher import Teacher
from workers.chess.choosers import open_player, temperature_of
from workers.chess.games import Matchup, ShardPlayer, result_rows
from workers.chess.nets import is_chess_net, open_net
from workers.nets.model import Model
from workers.nets.opening import short_name

_SCRABBLES_OPTIONS = (
    *("lexicon", "leaves", "tiles", "opponent_leaves"),
    *("any_lexicon", "endgame_plies", "for_analysis"),
)


class Chess:
    name, starter = "chess", STARTER
    format = GAMES
    results_format = RESULTS
    side_tables: Sequence[SideTable] = ()
    label_set: type[LabelSet] | None = None
    problems: Sequence[Problem] = (ChessProblem(),)
    player, results = staticmethod(ShardPlayer), staticmethod(result_rows)
    has_net, grade = staticmethod(is_chess_net), staticmethod(grade_on_games)
    export_games = staticmethod(write_pgn)

    def recognizes(self, path: Path) -> bool:
        return ".pgn" in path.name.lower() or looks_like_pgn(text_head(path))

    def has_player(self, spec: str) -> bool:
        name, _, details = spec.strip().partition(":")
        if name.lower() == NetPlayer.NAME:
            return is_chess_net(re.split(r",(?=\s*\w+\s*=)", details)[0])
        return name.lower() in (RandomPlayer.NAME, UciPlayer.NAME, STARTER)

    def set_up_games(self, options: GenOptions, existing: Dataset | None) -> Setup:
        matchup = Matchup(**existing.manifest.settings) if existing else Matchup()
        if options.player and matchup.opponent == matchup.player:
            matchup = replace(matchup, opponent=str(options.player))
        return _with_players(matchup, options)

    def set_up_match(self, options: MatchOptions, existing: MatchFolder | None) -> Setup:
        matchup = Matchup(paired=True)
        if existing:  # the folder keeps no net, but knows where it was
            matchup = replace(
                Matchup(**existing.manifest.settings),
                player=existing.named[0],
                opponent=existing.named[1],
            )
        return _with_players(matchup, options)

    def set_up_import(
        self, options: ImportOptions, shard_games: int, existing: Dataset | None
    ) -> tuple[Setup, Importer]:
        _refuse_scrabbles(options)
        filters = checked_filters(PgnFilters.among(options))
        importer = ChessImporter(filters, shard_games, Placement.among(options))
        return Setup(self.name, filters, {}, {}, "games of chess"), importer

    def read_net(self, place: str) -> NetFile:
        return open_net(place).described()

    def stored_net(self, place: str) -> StoredNet | None:
        return None

    def teacher(self, place: str, dataset: Dataset, any_lexicon: bool) -> Teacher:
        net = open_net(place)
        return Teacher(short_name(place), net.identity, tuple(net.interface.inputs), net.teaching)

    def usual_shard_games(self, manifest: Manifest, new_games: int) -> int:
        """An engine starts anew for each shard, and a net's batch is a shard's games."""
        has_engine = any(isinstance(p, UciPlayer) for p in Matchup(**manifest.settings).players)
        return 8 * min(max(new_games // 128, 1), 2 if has_engine else 64)

    def has_repeatable_players(self, manifest: Manifest) -> bool:
        return all(isinstance(p, RandomPlayer) for p in Matchup(**manifest.settings).players)

    def referee(self, manifest: Manifest, assets: Assets) -> Callable[[pa.Table], dict[int, str]]:
        return lambda games: StoredGames(games).faults()


def _refuse_scrabbles(options: Options) -> None:
    for name in _SCRABBLES_OPTIONS:
        if getattr(options, name, None):
            raise InputError(f"{flag_of(name)} is for Scrabble, and this is chess; leave it out")


def _with_players(matchup: Matchup, options: GenOptions | MatchOptions) -> Setup:
    _refuse_scrabbles(options)
    if callable(options.player) or callable(options.opponent):
        raise InputError("a chess player is a spec; one of your own can play as uci:PROGRAM")
    asked = given(
        player=options.player, opponent=options.opponent, opening_plies=options.opening_plies
    )
    matchup, specs, names = replace(matchup, **asked), [], {}
    if not (matchup.opening_plies or any(map(temperature_of, matchup.players))):
        cure = "give --opening-plies, or a net a temperature"
        warnings.warn(f"every game with the same colours may be the same; {cure}", stacklevel=2)
    sources = list(map(open_player, matchup.players))
    for player, source in zip(matchup.players, sources, strict=True):
        if isinstance(player, NetPlayer) and isinstance(source, Model):
            names[source.identity] = short_name(player.model)
            player = replace(player, model=source.identity, elo=player.elo or USUAL_ELO)
        specs.append(player.stored() if isinstance(player, UciPlayer) else str(player))
    settings = asdict(replace(matchup, player=specs[0], opponent=specs[1]))
    return Setup(Chess.name, settings, {}, {}, "chess", sources, names, holds_gil=True)
