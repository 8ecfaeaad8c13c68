"""The server of `rackmill play`. It is stateless: each request carries the whole game."""

import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from engine.chess.board import Board
from engine.chess.features import Conditions
from engine.chess.native import core
from engine.chess.pgn import format_pgn, read_pgn
from engine.chess.players import HIGHEST_ELO, LOWEST_ELO, Person, UciPlayer
from engine.chess.stored_games import WHITES_RESULTS
from engine.errors import InputError, RackmillError, check_range, explained
from engine.options import checked
from engine.text import NOT_UTF8, STRAY, decoded, is_binary
from rackmill.chess.coach import comment_on
from rackmill.chess.judgements import Analyst
from workers.chess.choosers import drawn_move
from workers.chess.nets import forecasts
from workers.nets.model import Judge

_PAGE = Path(__file__).with_name("page")
_MOST_PLIES = 2000
# Inline styles are allowed because the board sets them on its pieces as they move.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
_TOO_LARGE = f"that is larger than the limit of {core.MAX_GAME_BYTES >> 20} MB; give one game"
_PACKED = b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"  # how gzip, zstd and zip files begin
_FEN = re.compile(r"(\w+/){3}")  # this also matches a malformed one, so that the error is about FEN
# The columns of an opened game that its PGN gets back when it is downloaded.
_KEPT_TAGS = (
    "event",
    "site",
    "date",
    "round",
    "white_elo",
    "black_elo",
    "white_title",
    "black_title",
    "time_control",
    "termination",
)

Answer = dict[str, Any]


def make_app(judge: Judge, net_name: str, engine: UciPlayer | None) -> Flask:
    app = Flask(__name__, static_folder=_PAGE, static_url_path="")
    app.config.update(
        TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=core.MAX_GAME_BYTES
    )
    app.before_request(_refuse_other_sites)
    app.after_request(_with_policy)
    app.register_error_handler(RackmillError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(HTTPException, _refusal)
    app.post("/api/position")(_position)
    app.post("/api/open")(_open)
    app.post("/api/pgn")(_pgn)
    analyst = Analyst(engine) if engine else None

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post("/api/about")
    def about() -> Answer:
        return {
            "net": net_name,
            "has_engine": analyst is not None,
            "most_bytes": core.MAX_GAME_BYTES,
        }

    @app.post("/api/reply")
    def reply() -> Answer:
        board, elo = _unfinished(_board()), _elo()
        (forecast,) = forecasts(judge, [board], [Conditions(elo, elo)])
        board.play(drawn_move(Person(elo=elo).player(), board, forecast.moves))
        return _described(board)

    @app.post("/api/comment")
    def comment() -> Answer:
        if not (board := _board()).moves:
            raise InputError("there is no move to comment on")
        return asdict(
            comment_on(board, _elo(), judge, analyst, bool(_field("goes_on", bool | None)))
        )

    return app


def _refuse_other_sites() -> None:
    """Refuses cross-site requests, since any page in the browser can send requests here."""
    is_ours = request.headers.get("Origin", request.host_url[:-1]) == request.host_url[:-1]
    may_be_link = request.path == "/" and request.method == "GET"
    site = request.headers.get("Sec-Fetch-Site", "none")
    if not is_ours or not (may_be_link or site in ("same-origin", "none")):
        abort(403, "this server answers only its own page")


def _with_policy(response: Response) -> Response:
    response.headers.update(
        {"Content-Security-Policy": _POLICY, "X-Content-Type-Options": "nosniff"}
    )
    return response


def _refusal(error: HTTPException) -> tuple[Answer, int]:
    return {"error": _TOO_LARGE if error.code == 413 else error.description}, error.code or 400


def _field(name: str, kind: Any) -> Any:
    if not isinstance(fields := request.get_json(), dict):
        raise InputError("the request must be a JSON object")
    return checked(name, fields.get(name), kind)


def _elo() -> int:
    check_range("the rating", elo := _field("elo", int), LOWEST_ELO, HIGHEST_ELO)
    return int(elo)


def _board() -> Board:
    moves = _field("moves", list)
    check_range("a game's plies", len(moves), 0, _MOST_PLIES)
    return Board(_field("start", str | None), map(str, moves))


def _unfinished(board: Board) -> Board:
    if board.ending:
        raise InputError(f"the game has ended, by {board.ending}")
    return board


def _described(board: Board) -> Answer:
    replayed = Board(board.start)
    fens, checks, sans = [board.start], [replayed.in_check], []
    for move in board.moves:
        sans.append(replayed.san(move))
        replayed.play(move)
        fens.append(replayed.fen)
        checks.append(replayed.in_check)
    legal = [] if board.ending else board.legal_moves
    game = {"start": board.start, "moves": board.moves, "sans": sans, "fens": fens}
    return game | {"checks": checks, "legal": legal, "ending": board.ending, "result": board.result}


def _position() -> Answer:
    board = _board()
    if (typed := _field("move", str | None)) is not None:
        _unfinished(board).play(_typed_move(board, typed.strip()))
    return _described(board)


def _typed_move(board: Board, typed: str) -> str:
    """Parses a typed move in any case. A leading b is a pawn's file if legal, else a bishop."""
    for spelling in (typed, typed.capitalize(), typed.lower()):
        with suppress(InputError):
            return board.read(spelling)
    may_promote = any(len(move) == 5 for move in board.legal_moves)
    hint = "a promotion names its piece, as in e8=Q" if may_promote else "write one as Nf3 or g1f3"
    with explained("no move was made", hint):
        return board.read(typed)


def _open() -> Answer:
    """Opens a FEN or one PGN game. A file comes as Latin-1 text, as its encoding is unknown."""
    text = _field("text", str)
    data = text.encode("latin-1" if _field("is_file", bool | None) else "utf-8", "replace")
    text = "".join(decoded([data])).strip("\ufeff \t\r\n")
    if data.startswith(_PACKED) or is_binary(text):
        raise InputError("that file is not text; unpack it, and give one game")
    if _FEN.match(text):
        with explained("that FEN cannot be used"):
            return _described(Board(" ".join(text.split())))
    games, skipped, mended = read_pgn(text.encode())
    for _, detail, line in skipped + mended:
        if STRAY in detail:
            raise InputError(f"the game at line {line + 1}: {NOT_UTF8}")
    if skipped:
        cause, detail, line = skipped[0]
        raise InputError(f"the game at line {line + 1} has {cause}: {detail}")
    if len(games) != 1:
        raise InputError(f"that holds {len(games)} games; give one game as PGN, or a FEN")
    (game,) = games.to_pylist()
    check_range("a game's plies", len(game["moves"]), 0, _MOST_PLIES)
    recorded = {"names": [game["white"], game["black"]], "recorded": game["result"].strip("*")}
    recorded["record"] = {name: game[name] for name in (*_KEPT_TAGS, "clocks")}
    return _described(Board(game["fen"], game["moves"])) | recorded


def _pgn() -> Answer:
    game, result = _described(_board()), _field("result", str)
    tags = {name: _field(name, str) for name in ("white", "black", "date")}
    tags |= {
        "event": "Rackmill",
        "fen": game["start"],
        "result": result if result in WHITES_RESULTS else "*",
    }
    if record := _field("record", dict | None):
        tags |= {name: checked(name, record.get(name), str | int | None) for name in _KEPT_TAGS}
        tags["clocks"] = _clocks(record, len(game["sans"]))
    return {"text": format_pgn(tags, game["sans"])}


def _clocks(record: Answer, plies: int) -> list[float | None]:
    clocks: list[float | None] = checked("clocks", record.get("clocks"), list[float | None])
    if len(clocks) not in (0, plies) or not all(0 <= (each or 0) < 10**9 for each in clocks):
        raise InputError("the clocks do not fit the moves")
    return clocks
