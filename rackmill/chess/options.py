"""The options that chess adds to the jobs."""

from collections.abc import Sequence

from engine.errors import InputError
from engine.options import Options, count, option
from rackmill.options import (
    AnalyzeOptions,
    GenOptions,
    GradeOptions,
    ImportOptions,
    MatchOptions,
    ShowOptions,
)


class OpeningOptions(Options):
    opening_plies: float | None = option("Random plies. Default: 4.", metavar="PLIES")


class ChessGen(GenOptions, OpeningOptions): ...


class ChessMatch(MatchOptions, OpeningOptions): ...


class PgnFilters(Options):
    min_elo: int | None = count("Only games where both have this rating or more.", most=9999)
    max_elo: int | None = count("Or this rating or less.", most=9999)
    speeds: str | Sequence[str] | None = option(
        "Only these, such as blitz,rapid.", metavar="SPEED,...", is_repeated=True
    )
    event: str | None = option("Only those whose Event begins so, such as Rated.", metavar="TEXT")
    min_plies: int | None = count("Only of this length or more.", most=10**6)
    max_plies: int | None = count("Or this length or less.", most=10**6)


class ChessImport(ImportOptions, PgnFilters): ...


class ChessGrading(GradeOptions):
    positions: int | None = count("About how many. Default: 50k.", most=10**8)


class ChessShow(ShowOptions):
    pgn: bool = option("Print the game as PGN.", False)
    fen: bool = option("Print a FEN for each turn, or for --turn alone.", False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pgn and (self.fen or self.turn is not None):
            raise InputError("--pgn prints the whole game; drop --fen and --turn")


class ChessAnalyze(AnalyzeOptions):
    elo: int | None = option("The mover's rating. Default: 1500.")
    opponent_elo: int | None = option("Default: the same.")


JOB_OPTIONS = ChessGen, ChessMatch, ChessImport, ChessGrading, ChessShow, ChessAnalyze
