"""How often the quick endgame names the outcome that a full 4-ply search names."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import click
import numpy as np

from engine.scrabble.arena import PlaySettings, play_games
from engine.scrabble.position import RACK_SIZE, Position
from engine.scrabble.replay import Turns, game_positions
from engine.scrabble.search import Searcher
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.lexicon_files import load_lexicon

CLOSE_SPREAD = 30
_BATCH_GAMES = 200


@dataclass(frozen=True)
class Agreement:
    quick_named: float  # judged by the value of the first turn's search
    quick_played: float  # judged by the result when both sides search to the end
    greedy: float  # judged by the result when both sides play as HastyBot


@dataclass(frozen=True)
class _Endgame:
    position: Position
    quick_spread: int  # the mover's, at the end of the game
    greedy_spread: int


def _close_endgames(lexicon: Lexicon, seed: int) -> Iterator[_Endgame]:
    """Yields close endgames. Until the bag empties, search makes no difference to a game."""
    for first in count(0, _BATCH_GAMES):
        quick, greedy = (
            play_games(lexicon, PlaySettings.hasty(seed, endgame_plies=plies), first, _BATCH_GAMES)
            for plies in (2, 0)
        )
        leads = [
            g["first_score"].to_numpy() - g["second_score"].to_numpy() for g in (quick, greedy)
        ]
        turns = Turns(lexicon.tiles, quick)
        for row, unseen in enumerate(np.split(turns.unseen, turns.offsets[1:-1])):
            turn = int(np.argmax(unseen <= RACK_SIZE))
            position = game_positions(lexicon.tiles, quick, row)[turn]
            if position.bag == 0 and abs(position.scores[0] - position.scores[1]) <= CLOSE_SPREAD:
                yield _Endgame(position, *(int(lead[row]) * (-1) ** turn for lead in leads))


def measure(lexicon: Lexicon, endgames: int, seed: int = 1) -> Agreement:
    searcher = Searcher(lexicon)
    agreed = []
    for endgame in islice(_close_endgames(lexicon, seed), endgames):
        position = endgame.position
        spread = position.scores[0] - position.scores[1]
        outcome = np.sign(spread + searcher.endgame_outcome(position, 4).value)
        named = spread + searcher.quick_endgame(position, 2).value
        agreed.append(np.sign([named, endgame.quick_spread, endgame.greedy_spread]) == outcome)
    return Agreement(*np.mean(agreed, axis=0).tolist())


@click.command(help=__doc__)
@click.option("--lexicon", default="builtin")
@click.option("--endgames", default=1000)
def main(lexicon: str, endgames: int) -> None:
    result = measure(load_lexicon(lexicon), endgames)
    click.echo(f"quick search, outcome named on the first turn  {result.quick_named:.1%}")
    click.echo(f"quick search, played to the end by both sides  {result.quick_played:.1%}")
    click.echo(f"greedy, played to the end by both sides        {result.greedy:.1%}")


if __name__ == "__main__":
    main()
