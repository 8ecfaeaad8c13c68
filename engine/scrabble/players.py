"""The kinds of Scrabble player. `core/play/players.h` says how each chooses its moves."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

from engine.errors import InputError, check_range
from engine.players import ANY_MODEL, PlayerSpec, parse_player
from engine.scrabble.best import MAX_NODES, best_player, best_player_version_1
from engine.scrabble.native import core
from engine.scrabble.native_net import NativeNet
from engine.scrabble.position import RACK_SIZE
from engine.scrabble.sim import SimSettings

GEN_TOP, MATCH_TOP = 16, 50  # how many moves a net judges by default
SEARCH_VERSION = 2
_MAX_TOP, _MAX_TILES = 1000, 200
# A native net is named by its file, as the built-in one, or in a manifest by its hash.
NATIVE_SUFFIX, STARTER, NATIVE_HASH_PREFIX = ".rmnet", "starter", "native:"
# The nets that ship. The starters of earlier releases stay, so that their jobs can resume.
STARTERS = (STARTER, "starter-1")


@dataclass(frozen=True, kw_only=True)
class Player(PlayerSpec, ABC):
    endgame: int | None = None  # the depth of its endgame search; None uses the job's default
    until: int | None = None  # with this many unseen tiles or fewer, `then` plays in its place
    then: "Player | None" = None

    def __post_init__(self) -> None:
        check_range("endgame plies", self.endgame or 0, 0, core.MAX_QUICK_PLIES)
        if (self.until is None) != (self.then is None):
            raise InputError("a handover needs both until=TILES and, last, then=PLAYER")
        if self.until is not None and self.then:
            check_range("until", self.until, 1, _MAX_TILES)
            if (self.then.until or 0) >= self.until:
                raise InputError("each until must be lower than the one before")

    @abstractmethod
    def native(self) -> core.Player: ...

    @property
    def repeats(self) -> bool:
        """Whether the player is deterministic: the same seed always gives the same moves."""
        return True

    @property
    def stages(self) -> list["Player"]:
        """This player, and each one that takes over after it."""
        return [self, *(self.then.stages if self.then else [])]

    def check_options_count(self) -> None:
        """Raises if an option has no effect, because its stage never plays the turns it is for."""
        most_in_bag = _MAX_TILES
        for stage in self.stages:
            until = stage.until or 0
            if stage.endgame and until >= RACK_SIZE:
                raise InputError(
                    f"player '{self}': {stage.NAME} hands over before the bag is empty; "
                    "give endgame=N to the last player"
                )
            if isinstance(stage, SoftmaxPlayer) and stage is not self and stage.bag >= most_in_bag:
                raise InputError(
                    f"player '{self}': softmax samples only with over {stage.bag} tiles in the "
                    "bag, and takes over later; lower its bag=N, or use hasty"
                )
            most_in_bag = until - RACK_SIZE

    def with_each_stage(self, change: Callable[["Player"], "Player"]) -> "Player":
        changed = change(self)
        return replace(changed, then=self.then and self.then.with_each_stage(change))

    def with_default_endgame(self, plies: int) -> Self:
        return replace(self, endgame=plies) if self.endgame is None else self

    def usual_shard_games(self, new_games: int) -> int:
        """The default games per shard: few enough to keep many cores busy and retries cheap."""
        return 1000 * min(max(new_games // 1_000_000, 1), 10)


@dataclass(frozen=True, kw_only=True)
class HastyPlayer(Player):
    NAME = "hasty"

    def native(self) -> core.Player:
        return core.HastyPlayer(self.endgame or 0)


@dataclass(frozen=True, kw_only=True)
class SoftmaxPlayer(Player):
    NAME = "softmax"

    temperature: float = 1.0
    top: int = 50
    bag: int = 60

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("temperature", self.temperature, 0, 1000)
        check_range("top", self.top, 1, _MAX_TOP)
        check_range("bag", self.bag, 0, _MAX_TILES)

    def native(self) -> core.Player:
        return core.SoftmaxPlayer(self.temperature, self.top, self.bag, self.endgame or 0)


@dataclass(frozen=True, kw_only=True)
class SearchingPlayer(Player, ABC):
    # The version of its search. A new job fills it in, and a stored job without it has version 1.
    version: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("version", 1 if self.version is None else self.version, 1, SEARCH_VERSION)

    @property
    def is_version_1(self) -> bool:
        return self.version in (None, 1)


@dataclass(frozen=True, kw_only=True)
class SimPlayer(SearchingPlayer):
    NAME = "sim"

    plies: int = 2
    candidates: int = 100
    iterations: int = 1000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.native()  # checks the sim's settings

    def native(self) -> core.Player:
        racks = "uniform" if self.is_version_1 else "inferred"
        settings = SimSettings(self.plies, self.candidates, self.iterations, opponent_racks=racks)
        return core.SimPlayer(settings.native(), self.endgame or 0)

    def usual_shard_games(self, new_games: int) -> int:
        """A game takes seconds, so a shard holds only a few."""
        return 2 * min(max(new_games // 2000, 1), 8)


@dataclass(frozen=True, kw_only=True)
class ModelPlayer(Player, ABC):
    model: str = ANY_MODEL  # the net's location, or its hash when stored in a manifest
    net: NativeNet | None = field(default=None, repr=False)  # a native model, once it is opened

    def with_model(self, identity: str, net: NativeNet | None, usual_top: int) -> Self:
        return replace(self, model=identity, net=net)


@dataclass(frozen=True, kw_only=True)
class NetPlayer(ModelPlayer):
    NAME = "net"

    top: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("top", self.moves, 1, _MAX_TOP)

    @property
    def moves(self) -> int:
        return GEN_TOP if self.top is None else self.top

    @property
    def repeats(self) -> bool:
        """True only for a native net, since a transformer's outputs can vary with batching."""
        return is_native(self.model)

    def native(self) -> core.Player:
        if self.net:
            return core.NativeNetPlayer(self.net.native, self.moves, self.endgame or 0)
        return core.OutsideNetPlayer(self.moves, self.endgame or 0)

    def with_model(self, identity: str, net: NativeNet | None, usual_top: int) -> Self:
        return replace(self, model=identity, net=net, top=self.top or usual_top)

    def usual_shard_games(self, new_games: int) -> int:
        """A transformer's games are 1,000 times slower, so its shards only fill its batches."""
        if is_native(self.model):
            return super().usual_shard_games(new_games)
        return 8 * min(max(new_games // 128, 1), 64)


@dataclass(frozen=True, kw_only=True)
class BestPlayer(ModelPlayer, SearchingPlayer):
    NAME = "best"

    model: str = STARTER
    nodes: int = 5000
    exploit: int | None = None  # 1 assumes an opponent who plays as HastyBot does
    endgame: None = field(default=None, repr=False)  # `nodes` limits its endgame search

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("nodes", self.nodes, 1, MAX_NODES)
        check_range("exploit", self.exploit or 0, 0, 1)
        if self.version == 1 and self.exploit is not None:
            raise InputError("version 1 always exploits; leave out exploit or version")
        if not is_native(self.model):
            raise InputError(
                f"best needs a native net, starter or FILE{NATIVE_SUFFIX}, not {self.model}; "
                "its effort is written nodes=N"
            )

    def native(self) -> core.Player:
        assert self.net is not None
        if self.is_version_1:
            return best_player_version_1(self.net, self.nodes)
        return best_player(self.net, self.nodes, bool(self.exploit))

    def with_default_endgame(self, plies: int) -> Self:
        return self

    def usual_shard_games(self, new_games: int) -> int:
        """A shard takes up to about ten seconds."""
        return 2 * max(min(new_games // 200, 150_000 // self.nodes, 250), 1)


@dataclass(frozen=True, kw_only=True)
class OutsidePlayer(Player):
    """A player whose moves are chosen outside the core, by an arena's `Chooser`."""

    @property
    def repeats(self) -> bool:
        return False

    def native(self) -> core.Player:
        return core.OutsidePlayer(self.endgame or 0)

    def usual_shard_games(self, new_games: int) -> int:
        return 8 * min(max(new_games // 128, 1), 64)


@dataclass(frozen=True, kw_only=True)
class PythonPlayer(OutsidePlayer):
    NAME = "python"

    model: str = ANY_MODEL  # FILE.py:NAME, or only the name when stored in a manifest


@dataclass(frozen=True, kw_only=True)
class MagpiePlayer(OutsidePlayer):
    NAME = "magpie"

    model: str = ANY_MODEL  # the program
    endgame: int = 0  # the depth of its own solver, whatever the job's default
    plies: int = 0  # of its sims; 0 plays statically
    candidates: int = 15  # for its sims and its pre-endgame solver
    iterations: int = 300  # the most in a sim, of all candidates together
    infer: int = 0  # its sims infer the opponent's leave if that has at most this many tiles
    peg: int = 0  # it solves pre-endgames with at most this many tiles in the bag
    timeout: float | None = None  # changes no move, so a manifest leaves it out

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("plies", self.plies, 0, 25)
        check_range("candidates", self.candidates, 2, 100)
        check_range("infer", self.infer, 0, RACK_SIZE - 1)
        check_range("peg", self.peg, 0, 4)
        check_range("timeout", self.seconds, 1, 86_400)
        if self.plies:
            # With under 4 rollouts each, MAGPIE too often finds no variance and stops at once.
            least = 8 * self.candidates
            check_range("iterations, at 8 or more a candidate,", self.iterations, least, MAX_NODES)
        elif self.infer or self.iterations != MagpiePlayer.iterations:
            raise InputError("iterations and infer are for its sims; add plies=2")

    @property
    def seconds(self) -> float:
        """How long an answer may take."""
        return 600 if self.timeout is None else self.timeout

    def native(self) -> core.Player:
        return core.OutsidePlayer(0)

    def usual_shard_games(self, new_games: int) -> int:
        """With any search a game takes up to seconds, so a shard holds only a few."""
        if self.plies or self.peg or self.endgame:
            return 2 * min(max(new_games // 500, 1), 8)
        return super().usual_shard_games(new_games)


PLAYERS = (
    HastyPlayer,
    SoftmaxPlayer,
    SimPlayer,
    NetPlayer,
    BestPlayer,
    PythonPlayer,
    MagpiePlayer,
)


def is_native(model: str) -> bool:
    model = model.lower()
    return (
        model in STARTERS or model.endswith(NATIVE_SUFFIX) or model.startswith(NATIVE_HASH_PREFIX)
    )


def read_player(text: str) -> Player:
    for part in re.split(r"then\s*=", text):
        if ":" not in part and is_native(net := part.strip()):
            raise InputError(f"{net} is a net and not a player; write net:{net} or best:{net}")
    return parse_player(text, PLAYERS)
