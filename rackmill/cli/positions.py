"""The subcommands that look at single games and positions."""

import sys
from typing import Any

import click

from rackmill.cli.flags import flags, json_option
from rackmill.options import AnalyzeOptions, ShowOptions
from rackmill.printing import echo_json
from rackmill.registry import DEFAULT_GAME, for_game, game_of, games_with
from rackmill.scrabble.options import BotOptions


@click.command()
@flags(ShowOptions)
def show(**given: Any) -> None:
    """Show a game's board and moves. GAME is its number, counted from 0, or its game_id."""
    from schemas.dataset import Dataset

    options = ShowOptions.among(given)
    game = game_of(dataset := Dataset(options.dataset))
    game.views.show(dataset, for_game(game, options, given))


@click.command()
@flags(AnalyzeOptions)
@json_option
def analyze(as_json: bool, **given: Any) -> None:
    """Rank the moves of each position in FILE, or go through a game of Scrabble.

    FILE has one CGP or FEN a line, and - reads standard input. Or it is a GCG file, or with --game
    a dataset.
    """
    from rackmill.positions_file import PositionsFile

    options = AnalyzeOptions.among(given)
    file, games = PositionsFile(options.file), games_with("analyst")
    game = next((g for g in games if g.analyst.can_analyze(file, options.model)), DEFAULT_GAME)
    game.analyst.analyze(file, for_game(game, options, given), as_json)


@click.command()
@flags(BotOptions)
def bot(**given: Any) -> None:
    """Answer positions of Scrabble with PLAYER's moves, until standard input ends.

    Each line is a CGP, to which `lm 8D WORD;` adds the last move and `tmr 60000;` the milliseconds
    on the mover's clock. After a greeting, each gets one line of JSON.
    """
    from rackmill.scrabble.bot import Bot

    for answer in Bot(BotOptions.among(given)).answers(sys.stdin.buffer):
        echo_json(answer)
