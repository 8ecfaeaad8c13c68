"""GCG, the game record that annotation tools read."""

from collections.abc import Mapping, Sequence
from typing import Any

from engine.scrabble.words.lexicon import Lexicon

_NICKNAMES = ("first", "second")


def format_gcg(game: Mapping[str, Any], lexicon: Lexicon, players: Sequence[str]) -> str:
    """Writes a row of a game shard as GCG. `players` has the first mover's name first."""
    lines = ["#character-encoding UTF-8"]
    lines += [f"#player{seat + 1} {_NICKNAMES[seat]} {players[seat]}" for seat in (0, 1)]
    lines += [f"#lexicon {lexicon.name}", f"#id rackmill {game['game_id']}"]
    # GCG has no field for the opening plies or the starter. An import reads them from this line.
    starter = "player" if game["player_starts"] else "opponent"
    lines += [f"#description Rackmill: {game['opening_plies']} opening plies, the {starter} starts"]
    totals = [0, 0]

    def add_event(seat: int, event: str, points: int) -> None:
        totals[seat] += points
        lines.append(f">{_NICKNAMES[seat]}: {event} {points:+d} {totals[seat]}")

    columns = (game[name] for name in ("rack", "kind", "place", "tiles", "score"))
    for turn, (rack, kind, place, tiles, score) in enumerate(zip(*columns, strict=True)):
        if kind == "place":
            play = f"{place} {tiles}"
        elif "." in tiles:  # an exchange whose tiles are unknown is written as their number
            play = f"-{tiles.count('.')}"
        else:
            play = f"-{tiles}"
        add_event(turn % 2, f"{rack} {play}".strip(), score)

    leftovers = game["first_leftover"], game["second_leftover"]
    for seat, leftover in enumerate(leftovers):
        points = lexicon.tiles.score(lexicon.tiles.read(leftover))
        if all(leftovers):
            add_event(seat, f"{leftover} ({leftover})", -points)
        elif leftover:
            add_event(1 - seat, f"({leftover})", 2 * points)
    return "\n".join(lines) + "\n"
