"""Prints what `analyze` found, for people to read."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import click

from rackmill.printing import columns
from rackmill.scrabble.analysis_results import Analysis, AnalyzedMove, Explanation, GameReview
from rackmill.scrabble.reviewing import player_summary, verdict_cells

_WORST_SQUARES = 3


class _Column(NamedTuple):
    field: str
    heading: str
    width: int
    text: Callable[[Any], str]


_COLUMNS = (
    _Column("score", "score", 6, str),
    _Column("equity", "equity", 10, "{:.3f}".format),
    _Column("net_value", "net value", 11, "{:.4f}".format),
    _Column("opp_score", "reply", 7, "{:.1f}".format),
    _Column("opp_bingo", "bingo %", 9, lambda chance: f"{100 * chance:.1f}"),
    _Column("static_rank", "static rank", 13, str),
    _Column("value", "value", 7, "{:+d}".format),
    _Column("win", "win %", 8, lambda win: f"{100 * win:.2f}"),
    _Column("win_se", "SE", 6, lambda error: f"{100 * error:.2f}"),
    _Column("sim_equity", "sim equity", 12, "{:.2f}".format),
    _Column("sim_equity_se", "SE", 6, "{:.2f}".format),
    _Column("iterations", "iterations", 12, "{:,}".format),
    _Column("proved", "proved", 8, lambda proved: "yes" if proved else "no"),
)


def echo_analysis(analysis: Analysis) -> None:
    if analysis.proved:
        click.echo(f"Proved: with best play the mover's spread changes by {analysis.value:+d}.")
    elif analysis.value is not None:
        click.echo(
            f"Not proved in the budget: the mover's spread changes by about {analysis.value:+d}."
        )
    shown = [each for each in _COLUMNS if getattr(analysis.moves[0], each.field) is not None]
    click.echo(f"{'':>5}  {'move':<24}" + "".join(f"{c.heading:>{c.width}}" for c in shown))
    rows: list[tuple[object, AnalyzedMove]] = list(enumerate(analysis.moves, start=1))
    if analysis.played and analysis.played not in analysis.moves:
        rows.append(("", analysis.played))
    for rank, move in rows:
        values = (getattr(move, column.field) for column in shown)
        cells = (
            f"{'' if v is None else c.text(v):>{c.width}}"
            for c, v in zip(shown, values, strict=True)
        )
        line = f"{rank:>5}  {move.move:<24}{''.join(cells)}{'  played' if move.played else ''}"
        click.echo(line.rstrip())
        draws = {"wins": move.winning_draws, "ties": move.tying_draws, "loses": move.losing_draws}
        for result, tiles in draws.items():
            if tiles:
                click.echo(f"{'':>9}{result} with {' '.join(tiles)}")
    if explained := [move for _, move in rows if move.explanation]:
        click.echo(f"\n{columns(_side_by_side(explained))}")
    click.echo()


def _side_by_side(moves: Sequence[AnalyzedMove]) -> list[Sequence[str]]:
    rows: list[Sequence[str]] = [("", *(move.move for move in moves))]
    if moves[0].win is not None:
        rows.append(("win %, with its 95% interval", *map(_chance_text, moves)))
    return rows + explanation_rows([move.explanation for move in moves if move.explanation])


def _chance_text(move: AnalyzedMove) -> str:
    margin = "" if move.win_se is None else f" +/- {196 * move.win_se:.1f}"
    return f"{100 * (move.win or 0):.1f}{margin}"


def explanation_rows(explanations: Sequence[Explanation]) -> list[Sequence[str]]:
    """Returns a table's rows: a heading, and then a cell for each move."""

    def worst_squares(each: Explanation) -> str:
        squares = list(each.reply_squares.items())[:_WORST_SQUARES]
        return ", ".join(f"{square} {points:.1f}" for square, points in squares)

    return [
        ("their reply, points", *(f"{each.reply_score:.1f}" for each in explanations)),
        ("their bingo %", *(f"{100 * each.reply_bingo:.1f}" for each in explanations)),
        ("their points by square", *map(worst_squares, explanations)),
        ("your next turn, points", *(f"{each.next_score:.1f}" for each in explanations)),
        ("your bingo %", *(f"{100 * each.next_bingo:.1f}" for each in explanations)),
    ]


def echo_review(review: GameReview) -> None:
    headings = f"{'win %':>7}{'lost':>8}{'luck':>7}"
    click.echo(f"{'turn':>4}  {'player':<14}{'played':<22}{'best':<22}{headings}")
    for each in review.turns:
        best, win, lost, luck = verdict_cells(each)
        figures = f"{win:>7}{lost:>8}{luck:>7}"
        player = each.player[:13]
        click.echo(f"{each.turn:>4}  {player:<14}{each.played:<22}{best:<22}{figures}".rstrip())
    for seat in (0, 1):
        click.echo(player_summary(review, seat))
    click.echo(f"Judged by {review.method}.")
