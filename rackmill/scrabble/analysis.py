"""`rackmill analyze`."""

import os
import warnings
from pathlib import Path

from engine.errors import InputError, PositionError, RackmillError
from engine.files import FilePath
from engine.scrabble.notation.cgp import check_lexicon_name, parse_cgp
from engine.scrabble.notation.last_move import parse_last_move
from engine.scrabble.position import Position, Situation
from engine.scrabble.sim import warn_if_clairvoyant
from engine.scrabble.words.lexicon import Lexicon
from rackmill.scrabble.analysis_results import Analysis, GameReview
from rackmill.scrabble.move_ranking import Ranker
from rackmill.scrabble.options import GameAnalysis, PositionAnalysis, TurnAnalysis
from rackmill.scrabble.reviewing import review_game
from rackmill.scrabble.stored_game import GameFinder, StoredGame, read_gcg_game
from rackmill.signatures import checks_types, method_takes
from schemas.scrabble.games import open_games
from workers.scrabble import positions
from workers.scrabble.lexicon_choice import choose_lexicon


class Analyzer:
    """Ranks the moves of positions in one lexicon. Use one on each thread."""

    @checks_types
    def __init__(
        self,
        *,
        lexicon: FilePath | None = None,
        leaves: FilePath | None = None,
        tiles: FilePath | None = None,
        model: FilePath | None = None,
        any_lexicon: bool = False,
    ) -> None:
        nets = [] if model is None or any_lexicon else [os.fspath(model)]
        self._use(choose_lexicon(lexicon, leaves, tiles, nets=nets), model, any_lexicon)
        self._lexicon_was_named = lexicon is not None

    @classmethod
    @checks_types
    def of_dataset(
        cls, dataset: FilePath, *, model: FilePath | None = None, any_lexicon: bool = False
    ) -> "Analyzer":
        """Make an analyzer for the lexicon that a dataset's games were played in."""
        analyzer = cls.__new__(cls)
        analyzer._use(Lexicon(open_games(dataset).read_assets()), model, any_lexicon)
        analyzer._lexicon_was_named = True
        return analyzer

    def _use(self, lexicon: Lexicon, model: FilePath | None, any_lexicon: bool) -> None:
        self._lexicon, self._ranker = lexicon, Ranker(lexicon, model, any_lexicon)
        self._games: GameFinder | None = None

    def __str__(self) -> str:
        return self._lexicon.describe()

    @method_takes(PositionAnalysis)
    def analyze(self, options: PositionAnalysis) -> Analysis:
        """List the `top` moves, best first, by the search of the player `best`.

        With `static`, or with `top=None` for every move, they are ranked by static equity. With a
        model and no budget, the move that it would play comes first, and the rest by its value.
        `sim_plies`, `pre_endgame` and `solve` choose other searches.
        """
        position, last_move = self._parse(options.cgp), None
        warn_if_clairvoyant(position, options.opponent_racks)
        try:
            last_move = parse_last_move(options.cgp, self._lexicon, position)
        except InputError as error:
            warnings.warn(f"{error}; it is left out", stacklevel=3)
        if self._ranker.has_model and position.bag and not last_move:
            warnings.warn(
                "a CGP without lm lacks the last move, so the net sees none", stacklevel=3
            )
        return self._ranker.analyze(options.cgp, Situation(position, last_move), options)

    @method_takes(TurnAnalysis)
    def analyze_turn(self, options: TurnAnalysis) -> Analysis:
        """Analyze a turn of a game, in a dataset or a GCG file, and mark the move played."""
        game, turn = self._game(options.dataset, options.game), options.turn
        return self._ranker.analyze(
            game.cgp(turn), game.situation(turn), options, game.played(turn)
        )

    @method_takes(GameAnalysis)
    def analyze_game(self, options: GameAnalysis) -> GameReview:
        """Compare each move of a game, in a dataset or a GCG file, with the best one."""
        return review_game(self._game(options.source, options.game), self._ranker, options)

    @checks_types
    def position(self, cgp: str) -> positions.Position:
        """Make a position, whose moves can be listed and played."""
        return positions.Position(self._lexicon, self._ranker.searcher, Situation(self._parse(cgp)))

    @checks_types
    def stored_position(self, dataset: FilePath, game: int, turn: int) -> positions.Position:
        """Make the position before a turn of a stored game."""
        situation = self._stored(dataset, game).situation(turn)
        return positions.Position(self._lexicon, self._ranker.searcher, situation)

    def _parse(self, cgp: str) -> Position:
        try:
            check_lexicon_name(cgp, self._lexicon.name, self._lexicon_was_named)
            return parse_cgp(cgp, self._lexicon.tiles)
        except InputError as error:
            raise PositionError(str(error)) from None

    def _stored(self, location: FilePath, game: int) -> StoredGame:
        dataset = open_games(location)
        if not (self._games and self._games.dataset.manifest == dataset.manifest):
            self._games = GameFinder(dataset)
        stored, entries = self._games.game(game), dataset.manifest.assets
        if any(entries[role].identity != ours for role, ours in self._lexicon.identity.items()):
            raise RackmillError(f"{location} has another lexicon; use Analyzer.of_dataset")
        return stored

    def _game(self, source: FilePath, game: int) -> StoredGame:
        if Path(source).is_file():
            return read_gcg_game(Path(source), game, self._lexicon, self._lexicon_was_named)
        return self._stored(source, game)
