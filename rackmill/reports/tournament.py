"""What a report says of a tournament."""

from xml.etree.ElementTree import Element

from rackmill.api.standings import cross_table, ratings_table, result_of_tournament
from rackmill.drawing.charts import Mark, scatter
from rackmill.drawing.markup import card, section, table
from schemas.tournaments import TournamentFolder


def tournament_section(folder: TournamentFolder) -> Element:
    result = result_of_tournament(folder)
    tables = {
        "Ratings": ratings_table(result),
        "Win rates, with 95% intervals": cross_table(result),
    }
    cards = [card(title, table(rows[0], rows[1:]), wide=True) for title, rows in tables.items()]
    marks = [
        Mark(f"{number} {each.player}", each.cpu_seconds_a_move, each.elo, *each.elo_range)
        for number, each in enumerate(result.standings, start=1)
        if each.cpu_seconds_a_move and each.elo is not None
    ]
    note = f"Seed {folder.seed}. Every match has played {result.pairs:,} of {folder.pairs:,} pairs."
    if marks:
        axes = "CPU seconds a move (log scale)", "Elo, with its 95% interval"
        cards.insert(1, scatter("Rating against time", *axes, marks))
    if marks and len(marks) < len(result.standings):
        note += " A player whose time was not measured is not in the plot."
    return section("Tournament", cards, note)
