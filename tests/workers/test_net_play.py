import hashlib
import json
import shutil

import numpy as np
import onnxruntime
import pytest

import rackmill
from engine.scrabble.arena import PlaySettings, play_games
from engine.scrabble.features import Judgement
from engine.scrabble.players import HastyPlayer, NetPlayer
from engine.scrabble.replay import find_faults, game_positions
from engine.scrabble.search import Searcher
from tests.support import naive
from tests.support.helpers import (
    actors_of,
    refusal,
    rows_of,
    run,
    start,
    stored_features,
    wait_until,
)
from tests.support.toy_nets import SCORE, sensible_net, write_net
from workers.scrabble.nets import open_net

NET = NetPlayer(top=16)


@pytest.fixture
def net(tmp_path):
    return sensible_net(tmp_path / "net.onnx")


def net_turns(lexicon, games, top=16):
    """Each turn of the first player's, with the moves that it could choose from."""
    searcher = Searcher(lexicon)
    for row, game in enumerate(games.to_pylist()):
        positions, moves = game_positions(lexicon.tiles, games, row), naive.moves_of(game)
        for turn in range(row % 2, len(moves), 2):
            yield row, turn, positions[turn], moves[turn], searcher.moves(positions[turn], top)


@pytest.mark.parametrize("name", ["builtin", "wide"])
def test_rows_in_play_are_the_streams_bit_for_bit(request, name):
    lexicon, shown = request.getfixturevalue(name), set()

    def at_random(features):
        rows = [
            planes.tobytes() + scalars.tobytes() for planes, scalars in zip(*features, strict=True)
        ]
        shown.update(rows)
        values = np.array([hashlib.sha256(row).digest()[0] / 300 for row in rows], np.float32)
        return Judgement(values, values)

    games = play_games(lexicon, PlaySettings(1, (NET, HastyPlayer()), 0), 0, 60, [at_random, None])
    assert find_faults(lexicon, games) == {}
    asked = [
        (row, turn)
        for row, turn, at, _, moves in net_turns(lexicon, games)
        if at.bag and moves[1:] and turn + 1 < len(games["score"][row])  # no last turn is drawn
    ]
    stored = stored_features(lexicon, games, asked)
    assert len(asked) > 200
    for planes, scalars in zip(*stored, strict=True):
        assert planes.tobytes() + scalars.tobytes() in shown


def test_the_net_keeps_hundreds_of_games_in_flight(toy):
    sizes = []

    def indifferent(features):
        sizes.append(len(features.scalars))
        return Judgement(*np.zeros((2, sizes[-1]), np.float32))

    games = play_games(toy, PlaySettings(1, (NET, NET), 2), 0, 600, [indifferent] * 2)
    assert games == play_games(toy, PlaySettings.hasty(1, endgame_plies=0), 0, 600)
    assert sum(sizes[:4]) > 250 * 12


@pytest.mark.parametrize(("level", "takes_points"), [(0.99, True), (-0.99, True), (0.9, False)])
def test_a_decided_game_takes_the_big_bingo_that_the_value_would_pass_by(
    builtin, level, takes_points
):
    def prefers_low_scores(features):
        values = level - 0.004 * features.scalars[:, SCORE]
        return Judgement(values, np.zeros_like(values))

    games = play_games(
        builtin, PlaySettings(2, (NET, HastyPlayer()), 0), 0, 20, [prefers_low_scores, None]
    )
    bingos = 0
    for _, _, position, played, moves in net_turns(builtin, games):
        scores = {move.text: move.score for move in moves}
        if position.bag == 0:
            assert played == moves[0].text
        else:
            assert scores[played] == (max if takes_points else min)(scores.values())
            bingos += len(naive.placed_by(played)) == 7
    assert bingos > 10 or not takes_points


def test_a_decided_game_counts_the_spread_to_come_but_only_among_equals(pristine_dataset, tmp_path):
    # Scalar 70 is the same for every move, and 0.93 on the first turn.
    def first_choice(value, spread):
        model = write_net(tmp_path / "n.onnx", {70: 1.06} | value, spread=spread)
        analyzer = rackmill.Analyzer(model=model)
        moves = analyzer.analyze_turn(pristine_dataset, 0, 0, top=50).moves
        return moves[0].score, sorted(move.score for move in moves)

    chosen, scores = first_choice({}, {})
    assert chosen == scores[-1]
    assert first_choice({}, {SCORE: -0.9})[0] == scores[0]
    assert first_choice({SCORE: -1}, {})[0] == scores[0]


def test_gen_names_the_model_by_its_hash_and_resumes_with_it(net, tmp_path):
    path, player = tmp_path / "d", f"net:{net},top=4"
    made = rackmill.generate(path, 12, player=player, opponent="hasty", seed=1, local=True)
    digest = hashlib.sha256(net.read_bytes()).hexdigest()
    assert made.recipe["player"] == f"net:sha256:{digest},top=4"
    assert "name it again, as the player" in refusal("gen", "--games", 20, "--out", path, "--local")
    other = write_net(tmp_path / "other.onnx", {SCORE: 0.1})
    with pytest.raises(rackmill.RackmillError, match="was made with player"):
        rackmill.generate(path, 20, player=f"net:{other},top=4", local=True)

    moved = shutil.move(net, tmp_path / "moved.onnx")
    assert rackmill.generate(path, 20, player=f"net:{moved},top=4", local=True).games == 20
    rackmill.label(path, local=True)
    checked = rackmill.verify(path, local=True)
    assert (checked.ok, checked.games, checked.regenerated) == (True, 20, 0)
    min((path / "games").iterdir()).unlink()
    with pytest.raises(rackmill.RackmillError, match="which is gone"):
        rackmill.generate(path, 20, player=f"net:{moved},top=4", local=True)


@pytest.mark.slow
def test_cpu_actors_share_two_evaluators(net, tmp_path):
    options = "--games", 96, "--shard-games", 8, "--seed", 1, "--player", f"net:{net},top=4"
    run("gen", *options, "--out", tmp_path / "alone", "--local")
    driver = start("gen", *options, "--out", tmp_path / "shared", "--workers", 3, "--evaluators", 2)

    def all_at_work():
        actors = actors_of(driver)
        loaded = [any("onnxruntime" in m.path for m in actor.memory_maps()) for actor in actors]
        return sorted(loaded) == [False, False, False, True, True]

    wait_until(all_at_work)
    assert driver.wait() == 0, driver.stderr.read()
    assert rows_of(tmp_path / "shared") == rows_of(tmp_path / "alone")


def test_analyze_shows_the_nets_ranking_beside_equity(pristine_dataset, tmp_path):
    net = write_net(tmp_path / "n.onnx", {SCORE: -0.3, 55: 0.5})
    where = pristine_dataset, "--game", 3, "--turn", 6, "--model", net
    stored = json.loads(run("analyze", *where, "--json", "--top", 50).stdout)
    values = [move["net_value"] for move in stored["moves"]]
    assert values == sorted(values, reverse=True)
    by_equity = sorted(stored["moves"], key=lambda move: move["static_rank"])
    static = rackmill.Analyzer().analyze(stored["cgp"], top=50, static=True).moves
    assert [move["move"] for move in by_equity] == [move.move for move in static]

    from_cgp = run("analyze", "-", "--model", net, input=stored["cgp"])
    assert "lacks the last move" in from_cgp.stderr
    assert "static rank" in from_cgp.stdout
    assert f"{values[0]:.4f}" not in from_cgp.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scalars": 74}, r"takes scalars of shape \[74\]"),
        ({"name": "policy"}, "must map board and scalars to value and spread"),
        ({"spread": {0: np.nan}}, "'spread' that is not finite"),
        ({"metadata": {"format_version": 9}}, "upgrade Rackmill"),
    ],
)
def test_unusable_models_are_named(tmp_path, options, cause):
    net = sensible_net(tmp_path / "n.onnx", **options)
    with pytest.raises(rackmill.RackmillError, match=cause):
        rackmill.match(f"net:{net}", "hasty", 1, local=True)


@pytest.mark.parametrize(
    ("name", "cause"), [("n.onnx", "not a usable ONNX"), ("n.pt2", "not a program")]
)
def test_files_that_are_no_model_are_named(tmp_path, name, cause):
    assert "cannot read" in refusal("match", f"net:{tmp_path / name}", "hasty", "--pairs", 1)
    (tmp_path / name).write_text("hello")
    assert cause in refusal("match", f"net:{tmp_path / name}", "hasty", "--pairs", 1)


def test_a_net_of_another_lexicon_needs_a_flag(tmp_path):
    metadata = {"assets": {"lexicon": {"name": "NWL23.kwg", "identity": "0" * 64}}}
    match = "match", f"net:{sensible_net(tmp_path / 'n.onnx', metadata=metadata)}", "hasty"
    assert "trained with the lexicon NWL23.kwg" in refusal(*match, "--pairs", 1, "--local")
    run(*match, "--pairs", 1, "--local", "--any-lexicon")


def test_a_gpu_that_cannot_be_used_is_an_error(net, builtin):
    with pytest.raises(rackmill.RackmillError, match="cannot use the GPU"):
        open_net(str(net), builtin).model.evaluator(on_gpu=True)


def test_each_rank_has_its_onnx_teacher_on_its_own_gpu(net, builtin, monkeypatch):
    model, asked, session = open_net(str(net), builtin).model, [], onnxruntime.InferenceSession

    def on_a_fake_gpu(data, options, providers):
        asked.extend(providers)
        made = session(data, options, providers=["CPUExecutionProvider"])
        made.get_providers = lambda: ["CUDAExecutionProvider"]
        return made

    monkeypatch.setattr(onnxruntime, "InferenceSession", on_a_fake_gpu)
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr("workers.nets.onnx_model.has_cuda", lambda: True)
    for gpu in (3, 0, None):
        model.teaching(gpu)
    on_gpus = [("CUDAExecutionProvider", {"device_id": gpu}) for gpu in (3, 0)]
    assert asked == [*on_gpus, "CPUExecutionProvider"]
