"""Line charts, histograms, intervals and scatter plots, as inline SVG.

All are as wide as a phone, so that their text is never scaled down much.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import ArrayLike

from rackmill.drawing.markup import card, element

Points = Sequence[tuple[float, float]]

_WIDTH, _HEIGHT, _TALL = 360, 230, 320
_LEFT, _RIGHT, _BOTTOM, _MARGIN = 66, _WIDTH - 22, 42, 12
_ROW, _LINE, _NUMBERS = 34, 15, 36  # an interval's height, a label's, and the numbers' width
_LONGEST_NAME, _LONGEST_Y_TITLE, _MOST_DECADES = 44, 28, 4
COLOURS = (
    "#2f6fde",
    "#e07b20",
    "#2a9d6a",
    "#d1495b",
    "#8b5fd6",
    "#1fa3b5",
    "#a68a1a",
    "#d660b0",
    "#7a8597",
)


class _Axis:
    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        low, high = min(values), max(values)
        low, high = (low, high) if high > low else (low - 1, high + 1)
        power = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(power * n for n in (1, 2, 5, 10) if (high - low) / (power * n) <= 6)
        self.ticks = [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
        self._start, self._end = start, end

    def place(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self._start + share * (self._end - self._start), 1)


def _short(number: float) -> str:
    for scale, suffix in ((1e6, "M"), (1e3, "k")):
        if abs(number) >= scale:
            return f"{number / scale:.4g}{suffix}"
    return f"{number:.4g}"


def _shortened(name: str, length: int) -> str:
    """Replaces the middle of a long name with an ellipsis."""
    half = length // 2
    return name if len(name) <= length else f"{name[: half - 1]}…{name[-half:]}"


def _key(name: str, colour: str) -> Element:
    return element("span", f"● {name}", kind="key", style=f"color: {colour}")


def _axis_title(text: str, **place: object) -> Element:
    return element("text", text, kind="axis", text_anchor="middle", **place)


def _canvas(
    ys: Sequence[float], x_title: str, y_title: str, right: int, height: int
) -> tuple[Element, _Axis]:
    """Starts a chart, with both axes' titles and the ticks of the y axis."""
    up = _Axis(ys, height - _BOTTOM, _MARGIN)
    svg = element("svg", viewBox=f"0 0 {_WIDTH} {height}", role="img")
    for tick in up.ticks:
        y = up.place(tick)
        svg.append(element("line", x1=_LEFT, x2=right, y1=y, y2=y, kind="grid"))
        svg.append(element("text", _short(tick), x=_LEFT - 6, y=y + 4, text_anchor="end"))
    turned = f"translate(12 {(height - _BOTTOM + _MARGIN) / 2}) rotate(-90)"
    svg.append(_axis_title(x_title, x=(_LEFT + right) / 2, y=height - 5))
    svg.append(_axis_title(_shortened(y_title, _LONGEST_Y_TITLE), transform=turned))
    return svg, up


def _frame(points: Points, x_title: str, y_title: str) -> tuple[Element, _Axis, _Axis]:
    across = _Axis([x for x, _ in points], _LEFT, _RIGHT)
    svg, up = _canvas([y for _, y in points], x_title, y_title, _RIGHT, _HEIGHT)
    for tick in across.ticks:
        place = {"x": across.place(tick), "y": _HEIGHT - _BOTTOM + 18}
        svg.append(element("text", _short(tick), text_anchor="middle", **place))
    return svg, across, up


def lines(
    title: str,
    x_title: str,
    series: Mapping[str, Points],
    from_zero: bool = False,
    y_title: str | None = None,
) -> Element:
    """Draws a line for each series that has points. The y axis is named `title` by default."""
    finite = {name: [p for p in points if math.isfinite(p[1])] for name, points in series.items()}
    if not (everything := [point for points in finite.values() for point in points]):
        return card(title, element("p", "Nothing is recorded yet."))
    svg, across, up = _frame(
        [*everything, (everything[0][0], 0)] if from_zero else everything, x_title, y_title or title
    )
    keys = []
    for colour, (name, points) in zip(cycle(COLOURS), finite.items()):
        placed = [(across.place(x), up.place(y)) for x, y in points]
        path = " ".join(f"{x},{y}" for x, y in placed)
        svg.append(element("polyline", points=path, fill="none", stroke=colour, stroke_width=1.6))
        svg.extend(
            [
                element("circle", cx=x, cy=y, r=2.5, fill=colour)
                for x, y in placed
                if len(placed) < 15
            ]
        )
        if points and len(series) > 1:
            keys.append(_key(name, colour))
    return card(title, svg, *keys)


class Link(NamedTuple):
    x: int
    percent: float
    target: str
    note: str
    is_marked: bool


def linked_line(title: str, x_title: str, y_title: str, links: Sequence[Link]) -> Element:
    """Draws percentages as a line. The whole strip above and below each point is a link."""
    corners = [(0, 0), (max((link.x for link in links), default=1), 100)]
    svg, across, up = _frame(corners, x_title, y_title)
    placed = [(across.place(link.x), up.place(link.percent)) for link in links]
    path = " ".join(f"{x},{y}" for x, y in placed)
    svg.append(element("polyline", points=path, fill="none", stroke=COLOURS[0], stroke_width=1.6))
    step = across.place(1) - across.place(0)
    for link, (x, y) in zip(links, placed, strict=True):
        size = {"width": f"{step:.1f}", "height": _HEIGHT - _BOTTOM}
        strip = element("rect", x=f"{x - step / 2:.1f}", y=0, fill="transparent", **size)
        dot = element("circle", cx=x, cy=y, r=2.5, fill=COLOURS[0])
        if link.is_marked:
            dot = element("circle", cx=x, cy=y, r=5, fill=COLOURS[3], kind="marked")
        svg.append(element("a", element("title", link.note), strip, dot, href=link.target))
    return card(title, svg)


def histogram(title: str, x_title: str, values: ArrayLike, width: int) -> Element:
    bins, counts = np.unique(np.asarray(values) // width * width, return_counts=True)
    bars = list(zip(bins.tolist(), (100 * counts / counts.sum()).tolist(), strict=True))
    svg, across, up = _frame([*bars, (bars[-1][0] + width, 0)], x_title, "share, %")
    for start, percent in bars:
        x, y = across.place(start), up.place(percent)
        size = {
            "width": f"{0.9 * (across.place(start + width) - x):.1f}",
            "height": f"{up.place(0) - y:.1f}",
        }
        svg.append(element("rect", x=x, y=y, fill=COLOURS[0], **size))
    return card(title, svg)


def intervals(
    title: str, x_title: str, ranges: Mapping[str, tuple[float, float]], level: float
) -> Element:
    """Draws a row for each name's (value, margin), and a vertical line at `level`."""
    ends = [middle + side * margin for middle, margin in ranges.values() for side in (-1, 1)]
    across, bottom = _Axis([*ends, level], _WIDTH - _RIGHT, _RIGHT), _ROW * len(ranges) + 4
    svg = element("svg", viewBox=f"0 0 {_WIDTH} {bottom + _BOTTOM}", role="img")
    svg.append(_axis_title(x_title, x=_WIDTH / 2, y=bottom + _BOTTOM - 5))
    for tick in across.ticks:
        x = across.place(tick)
        svg.append(element("line", x1=x, x2=x, y1=0, y2=bottom, kind="grid"))
        svg.append(element("text", _short(tick), x=x, y=bottom + 18, text_anchor="middle"))
    x = across.place(level)
    svg.append(element("line", x1=x, x2=x, y1=0, y2=bottom, kind="level"))
    for row, (name, (middle, margin)) in enumerate(ranges.items(), start=1):
        y, (x1, x2) = _ROW * row - 8, (across.place(middle + side * margin) for side in (-1, 1))
        svg.append(element("text", _shortened(name, _LONGEST_NAME), x=_WIDTH - _RIGHT + 2, y=y - 9))
        svg.append(element("line", x1=x1, x2=x2, y1=y, y2=y, stroke=COLOURS[0], stroke_width=2))
        svg.append(element("circle", cx=across.place(middle), cy=y, r=3.5, fill=COLOURS[0]))
    return card(title, svg)


class Mark(NamedTuple):
    number: int
    name: str
    x: float
    y: float
    low: float | None  # the ends of an interval about y; one that is None runs off the plot
    high: float | None


def scatter(title: str, x_title: str, y_title: str, marks: Sequence[Mark]) -> Element:
    """Draws numbered points with their intervals, and a key. The x axis is logarithmic."""
    height = max(_TALL, _LINE * len(marks) + _BOTTOM + _MARGIN)
    right, bottom = _WIDTH - _NUMBERS, height - _BOTTOM
    logs = [math.log10(mark.x) for mark in marks]
    decades = range(math.floor(min(logs)), math.floor(max(logs)) + 2)
    ends = [y for mark in marks for y in (mark.y, mark.low, mark.high) if y is not None]
    svg, up = _canvas(ends, x_title, y_title, right, height)

    def across(log: float) -> float:
        return round(_LEFT + (right - _LEFT) * (log - decades[0]) / (len(decades) - 1), 1)

    for decade in decades[:: math.ceil(len(decades) / _MOST_DECADES)]:
        x, text = across(decade), np.format_float_positional(10.0**decade, 12, trim="-")
        svg.append(element("line", x1=x, x2=x, y1=_MARGIN, y2=bottom, kind="grid"))
        svg.append(element("text", text, x=x, y=bottom + 18, text_anchor="middle"))

    # The numbers stand in a column on the right, where they cover no point and no other number.
    ranked = sorted(zip(marks, cycle(COLOURS)), key=lambda each: -each[0].y)
    label_y, keys = -math.inf, []
    for rank, (mark, colour) in enumerate(ranked):
        x, y = across(math.log10(mark.x)), up.place(mark.y)
        low = bottom if mark.low is None else up.place(mark.low)
        high = 0 if mark.high is None else up.place(mark.high)
        label_y = max(min(y, bottom - _LINE * (len(marks) - 1 - rank)), label_y + _LINE)
        leader, number = f"{x},{y} {right},{y} {right + 12},{label_y}", str(mark.number)
        svg.extend(
            [
                element("polyline", points=leader, fill="none", stroke=colour, kind="leader"),
                element("line", x1=x, x2=x, y1=low, y2=high, stroke=colour, stroke_width=2),
                element("circle", cx=x, cy=y, r=4, fill=colour),
                element("text", number, x=right + 16, y=label_y + 4, style=f"fill: {colour}"),
            ]
        )
        keys.append(_key(f"{number} {mark.name}", colour))
    return card(title, svg, *keys)
