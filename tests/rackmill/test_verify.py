import json
import shutil

import pyarrow as pa
import pytest

import rackmill
from engine.errors import StorageError
from engine.scrabble.replay import find_faults
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.scrabble.games import GAMES
from schemas.scrabble.targets import TARGETS
from tests.support.helpers import run

SHARD = Shard(100, 199)
GAME_FILE = f"games/{SHARD.file_name}"
LABEL_FILE = f"labels/targets-one/{SHARD.file_name}"


def problems(dataset, **options):
    return rackmill.verify(dataset, local=True, **options).problems


def rewrite_games(path, change):
    """Publishes changed games with a sound checksum, as a faulty worker would."""
    dataset = Dataset(path)
    games = dataset.read_games(GAMES, SHARD).rows.to_pylist()
    change(games)
    (path / GAME_FILE).unlink()
    dataset.write_games(GAMES, SHARD, pa.Table.from_pylist(games, GAMES.schema))


def test_a_sound_dataset_passes(dataset):
    report = json.loads(run("verify", dataset, "--local", "--json", "--sample", 0.1).stdout)
    assert report == {"ok": True, "games": 300, "regenerated": 30, "problems": {}, "repairs": {}}


def test_each_bad_shard_is_named(dataset):
    first, second, third = sorted((dataset / "games").iterdir())
    first.write_bytes(first.read_bytes()[:-100])
    second.write_bytes(second.read_bytes().replace(b"\x28\xb5\x2f\xfd", b"\0\0\0\0", 1))
    third.unlink()
    output = run("verify", dataset, "--local", status=1).stdout
    for expected in (
        f"{first.name} is damaged",
        f"{second.name} is damaged",
        f"{third.name} is missing",
    ):
        assert expected in output


def test_no_flipped_byte_changes_the_rows_unnoticed(dataset):
    data = (dataset / GAME_FILE).read_bytes()
    opened = Dataset(dataset)
    original, noticed = opened.read_games(GAMES, SHARD).rows, 0
    for offset in range(0, len(data), 23):
        (dataset / GAME_FILE).write_bytes(
            data[:offset] + bytes([data[offset] ^ 4]) + data[offset + 1 :]
        )
        try:
            assert opened.read_games(GAMES, SHARD).rows == original
        except StorageError:
            noticed += 1
    assert noticed > 0.9 * len(data) / 23


def set_turn(column, turn, change):
    def apply(game):
        game[column][turn] = change(game[column][turn])

    return apply


def drop_last_turn(game):
    for column in ("rack", "kind", "place", "tiles", "score"):
        del game[column][-1]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (set_turn("score", 3, lambda score: score + 1), "turn 3: it scores"),
        (set_turn("tiles", 0, lambda tiles: tiles[1:] + tiles[0]), "is not a word"),
        (set_turn("tiles", 0, lambda _: "ZZ"), "not on the rack"),
        (set_turn("tiles", 0, lambda _: "A" * 8), "more than 7 tiles"),
        (set_turn("tiles", 0, lambda _: "A#"), "'#' is not in the tile set"),
        (set_turn("place", 0, lambda _: "1A"), "touches neither"),
        (set_turn("place", 0, lambda _: "8O"), "runs off the board"),
        (set_turn("place", 0, lambda _: "16A"), "not a square"),
        (set_turn("kind", 0, lambda _: "challenge"), "do not suit its kind"),
        (set_turn("rack", 2, lambda rack: rack[:-1]), "rack does not follow"),
        (set_turn("rack", 1, lambda _: "ZZZZZZZ"), "no Z to draw"),
        (lambda game: game.update(first_score=game["first_score"] + 2), "final scores should be"),
        (drop_last_turn, "stops before the game is over"),
    ],
)
def test_replay_finds_each_kind_of_fault(pristine_dataset, builtin, change, fault):
    games = Dataset(pristine_dataset).read_games(GAMES, SHARD).rows.to_pylist()
    change(games[5])
    faults = find_faults(builtin, pa.Table.from_pylist(games, GAMES.schema))
    assert list(faults) == [5]
    assert fault in faults[5]


def test_a_wrong_score_under_a_sound_checksum_is_found(dataset):
    rewrite_games(dataset, lambda games: set_turn("score", 3, lambda _: 999)(games[5]))
    assert "game 105, turn 3: it scores" in problems(dataset)[GAME_FILE]


def test_columns_that_do_not_line_up_are_found(dataset):
    rewrite_games(dataset, lambda games: games[5]["score"].pop())
    assert "do not line up" in problems(dataset)[GAME_FILE]


def test_legal_games_that_the_seed_does_not_give_are_found(dataset):
    rewrite_games(dataset, lambda games: games[50].update(opening_plies=17))
    assert "differs from what the seed gives" in problems(dataset, sample=1)[GAME_FILE]
    assert problems(dataset, sample=0) == {LABEL_FILE: "describes other games"}


def test_wrong_labels_are_found(dataset):
    opened = Dataset(dataset)
    games = opened.read_games(GAMES, SHARD)
    labels = opened.read_labels("targets-one", SHARD, TARGETS, games).to_pylist()
    labels[9]["spread"] += 0.001
    (dataset / LABEL_FILE).unlink()
    wrong = pa.Table.from_pylist(labels, TARGETS.schema)
    opened.write_labels("targets-one", SHARD, TARGETS, wrong, games)
    assert list(problems(dataset)) == [LABEL_FILE]


def test_shards_from_elsewhere_are_found(dataset, tmp_path):
    rackmill.generate(tmp_path / "other", 200, shard_games=100, local=True)
    shutil.copy(tmp_path / "other" / GAME_FILE, dataset / GAME_FILE)
    shutil.copy(dataset / f"games/{Shard(0, 99).file_name}", dataset / "games/copy.parquet")
    assert problems(dataset) == {
        GAME_FILE: "belongs to another dataset",
        "games/copy.parquet": "matches none of this dataset's game shards",
    }


def test_a_damaged_asset_is_found(dataset):
    (dataset / "assets/builtin.klv2").write_bytes(b"")
    assert list(problems(dataset)) == ["assets/builtin.klv2"]
