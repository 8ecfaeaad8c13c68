"""Monte Carlo simulation of single positions. `docs/sims.md` has the rules."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any, NamedTuple

from engine.errors import InputError, PositionError, check_range
from engine.scrabble.native import core
from engine.scrabble.native_net import NativeNet
from engine.scrabble.notation.cgp import parse_cgp, unseen_tiles
from engine.scrabble.position import RACK_SIZE, Move, Position, Situation
from engine.scrabble.search import OUTCOME_ONLY
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.tiles import TileSet

MAX_PLIES = 200
MAX_CANDIDATES = 1000
MAX_ITERATIONS = 100_000
MAX_ENUMERATED_BAG = 2  # with more tiles in the bag, a pre-endgame's deals are sampled
# How the opponent's leave is inferred: see `Inference` in core/search/dealer.h.
INFERENCE_STEPS = 8
INFERENCE = core.Inference(regret=2, steps=INFERENCE_STEPS)
_MAX_THREADS = 64  # a search has too few rollouts at a time to keep more busy
_ROLLOUT_TOP = 4  # how many moves a net chooses among when it plays in a rollout


@dataclass(frozen=True)
class SimSettings:
    plies: int = 5
    candidates: int = 50
    iterations: int = 2000  # the most rollouts that a candidate gets
    drops_moves: bool = True
    opponent_racks: str = "inferred"
    model_use: str | None = None  # "candidates", "judge" or "play"; each includes those before it
    thin: bool = False  # samples the candidates, and plays late positions to the end

    def __post_init__(self) -> None:
        check_range("plies", self.plies, 1, MAX_PLIES)
        check_range("candidates", self.candidates, 1, MAX_CANDIDATES)
        check_range("iterations", self.iterations, 2, MAX_ITERATIONS)

    def __str__(self) -> str:
        net = f", model-use {self.model_use}" if self.model_use else ""
        net += ", thin" if self.thin else ""
        return f"{self.plies} plies, {self.candidates} candidates, {self.opponent_racks} racks{net}"

    def with_net(self, is_native: bool) -> "SimSettings":
        """Fills in the default `model_use`. Raises if a non-native net is asked to do rollouts."""
        use = self.model_use or ("judge" if is_native else "candidates")
        if self.thin and use == "candidates":
            raise InputError(
                "--thin needs a native net as its judge; leave out --model and --model-use"
            )
        if use != "candidates" and not is_native:
            raise InputError(
                "only a native net is quick enough for rollouts; use --model-use candidates"
            )
        return replace(self, model_use=use)

    @property
    def net_judges(self) -> bool:
        """Whether the net values the rollouts, in place of the win table."""
        return self.model_use in ("judge", "play")

    def check_uses_win_table(self) -> None:
        if self.net_judges:
            raise InputError(
                "the net judges the rollouts; leave out --win-table, or add --model-use candidates"
            )

    def native(
        self, effort: int = 1, net: NativeNet | None = None, plays_out: bool = False
    ) -> core.SimSettings:
        plies = core.MAX_TURNS if plays_out else self.plies
        rules = core.RolloutRules(plies)
        if net and self.net_judges:
            top = _ROLLOUT_TOP if self.model_use == "play" else 1
            rules = core.RolloutRules(plies, net.native, top)
        return self.native_with(rules, effort)

    def native_with(self, rules: core.RolloutRules, effort: int = 1) -> core.SimSettings:
        settings = core.SimSettings(
            rules, self.candidates, self.iterations, self.drops_moves, effort, self.thin
        )
        if self.opponent_racks == "inferred":
            settings.inference = INFERENCE
        return settings

    def as_seen(self, position: Position) -> Position:
        """Returns the position with only as much of the opponent's rack as the sim may know."""
        if position.has_partial_rack:
            raise PositionError("a search needs all seven of the mover's tiles")
        hidden = self.opponent_racks != "leave"
        return position._replace(racks=(position.racks[0], b"")) if hidden else position


def warn_if_clairvoyant(given: Position, opponent_racks: str | None) -> None:
    if opponent_racks == "leave" and given.bag and len(given.racks[1]) == RACK_SIZE:
        warnings.warn(
            "a CGP gives the opponent's whole rack, so with --opponent-racks leave the search "
            "knows what they drew; give only the tiles that they kept",
            stacklevel=2,
        )


class SimmedMove(NamedTuple):
    move: Move
    win: float
    win_se: float
    equity: float
    equity_se: float
    iterations: int
    dropped: bool
    outcomes: list[int]  # each deal's change in spread, if the rollouts were played to the end
    proved: bool  # whether the result of every deal is exact

    @classmethod
    def all_of(cls, found: Sequence[tuple[Any, ...]]) -> list["SimmedMove"]:
        return [cls(Move.from_native(move), *figures) for move, *figures in found]


def new_workspace(lexicon: Lexicon, wins: WinTable, threads: int = 1) -> core.Workspace:
    """Makes the scratch space that players and searches work in."""
    return core.Workspace(lexicon.tables, wins.native, min(threads, _MAX_THREADS))


class Simulator:
    """Holds a search's scratch space, so only one caller may use it at a time."""

    def __init__(
        self, lexicon: Lexicon, wins: WinTable, threads: int = 1, net: NativeNet | None = None
    ) -> None:
        self._tiles, self._net = lexicon.tiles, net
        self.workspace = new_workspace(lexicon, wins, threads)

    def run(
        self,
        situation: Situation,
        settings: SimSettings,
        seed: int,
        effort: int = 1,
        candidates: Sequence[Move] = (),
    ) -> list[SimmedMove]:
        """Returns the candidates, best first. `effort` multiplies every candidate's deals.

        If no candidates are given, they are the best moves by static equity.
        """
        seen = situation._replace(position=settings.as_seen(situation.position))
        plays_out = settings.thin and seen.position.bag <= core.LATE_BAG
        return self._search(seen, settings.native(effort, self._net, plays_out), seed, candidates)

    def pre_endgame(
        self,
        situation: Situation,
        settings: SimSettings,
        seed: int,
        nodes: int,
        candidates: Sequence[Move],
    ) -> tuple[list[bytes], list[SimmedMove]]:
        """Plays each move in some equally likely deals, and solves each endgame within `nodes`.

        A small bag is dealt in every order, and those orders are returned too.
        """
        position, bags = settings.as_seen(situation.position), list[bytes]()
        if position.bag <= MAX_ENUMERATED_BAG:
            hidden = unseen_tiles(position.board, b"".join(position.racks), self._tiles)
            bags = list(map(bytes, permutations(hidden, position.bag)))
            settings = replace(settings, iterations=max(len(bags), 2))
        rules = core.RolloutRules(core.MAX_TURNS)
        rules.endgame, rules.close = OUTCOME_ONLY._replace(nodes=nodes).native, core.NO_LIMIT
        native = replace(settings, drops_moves=False).native_with(rules)
        seen = situation._replace(position=position)
        return bags, self._search(seen, native, seed, candidates, bags)

    def _search(
        self,
        seen: Situation,
        settings: core.SimSettings,
        seed: int,
        candidates: Sequence[Move],
        bags: Sequence[bytes] = (),
    ) -> list[SimmedMove]:
        listed = [move.native for move in candidates], list(map(list, bags))
        player = core.SimPlayer(settings, 0)
        return SimmedMove.all_of(player.search(self.workspace, seen.native, seed, *listed))


def labelled_moves(tiles: TileSet, label: Mapping[str, Any]) -> tuple[Situation, list[Move]]:
    """Returns a stored label's situation and its candidates, with the sim's best first."""
    last = Move(label["last_move"], label["last_score"]) if label["last_move"] else None
    situation = Situation(parse_cgp(label["cgp"], tiles), last, label["turns_since_bingo"])
    return situation, list(map(Move, label["move"], label["score"], label["static_equity"]))
