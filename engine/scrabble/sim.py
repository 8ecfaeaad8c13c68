"""Monte Carlo simulation of single positions. `docs/sims.md` has the rules."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from engine.errors import InputError, PositionError, check_range
from engine.scrabble.native import core
from engine.scrabble.native_net import NativeNet
from engine.scrabble.notation.cgp import parse_cgp
from engine.scrabble.position import RACK_SIZE, Move, Position, Situation
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.tiles import TileSet

MAX_PLIES = 200
MAX_CANDIDATES = 1000
MAX_ITERATIONS = 100_000
_ROLLOUT_TOP = 4  # how many moves a net chooses among when it plays in a rollout


@dataclass(frozen=True)
class SimSettings:
    plies: int = 5
    candidates: int = 50
    iterations: int = 2000  # the most rollouts that a candidate gets
    drops_moves: bool = True
    opponent_racks: str = "uniform"
    model_use: str | None = None  # "candidates", "judge" or "play"; each includes those before it
    thin: bool = False  # see `is_thin` in core/search/sim.h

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

    def native(self, effort: int = 1, net: NativeNet | None = None) -> core.SimSettings:
        rules = core.RolloutRules(self.plies)
        if net and self.net_judges:
            top = _ROLLOUT_TOP if self.model_use == "play" else 1
            rules = core.RolloutRules(self.plies, net.native, top)
        return core.SimSettings(
            rules, self.candidates, self.iterations, self.drops_moves, effort, self.thin
        )

    def as_seen(self, position: Position) -> Position:
        """Returns the position with only as much of the opponent's rack as the sim may know."""
        if position.bag and len(position.racks[0]) < RACK_SIZE:
            raise PositionError("a search needs all seven of the mover's tiles")
        hidden = self.opponent_racks == "uniform"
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
    outcomes: list[int]  # each deal's change in spread, if a thin sim played them to the end


class Simulator:
    """Holds a sim's scratch space, so only one caller may use it at a time."""

    def __init__(
        self, lexicon: Lexicon, wins: WinTable, threads: int = 1, net: NativeNet | None = None
    ) -> None:
        self._tiles, self._net = lexicon.tiles.native, net
        self._native = core.Simulator(lexicon.tables, wins.native, threads)

    def run(
        self,
        position: Position,
        settings: SimSettings,
        seed: int,
        effort: int = 1,
        candidates: Sequence[Move] = (),
    ) -> list[SimmedMove]:
        """Returns the candidates, best first. `effort` multiplies every candidate's deals.

        If no candidates are given, they are the best moves by static equity.
        """
        native, listed = settings.native(effort, self._net), [move.native for move in candidates]
        found = self._native.run(self._tiles, settings.as_seen(position), native, seed, listed)
        return [SimmedMove(Move.from_native(move), *figures) for move, *figures in found]  # type: ignore[arg-type]

    @property
    def plies_played(self) -> int:
        return self._native.plies_played()


def labelled_moves(tiles: TileSet, label: Mapping[str, Any]) -> tuple[Situation, list[Move]]:
    """Returns a stored label's situation and its candidates, with the sim's best first."""
    last = Move(label["last_move"], label["last_score"]) if label["last_move"] else None
    situation = Situation(parse_cgp(label["cgp"], tiles), last, label["turns_since_bingo"])
    return situation, list(map(Move, label["move"], label["score"], label["static_equity"]))
