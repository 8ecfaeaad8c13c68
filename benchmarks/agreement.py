"""Compares the tuned move generator with the plain one, on every position of seeded games."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import click

from engine.scrabble.native import core
from engine.scrabble.words.lexicon_files import load_lexicon

_POSITIONS_A_CALL = 1000


@click.command(help=__doc__)
@click.option("--lexicon", default="builtin")
@click.option("--tiles")
@click.option("--positions", default=1_000_000)
@click.option("--threads", default=1)
def main(lexicon: str, tiles: str | None, positions: int, threads: int) -> None:
    compare = partial(
        core.count_disagreements, load_lexicon(lexicon, tiles=tiles).tables, _POSITIONS_A_CALL
    )
    differing = 0
    with ThreadPoolExecutor(threads) as pool:
        for calls, found in enumerate(pool.map(compare, range(positions // _POSITIONS_A_CALL)), 1):
            differing += found
            click.echo(f"\r{differing} of {calls * _POSITIONS_A_CALL:,} positions differ", nl=False)
    click.echo()
    raise SystemExit(differing > 0)


if __name__ == "__main__":
    main()
