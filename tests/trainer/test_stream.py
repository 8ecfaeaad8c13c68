import hashlib
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

import rackmill
from engine.scrabble.features import Features
from engine.scrabble.words.lexicon_files import load_lexicon
from labelers.holdout import count_training_games, is_held_out
from schemas.dataset import Dataset
from schemas.stores.folder_store import FolderStore
from tests.support import naive
from tests.support.helpers import rows_of, toy_files
from trainer.options import Tuning
from trainer.planning import RunRequest, open_run
from trainer.scrabble.transformer import TransformerProblem
from trainer.task import Task


def keys(batches):
    """The game, turn and transposition of each real row, in order."""
    return [
        tuple(row)
        for batch in batches
        for row in torch.stack([batch.game_id, batch.turn, batch.transposed], 1)[
            batch.weight > 0
        ].tolist()
    ]


def training_ids(dataset):
    ids = rows_of(dataset)["game_id"].to_numpy()
    return ids[~is_held_out(ids)].tolist()


def make(path, games, **options):
    options = {"seed": 3, "opening_plies": 0, "endgame_plies": 0, "shard_games": 37} | options
    rackmill.generate(path, games, local=True, **options)
    return path


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """Shards of 1, 37 and 200 games."""
    path = tmp_path_factory.mktemp("uneven") / "d"
    for games, shard_games in [(3, 1), (203, 200), (420, 37)]:
        make(path, games, shard_games=shard_games)
    return path


@pytest.mark.parametrize(("name", "rows"), [("builtin", 1200), ("small", 800), ("wide", 600)])
def test_rows_equal_the_naive_ones(tmp_path, name, rows):
    files = {} if name == "builtin" else toy_files(tmp_path, name)
    lexicon = load_lexicon(**files)
    path = make(tmp_path / "d", 200, opening_plies=2, **files)
    games = {game["game_id"]: game for game in rows_of(path).to_pylist()}
    rules, leave_values = naive.Rules(lexicon), naive.leave_values(lexicon)
    targets = {game_id: naive.targets(rules, game) for game_id, game in games.items()}
    (batch,) = rackmill.Stream(path, batch_size=rows, end_step=1)
    batch = batch[batch.weight > 0]
    boards, placements, cases = batch.board(torch.uint8).numpy(), batch.placements(), set()
    assert np.array_equal(boards, Features(batch.planes.numpy(), batch.scalars.numpy()).board())

    for row, (game_id, turn, transposed) in enumerate(keys([batch])):
        game, expected = games[game_id], targets[game_id][turn]
        planes, scalars = naive.features(rules, leave_values, game, turn)
        assert np.array_equal(boards[row], naive.transpose(planes) if transposed else planes)
        np.testing.assert_allclose(batch.scalars[row], scalars, atol=3e-5)
        assert batch.wdl[row] - 1 == expected["wdl"]
        for target in ("spread", "opp_bingo", "opp_score"):
            assert getattr(batch, target)[row].item() == pytest.approx(+expected[target], abs=1e-6)
        for index, target in enumerate(("opp_next", "self_next", "opp_win", "self_win")):
            squares = placements[row, index].reshape(15, 15)
            squares = squares.T if transposed else squares
            assert squares.flatten().nonzero().flatten().tolist() == expected[target]
        cases |= {game["kind"][turn], f"after {game['kind'][turn - 1]}", f"wdl {expected['wdl']}"}
        cases |= {"blank"} if game["tiles"][turn] != game["tiles"][turn].upper() else set()
        cases |= {"last"} if turn == max(targets[game_id]) else set()
        cases |= {"transposed"} if transposed else set()
    rare = {
        "builtin": {"wdl 0", "exchange"},
        "small": set(),
        "wide": {"exchange", "after exchange"},
    }
    assert cases >= {"blank", "last", "transposed"} | rare[name]


def test_each_pass_has_each_training_game_once_with_a_new_turn(uneven):
    stream = rackmill.Stream(uneven, batch_size=16)
    per_pass, batches, turns = int(stream.steps_per_pass), iter(stream), defaultdict(set)
    orders = []
    for _ in range(6):
        seen = keys(next(batches) for _ in range(per_pass))
        orders.append([game for game, *_ in seen])
        assert sorted(orders[-1]) == training_ids(uneven)
        assert 0.4 < np.mean([transposed for *_, transposed in seen]) < 0.6
        for game, turn, _ in seen:
            turns[game].add(turn)
    assert {len(drawn) for drawn in turns.values()} == {6}
    assert orders[0] != orders[1]
    (use,) = stream.uses(6 * per_pass)
    assert (use.games, use.fewest, use.mean, use.most) == (len(turns), 6, 6, 6)


def test_the_order_of_rows_is_that_of_stored_runs():
    sample = Path(__file__).parents[1] / "samples/dataset-v1"
    (batch,) = rackmill.Stream(sample, batch_size=64, seed=5, end_step=1)
    drawn = torch.stack([batch.game_id, batch.turn, batch.transposed]).numpy()
    assert hashlib.sha256(drawn.tobytes()).hexdigest()[:16] == "ac4990533dd66f2a"


def test_a_batch_mixes_shards(uneven):
    numbers = np.array(keys(rackmill.Stream(uneven, batch_size=64, end_step=1)))[:, 0]
    assert len(set((numbers - numbers.min()) // 37)) >= 8


def test_held_out_games_are_one_in_twenty_and_never_trained_on(uneven):
    held = rackmill.Stream(uneven, batch_size=16, seed=5).held_out(1000).game_id.tolist()
    assert len(held) in (20, 21, 22)
    assert sorted(held + training_ids(uneven)) == rows_of(uneven)["game_id"].to_pylist()
    ends = np.arange(1000, 1200)
    expected = [np.sum(~is_held_out(np.arange(993, end))) for end in ends]
    assert count_training_games([993], ends).tolist() == expected


@pytest.mark.parametrize(("ranks", "batch_size"), [(2, 48), (3, 50), (20, 64)])
def test_ranks_together_see_the_batches_of_one(uneven, ranks, batch_size):
    def stream(**options):
        return rackmill.Stream(uneven, batch_size=batch_size, end_step=20, seed=9, **options)

    shared = zip(*(list(stream(rank=rank, ranks=ranks)) for rank in range(ranks)), strict=True)
    for parts, whole in zip(shared, stream(), strict=True):
        for field, tensor in whole._present().items():
            assert torch.equal(torch.cat([getattr(part, field) for part in parts]), tensor)


def test_a_stream_resumes_at_any_step_and_follows_its_seed(uneven):
    whole = list(rackmill.Stream(uneven, batch_size=48, end_step=30, seed=1, threads=1))
    resumed = rackmill.Stream(uneven, batch_size=48, end_step=30, seed=1, first_step=13, threads=4)
    assert keys(resumed) == keys(whole[13:])
    assert keys(rackmill.Stream(uneven, batch_size=48, end_step=1, seed=2)) != keys(whole[:1])


def test_a_data_loaders_workers_share_the_steps(uneven):
    stream = rackmill.Stream(uneven, batch_size=32, end_step=7)
    assert keys(DataLoader(stream, batch_size=None, num_workers=2)) == keys(stream)


def test_eight_ranks_read_about_one_dataset_a_pass(tmp_path, toy_options, monkeypatch):
    path = make(tmp_path / "d", 3000, shard_games=10, **toy_options)
    sizes, read = [], FolderStore.read

    def counted(store, name):
        data = read(store, name)
        sizes.append(len(data) * name.startswith("games/"))
        return data

    monkeypatch.setattr(FolderStore, "read", counted)
    steps = rackmill.Stream(path, batch_size=64).steps_per_pass - 1  # the last begins another pass
    for rank in range(8):
        list(rackmill.Stream(path, batch_size=64, end_step=steps, rank=rank, ranks=8))
    assert 0.95 < sum(sizes) / rackmill.info(path).bytes < 1.1

    stream = rackmill.Stream(path, batch_size=64, end_step=steps)
    sizes.clear()  # making it read the first shard, to check for a turn to learn from
    list(stream)
    assert np.count_nonzero(sizes) <= 300, "one rank reads no shard twice in a pass"


def test_datasets_mix_by_weight_or_else_by_size(uneven, tmp_path):
    small = make(tmp_path / "small", 100, seed=4)
    small_ids = set(training_ids(small))
    for sources, share in [
        ({uneven: 1, small: 1}, 0.5),
        ({uneven: 9, small: 1}, 0.1),
        ([uneven, small], 0.19),
    ]:
        stream = rackmill.Stream(sources, batch_size=32, end_step=60)
        counts = Counter(game for game, *_ in keys(stream))
        used = [counts[game] for game in small_ids]
        assert sum(used) / counts.total() == pytest.approx(share, abs=0.015)
        use = stream.uses(60)[1]
        assert (use.fewest, use.most) == (min(used), max(used))
        assert use.mean == pytest.approx(np.mean(used), abs=0.05)


def test_following_takes_in_new_shards_and_the_log_repeats_it(tmp_path, monkeypatch):
    monkeypatch.setattr("trainer.stream.loader._MAX_BATCHES_AHEAD", 1)
    path = make(tmp_path / "d", 74)
    options = {"batch_size": 16, "end_step": 60, "follow": True, "log": tmp_path / "log"}
    seen = []
    for step, batch in enumerate(rackmill.Stream(path, **options)):
        seen.append(batch)
        if step in (7, 25):
            make(path, 74 + 5 * step)
    assert {game for game, *_ in keys(seen)} == set(training_ids(path))
    assert max(Counter((game, turn) for game, turn, _ in keys(seen)).values()) == 1

    make(path, 500)
    again = (list(rackmill.Stream(path, first_step=3, rank=r, ranks=2, **options)) for r in (0, 1))
    assert keys(part for parts in zip(*again, strict=True) for part in parts) == keys(seen[3:])


def test_a_game_with_no_eligible_turn_is_padding(tmp_path, toy_options):
    path = make(tmp_path / "d", 100, opening_plies=20, **toy_options)
    (batch,) = rackmill.Stream(path, batch_size=96, end_step=1)
    padding = batch[batch.weight == 0]
    assert 10 < len(padding) < 90
    assert not padding.planes.any()
    assert not padding.placements().any()
    assert batch[batch.weight > 0].planes.flatten(1).any(dim=1).all()


def test_unusable_data_is_named(dataset, tmp_path, toy_options):
    def refused(sources, cause, **options):
        with pytest.raises(rackmill.RackmillError, match=cause):
            list(rackmill.Stream(sources, batch_size=32, end_step=20, **options))

    refused([dataset, make(tmp_path / "toy", 30, **toy_options)], "differ in their lexicon")
    refused([dataset, dataset], "the same games")
    refused({dataset: 0}, "weight must be above 0")
    rackmill.Stream(dataset, batch_size=32, log=tmp_path / "log")
    shard = max((dataset / "games").iterdir())
    data = shard.read_bytes()
    shard.write_bytes(data[:5000] + bytes([data[5000] ^ 1]) + data[5001:])
    refused(dataset, f"{shard.name} is damaged")
    shard.unlink()
    refused(dataset, "has lost shards", log=tmp_path / "log")
    shutil.rmtree(dataset / "games")
    refused(dataset, "no games to train on")


def test_an_unweighted_run_uses_every_game_once_a_pass(uneven, tmp_path):
    datasets = [Dataset(uneven), Dataset(make(tmp_path / "few", 5, seed=4))]
    options = {"preset": "tiny", "passes": 6, "batch_size": 16}
    record = open_run(tmp_path / "run", RunRequest(TransformerProblem(), datasets, options)).record
    task = Task(
        TransformerProblem(),
        tmp_path / "run",
        [each.location for each in datasets],
        None,
        record,
        Tuning(),
    )
    assert {(use.fewest, use.most) for use in task.mix().uses(record.plan.steps)} == {(6, 6)}
