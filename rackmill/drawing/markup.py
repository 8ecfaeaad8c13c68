"""Builds the page as a tree and not from strings, so that users' text is always escaped."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring


def element(tag: str, *children: Element | str, **attributes: object) -> Element:
    """Makes an element. In attribute names, `_` becomes `-` and `kind` becomes `class`."""
    names = {"kind": "class"}
    node = Element(tag, {names.get(k, k.replace("_", "-")): str(v) for k, v in attributes.items()})
    node.text = "".join(child for child in children if isinstance(child, str))
    node.extend([child for child in children if not isinstance(child, str)])
    return node


def card(title: str, *content: Element, wide: bool = False) -> Element:
    return element("figure", element("figcaption", title), *content, kind="wide" if wide else "")


def facts(title: str, values: Mapping[str, object]) -> Element:
    rows = (
        element("tr", element("th", name.replace("_", " ")), element("td", str(value)))
        for name, value in values.items()
        if value not in (None, "")
    )
    return card(title, element("table", *rows, kind="facts"))


def table(
    headings: Sequence[str], rows: Iterable[Sequence[Element | str]], stacked: bool = False
) -> Element:
    """Makes a table without its empty columns. One that is too wide scrolls inside its card.

    On a phone, a `stacked` table instead shows each row as a list of headings and cells.
    """
    listed = list(rows)
    kept = [at for at in range(len(headings)) if any(row[at] != "" for row in listed)]
    head = element("tr", *(element("th", headings[at]) for at in kept))
    body = (
        element("tr", *(element("td", row[at], data_heading=headings[at]) for at in kept))
        for row in listed
    )
    whole = element("table", head, *body, kind="stacked" if stacked else "")
    return element("div", whole, kind="scrolls")


def section(title: str, cards: Iterable[Element], note: str = "") -> Element:
    notes = [element("p", note)] if note else []
    return element("section", element("h2", title), *notes, element("div", *cards, kind="cards"))


def page(title: str, sections: Iterable[Element]) -> bytes:
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=policy),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("style", Path(__file__).with_name("page.css").read_text()),
    )
    body = element("body", element("h1", title), *sections)
    markup = tostring(element("html", head, body, lang="en"), "unicode", method="html")
    return f"<!doctype html>\n{markup}\n".encode(errors="replace")
