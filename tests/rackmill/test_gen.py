"""Datasets as `gen` makes, resumes and extends them, without Ray."""

import json
import os
import shutil
import signal
import sys

import numpy as np
import pytest

import rackmill
from engine.native import BUILD
from engine.scrabble.words.lexicon import BUILTIN_FOLDER
from rackmill.scrabble.game import SCRABBLE
from tests.support.helpers import refusal, rows_of, run, snapshot, start, wait_until


def shard_names(dataset):
    return sorted(path.name for path in (dataset / "games").glob("*.parquet"))


@pytest.mark.parametrize(
    "options", [("--workers", 1), ("--workers", 2, "--shard-games", 7), ("--shard-games", "1k")]
)
def test_rows_depend_on_the_seed_alone(pristine_dataset, tmp_path, options):
    run("gen", "--games", 300, "--seed", 7, "--out", tmp_path / "d", "--local", *options)
    assert rows_of(tmp_path / "d") == rows_of(pristine_dataset)


def test_the_portable_build_plays_the_same_games(tmp_path):
    portable = {"RACKMILL_PORTABLE": "1"}
    which = "-c", "from engine.scrabble.native import core; print(core.__name__)"
    assert "portable" in run(*which, command=[sys.executable], env=portable).stdout
    run("gen", "--games", 1500, "--seed", 3, "--out", tmp_path / "slow", "--local", env=portable)
    rackmill.generate(tmp_path / BUILD, 1500, seed=3, local=True)
    assert rows_of(tmp_path / "slow") == rows_of(tmp_path / BUILD)


def test_extending_after_labelling_only_adds_files(pristine_dataset, tmp_path):
    path = tmp_path / "d"
    rackmill.generate(path, 130, seed=7, shard_games=100, local=True)
    rackmill.label(path, local=True)
    before = snapshot(path)
    assert rackmill.generate(path, 300, local=True).games == 300
    rackmill.label(path, local=True)
    assert before.items() <= snapshot(path).items()
    for folder in ("games", "labels/targets-one"):
        assert rows_of(path, folder) == rows_of(pristine_dataset, folder)
    assert rackmill.verify(path, local=True).ok


def test_asking_for_fewer_games_changes_nothing(dataset):
    before = snapshot(dataset)
    assert rackmill.generate(dataset, 50, local=True).games == 300
    assert snapshot(dataset) == before


def test_a_continued_dataset_keeps_its_own_lexicon_and_recipe(tmp_path, toy_options):
    own = {role: shutil.copy(path, tmp_path) for role, path in toy_options.items()}
    own["leaves"] = toy_options["lexicon"].with_suffix(".klv2")
    recipe = {"seed": 5, "player": "softmax:top=9", "opponent": "hasty", "endgame_plies": 0}
    rackmill.generate(tmp_path / "whole", 40, local=True, **own, **recipe)
    rackmill.generate(tmp_path / "parts", 15, local=True, **own, **recipe)
    (tmp_path / "small.kwg").unlink()
    assert (
        "lexicon small" in run("gen", "--games", 40, "--out", tmp_path / "parts", "--local").stderr
    )
    assert rows_of(tmp_path / "parts") == rows_of(tmp_path / "whole")


def test_runs_without_a_seed_share_no_game_or_id(tmp_path):
    for name in "ab":
        rackmill.generate(tmp_path / name, 50, local=True)
    first, second = rows_of(tmp_path / "a"), rows_of(tmp_path / "b")
    assert not set(first["game_id"].to_pylist()) & set(second["game_id"].to_pylist())
    assert not any(racks in second["rack"].to_pylist() for racks in first["rack"].to_pylist())


def test_two_runs_at_once_with_other_counts_never_overlap(pristine_dataset, tmp_path):
    path = tmp_path / "d"
    common = "--seed", 7, "--out", path, "--local"
    runs = [start("gen", "--games", n, "--shard-games", n // 4, *common) for n in (130, 300, 210)]
    for process in runs:
        assert process.wait() == 0, process.stderr.read()
    assert rows_of(path) == rows_of(pristine_dataset)


def test_ctrl_c_keeps_finished_shards_and_a_smaller_goal_completes_the_dataset(tmp_path):
    path = tmp_path / "d"
    options = "--games", "50k", "--shard-games", 100, "--out", path, "--local"
    # A test run in the background inherits an ignored SIGINT.
    process = start(
        "gen", *options, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_until(lambda: shard_names(path))
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert "this resumes it: rackmill gen" in process.stderr.read()
    rackmill.generate(path, rackmill.info(path).games + 300, local=True)
    assert rackmill.verify(path, local=True).ok


def test_a_game_takes_under_220_bytes(tmp_path):
    output = run(
        "gen", "--games", "2k", "--seed", 1, "--out", tmp_path / "d", "--local", "--json"
    ).stdout
    found = json.loads(output)
    assert found["bytes"] == sum(path.stat().st_size for path in (tmp_path / "d/games").iterdir())
    assert found["bytes"] / found["games"] <= 220


def peak_memory(*arguments):
    process = start(*arguments)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, process.stderr.read()
    return usage.ru_maxrss


@pytest.mark.slow
def test_memory_is_the_same_for_ten_times_the_games(tmp_path, toy, toy_options):
    _ = toy.tables
    files = "--lexicon", toy_options["lexicon"], "--tiles", toy_options["tiles"]
    common = "gen", *files, "--endgame-plies", 0, "--workers", 2, "--local"
    small, large = (
        peak_memory(*common, "--games", n, "--out", tmp_path / n) for n in ("6k", "60k")
    )
    assert large < 1.1 * small


def test_a_local_run_imports_no_ray(tmp_path):
    program = (
        "import sys, rackmill; rackmill.generate('d', 5, local=True);"
        "rackmill.label('d', local=True);"
        "assert rackmill.verify('d', local=True).ok and 'ray' not in sys.modules"
    )
    run("-c", program, command=[sys.executable], cwd=tmp_path)


def test_a_large_job_must_name_its_lexicon(dataset, tmp_path):
    for path in (tmp_path / "new", dataset):
        assert "--lexicon builtin" in refusal("gen", "--games", "1.1M", "--out", path)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seed": 8}, "seed 7, not 8"),
        ({"opening_plies": 0}, "opening-plies 2.0, not 0"),
        ({"endgame_plies": 3}, "endgame-plies 2, not 3"),
        ({"player": "softmax"}, "player hasty, not softmax"),
    ],
)
def test_another_recipe_is_refused(dataset, options, cause):
    before = snapshot(dataset)
    with pytest.raises(rackmill.RackmillError, match=cause):
        rackmill.generate(dataset, 400, local=True, **options)
    assert snapshot(dataset) == before


def test_a_lexicon_is_known_by_its_words_and_not_its_name(dataset, tmp_path, toy_options):
    with pytest.raises(rackmill.RackmillError, match=r"lexicon builtin\.kwg, not small\.kwg"):
        rackmill.generate(dataset, 400, local=True, **toy_options)
    padded = tmp_path / "renamed.kwg"
    padded.write_bytes((BUILTIN_FOLDER / "builtin.kwg").read_bytes() + b"\0\0\x40\0")
    leaves = BUILTIN_FOLDER / "builtin.klv2"
    assert rackmill.generate(dataset, 310, lexicon=padded, leaves=leaves, local=True).games == 310


def test_another_engine_may_read_a_dataset_but_not_extend_it(dataset, monkeypatch):
    monkeypatch.setitem(vars(SCRABBLE), "engine_version", 99)
    with pytest.raises(rackmill.RackmillError, match="plays other games"):
        rackmill.generate(dataset, 400, local=True)
    result = rackmill.verify(dataset, local=True)
    assert (result.ok, result.games, result.regenerated) == (True, 300, 0)


def test_a_run_that_died_before_copying_its_assets_resumes(dataset, pristine_dataset):
    for folder in ("assets", "requests", "games", "labels"):
        shutil.rmtree(dataset / folder)
    rackmill.generate(dataset, 300, local=True)
    assert rows_of(dataset) == rows_of(pristine_dataset)


def test_a_missing_asset_names_the_option_that_restores_it(tmp_path, toy_options):
    rackmill.generate(tmp_path / "d", 5, local=True, **toy_options)
    (tmp_path / "d/assets/small.kwg").unlink()
    with pytest.raises(rackmill.RackmillError, match=r"add --lexicon small\.kwg"):
        rackmill.generate(tmp_path / "d", 9, local=True)
    assert rackmill.generate(tmp_path / "d", 9, local=True, **toy_options).games == 9


def test_lost_requests_are_named_and_not_written_over(dataset):
    shutil.rmtree(dataset / "requests")
    with pytest.raises(rackmill.RackmillError, match=r"requests/ lays out; .* --repair"):
        rackmill.generate(dataset, 400, local=True)
    assert list(rackmill.verify(dataset, local=True).problems) == ["requests"]


def test_only_whole_numbers_reach_the_manifest(tmp_path):
    with pytest.raises(rackmill.RackmillError, match="endgame_plies must be a valid integer"):
        rackmill.generate(tmp_path / "d", 5, endgame_plies=2.0, local=True)
    assert rackmill.generate(tmp_path / "d", np.int64(5), seed=np.int64(3), local=True).seed == 3
