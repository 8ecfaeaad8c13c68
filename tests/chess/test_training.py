"""The stream, the presets, export, grading and the recipes."""

import json
from collections import Counter

import chess
import numpy as np
import pyarrow.parquet as pq
import pytest
import torch

import rackmill
from engine.chess.board import Board
from engine.chess.features import Conditions, board_features
from schemas.dataset import Dataset
from tests.chess.support import is_held_out, pgn
from tests.support.helpers import refusal, rows_of, run
from trainer.checkpoints import load_checkpoint
from trainer.chess.problem import PRESETS, ChessProblem
from trainer.chess.rows import PlyRowBuilder
from trainer.optimizers import Optimizers

MAY_CAPTURE = "rnbqkbnr/ppp1pppp/8/3p4/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2"
SMALL = {"layers": 1, "width": 32, "batch_size": 64, "seed": 1, "local": True}


@pytest.fixture(scope="module")
def net(club, tmp_path_factory):
    folder = tmp_path_factory.mktemp("net")
    rackmill.train(club, folder / "run", steps=400, learning_rate=0.01, **SMALL)
    rackmill.export(folder / "run", folder / "net.onnx")
    return folder / "net.onnx"


def test_each_pass_draws_a_fresh_ply_and_never_a_held_out_game(club):
    dataset, builder = Dataset(club), PlyRowBuilder(with_facts=False, is_ragged=True)
    shard = next(iter(dataset.shards()))
    lengths = {game["game_id"]: len(game["moves"]) for game in rows_of(club)[:200].to_pylist()}
    drawn = Counter(
        (game, ply)
        for draw in range(24)
        for game, ply in builder.training_rows(dataset, shard, 5, draw)
        .rows[["game_id", "ply"]]
        .tolist()
    )
    held_out = set(builder.held_out_rows(dataset, shard).rows["game_id"])
    assert held_out
    assert set(drawn) == {
        (g, ply) for g, n in lengths.items() if g not in held_out for ply in range(n)
    }


def test_a_row_has_what_a_player_would_be_told_and_what_happened(club):
    dataset, builder = Dataset(club), PlyRowBuilder(with_facts=True, is_ragged=True)
    games = {game["game_id"]: game for game in rows_of(club).to_pylist()}
    for shard in dataset.shards():
        plies = builder.held_out_rows(dataset, shard)
        batch = builder.collate([plies])
        for row, (game_id, ply) in enumerate(plies.rows[["game_id", "ply"]].tolist()):
            game, base = games[game_id], float(games[game_id]["time_control"].removesuffix("+0"))
            ratings = [game["white_elo"], game["black_elo"]][:: -1 if ply % 2 else 1]
            told = Conditions(*ratings, *[base, base, *game["clocks"]][ply : ply + 2], base, 0)
            features, (moves,) = board_features([Board(moves=game["moves"][:ply])], [told])
            assert np.array_equal(batch.squares[row], features.squares[0])
            assert np.array_equal(batch.context[row], features.context[0])
            assert moves[batch.move[row]] == game["moves"][ply]
            whites = ["0-1", "1/2-1/2", "1-0"].index(game["result"])
            assert batch.result[row] == (2 - whites if ply % 2 else whites)
            assert batch.seconds[row] == 4 or (ply < 2 and batch.seconds[row].isnan())


def test_a_net_learns_how_people_of_each_rating_play(net):
    def chance_of_capture(elo):
        moves = rackmill.ChessAnalyzer(net).analyze(MAY_CAPTURE, elo=elo).moves
        return next(move.probability for move in moves if move.san == "exd5")

    assert chance_of_capture(1000) < 0.1 < 0.5 < chance_of_capture(2100)


def test_the_logits_do_not_drift_together(net):
    trained = rackmill.load_net(net.with_name("run"))
    features, _ = board_features([Board(MAY_CAPTURE)], [Conditions(1000, 1000)])
    assert trained(*map(torch.from_numpy, features))["move"].logsumexp(1).abs() < 10


@pytest.mark.parametrize(("preset", "suffix"), [("chess-plain", "pt2"), ("chess-small", "onnx")])
def test_a_transformer_learns_from_a_teacher_and_plays(club, net, tmp_path, preset, suffix):
    options = SMALL | {"preset": preset, "attention_heads": 2, "teacher": net}
    result = rackmill.train(club, tmp_path / "run", steps=3, **options)
    assert {"move", "result", "teacher"} <= set(result.losses)
    assert ("time" in result.losses) == (preset != "chess-plain")
    rackmill.export(tmp_path / "run", exported := tmp_path / f"net.{suffix}")
    for fen in (MAY_CAPTURE, "7k/P7/8/8/8/8/8/K7 w - -", "k7/8/8/8/8/8/r7/K6r w - -"):
        moves = rackmill.ChessAnalyzer(exported).analyze(fen).moves
        assert {m.move for m in moves} == {m.uci() for m in chess.Board(fen).legal_moves}
        assert sum(m.probability for m in moves) == pytest.approx(1, abs=1e-4)
        assert len({m.probability for m in moves}) == len(moves)


@pytest.mark.parametrize("preset", PRESETS)
def test_embeddings_scales_and_biases_have_no_decay(preset):
    network = ChessProblem().network(PRESETS[preset].shape)
    spared = set(Optimizers(network, "muon").parts[0].param_groups[0]["params"])
    for name, parameter in network.named_parameters():
        is_embedding = any(word in name for word in ("embed", "context", "places", "offset_keys"))
        assert (parameter in spared) == (is_embedding or parameter.dim() == 1), name


@pytest.mark.slow
def test_two_ranks_train_as_one_does(club, tmp_path):
    for workers in (1, 2):
        options = SMALL | {"workers": workers, "steps": 3, "optimizer": "adamw"}
        rackmill.train(club, tmp_path / str(workers), **options)
    one, two = (load_checkpoint(tmp_path / name).losses for name in "12")
    assert one == pytest.approx(two, rel=0.01)


def test_analyze_reads_fens_and_lists_every_legal_move(net):
    lines = f"{MAY_CAPTURE}\n\nposition startpos moves e4 e6 e5 f5\n"
    output = run("analyze", "-", "--model", net, "--elo", 2100, "--json", input=lines).stdout
    first, second = map(json.loads, output.splitlines())
    assert (first["moves"][0]["move"], first["moves"][0]["san"]) == ("e4d5", "exd5")
    assert len(first["moves"]) == chess.Board(MAY_CAPTURE).legal_moves.count()
    assert first["win"] + first["draw"] + first["loss"] == pytest.approx(1)
    assert second["moves"][0]["san"] == "exf6"
    assert "line 2" in refusal("analyze", "-", input=f"{MAY_CAPTURE}\n8/8/8/8/8/8/8/8 w - -\n")
    assert "Scrabble" in refusal("analyze", "-", "--model", "starter", input=MAY_CAPTURE)


def test_every_player_is_graded_on_the_same_positions_by_the_protocol(club, net, tmp_path):
    games = {game["game_id"]: game for game in rows_of(club).to_pylist()}
    expected = [
        (game_id, ply)
        for game_id, game in sorted(games.items())
        for ply in range(10, len(game["moves"]))
        if is_held_out(game) and game["clocks"][ply - 2] > 30
    ]
    grades = []
    for number, player in enumerate([f"net:{net}", f"net:{net},elo=1000", "uci:stockfish,depth=1"]):
        grades.append(rackmill.grade(player, club, out=tmp_path / f"{number}.parquet", local=True))
        rows = pq.read_table(tmp_path / f"{number}.parquet").to_pylist()
        assert [(row["game_id"], row["ply"]) for row in rows] == expected
        agreed = [row["move"] == games[row["game_id"]]["moves"][row["ply"]] for row in rows]
        assert grades[-1]["all"].agreement == pytest.approx(np.mean(agreed))
    assert list(grades[0]) == ["under 1200", "1800-2099", "2100 and up", "all"]
    assert grades[0]["all"].log_loss < grades[1]["all"].log_loss
    assert grades[2]["all"].log_loss is None


def test_a_net_is_graded_alike_on_any_import_of_its_games(club, club_pgn, net, tmp_path):
    (tmp_path / "again.pgn").write_text(pgn() + club_pgn.read_text())
    rackmill.import_games(tmp_path / "again.pgn", tmp_path / "again", local=True)
    own, other = (rackmill.grade(f"net:{net}", d, local=True) for d in (club, tmp_path / "again"))
    assert other["all"].positions == own["all"].positions
    assert other["all"].log_loss == pytest.approx(own["all"].log_loss, rel=1e-4)


def test_moves_that_tie_share_the_agreement(club, tmp_path):
    grade = rackmill.grade("random", club, out=tmp_path / "rows.parquet", local=True)["all"]
    moves = {game["game_id"]: game["moves"] for game in rows_of(club).to_pylist()}
    chances = [
        1 / len(Board(moves=moves[row["game_id"]][: row["ply"]]).legal_moves)
        for row in pq.read_table(tmp_path / "rows.parquet").to_pylist()
    ]
    assert grade.agreement == pytest.approx(np.mean(chances))


def test_several_players_are_compared_on_the_same_positions(club):
    players = ["random", "net:chess-starter-1"]
    with pytest.warns(UserWarning, match="trained on another dataset"):
        lot, net = (each["all"] for each in rackmill.grade(players, club, local=True).values())
    assert lot.positions == net.positions
    assert net.gains["random"].points == pytest.approx(100 * (net.agreement - lot.agreement))
    assert net.gains["random"].per == "move"


@pytest.mark.parametrize(
    ("player", "options", "cause"),
    [
        ("random", {"any_lexicon": True}, "--any-lexicon is for Scrabble"),
        ("random", {"evaluators": 2}, "--evaluators is for ONNX"),
        ("net:chess-starter,temperature=1", {}, "with no temperature"),
        ("person:elo=1200", {}, "write net:NET"),
    ],
)
def test_grade_refuses_what_it_would_not_use(club, player, options, cause):
    with pytest.raises(rackmill.RackmillError, match=cause):
        rackmill.grade(player, club, local=True, **options)


@pytest.mark.parametrize("preset", PRESETS)
def test_games_without_moves_are_refused(tmp_path, preset):
    (tmp_path / "a.pgn").write_text("".join(pgn("1-0", Round=n) for n in range(40)))
    rackmill.import_games(tmp_path / "a.pgn", tmp_path / "d", local=True)
    with pytest.raises(rackmill.RackmillError, match=r"none of the 40 training games .* a move"):
        rackmill.train(tmp_path / "d", tmp_path / "run", preset=preset, steps=1, local=True)
    assert not (tmp_path / "run").exists()


def test_the_demo_goes_from_a_pgn_to_a_report(club_pgn, tmp_path):
    assert "import.files" in refusal("run", "chess-demo", "--out", tmp_path, "--local")
    changes = {"import.files": str(club_pgn), "train.steps": 3, "train.width": 16, "match.pairs": 2}
    result = rackmill.run("chess-demo", tmp_path, changes=changes, local=True)
    (trained,) = result.nets
    assert trained.against["random"].pairs == 2
    page = (tmp_path / "report.html").read_text()
    assert "2100 and up" in page
    assert rackmill.run("chess-demo", tmp_path, changes=changes, local=True) == result
