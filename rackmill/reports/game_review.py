"""The page of a game's analysis: a graph, a table, and a board for each turn."""

import re
from xml.etree.ElementTree import Element

from engine.scrabble.position import BOARD_SIZE, SQUARES, square_name
from rackmill.drawing.charts import Link, linked_line
from rackmill.drawing.markup import card, element, facts, section, table
from rackmill.scrabble.analysis_results import Explanation, GameReview, TurnReview
from rackmill.scrabble.analysis_text import explanation_rows
from rackmill.scrabble.cards import board_drawing, shade
from rackmill.scrabble.reviewing import player_summary, verdict_cells

_TILE = r"\[.*?\]|[^/\d]"
_WORST_MOVES, _NOTABLE_LOSS = 3, 0.01
_HEAT = "#0b7a4b"
_SQUARE_NUMBERS = {square_name(index): index for index in range(SQUARES)}


def review_sections(review: GameReview) -> list[Element]:
    losses = sorted((-(each.win_lost or 0), each.turn) for each in review.turns)
    worst = {turn for gain, turn in losses[:_WORST_MOVES] if -gain >= _NOTABLE_LOSS}
    links = [
        Link(
            each.turn,
            100 * (1 - each.win if each.turn % 2 else each.win),
            f"#turn-{each.turn}",
            f"{each.turn}. {each.player}: {each.played}",
            each.turn in worst,
        )
        for each in review.turns
        if each.win is not None
    ]
    result = {"first": player_summary(review, 0), "second": player_summary(review, 1)}
    rows: list[list[Element | str]] = [
        [_link_to(each), each.played, str(each.score), *verdict_cells(each)]
        for each in review.turns
    ]
    headings = "turn", "played", "score", "best", "win %", "lost", "luck"
    summary = [
        facts("Result", result | {"judged by": review.method}),
        linked_line(f"Chance that {review.players[0]} wins", "turn", "chance, %", links),
        card("Moves", table(headings, rows, stacked=True), wide=True),
    ]
    game = section("Game", summary, "The worst moves are red. Choose a turn to see its board.")
    game.set("id", "game")
    note = "A move's tiles are orange. The greener a square, the more the reply scores there."
    boards = section("Turns", (_turn_card(each, each.turn in worst) for each in review.turns), note)
    boards.set("class", "review")
    return [game, boards]


def _link_to(turn: TurnReview) -> Element:
    return element("a", f"{turn.turn}. {turn.player}", href=f"#turn-{turn.turn}")


def _turn_card(turn: TurnReview, is_among_worst: bool) -> Element:
    board, racks, *_ = turn.cgp.split()
    tiles: list[str] = []
    for gap, tile in re.findall(rf"(\d+)|({_TILE})", board):
        tiles += [""] * int(gap) if gap else [tile.strip("[]")]
    shown = [(turn.played, f"Played {turn.played}.", turn.played_explanation)]
    if turn.best and turn.best != turn.played:
        gain = f"{100 * turn.win_lost:.1f} win" if turn.win_lost else turn.spread_lost
        verb = "seems" if turn.proved is False else "is"
        shown.append(
            (turn.best, f"{turn.best} {verb} better by {gain} points.", turn.best_explanation)
        )
    reasons = [each for *_, each in shown if each]
    most = max((points for each in reasons for points in each.reply_squares.values()), default=1)
    parts = [
        element("div", element("p", caption), _board_after(tiles, move, reason, most))
        for move, caption, reason in shown
    ]
    if reasons:
        parts.append(table(["", *(move for move, *_ in shown)], explanation_rows(reasons)))
    title = f"{turn.turn}. {turn.player}, with {racks.partition('/')[0]}"
    back = element("a", "Back to the graph", href="#game")
    whole = card(title, element("div", *parts, kind="cards"), back, wide=True)
    whole.set("id", f"turn-{turn.turn}")
    if is_among_worst:
        whole.set("class", "wide worst")
    return whole


def _board_after(tiles: list[str], move: str, reason: Explanation | None, most: float) -> Element:
    placed = _placed(move)
    drawing = board_drawing([placed.get(at, tile) for at, tile in enumerate(tiles)], placed, ())
    for name, points in reason.reply_squares.items() if reason else ():
        shade(drawing, _SQUARE_NUMBERS[name], points / most, _HEAT, f"{name}: {points:.1f} points")
    return drawing


def _placed(move: str) -> dict[int, str]:
    """Maps each square that a move fills to its tile."""
    if not (found := re.fullmatch(r"(\d+)?([A-O])(\d+)? (.+)", move)):
        return {}
    start = BOARD_SIZE * (int(found[1] or found[3]) - 1) + ord(found[2]) - ord("A")
    word, step = re.findall(_TILE, found[4]), 1 if found[1] else BOARD_SIZE
    return {start + step * n: tile.strip("[]") for n, tile in enumerate(word) if tile != "."}
