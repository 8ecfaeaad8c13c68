"""What a report says of a tournament."""

from xml.etree.ElementTree import Element

from rackmill.api.standings import cross_table, ratings_table, result_of_tournament
from rackmill.drawing.charts import Mark, scatter
from rackmill.drawing.markup import card, section, table
from schemas.tournaments import TournamentFolder


def tournament_section(folder: TournamentFolder) -> Element:
    result = result_of_tournament(folder)
    headings, *ratings = ratings_table(result)
    (_, *numbers), *rates = cross_table(result)
    opponents = ["player", *(f"against {number}" for number in numbers)]
    title = f"{'Adjusted win' if result.adjusted else 'Win'} rates, with 95% intervals"
    cards = [
        card("Ratings", table(headings, ratings, stacked=True), wide=True),
        card(title, table(opponents, rates, stacked=True), wide=True),
    ]
    marks = [
        Mark(number, each.player, each.cpu_seconds_a_move, each.elo, *each.elo_range)
        for number, each in enumerate(result.standings, start=1)
        if each.cpu_seconds_a_move and each.elo is not None
    ]
    note = f"Seed {folder.seed}. Every match has played {result.pairs:,} of {folder.pairs:,} pairs."
    if marks:
        axes = "CPU seconds a move (log scale)", "Elo, with its 95% interval"
        cards.append(scatter("Rating against time", *axes, marks))
    if marks and len(marks) < len(result.standings):
        note += " A player whose time was not measured is not in the plot."
    return section("Tournament", cards, note)
