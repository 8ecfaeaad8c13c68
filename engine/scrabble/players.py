"""The kinds of Scrabble player. `core/play/players.h` says how each chooses its moves."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from engine.errors import check_range
from engine.players import PlayerSpec, parse_player
from engine.scrabble.native import core
from engine.scrabble.native_net import NativeNet
from engine.scrabble.sim import SimSettings

GEN_TOP, MATCH_TOP = 16, 50  # how many moves a net judges by default
_MAX_TOP = 1000
# A native net is named by its file, as the built-in one, or in a manifest by its hash.
NATIVE_SUFFIX, STARTER, NATIVE_HASH_PREFIX = ".rmnet", "starter", "native:"


@dataclass(frozen=True, kw_only=True)
class Player(PlayerSpec, ABC):
    REPEATS: ClassVar[bool] = True  # whether a seed always gives the same moves

    endgame: int | None = None  # the depth of its endgame search; None uses the job's default

    def __post_init__(self) -> None:
        check_range("endgame plies", self.endgame or 0, 0, core.MAX_QUICK_PLIES)

    @abstractmethod
    def native(self) -> core.Player: ...

    def with_default_endgame(self, plies: int) -> Self:
        return replace(self, endgame=plies) if self.endgame is None else self

    def looking_at_most(self, moves: int) -> Self:
        return self

    def usual_shard_games(self, new_games: int) -> int:
        """Sizes shards so that many cores stay busy and losing one shard costs little."""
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
        check_range("bag", self.bag, 0, 200)

    def native(self) -> core.Player:
        return core.SoftmaxPlayer(self.temperature, self.top, self.bag, self.endgame or 0)

    def looking_at_most(self, moves: int) -> Self:
        return replace(self, top=min(self.top, moves))


@dataclass(frozen=True, kw_only=True)
class SimPlayer(Player):
    NAME = "sim"

    plies: int = 2
    candidates: int = 100
    iterations: int = 1000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.native()  # checks the sim's settings

    def native(self) -> core.Player:
        settings = SimSettings(self.plies, self.candidates, self.iterations)
        return core.SimPlayer(settings.native(), self.endgame or 0)

    def looking_at_most(self, moves: int) -> Self:
        return replace(self, candidates=min(self.candidates, moves))

    def usual_shard_games(self, new_games: int) -> int:
        """A game takes seconds, so a shard holds only a few."""
        return 2 * min(max(new_games // 2000, 1), 8)


@dataclass(frozen=True, kw_only=True)
class NetPlayer(Player):
    NAME = "net"
    REPEATS = False  # a net's outputs can vary with batching

    model: str = "MODEL"  # the net's location, or its hash when stored in a manifest
    top: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("top", self.moves, 1, _MAX_TOP)

    @property
    def moves(self) -> int:
        return GEN_TOP if self.top is None else self.top

    def native(self) -> core.Player:
        return core.OutsideNetPlayer(self.moves, self.endgame or 0)

    def looking_at_most(self, moves: int) -> Self:
        return replace(self, top=min(self.moves, moves))

    def usual_shard_games(self, new_games: int) -> int:
        """A game costs as much as 1,000 static ones, so a shard need only fill a net's batches."""
        return 8 * min(max(new_games // 128, 1), 64)


@dataclass(frozen=True, kw_only=True)
class NativeNetPlayer(NetPlayer):
    """Users write it as any other net. It is told apart by the name of its model."""

    REPEATS = True

    net: NativeNet | None = None  # set once the model has been opened

    def __str__(self) -> str:
        return str(NetPlayer(model=self.model, top=self.top, endgame=self.endgame))

    def native(self) -> core.Player:
        assert self.net is not None
        return core.NativeNetPlayer(self.net.native, self.moves, self.endgame or 0)

    def usual_shard_games(self, new_games: int) -> int:
        return Player.usual_shard_games(self, new_games)


PLAYERS: tuple[type[Player], ...] = (HastyPlayer, SoftmaxPlayer, SimPlayer, NetPlayer)


def is_native(model: str) -> bool:
    model = model.lower()
    return model == STARTER or model.endswith(NATIVE_SUFFIX) or model.startswith(NATIVE_HASH_PREFIX)


def read_player(text: str) -> Player:
    player = parse_player(text, PLAYERS)
    if isinstance(player, NetPlayer) and is_native(player.model):
        return NativeNetPlayer(**vars(player))
    return player
