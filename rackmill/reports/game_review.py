"""The page of a game's analysis: a graph, a table, and a board for each turn."""

import re
from xml.etree.ElementTree import Element

from engine.scrabble.position import BOARD_SIZE
from rackmill.drawing.charts import lines
from rackmill.drawing.markup import card, element, facts, section, table
from rackmill.scrabble.analysis_results import GameReview, TurnReview
from rackmill.scrabble.cards import board_drawing
from rackmill.scrabble.reviewing import player_summary, verdict_cells

_TILE = r"\[.*?\]|[^/\d]"


def review_sections(review: GameReview) -> list[Element]:
    chances = [
        (each.turn, 100 * (1 - each.win if each.turn % 2 else each.win))
        for each in review.turns
        if each.win is not None
    ]
    result = {"first": player_summary(review, 0), "second": player_summary(review, 1)}
    rows = (
        [str(each.turn), each.player, each.played, str(each.score), *verdict_cells(each)]
        for each in review.turns
    )
    headings = "turn", "player", "played", "score", "best", "win %", "lost", "luck"
    summary = [
        facts("Result", result | {"judged by": review.method}),
        lines(f"Chance that {review.players[0]} wins, %", "turn", {"": chances}, from_zero=True),
        card("Moves", table(headings, rows), wide=True),
    ]
    note = "The move that was played is orange, and a better one is outlined."
    boards = section("Turns", map(_turn_card, review.turns), note)
    boards.set("class", "review")
    return [section("Game", summary), boards]


def _turn_card(turn: TurnReview) -> Element:
    board, racks, *_ = turn.cgp.split()
    tiles: list[str] = []
    for gap, tile in re.findall(rf"(\d+)|({_TILE})", board):
        tiles += [""] * int(gap) if gap else [tile.strip("[]")]
    played = _placed(turn.played)
    better = _placed(turn.best) if turn.best and turn.best != turn.played else {}
    drawing = board_drawing([played.get(at, tile) for at, tile in enumerate(tiles)], played, better)
    title = f"{turn.turn}. {turn.player}, with {racks.partition('/')[0]}: {turn.played}"
    gain = f"{100 * turn.win_lost:.1f} win" if turn.win_lost else turn.spread_lost
    advice = f"{turn.best} is better by {gain} points."
    if turn.best in (None, turn.played):
        return card(title, drawing)
    return card(title, drawing, element("p", advice))


def _placed(move: str) -> dict[int, str]:
    """Maps each square that a move fills to its tile."""
    if not (found := re.fullmatch(r"(\d+)?([A-O])(\d+)? (.+)", move)):
        return {}
    start = BOARD_SIZE * (int(found[1] or found[3]) - 1) + ord(found[2]) - ord("A")
    word, step = re.findall(_TILE, found[4]), 1 if found[1] else BOARD_SIZE
    return {start + step * n: tile.strip("[]") for n, tile in enumerate(word) if tile != "."}
