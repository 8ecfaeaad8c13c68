"""Native nets in `match`, `gen`, `grade` and `analyze`, and their files."""

import json
import random
import shutil
import sys

import numpy as np
import pytest

import rackmill
from engine.scrabble.native_net import Layer, NativeNet
from engine.scrabble.words.lexicon import BUILTIN_FOLDER
from schemas.scrabble.native_nets import NativeNetFile
from tests.support import naive
from tests.support.helpers import (
    mutated,
    random_native_net,
    refusal,
    rows_of,
    run,
    write_native_net,
)

STARTER_FILE = BUILTIN_FOLDER / "starter.rmnet"


@pytest.fixture
def toy_net(toy, tmp_path):
    return write_native_net(tmp_path / "toy.rmnet", toy)


def test_the_starter_is_small_and_says_where_it_came_from(builtin):
    assert STARTER_FILE.stat().st_size < 1_000_000
    origin = NativeNetFile.decode("starter", STARTER_FILE.read_bytes()).origin
    assert {role: each["identity"] for role, each in origin["assets"].items()} == builtin.identity


def test_the_starter_beats_hastybot_in_words_that_it_never_saw(reference):
    options = {"lexicon": reference / "NWL18.kwg", "seed": 1, "local": True}
    result = rackmill.match("net:starter,top=16", "hasty", 1000, **options)
    assert result.win_rate - result.ci95 > 0.52


@pytest.mark.parametrize("player", ["net:{},top=4", "best:{},nodes=20"])
def test_jobs_that_began_with_an_earlier_starter_go_on_with_it(tmp_path, player):
    old, same = player.format("starter-1"), player.format("starter")
    options = {"seed": 1, "local": True}
    rackmill.generate(tmp_path / "whole", 6, player=old, **options)
    rackmill.generate(tmp_path / "games", 3, player=old, **options)
    rackmill.generate(tmp_path / "games", 6, player=same, **options)
    assert rows_of(tmp_path / "games") == rows_of(tmp_path / "whole")
    begun = rackmill.match(old, "hasty", 1, out=tmp_path / "match", **options)
    resumed = rackmill.match(same, "hasty", 2, out=tmp_path / "match", **options)
    assert (resumed.pairs, resumed.players) == (2, begun.players)
    assert rackmill.match(same, "hasty", 1, **options).players != begun.players


def test_a_match_of_the_starter_and_an_earlier_one_resumes(tmp_path):
    players, options = ("net:starter,top=2", "net:starter-1,top=2"), {"local": True}
    begun = rackmill.match(*players, 1, out=tmp_path, **options)
    assert rackmill.match(*players, 2, out=tmp_path, **options).players == begun.players


def test_the_starter_plays_without_torch_or_onnx_runtime():
    program = """
import sys
sys.modules.update(torch=None, onnxruntime=None, onnx=None, tritonclient=None)
import rackmill.cli
rackmill.cli.main()
"""
    job = "match", "net:Starter", "hasty", "--pairs", 5, "--local", "--json"
    result = json.loads(run("-c", program, *job, command=[sys.executable]).stdout)
    assert result["pairs"] == 5
    assert result["players"][0].startswith("net:native:")


@pytest.mark.parametrize("where", [["--local"], pytest.param([], marks=pytest.mark.slow)])
def test_games_are_the_same_on_both_builds_and_any_workers(toy_options, toy_net, tmp_path, where):
    files = "--lexicon", toy_options["lexicon"], "--tiles", toy_options["tiles"]
    job = "gen", "--games", 200, "--player", f"net:{toy_net}", "--seed", 3, *files, "--out"
    run(*job, tmp_path / "a", "--workers", 1, "--local")
    portable = {"RACKMILL_PORTABLE": "1"}
    run(*job, tmp_path / "b", "--workers", 2, "--shard-games", 7, *where, env=portable)
    assert rows_of(tmp_path / "a") == rows_of(tmp_path / "b")


def test_a_dataset_keeps_its_nets_and_so_resumes_verifies_and_repairs(
    toy, toy_options, toy_net, tmp_path
):
    rival = write_native_net(tmp_path / "rival.rmnet", toy, seed=1)
    options = {
        "player": f"net:{toy_net}",
        "opponent": f"net:{rival},top=3",
        "seed": 1,
        "local": True,
    }
    whole, out = tmp_path / "whole", tmp_path / "parts"
    rackmill.generate(whole, 60, **options, **toy_options)
    assert len(list(whole.glob("games/*"))) == 1
    rackmill.generate(out, 40, shard_games=20, **options, **toy_options)
    with pytest.raises(rackmill.RackmillError, match=r"toy\.rmnet \(\w{8}\),top=16, not .*rival"):
        rackmill.generate(out, 60, player=f"net:{rival}", local=True)
    toy_net.unlink()
    rival.unlink()
    rackmill.generate(out, 60, local=True)
    min(out.glob("games/*")).write_bytes(b"ruined")
    checked = rackmill.verify(out, sample=1, repair=True, local=True)
    assert (checked.ok, checked.regenerated) == (True, 60)
    assert rows_of(out) == rows_of(whole)

    (out / "assets/nets/player.rmnet").write_bytes(b"ruined")
    assert list(rackmill.verify(out, local=True).problems) == ["assets/nets/player.rmnet"]
    (out / "assets/nets/player.rmnet").unlink()
    assert "repeat the command" in str(rackmill.verify(out, local=True).problems)
    write_native_net(toy_net, toy)
    rackmill.generate(out, 60, player=f"net:{toy_net}", local=True)
    assert rackmill.verify(out, local=True).ok


def test_analyze_and_grade_make_the_players_choice(toy_options, toy_net, tmp_path):
    out, player = tmp_path / "games", f"net:{toy_net},top=50"
    plies = {"opening_plies": 0, "endgame_plies": 0}
    rackmill.generate(out, 30, player=player, seed=1, local=True, **plies, **toy_options)
    analyzer, ranks = rackmill.Analyzer.of_dataset(out, model=toy_net), []
    for number, game in enumerate(rows_of(out)[:3].to_pylist()):
        for turn, move in enumerate(naive.moves_of(game)):
            best = analyzer.analyze_turn(out, number, turn).moves[0]
            assert best.move == move
            ranks += [best.static_rank] * (best.net_value is not None)
    assert min(ranks) == 1 < max(ranks)

    rackmill.sim(out, 30, plies=1, iterations=4, seed=1, local=True)
    static, only_best, free = (
        rackmill.grade(spec, out, local=True)["all"]
        for spec in ("hasty", f"net:{toy_net},top=1", player)
    )
    assert static == only_best != free


def test_a_net_for_other_tiles_is_refused(toy_options, reference):
    job = "match", "net:starter", "hasty", "--pairs", 1, "--local"
    files = "--lexicon", toy_options["lexicon"], "--tiles", toy_options["tiles"]
    assert "which has another alphabet" in refusal(*job, *files, "--any-lexicon")
    french = {"lexicon": reference / "FRA20.kwg", "local": True}
    with pytest.raises(rackmill.RackmillError, match=r"tiles english\.csv, not this french\.csv"):
        rackmill.match("net:starter", "hasty", 1, **french)
    assert rackmill.match("net:starter", "hasty", 1, any_lexicon=True, **french).pairs == 1


def test_a_damaged_file_is_refused_or_gives_the_same_net(toy_net):
    sound, rng, refused = toy_net.read_bytes(), random.Random(1), 0
    original = NativeNetFile.decode("net", sound)
    for attempt in range(200):
        # Half of the damage goes to the header, which is a small part of the file.
        end = 900 if attempt % 2 else len(sound)
        try:
            read = NativeNetFile.decode("net", mutated(sound[:end], rng) + sound[end:])
        except rackmill.RackmillError:
            refused += 1
        else:
            assert (read.net.identity, read.origin) == (original.net.identity, original.origin)
    assert refused > 150


def test_the_command_names_a_cut_file(tmp_path):
    cut = shutil.copy(STARTER_FILE, tmp_path / "cut.rmnet")
    cut.write_bytes(cut.read_bytes()[:-4])
    job = "match", f"net:{cut}", "hasty", "--pairs", 1, "--local"
    assert "cut.rmnet is damaged, or is not a native net" in refusal(*job)


@pytest.mark.parametrize(
    "change",
    [
        lambda layers: layers[:-1],
        lambda layers: [layers[0], layers[2]],
        lambda layers: [*layers[:2], Layer(layers[2].weights * np.nan, layers[2].biases)],
        lambda layers: [Layer(*(array.astype(np.float64) for array in each)) for each in layers],
    ],
)
def test_unusable_weights_are_refused_despite_their_checksum(toy, toy_net, change):
    origin = NativeNetFile.decode("net", toy_net.read_bytes()).origin
    data = NativeNetFile(NativeNet(change(random_native_net(toy).layers)), origin).encode()
    with pytest.raises(rackmill.RackmillError, match="is damaged"):
        NativeNetFile.decode("net", data)


def test_a_later_format_asks_for_an_upgrade(toy, toy_options, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(NativeNet, "version", 99)
        later = write_native_net(tmp_path / "later.rmnet", toy)
    with pytest.raises(rackmill.RackmillError, match="upgrade Rackmill"):
        rackmill.match(f"net:{later}", "hasty", 1, local=True, **toy_options)
