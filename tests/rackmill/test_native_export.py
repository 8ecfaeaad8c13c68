"""The native net outside Rackmill: as ONNX, as arrays, and by the definition of its inputs."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import rackmill
from engine.scrabble.native import core
from engine.scrabble.native_net import summarize_moves
from engine.scrabble.notation.cgp import parse_cgp
from engine.scrabble.position import Move, Situation
from engine.scrabble.search import Searcher
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon_files import load_lexicon
from rackmill.cli import command
from tests.support.helpers import REPOSITORY, choice, situations, write_native_net
from tests.support.plain_inputs import PlainInputs
from workers.scrabble.nets import read_native

SAMPLES = REPOSITORY / "tests/samples"
TIE = 1e-6  # in the chance to win: about ten of float32's steps


def session_of(net, folder):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(rackmill.export(net, folder / "net.onnx").path, options)


def shortfalls(lexicon, net, folder, count, inputs_of):
    """Chooses moves as the manual says. Where the core differs, lists the gap in their worth."""
    session, native, searcher = session_of(net, folder), read_native(net).net, Searcher(lexicon)
    width, player = session.get_inputs()[0].shape[1], core.NativeNetPlayer(native.native, 50, 0)
    workspace, found = core.Workspace(lexicon.tables, WinTable.load().native, 1), []
    for situation in situations(lexicon, count // 8):
        if not (bag := situation.position.bag):
            continue
        moves = searcher.moves(situation.position, 16 if native.version > 1 and bag > 7 else 50)
        gap = 8 if bag > 14 else 30
        moves = [move for move in moves if round(moves[0].equity - move.equity, 3) <= gap]
        if len(moves) == 1:
            continue
        wins, later = session.run(None, {"summaries": inputs_of(situation, moves)[:, :width]})
        worths = wins.astype(float) + 0.0002 * (later + [move.score for move in moves])
        played = moves.index(choice(workspace, player, situation))
        found.append(None if played == worths.argmax() else worths.max() - worths[played])
        if len(found) == count:
            return [each for each in found if each is not None]
    raise AssertionError("too few positions have a choice of moves")


@pytest.mark.parametrize("count", [300, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("net", ["starter", "starter-1"])
def test_onnx_runtime_picks_the_cores_move(builtin, net, count, tmp_path):
    inputs_of = partial(summarize_moves, core.Summarizer(builtin.tables))
    assert max(shortfalls(builtin, net, tmp_path, count, inputs_of), default=0) < TIE


@pytest.mark.slow
def test_it_does_so_from_the_definition_of_the_inputs(builtin, tmp_path):
    found = shortfalls(builtin, "starter", tmp_path, 100, PlainInputs(builtin).rows)
    assert max(found, default=0) < TIE


def turns_of(document, lexicon):
    def move(fields):
        return fields and Move(fields["move"], fields["score"])

    return [
        (Situation(parse_cgp(x["cgp"], lexicon.tiles), move(x["last_move"])), [move(x["move"])])
        for x in document["vectors"]
    ]


def check_vectors(document, lexicon, session):
    expected, plain = np.float32([x["inputs"] for x in document["vectors"]]), PlainInputs(lexicon)
    turns, summarizer = turns_of(document, lexicon), core.Summarizer(lexicon.tables)
    assert np.array_equal(
        np.concatenate([summarize_moves(summarizer, *x) for x in turns]), expected
    )
    assert np.abs(np.concatenate([plain.rows(*x) for x in turns]) - expected).max() < 1e-4
    assert [name for name, _ in plain.named(turns[0][0], *turns[0][1])] == document["names"]
    for name, found in zip(
        ("win_chance", "later_spread"), session.run(None, {"summaries": expected}), strict=True
    ):
        assert found == pytest.approx([x[name] for x in document["vectors"]], abs=1e-4)


@pytest.mark.parametrize("name", ["toy", pytest.param("wide", marks=pytest.mark.slow)])
def test_the_definition_gives_the_test_vectors(request, name, tmp_path):
    lexicon, options = (request.getfixturevalue(each) for each in (name, f"{name}_options"))
    net, out = write_native_net(tmp_path / "net.rmnet", lexicon), tmp_path / "vectors.json"
    flags = [f"--{flag}={file}" for flag, file in options.items()]
    command(["export", str(net), "--out", str(out), *flags], standalone_mode=False)
    document = json.loads(out.read_text())
    check_vectors(document, lexicon, session_of(net, tmp_path))
    assert len(set(document["names"])) == len(document["names"])
    lasts = {x["last_move"] and x["last_move"]["move"][:4] for x in document["vectors"]}
    assert {None, "pass", "exch"} < lasts


def test_the_stored_vectors_and_model_still_hold():
    assets = SAMPLES / "dataset-v1/assets"
    lexicon = load_lexicon(assets / "small.kwg", tiles=assets / "small.csv")
    session = onnxruntime.InferenceSession(SAMPLES / "native-export-v1/net.onnx")
    document = json.loads((SAMPLES / "native-export-v1/vectors.json").read_text())
    check_vectors(document, lexicon, session)


@pytest.mark.parametrize("run", ["native-run-v1", "native-run-v2"])
def test_a_run_and_its_file_give_the_same_model(run, tmp_path):
    file = rackmill.export(SAMPLES / run, tmp_path / "net.rmnet")
    direct = rackmill.export(SAMPLES / run, tmp_path / "a.onnx")
    assert rackmill.export(file.path, tmp_path / "b.onnx").step == direct.step == file.step
    assert (tmp_path / "a.onnx").read_bytes() == (tmp_path / "b.onnx").read_bytes()
    np.testing.assert_equal(rackmill.net_weights(SAMPLES / run), rackmill.net_weights(file.path))


@pytest.mark.parametrize("net", ["starter", "starter-1"])
def test_a_net_comes_back_whole_from_a_file_arrays_and_torch(net, tmp_path):
    copies = [
        rackmill.export(net, tmp_path / "file.rmnet").path,
        rackmill.save_net(rackmill.net_weights(net), tmp_path / "arrays.rmnet"),
        rackmill.save_net(rackmill.load_net(net), tmp_path / "torch.rmnet"),
    ]
    assert {rackmill.info(each).identity for each in copies} == {rackmill.info(net).identity}
    assert rackmill.export(copies[1], tmp_path / "net.onnx").step is None


def test_a_net_learns_a_loss_of_ones_own_and_plays(tmp_path):
    games, weights = SAMPLES / "dataset-v1", rackmill.net_weights(SAMPLES / "native-run-v2")
    net = rackmill.load_net(rackmill.save_net(weights, tmp_path / "a.rmnet", lexicon=games))
    (batch,) = rackmill.Stream(games, batch_size=8, end_step=1, native=True)
    optimizer, errors = torch.optim.Adam(net.parameters(), 0.01), []
    for _ in range(20):
        later = net(batch.summaries)["spread"]
        errors.append(error := (batch.spread + later - batch.final_spread).abs().mean())
        optimizer.zero_grad()
        error.backward()
        optimizer.step()
    assert errors[-1] < errors[0]
    saved = rackmill.save_net(net, tmp_path / "b.rmnet", lexicon=games)
    in_core = read_native(saved).net.forecasts(batch.summaries.numpy())[:, 1]
    assert in_core == pytest.approx(net(batch.summaries)["spread"].tolist(), abs=1e-3)
    assert rackmill.match(f"net:{saved}", "hasty", 2, lexicon=games, local=True).pairs == 2
    rackmill.train(games, tmp_path / "run", init=saved, steps=1, batch_size=8, local=True)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"3.weights": [[0]]}, "expected 0.weights, 0.biases"),
        ({"1.biases": "text"}, "must be arrays of numbers"),
        ({"1.weights": np.zeros((32, 192))}, r"layer 1 has weights \(32, 192\)"),
        ({"2.weights": np.zeros((32, 5)), "2.biases": np.zeros(5)}, "must have 12 outputs"),
        ({"2.biases": np.full(12, np.nan)}, "not a number"),
        ({"0.weights": np.zeros((300, 192))}, "has 300 rows, and english.csv gives 315"),
    ],
)
def test_weights_that_cannot_play_are_refused(changes, said, tmp_path):
    with pytest.raises(rackmill.RackmillError, match=said):
        rackmill.save_net(rackmill.net_weights("starter") | changes, tmp_path / "net.rmnet")
    assert not list(tmp_path.iterdir())


def test_the_wrong_kind_of_net_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = SAMPLES / "native-export-v1/net.onnx"
    export = partial(command, standalone_mode=False)
    for call, said in [
        (partial(rackmill.match, f"net:{model}", "hasty", 1, local=True), "written for other"),
        (partial(rackmill.export, model, "net.rmnet"), "name the run that it came from"),
        (partial(rackmill.net_weights, SAMPLES / "run-v1"), "is a transformer net"),
        (partial(rackmill.save_net, torch.nn.Linear(1, 1), "net.rmnet"), "module of a native net"),
        (partial(rackmill.export_vectors, SAMPLES / "native-run-v2", "v.json"), "rmnet first"),
        (partial(export, ["export", "starter", "--out=net.txt"]), r"\.rmnet or \.onnx"),
        (partial(export, ["export", "starter", "--out=n.onnx", "--tiles=x"]), "test vectors"),
    ]:
        with pytest.raises(rackmill.RackmillError, match=said):
            call()
    assert not list(Path().iterdir())
