"""The most that one core can feed a net: self-play at top 16 with a free evaluator."""

import time

import click
import numpy as np

from engine.arena import Player, PlaySettings, play_games
from engine.features import Features, Judgement
from engine.lexicon_files import load_lexicon
from workers.players import GEN_TOP


@click.command(help=__doc__)
@click.option("--lexicon", default="builtin")
@click.option("--games", default=2048)
def main(lexicon: str, games: int) -> None:
    words, batches = load_lexicon(lexicon), []
    _ = words.tables

    def free(features: Features) -> Judgement:
        batches.append(len(features.scalars))
        return Judgement(*np.zeros((2, len(features.scalars)), np.float32))

    net = Player(has_net=True, top=GEN_TOP, endgame_plies=2)
    started = time.process_time()
    play_games(words, PlaySettings(1, (net, net), 2), 0, games, [free, free])
    seconds = time.process_time() - started
    click.echo(
        f"{3600 * games / seconds:,.0f} games a CPU-hour, {sum(batches) / seconds:,.0f} rows/s, "
        f"{sum(batches) / games:.0f} rows a game, {np.mean(batches):,.0f} rows a batch"
    )


if __name__ == "__main__":
    main()
