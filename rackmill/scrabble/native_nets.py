"""Reads and writes a native net's weights as arrays, and writes its test vectors."""

import os
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError, explained
from engine.files import FilePath
from engine.scrabble.arena import PlaySettings, play_games
from engine.scrabble.native import core
from engine.scrabble.native_net import summarize_moves
from engine.scrabble.notation.cgp import format_cgp
from engine.scrabble.plain_summary.inputs import input_names
from engine.scrabble.plain_summary.words import Words
from engine.scrabble.players import NATIVE_SUFFIX, is_native
from engine.scrabble.position import Move, Situation
from engine.scrabble.replay import Turns
from engine.scrabble.rules import after_move
from engine.scrabble.search import Searcher
from engine.scrabble.words.lexicon import Lexicon
from rackmill.options import TorchModule
from rackmill.signatures import checks_types
from schemas.documents import encode_document
from schemas.scrabble.native_nets import NativeNetFile, named_arrays, net_of_arrays
from schemas.stores.locations import open_parent
from trainer.checkpoints import load_checkpoint
from trainer.scrabble.native.problem import NativeProblem
from workers.scrabble.lexicon_choice import choose_lexicon
from workers.scrabble.nets import open_net, read_native

_VECTORS_VERSION = 1
_VECTOR_GAMES = 6


@checks_types
def net_weights(net: FilePath) -> dict[str, NDArray[np.float32]]:
    """Return the arrays of a native net, or of its run: `0.weights`, `0.biases` and so on."""
    if is_native(place := os.fspath(net)):
        return named_arrays(read_native(place).net)
    checkpoint = load_checkpoint(place)
    if (kind := checkpoint.record.problem) != NativeProblem.name:
        raise InputError(f"{place} is a {kind} net; load_net gives its module")
    data, _ = NativeProblem().export(checkpoint, NATIVE_SUFFIX, byte_inputs=False)
    return named_arrays(NativeNetFile.decode(place, data).net)


@checks_types
def save_net(
    weights: Mapping[str, Any] | TorchModule,
    out: FilePath,
    *,
    lexicon: FilePath | None = None,
    leaves: FilePath | None = None,
    tiles: FilePath | None = None,
) -> str:
    """Write a native net that can play, and return its path.

    `weights` is arrays like those of `net_weights`, or `load_net`'s module of a native net.
    `lexicon` is the one that it was trained in, or its dataset. The default is the built-in one.
    """
    _check_suffix(out, NATIVE_SUFFIX)
    if isinstance(weights, Mapping):
        arrays = weights
    elif hasattr(weights, "to_native"):
        arrays = named_arrays(weights.to_native())
    else:
        raise InputError("weights must be a dict of arrays, or load_net's module of a native net")
    with explained("the weights cannot be saved"):
        native = net_of_arrays(arrays)
    words = choose_lexicon(lexicon, leaves, tiles)
    if not native.takes(letters := len(words.tiles.kinds) - 1):
        raise InputError(
            f"0.weights has {native.native.inputs()} rows, and {words.assets['tiles'].name} gives "
            f"{core.summary_size(letters, native.version)} inputs; pass the net's own lexicon"
        )
    folder, name = open_parent(out)
    folder.publish_new(name, NativeNetFile(native, {"assets": _assets_of(words)}).encode())
    return f"{folder.location}/{name}"


@checks_types
def export_vectors(
    net: FilePath,
    out: FilePath,
    *,
    lexicon: FilePath | None = None,
    leaves: FilePath | None = None,
    tiles: FilePath | None = None,
    any_lexicon: bool = False,
) -> int:
    """Write a native net's inputs and outputs for some moves, as JSON. Returns how many."""
    _check_suffix(out, ".json")
    if not is_native(place := os.fspath(net)):
        raise InputError(
            f"test vectors are for starter or a {NATIVE_SUFFIX} file, not {place}; export a "
            f"native run to NAME{NATIVE_SUFFIX} first"
        )
    words = choose_lexicon(lexicon, leaves, tiles, nets=[] if any_lexicon else [place])
    native = open_net(place, words, any_lexicon).native
    assert native is not None
    summarizer, width = core.Summarizer(words.tables), native.native.inputs()
    vectors = []
    for situation, move in _varied_turns(words):
        summaries, last = summarize_moves(summarizer, situation, [move]), situation.last_move
        win_chance, later_spread = _shortest(native.forecasts(summaries)[0])
        vectors.append(
            {
                "cgp": format_cgp(situation.as_seen_by_mover().position, words.tiles, words.name),
                "last_move": last and {"move": last.text, "score": last.score},
                "move": {"move": move.text, "score": move.score},
                "inputs": _shortest(summaries[0, :width]),
                "win_chance": win_chance,
                "later_spread": later_spread,
            }
        )
    fields = {
        "net": native.identity,
        "net_version": native.version,
        "assets": _assets_of(words),
        "names": input_names(Words(words.tiles.kinds, []))[:width],
        "vectors": vectors,
    }
    folder, name = open_parent(out)
    folder.publish_new(name, encode_document(_VECTORS_VERSION, fields))
    return len(vectors)


def _varied_turns(lexicon: Lexicon) -> Iterator[tuple[Situation, Move]]:
    """Plays seeded games until the bag is empty, with some passes, exchanges and poor plays."""
    deals = Turns(lexicon.tiles, play_games(lexicon, PlaySettings.hasty(1, 0, 0), 0, _VECTOR_GAMES))
    searcher = Searcher(lexicon)
    for game in range(_VECTOR_GAMES):
        situation = deals.situation(game, 0)
        for turn in count(game):
            moves = searcher.moves(situation.position)
            exchange = next((move for move in moves if move.text.startswith("exch")), moves[0])
            unusual = {2: moves[len(moves) // 2], 5: exchange, 6: Move("pass", 0), 9: moves[-1]}
            yield situation, (move := unusual.get(turn % 11, moves[0]))
            situation, is_over = after_move(lexicon.tiles, situation, move, 100 * game + turn)
            if is_over or not situation.position.bag:
                break


def _check_suffix(out: FilePath, suffix: str) -> None:
    if not os.fspath(out).endswith(suffix):
        raise InputError(f"out must end in {suffix}, unlike {out}")


def _assets_of(lexicon: Lexicon) -> dict[str, dict[str, str]]:
    identities = lexicon.identity.items()
    return {role: {"name": lexicon.assets[role].name, "identity": x} for role, x in identities}


def _shortest(numbers: NDArray[np.float32]) -> list[float]:
    """Returns the shortest decimals that read back as the same float32 numbers."""
    return [float(str(number)) for number in numbers]
