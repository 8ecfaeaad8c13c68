"""`rackmill match`."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

from cluster.placement import Placement
from cluster.pool import Job
from engine.errors import InputError
from rackmill.api.scoreboard import Scoreboard
from rackmill.game import Game
from rackmill.game_parts import Setup
from rackmill.jobs import run_units
from rackmill.options import MatchOptions
from rackmill.progress import Tally, say
from rackmill.registry import for_game, game_of_players, takes_games_options
from rackmill.results import MatchResult
from schemas.dataset import Dataset
from schemas.fingerprints import check_unchanged
from schemas.folder import choose_seed
from schemas.matches import LuckFolder, MatchFolder
from schemas.stores.locations import Location
from workers.games import MatchShard, PlayedShard, match_player
from workers.nets.judges import Nets, fingerprints_of

_ROUNDS = 4  # few, since a worker loads its players again whenever it changes match


@takes_games_options(MatchOptions)
def match(options: MatchOptions, **added: Any) -> MatchResult:
    """Play game pairs between two player specs. The options are those of `rackmill match`.

    If `out` holds a match, an option left as None takes its value.
    """
    existing = None if options.out is None else MatchFolder.find(options.out)
    game = game_of_players([options.player, options.opponent], existing)
    return play_match(game, for_game(game, options, added))


def play_match(game: Game, options: MatchOptions) -> MatchResult:
    placement = Placement.among(options)
    with tempfile.TemporaryDirectory(prefix="rackmill-") as scratch:
        out = scratch if options.out is None else options.out
        existing = MatchFolder.find(out)
        seed = choose_seed(options.seed, existing)
        pairs, sprt = _length(options, existing)
        options = replace(options, seed=seed, pairs=pairs, sprt=sprt)
        setup = game.players.set_up_match(options, existing)
        check_can_deluck(setup, existing)
        board = open_match(setup, options, out)
        say(f"match: {setup.description}, seed {seed}", options.progress)
        home = None if options.out is None else board.folder.location
        play_together("match", [board], placement, options.progress, home)
        board.settle()
        return board.result()


def open_match(setup: Setup, options: MatchOptions, out: Location) -> Scoreboard:
    """Makes or checks a match's folder. The options must have their seed and their pairs."""
    assert options.seed is not None
    assert options.pairs is not None
    # For a player given as a function, store the spec that the settings gave it.
    given = {"player": options.player, "opponent": options.opponent}
    named = [p if isinstance(p, str) else setup.settings[role] for role, p in given.items()]
    manifest = setup.manifest(options.seed)
    deluck = setup.luck is not None
    folder = MatchFolder.open_match(out, manifest, options.keep_games, named, options.sprt, deluck)
    fingerprints = fingerprints_of(setup.models)
    check_unchanged(folder.store, fingerprints, has_work=bool(folder.shards()))
    if folder.keeps_games:
        kept = Dataset.open_for(folder.dataset_location, folder.manifest, setup.assets)
        check_unchanged(kept.store, fingerprints, has_work=bool(kept.shards()))
    board = Scoreboard(setup, folder, _open_luck(setup, folder), 2 * options.pairs, options.sprt)
    # Copy the assets in, unless it is a finished match from a release that stored none.
    if options.out is not None and (folder.store.entries("assets") or not board.is_decided()):
        folder.keep(setup.assets)
    return board


def check_can_deluck(setup: Setup, folder: MatchFolder | None) -> None:
    """Raises if the match has games whose luck can no longer be measured."""
    if not (setup.luck and folder and folder.shards()) or folder.luck() or folder.keeps_games:
        return
    if not setup.game.players.are_repeatable(folder.manifest):
        raise InputError(
            f"{folder.location} did not keep its games, and its players may not play the same "
            "ones again; start afresh with --deluck, in another --out"
        )


def _open_luck(setup: Setup, folder: MatchFolder) -> LuckFolder | None:
    if not setup.luck:
        return None
    judge = setup.luck.judge
    judge = replace(judge, settings=judge.settings | {"match": folder.manifest.identity})
    manifest = judge.manifest(folder.manifest.seed)
    return LuckFolder.open_for(folder.luck_location, manifest, judge.assets)


def play_together(
    name: str,
    boards: Sequence[Scoreboard],
    placement: Placement,
    progress: bool,
    home: str | None,
) -> None:
    """Plays all the matches' missing shards as one job, so that no core idles between matches."""
    # Small shards mean slow players. They go first, and the quick ones fill the gaps at the end.
    waiting = sorted((b for b in boards if not b.is_decided()), key=lambda b: b.shards[0].games)
    if not waiting:
        return
    nets, service = Nets.split([model for board in boards for model in board.setup.models])
    job = Job(
        name,
        partial(match_player, [board.work() for board in waiting]),
        service,
        home=home,
        size=attrgetter("shard.games"),
        holds_gil=any(board.setup.holds_gil for board in waiting),
        wants_gpus=nets.want_gpus,
    )
    missing = [(n, shard) for n, board in enumerate(waiting) for shard in board.missing()]
    # The matches advance together, so that a tournament that is stopped early has ratings.
    missing.sort(key=lambda unit: _ROUNDS * unit[1].first // waiting[unit[0]].shards[-1].last)
    units = (MatchShard(n, shard, waiting[n].kept_games(shard)) for n, shard in missing)
    total = sum(shard.games for board in boards for shard in board.shards)
    note = boards[0].standing if len(boards) == 1 else None
    tally = Tally("games", total, total - sum(shard.games for _, shard in missing), note)

    def record(unit: MatchShard, played: PlayedShard) -> bool:
        waiting[unit.match].record(unit.shard, played)
        return all(board.is_decided() for board in waiting)

    run_units(job, (units, len(missing)), tally, placement, progress, record)


def _length(options: MatchOptions, existing: MatchFolder | None) -> tuple[int, float | None]:
    """Returns the number of pairs, and the win rate of any test that may stop them early."""
    if not existing and not (options.player and options.opponent):
        raise InputError("name two players, or with --out the folder of a match to resume")
    if options.pairs:
        return options.pairs, options.sprt
    if not (existing and (games := existing.layout().goal)):
        raise InputError("say how many pairs to play, with --pairs")
    # Reuse the stored --sprt only if the match was never extended: it may have been extended
    # without the test.
    return games // 2, options.sprt or (None if existing.layout().was_extended else existing.sprt)
