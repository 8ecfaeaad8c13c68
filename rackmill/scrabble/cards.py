"""The parts of a report that show Scrabble's games and boards."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

import pyarrow as pa
import pyarrow.compute as pc

from engine.scrabble.position import BOARD_SIZE, premiums
from rackmill.drawing.charts import COLOURS, histogram
from rackmill.drawing.markup import card, element, section
from rackmill.results import MatchResult

_SQUARE, _MARGIN = 22, 20
_TARGET_TITLES = {"opp_next": "the reply", "self_next": "the mover's next turn"}


def game_cards(games: pa.Table) -> list[Element]:
    first, second = games["first_score"].to_numpy(), games["second_score"].to_numpy()
    return [
        histogram("Final scores", "points", [*first, *second], 10),
        histogram("The first player's spread", "points", first - second, 20),
        histogram("Game lengths", "turns", pc.list_value_length(games["score"]).to_numpy(), 1),
    ]


def exhibit_sections(title: str, history: Mapping[str, Sequence[Any]]) -> Iterator[Element]:
    if samples := history.get("boards"):
        boards = (
            _placement_map(f"Board {number}, turn {sample['turn']}: {name}", sample, target)
            for number, sample in enumerate(samples, start=1)
            for target, name in _TARGET_TITLES.items()
            if target in sample["maps"]
        )
        note = (
            "Held-out positions. The move just made is orange, blue is where the net expects "
            "tiles, and the outlines are what was played."
        )
        yield section(f"{title}: placement maps", boards, note)


def board_drawing(tiles: Sequence[str], moved: Container[int], outlined: Iterable[int]) -> Element:
    side = BOARD_SIZE * _SQUARE
    size = side + _MARGIN + 1
    svg = element("svg", viewBox=f"-{_MARGIN} -{_MARGIN} {size} {size}", role="img")
    for at in range(BOARD_SIZE):
        centre = _SQUARE * at + _SQUARE // 2
        svg.append(element("text", chr(ord("A") + at), x=centre, y=-5, text_anchor="middle"))
        svg.append(element("text", str(at + 1), x=-3, y=centre + 4, text_anchor="end"))
    for index, (tile, (letter, word)) in enumerate(zip(tiles, premiums(), strict=True)):
        box = _box(index)
        svg.append(element("rect", kind=f"square letter-{letter} word-{word}", **box))
        if tile:
            svg.append(element("rect", kind="moved" if index in moved else "tile", **box))
            middle = {"x": box["x"] + _SQUARE / 2, "y": box["y"] + 15}
            svg.append(element("text", tile, kind="letter", **middle))
    svg.extend([element("rect", kind="played", **_box(index)) for index in outlined])
    return svg


def shade(board: Element, index: int, strength: float, colour: str, note: str) -> None:
    """Shades one square of a drawing, as part of a heat map. `strength` is from 0 to 1."""
    paint = {"fill": colour, "fill_opacity": f"{0.85 * strength:.2f}"}
    board.append(element("rect", element("title", note), kind="heat", **paint, **_box(index)))


def _box(index: int) -> dict[str, int]:
    y, x = (_SQUARE * part for part in divmod(index, BOARD_SIZE))
    return {"x": x, "y": y, "width": _SQUARE, "height": _SQUARE}


def _placement_map(title: str, sample: Mapping[str, Any], target: str) -> Element:
    played = (index for index, filled in enumerate(sample["played"][target]) if filled)
    svg, chances = board_drawing(sample["tiles"], sample["move"], played), sample["maps"][target]
    strongest = max(*chances, 1e-6)
    for index, chance in enumerate(chances):
        if not sample["tiles"][index]:
            shade(svg, index, chance / strongest, COLOURS[0], f"{chance:.1%}")
    return card(f"{title} (darkest: {strongest:.0%})", svg)


def match_cards(result: MatchResult, rows: pa.Table) -> Iterator[Element]:
    spreads = rows["score"].to_numpy() - rows["opponent_score"].to_numpy()
    yield histogram("The player's spread", "points", spreads, 20)
