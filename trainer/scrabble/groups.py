"""Turns sim labels into groups of candidates, for a transformer to rank."""

import numpy as np
import pyarrow as pa
import torch

from engine.hashing import mixed_key, shuffled_order
from engine.scrabble.features import candidate_features
from engine.scrabble.sim import labelled_moves
from engine.scrabble.words.lexicon import Lexicon
from schemas.scrabble.sims import SimFolder
from trainer.scrabble.label_stream import LabelStream
from trainer.scrabble.ranking import Candidates
from trainer.stream.mix import Mix

GROUP_SIZE = 16  # half are the sim's best candidates, and half are drawn from the rest
_ROWS_A_GROUP = 64  # so groups add a quarter to a step's rows


def group_stream(
    folder: SimFolder, positions: int, seed: int, batch_size: int, mix: Mix
) -> LabelStream:
    lexicon, a_step = Lexicon(folder.read_assets()), max(batch_size // _ROWS_A_GROUP, 1)

    def build(labels: pa.Table, key: int | None) -> Candidates:
        # Weighted so that its sum over a step is on the scale of the other heads' sums over rows.
        weight = 1 if key is None else batch_size / a_step
        return _groups_of(lexicon, labels, key or 0, weight)

    return LabelStream(folder, positions, seed, mix, a_step, build, held_out_per_row=1 / GROUP_SIZE)


def _groups_of(lexicon: Lexicon, labels: pa.Table, key: int, weight: float) -> Candidates:
    shape = len(labels), GROUP_SIZE
    figures = {name: np.zeros(shape, np.float32) for name in ("win", "win_se")}
    real, asked = np.zeros(shape, np.bool_), []
    for row, label in enumerate(labels.to_pylist()):
        situation, moves = labelled_moves(lexicon.tiles, label)
        best, rest = np.split(np.arange(len(moves)), [GROUP_SIZE // 2])
        rest = rest[shuffled_order(mixed_key(key, label["position"]), rest)]
        chosen = np.resize(np.concatenate([best, rest]), GROUP_SIZE)
        real[row, : len(moves)] = True
        for name, array in figures.items():
            array[row] = 100 * np.array(label[name])[chosen]
        asked.append((situation, [moves[index] for index in chosen]))
    features = candidate_features(lexicon, asked)._asdict()
    arrays = {name: rows.reshape(*shape, *rows.shape[1:]) for name, rows in features.items()}
    arrays |= figures | {"real": real, "weight": np.full(len(labels), weight, np.float32)}
    return Candidates(**{name: torch.from_numpy(array) for name, array in arrays.items()})
