"""The parts of a report that show games of chess."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

import pyarrow as pa
import pyarrow.compute as pc

from engine.chess.board import Board
from engine.chess.pgn import format_pgn
from rackmill.drawing.charts import histogram
from rackmill.drawing.markup import card, element, facts
from rackmill.results import MatchResult

_SQUARE, _SAMPLES_AN_OUTCOME, _MOST_SHOWN_PLIES = 40, 2, 160
_OUTCOMES = {1.0: "wins", 0.5: "draws", 0.0: "loses"}
# The variation selector stops a pawn from becoming an emoji.
_FIGURES = {kind: chr(0x265A + index) + "\ufe0e" for index, kind in enumerate("kqrbnp")}


def game_cards(games: pa.Table) -> list[Element]:
    def shares(column: str) -> dict[str, str]:
        counts = Counter(games[column].fill_null("unknown").to_pylist()).most_common(8)
        return {name[:40]: f"{count / len(games):.1%}" for name, count in counts}

    ratings = pa.chunked_array(games["white_elo"].chunks + games["black_elo"].chunks).drop_null()
    lengths = pc.list_value_length(games["moves"]).to_numpy()
    cards = [histogram("Ratings", "rating", ratings.to_numpy(), 100)] if len(ratings) else []
    cards += [histogram("Game lengths", "plies", lengths, 10), facts("Results", shares("result"))]
    if games["speed"].null_count < len(games):
        cards.append(facts("Speeds", shares("speed")))
    return cards


def match_cards(result: MatchResult, rows: pa.Table) -> Iterator[Element]:
    for score, outcome in _OUTCOMES.items():
        for game in rows.filter(pc.equal(rows["score"], score))[:_SAMPLES_AN_OUTCOME].to_pylist():
            number = game["game_number"]
            white, black = result.names[:: -1 if number % 2 else 1]
            colour = "Black" if number % 2 else "White"
            title = f"Game {number}: the player {outcome} as {colour}, by {game['ending']}"
            yield _sample_game(
                title, game["moves"], {"white": white, "black": black}, f"game-{number}"
            )


def _sample_game(title: str, moves: Sequence[str], tags: Mapping[str, str], name: str) -> Element:
    """Draws a game to step through. Each move is a radio button, so it needs no script."""
    board, steps, sans = Board(), [], []
    first_shown = max(len(moves) - _MOST_SHOWN_PLIES, 0) // 2 * 2  # a move of White's
    for ply, move in enumerate(moves):
        sans.append(san := board.san(move))
        board.play(move)
        if ply >= first_shown:
            chosen = {"checked": ""} if ply == len(moves) - 1 else {}
            button = element("input", type="radio", name=name, id=f"{name}-{ply}", **chosen)
            text = f"{ply // 2 + 1}. {san}" if ply % 2 == 0 else san
            label = element("label", text, **{"for": f"{name}-{ply}"})
            steps.append(element("span", button, label, _drawing("".join(board.diagram), move)))
    pgn = element("pre", format_pgn({**tags, "result": board.result}, sans))
    if first_shown:
        note = f"This starts at move {first_shown // 2 + 1}. The PGN below has the whole game."
        steps.insert(0, element("p", note))
    stepper = element("div", *steps, kind="stepper")
    return card(title, stepper, element("details", element("summary", "PGN"), pgn))


def _drawing(squares: str, move: str) -> Element:
    svg = element("svg", viewBox=f"0 0 {8 * _SQUARE} {8 * _SQUARE}", kind="chessboard")
    for name in (move[:2], move[2:4]):
        x, y = _SQUARE * (ord(name[0]) - ord("a")), _SQUARE * (8 - int(name[1]))
        svg.append(element("rect", x=x, y=y, width=_SQUARE, height=_SQUARE))
    for colour, is_own in (("white", str.isupper), ("black", str.islower)):
        pieces = (
            element(
                "text",
                _FIGURES[piece.lower()],
                x=_SQUARE * (at % 8) + 20,
                y=_SQUARE * (at // 8) + 32,
            )
            for at, piece in enumerate(squares)
            if is_own(piece)
        )
        svg.append(element("g", *pieces, kind=colour))
    return svg
