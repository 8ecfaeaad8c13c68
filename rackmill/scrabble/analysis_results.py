"""What `analyze` finds in a position, and in a whole game."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """The two turns after a move, as means over deals in which both sides play statically."""

    reply_score: float
    reply_bingo: float  # the chance of one
    next_score: float  # these two are of the mover's own next turn
    next_bingo: float
    reply_squares: dict[str, float]  # the reply's points, shared among its tiles; most first


@dataclass(frozen=True, kw_only=True)
class AnalyzedMove:
    move: str
    score: int
    equity: float
    # With a model: its outputs, and where static equity alone would rank the move, from 1.
    net_value: float | None = None
    net_spread: float | None = None
    static_rank: int | None = None
    # With `best` or a sim: its figures for the mover, each with one standard error.
    win: float | None = None
    win_se: float | None = None
    sim_equity: float | None = None
    sim_equity_se: float | None = None
    iterations: int | None = None
    # With a pre-endgame search: `win`, and `win_se` and `iterations` if the deals were sampled.
    # Otherwise it lists what the bag may hold, by the result.
    winning_draws: list[str] | None = None
    tying_draws: list[str] | None = None
    losing_draws: list[str] | None = None
    proved: bool | None = None  # of those results, or of `value`
    # With a model that has these heads: the reply's expected score, and its chance to be a bingo.
    opp_score: float | None = None
    opp_bingo: float | None = None
    value: int | None = None  # with the solver, for the best move and named ones
    explanation: Explanation | None = None  # with `explain`, for the best three and named moves
    played: bool | None = None  # True for the move that was played in a stored game


@dataclass(frozen=True, kw_only=True)
class Analysis:
    cgp: str
    moves: list[AnalyzedMove]  # best first
    method: str  # "best", "static", "net", "sim_plies", "pre_endgame" or "solve"
    value: int | None = None  # the mover's change in spread, if the endgame was solved
    proved: bool | None = None  # whether the solver finished within its nodes
    played: AnalyzedMove | None = None  # of a stored turn, whether or not it is among `moves`


@dataclass(frozen=True, kw_only=True)
class TurnReview:
    turn: int
    player: str
    cgp: str
    played: str
    score: int
    luck: float | None = None  # what the draw added to the mover's chance, if the record shows it
    # The rest is None if the record does not show the whole rack, or the tiles exchanged.
    best: str | None = None
    win: float | None = None  # the mover's chance after the move that was played
    win_lost: float | None = None  # how much higher it was after the best; a sim's may be negative
    spread_lost: int | None = None  # for a turn with an empty bag
    proved: bool | None = None  # if a solver judged the turn: whether both moves' values are exact
    played_explanation: Explanation | None = None  # while the bag has tiles
    best_explanation: Explanation | None = None  # if the best move is another


@dataclass(frozen=True, kw_only=True)
class GameReview:
    players: tuple[str, str]  # in the order that they moved
    final_scores: tuple[int, int]
    method: str
    turns: list[TurnReview]
    win_lost: tuple[float, float]  # each player's, over the game
    luck: tuple[float | None, float | None]  # each player's, if the record shows all their draws
