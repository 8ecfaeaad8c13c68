"""The stream gives a shard's true rows or names the shard, whatever has been done to its file."""

import random
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import torch

import rackmill
from engine.errors import InputError, StorageError
from engine.scrabble.features import example_rows
from engine.scrabble.words.lexicon import Lexicon
from schemas.dataset import Dataset
from schemas.scrabble.games import GAMES
from trainer.problem import RowExtras
from trainer.scrabble.rows import TurnRowBuilder

SAMPLE = Path(__file__).parents[1] / "samples/imported-v1"


def first_batch(path):
    (batch,) = rackmill.Stream(path, batch_size=16, end_step=1, threads=1)
    return batch._present()


@pytest.mark.parametrize(
    "options", [{}, {"row_group_size": 3}, {"data_page_version": "2.0", "compression": "zstd"}]
)
def test_a_shard_that_another_writer_stored_gives_the_same_rows(tmp_path, options):
    path = Path(shutil.copytree(SAMPLE, tmp_path / "d"))
    expected = first_batch(path)
    for shard in (path / "games").iterdir():
        pq.write_table(pq.read_table(shard), shard, **options)
    assert all(torch.equal(found, expected[name]) for name, found in first_batch(path).items())


def test_a_shard_that_another_writer_reordered_is_refused(dataset):
    shard = min((dataset / "games").iterdir())
    pq.write_table(pq.read_table(shard).sort_by("first_score"), shard)
    with pytest.raises(rackmill.RackmillError, match=f"{shard.name} is damaged.*checksum"):
        first_batch(dataset)


def test_a_page_that_names_another_encoding_is_refused(dataset):
    """No CRC covers a page's header, and Arrow would read these scores as plain numbers."""
    shard = min((dataset / "games").iterdir())
    file, split_bytes = bytearray(shard.read_bytes()), b"\x15\x12"
    scores = pq.read_metadata(shard).row_group(0).column(list(GAMES.columns).index("score"))
    levels_encodings = b"\x15\x06\x15\x06"
    file[file.index(split_bytes + levels_encodings, scores.data_page_offset) + 1] = 0
    shard.write_bytes(file)
    with pytest.raises(rackmill.RackmillError, match=f"{shard.name} is damaged.*checksum"):
        first_batch(dataset)


@pytest.mark.parametrize("flips", [400, pytest.param(40_000, marks=pytest.mark.slow)])
def test_a_flipped_bit_is_named_or_changes_no_row(tmp_path, flips):
    path = Path(shutil.copytree(SAMPLE, tmp_path / "d"))
    opened = Dataset(path)
    lexicon, shard = Lexicon(opened.read_assets()), min(opened.shards())
    file = path / "games" / shard.file_name
    sound, choose, faults = file.read_bytes(), random.Random(1), []

    def rows():
        drawn = TurnRowBuilder(lexicon, RowExtras()).training_rows(opened, shard, 1, 0)
        found = example_rows(lexicon, [(drawn.examples, drawn.choices)])
        return [array.tobytes() for array in found.values()]

    expected = rows()
    for _ in range(flips):
        damaged = bytearray(sound)
        damaged[choose.randrange(len(sound))] ^= 1 << choose.randrange(8)
        file.write_bytes(damaged)
        try:
            assert rows() == expected
        except (StorageError, InputError) as error:
            faults.append(str(error))
    assert len(faults) > flips / 4
    assert all(shard.file_name in fault for fault in faults)
