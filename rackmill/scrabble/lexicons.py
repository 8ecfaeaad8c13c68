"""`rackmill lexicon` and `rackmill leaves`."""

from functools import partial

from cluster.placement import Placement
from cluster.pool import Job
from cluster.runner import staying_connected
from engine.errors import InputError, RackmillError, TimeLimitError
from engine.files import Asset, FilePath
from engine.scrabble.words import downloads
from engine.scrabble.words.lexicon import Lexicon, read_graph
from engine.scrabble.words.lexicon_files import english_tiles, parse_tiles, read_words
from engine.scrabble.words.writers import Klv2Writer
from rackmill.jobs import run_units
from rackmill.progress import Tally, say
from rackmill.scrabble.options import FitOptions
from rackmill.signatures import checks_types, takes
from schemas.stores.locations import open_parent
from workers.scrabble.leave_fitting import LeaveFit, RackTrier


@checks_types
def build_lexicon(words: FilePath, out: FilePath, *, tiles: FilePath | None = None) -> int:
    """Write a word list as a KWG, and return its number of words."""
    store, name = open_parent(out)
    if not name.endswith(".kwg"):
        raise RackmillError(f"the word graph's name must end in .kwg, unlike {name}")
    graph = read_words(words, tiles)["lexicon"]
    count = read_graph(graph).words().count(0)
    store.publish_new(name, graph.data)
    return count


@checks_types
def list_words(lexicon: FilePath, *, tiles: FilePath | None = None) -> list[str]:
    """List a lexicon's words in the tile set's order, with multi-letter tiles in brackets."""
    assets = read_words(lexicon, tiles)
    codes, kinds = read_graph(assets["lexicon"]).words(), parse_tiles(assets.get("tiles")).kinds
    if max(codes, default=0) >= len(kinds):
        raise InputError(f"{assets['lexicon'].name} has more letters than the tiles; add --tiles")
    return codes.decode("latin-1").translate(["\n", *(k.name for k in kinds[1:])]).splitlines()


@checks_types
def fetch_lexicon(name: str, *, source: str | None = None) -> str:
    """Download a lexicon and its leaves into the cache, and return the word graph's path."""
    return str(downloads.fetch_lexicon(name, source))


@takes(FitOptions)
def fit_leaves(options: FitOptions) -> str:
    """Learn leave values from nothing, write them as KLV2, and return the file's path."""
    placement, progress = Placement.among(options), options.progress
    out, rounds, seed = options.out, options.rounds, options.seed
    store, name = open_parent(out)
    if not name.endswith(".klv2") or store.exists(name):
        raise RackmillError(f"--out must be a new file whose name ends in .klv2, unlike {out}")
    assets = {"tiles": english_tiles()} | read_words(options.lexicon, options.tiles)
    tile_set = parse_tiles(assets["tiles"])
    fit, writer = LeaveFit(tile_set, seed), Klv2Writer(tile_set)

    def with_values() -> dict[str, Asset]:
        return assets | {"leaves": Asset(name, writer.write(fit.values()))}

    say(f"leaves: {Lexicon(current := with_values()).describe()}, seed {seed}", progress)
    try:
        with staying_connected(placement):
            while fit.rounds < rounds:
                trials = fit.start_round()
                job = Job(
                    f"leaves, round {fit.rounds + 1} of {rounds}", partial(RackTrier, current)
                )
                tally = Tally("racks", sum(map(len, trials)))
                run_units(job, (trials, len(trials)), tally, placement, progress, fit.record)
                fit.end_round()
                current = with_values()
    except TimeLimitError:
        if not fit.rounds:
            raise TimeLimitError(
                "--max-hours ended the first round, so nothing is written"
            ) from None
        say(f"leaves: --max-hours leaves the values of round {fit.rounds}", progress)
    store.publish_new(name, current["leaves"].data)
    return f"{store.location}/{name}"
