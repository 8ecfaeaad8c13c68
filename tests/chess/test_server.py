"""What the server of `rackmill play` refuses, and what its coach says."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest

from engine.chess.board import Board
from engine.chess.features import Conditions, board_features
from engine.chess.players import UciPlayer
from rackmill.chess.coach import comment_on
from tests.chess.support import serving
from tests.support.helpers import is_loopback, refusal


@pytest.fixture(scope="module")
def port():
    with serving() as address:
        yield urlsplit(address).port


def ask(port, path, body=None, **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    sent = None if body is None else json.dumps(body)
    connection.request(
        "POST" if sent else "GET", path, sent, {"Content-Type": "application/json"} | headers
    )
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_it_listens_on_loopback_alone(port):
    listening = [each.laddr.ip for each in psutil.net_connections() if each.laddr.port == port]
    assert listening
    assert all(map(is_loopback, listening))
    assert "--port" in refusal("play", "--port", port)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "chess.example"},
        {"Origin": "http://chess.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Content-Type": "text/plain"},
    ],
    ids=str,
)
def test_other_sites_and_host_names_are_refused(port, headers):
    assert ask(port, "/api/position", {"moves": []})[0] == 200
    assert ask(port, "/api/position", {"moves": []}, **headers)[0] in (400, 403, 415)


def test_no_request_names_a_file_or_a_program(port, tmp_path):
    assert {ask(port, path)[0] for path in ("/../server.py", "/%2e%2e/server.py")} == {404}
    (tmp_path / "game.pgn").write_text("1. e4 *")
    assert ask(port, "/api/open", {"text": str(tmp_path / "game.pgn")})[0] == 400
    named = {"moves": ["e2e4"], "elo": 1500, "engine": "missing", "net": "missing.onnx"}
    assert ask(port, "/api/comment", named)[0] == 200


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("position", []),
        ("position", {"moves": [None]}),
        ("position", {"moves": [], "start": "\ud800"}),
        ("position", {"moves": ["e2e4"] * 5000}),
        ("reply", {"moves": [], "elo": "high"}),
        ("reply", {"moves": ["f2f3", "e7e5", "g2g4", "d8h4"], "elo": 1500}),
        ("comment", {"moves": [], "elo": 1500}),
        ("open", {"text": "1. e4 " * 400_000}),
    ],
    ids=range(8),
)
def test_a_bad_request_gets_a_message(port, path, body):
    status, text = ask(port, f"/api/{path}", body)
    assert status in (400, 413)
    assert json.loads(text)["error"]


def test_a_file_whose_names_are_not_utf_8_is_refused_with_the_cure(port):
    text = '[White "Hübner"]\n\n1. e4 *'
    assert "Hübner" in json.loads(ask(port, "/api/open", {"text": text})[1])["names"]
    status, answer = ask(port, "/api/open", {"text": text, "is_file": True})
    assert (status, "save the file as UTF-8" in json.loads(answer)["error"]) == (400, True)


def test_a_trap_is_a_sound_move_to_which_likely_replies_are_blunders():
    def forecast_of(features):
        _, listed = board_features([threat.before(-1)] * 2 + [threat], [Conditions()] * 3)
        shares = {"g8f6": 0.4, "g7g6": 0.5}
        width = features.moves.shape[1]
        policy = [
            [shares.get(move, 0.001) for move in [*each, *[""] * width][:width]] for each in listed
        ]
        return np.array(policy), np.full((3, 3), 1 / 3)

    threat = Board(moves=["e2e4", "e7e5", "f1c4", "b8c6", "d1h5"])
    verdict = comment_on(threat, 1000, forecast_of, UciPlayer(model="stockfish", depth=10)).verdict
    assert verdict.label == "good"
    assert ([reply.san for reply in verdict.trap.replies], verdict.trap.share) == (["Nf6"], 0.4)
