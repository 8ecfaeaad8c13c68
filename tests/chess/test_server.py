"""What the server of `rackmill play` refuses."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from tests.chess.support import serving
from tests.support.helpers import is_loopback, refusal

PGN_FIELDS = "white", "black", "date", "result"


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
        ("pgn", {"moves": [], **dict.fromkeys(PGN_FIELDS, "*"), "record": {"clocks": [1.0]}}),
    ],
    ids=range(9),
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
