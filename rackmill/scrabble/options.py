"""The options of the jobs that only Scrabble has, and those that it adds to the others."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Literal

from cluster.placement import Where
from engine.errors import InputError
from engine.files import FilePath
from engine.options import REQUIRED, Options, argument, count, flag_of, option, seed_option
from labelers.scrabble.filters import Filters
from rackmill.options import (
    AnalyzeOptions,
    DoctorOptions,
    ExportGamesOptions,
    GenOptions,
    GradeOptions,
    ImportOptions,
    MatchOptions,
    NetOptions,
    PriceOptions,
    RecipeOptions,
    ShowOptions,
    Verbosity,
)

MAX_POSITIONS = 100_000_000
_MAX_SECONDS = 3600
TURN_CHOICES = ("one", "all")
# The options of `analyze`'s default search. Then its other searches, and the options of each.
_BEST_OPTIONS = ("nodes", "seconds", "seed", "workers")
_SEARCHES = {
    "static": (),
    "sim_plies": ("iterations", "seed", "opponent_racks", "win_table", "workers", "model_use"),
    "pre_endgame": ("iterations", "seed", "opponent_racks", "nodes", "workers"),
    "solve": ("nodes",),
}


class TileOptions(Options):
    tiles: FilePath | None = option(
        "A tile set, such as french. Default: the lexicon's, or English.", metavar="NAME|FILE"
    )


class LexiconOptions(TileOptions):
    lexicon: FilePath | None = option(
        "A fetched name, a KWG, a word list or a dataset. Default: that of --out or of the net, "
        "or else builtin.",
        metavar="NAME|FILE",
    )
    leaves: FilePath | None = option(
        "Leave values, as KLV2 or CSV. Default: the lexicon's.", metavar="FILE"
    )


class ForeignNetOptions(Options):
    any_lexicon: bool = option(
        "Allow a net that was trained with other words, leaves or tiles.", False
    )


class LabelOptions(Where, Verbosity, kw_only=False):
    dataset: FilePath = argument()
    _: KW_ONLY
    turns: Literal["one", "all"] | None = option(
        "Targets for one drawn turn a game (default), or all that can be trained on.",
        choices=TURN_CHOICES,
    )
    table: Literal["targets", "turns"] = option(
        "The training targets (default), or a row for every turn, for SQL.",
        "targets",
        choices=("targets", "turns"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.table == "turns" and self.turns:
            raise InputError("--table turns has a row for every turn; leave out --turns")


class RackOptions(Options):
    opponent_racks: str | None = option(
        "Infer what they kept from their last move (default), draw all their tiles, or keep those "
        "that they really kept.",
        choices=("inferred", "uniform", "leave"),
    )


class RolloutOptions(RackOptions):
    plies: int | None = count("Played after the candidate. Default: 5; for a bench or thin, 2.")
    candidates: int | None = count(
        "The best moves, by static equity or the net. Default: 50; for a bench, 6. Thin labels "
        "sample 8."
    )
    iterations: int | None = count(
        "The most that a candidate gets. Default: 2000; for a bench, 32; thin, 6."
    )


class ModelUseOptions(Options):
    model_use: str | None = option(
        "The net picks the candidates; also judges where rollouts stop (a native net's default); "
        "or also plays in them.",
        choices=("candidates", "judge", "play"),
    )


class SimModelOptions(ModelUseOptions, ForeignNetOptions):
    model: FilePath | None = option(
        "Search with this net: starter, a file, or triton://HOST:PORT/NAME.", metavar="MODEL"
    )


class WinTableOptions(Options):
    win_table: FilePath | None = option(
        "Win chances, in Macondo's format. Default: built in.", metavar="FILE"
    )


class SimOptions(
    RolloutOptions,
    SimModelOptions,
    NetOptions,
    Filters,
    WinTableOptions,
    LexiconOptions,
    Where,
    Verbosity,
    kw_only=False,
):
    source: FilePath = argument("DATASET|CGP_FILE")
    positions: int | None = count(
        "How many labels there should be. For a file, default: all.",
        most=MAX_POSITIONS,
    )
    _: KW_ONLY
    name: str | None = option(
        "A dataset's labels go in labels/NAME. Default: sim, bench or thin.", in_recipes=False
    )
    out: FilePath | None = option("Where the labels of a file of CGPs go.", metavar="FOLDER")
    seed: int | None = seed_option("Default: a fresh one, which the labels record.")


class PlanSimOptions(RolloutOptions, SimModelOptions, Filters, PriceOptions, kw_only=False):
    dataset: FilePath = argument()
    positions: int = count("How many labels to price.", REQUIRED, most=MAX_POSITIONS)
    _: KW_ONLY
    pilot_seconds: float = option("Default: 60.", 60)


class FitOptions(TileOptions, Where, Verbosity, kw_only=False):
    lexicon: FilePath = option("Its own leaves are not used.", REQUIRED, metavar="NAME|FILE")
    out: FilePath = option("The file to write.", REQUIRED, metavar="NAME.klv2")
    _: KW_ONLY
    rounds: int = count("Each tries every rack. Default: 8.", 8, most=1000)
    seed: int = seed_option("Default: 0.", 0)


class SearchOptions(RackOptions, WinTableOptions, ModelUseOptions):
    moves: Sequence[str] | None = option(
        "Also list this move, such as '8D QUIZ'. It may be repeated.",
        metavar="MOVE",
        is_repeated=True,
    )
    explain: bool = option(
        "With tiles in the bag, show the two turns that follow each of the top three.", False
    )
    static: bool = option("Do not search: rank by static equity, or by the --model.", False)
    solve: bool = option("Solve endgames exactly, and list a best move first.", False)
    pre_endgame: bool = option("With 1 to 7 in the bag, rank by the endgames that follow.", False)
    nodes: int | None = count(
        "The effort for a position. Default: 50k; with --solve no limit, and with --pre-endgame "
        "2000 for each endgame.",
        most=10**15,
    )
    seconds: float | None = option("The time for a position, in place of --nodes.")
    sim_plies: int | None = count("Simulate the listed moves to this depth, and rank by that.")
    iterations: int | None = count(
        "Deals for every move. Default: in a sim up to 2000, in a pre-endgame 100."
    )
    seed: int | None = seed_option("For the deals. Default: 0.")
    workers: int | None = count("Threads for the search. Default: all.")


class AnalysisOptions(SearchOptions):
    top: int | None = count("", 10)

    def __post_init__(self) -> None:
        super().__post_init__()
        asked = [name for name, value in self.given().items() if value is not False]
        if len(searches := [name for name in _SEARCHES if name in asked]) > 1:
            raise InputError(f"{' and '.join(map(flag_of, searches))} exclude each other; give one")
        for name in asked:
            takers = [search for search, taken in _SEARCHES.items() if name in taken]
            if name in (_SEARCHES[searches[0]] if searches else _BEST_OPTIONS):
                continue
            if name in _BEST_OPTIONS and searches:
                raise InputError(f"{flag_of(searches[0])} takes no {flag_of(name)}; leave one out")
            if takers:
                raise InputError(f"{flag_of(name)} needs {' or '.join(map(flag_of, takers))}")
        _check_budget(self.nodes, self.seconds)

    @property
    def search(self) -> str | None:
        """The name of the option that chooses a search, if one is given."""
        return next((name for name in _SEARCHES if getattr(self, name)), None)


def _check_budget(nodes: int | None, seconds: float | None) -> None:
    if seconds is not None:
        if not 0 < seconds <= _MAX_SECONDS:
            raise InputError(f"--seconds must be above 0 and at most {_MAX_SECONDS}, not {seconds}")
        if nodes:
            raise InputError("--nodes and --seconds exclude each other; give one")


class PositionAnalysis(AnalysisOptions, kw_only=False):
    cgp: str = argument()


class TurnAnalysis(AnalysisOptions, kw_only=False):
    dataset: FilePath = argument()
    game: int = argument()
    turn: int = argument()


class GameAnalysis(Options, kw_only=False):
    source: FilePath = argument()
    game: int = argument(default=0)
    _: KW_ONLY
    top: int | None = count("", 10)
    sim_plies: int | None = count("")
    iterations: int | None = count("")
    nodes: int | None = count("", most=10**15)
    seconds: float | None = option("")
    seed: int | None = seed_option("")
    workers: int | None = count("")

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_budget(self.nodes, self.seconds)


class BotOptions(LexiconOptions, ForeignNetOptions, kw_only=False):
    player: str = argument()
    _: KW_ONLY
    workers: int | None = count("Threads for a search. Default: all.", most=1024)


class ScrabbleGen(GenOptions, LexiconOptions, ForeignNetOptions):
    opening_plies: float | None = option("The mean number sampled. Default: 2.", metavar="PLIES")
    endgame_plies: int | None = option("Search depth; 0 for none. Default: 2.")


class ScrabbleMatch(MatchOptions, LexiconOptions, ForeignNetOptions):
    opening_plies: float | None = option("The mean number sampled. Default: 0.", metavar="PLIES")
    endgame_plies: int | None = option("Search depth. Default: 0.")
    opponent_leaves: FilePath | None = option(
        "Default: the same as the player's.", metavar="FILE", in_recipes=False
    )
    deluck: bool = option("Also give the win rate with the luck of the draws taken out.", False)
    judge: FilePath | None = option(
        "What values the racks for --deluck: starter (default), a native net's file, or table.",
        metavar="NET",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.judge is not None and not self.deluck:
            raise InputError("--judge needs --deluck")


class ScrabbleImport(ImportOptions, LexiconOptions):
    for_analysis: bool = option(
        "Also keep GCG games that are unfinished or have phonies. Nothing can train on them.",
        False,
        in_recipes=False,
    )


class ScrabbleGrading(GradeOptions, ForeignNetOptions): ...


class ScrabbleExport(ExportGamesOptions):
    gcg: bool = option("Write the games as GCG files, into the folder --out.", False)


class VectorOptions(LexiconOptions, ForeignNetOptions): ...


class ScrabbleShow(ShowOptions):
    gcg: bool = option("Print the game as GCG.", False)
    cgp: bool = option("Print a CGP for each turn, or for --turn alone.", False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gcg and (self.cgp or self.turn is not None):
            raise InputError("--gcg prints the whole game; drop --cgp and --turn")


class ScrabbleAnalyze(AnalyzeOptions, SearchOptions, LexiconOptions, ForeignNetOptions):
    game: int | None = option("FILE is a dataset or a GCG file, and this is one of its games.")
    turn: int | None = option("One turn of that game, counted from 0.")
    out: str | None = option("Also write a whole game's analysis as a page.", metavar="NAME.html")


class ScrabbleDoctor(DoctorOptions, LexiconOptions): ...


class ScrabbleRecipe(RecipeOptions, LexiconOptions): ...


JOB_OPTIONS = (
    *(ScrabbleGen, ScrabbleMatch, ScrabbleImport, ScrabbleGrading, ScrabbleExport),
    *(ScrabbleShow, ScrabbleAnalyze, ScrabbleDoctor, ScrabbleRecipe),
)
