"""`rackmill report`'s pages, in Chromium."""

import shutil
from pathlib import Path

import chess
import pytest

import rackmill
from rackmill.chess.cards import _sample_game
from rackmill.drawing.charts import Mark, scatter
from rackmill.drawing.markup import card, page, section, table
from tests.support.helpers import REPOSITORY

SAMPLES = REPOSITORY / "tests/samples"
LONG_NAME = "an_experiment_with_a_name_that_is_far_too_long_for_one_line_of_a_phone"
FAULTS = """() => {
  const faults = [], box = node => node.getBoundingClientRect();
  const all = (query, root = document) => [...root.querySelectorAll(query)];
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is too wide");
  for (const node of all("figure, .scrolls")) {
    const mayScroll = node.matches(".scrolls") && innerWidth > 640;
    if (node.scrollWidth > node.clientWidth && !mayScroll) faults.push(`wide: ${node.innerText}`);
  }
  for (const svg of all("svg:has(.grid)")) {
    const name = svg.closest("figure").firstChild.textContent, texts = all("text", svg);
    const axes = all(".axis", svg).filter(text => text.textContent).length;
    if (axes < (svg.querySelector(".level") ? 1 : 2)) faults.push(`${name}: an axis has no name`);
    if (parseFloat(getComputedStyle(texts[0]).fontSize) * svg.getScreenCTM().a < 9)
      faults.push(`${name}: small text`);
    texts.forEach((text, at) => {
      const a = box(text), frame = box(svg), said = `${name}: ${text.textContent}`;
      if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1 ||
          a.bottom > frame.bottom + 1) faults.push(`${said} is cut`);
      if (texts.slice(at + 1).map(box).some(b => a.left < b.right - 1 && b.left < a.right - 1 &&
          a.top < b.bottom - 2 && b.top < a.bottom - 2)) faults.push(`${said} is covered`);
    });
  }
  for (const table of all("table")) {
    const rows = [...table.rows].filter(row => row.querySelector("td"));
    [...table.rows[0].cells].forEach((heading, at) => {
      if (!rows.some(row => row.cells[at].textContent)) faults.push(`${heading.innerText}: empty`);
    });
  }
  return faults;
}"""


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


def faults_of(tab, path):
    found = []
    tab.goto(Path(path).as_uri())
    for width in (320, 1280):
        tab.set_viewport_size({"width": width, "height": 800})
        found += [f"at {width}: {fault}" for fault in tab.evaluate(FAULTS)]
    return found


@pytest.mark.parametrize(
    "names",
    [
        ["half-run-native-v1"],
        ["run-v1"],
        ["tournament-v1"],
        ["chess-v1/dataset"],
        ["chess-v1/match"],
        ["luck-v1", "half-run-native-v1", "native-run-v2", "run-v1"],
    ],
    ids="+".join,
)
def test_a_report_fits_names_its_axes_and_has_no_empty_column(tab, names, tmp_path):
    folders = [shutil.copytree(SAMPLES / name, tmp_path / LONG_NAME / name) for name in names]
    folders[0] = folders[0].rename(tmp_path / f"{LONG_NAME}_too")
    assert faults_of(tab, rackmill.report(folders, tmp_path / "page.html")) == []


def test_many_players_of_very_different_speeds_fit_one_plot(tab, tmp_path):
    marks = [Mark(n + 1, LONG_NAME, 10 ** (n / 3 - 6), n % 3, None, 500) for n in range(24)]
    plot = scatter("Rating against time", "seconds", "Elo", marks)
    (tmp_path / "page.html").write_bytes(page("Plot", [section("Tournament", [plot])]))
    assert faults_of(tab, tmp_path / "page.html") == []


def test_a_table_keeps_the_columns_that_any_row_fills():
    made = card("", table(("net", "parent", "verdict"), [("a", "", ""), ("b", "", "promoted")]))
    assert list(made.itertext()) == ["net", "verdict", "a", "b", "promoted"]


@pytest.mark.parametrize(("plies", "left_out"), [(160, 0), (161, 0), (165, 2), (200, 20)])
def test_a_long_sample_game_says_how_much_is_left_out(plies, left_out):
    board = chess.Board()
    for _ in range(plies):
        board.push(min(board.legal_moves, key=lambda move: move.uci()))
    drawn = _sample_game("Game", [move.uci() for move in board.move_stack], {}, "game")
    labels = [label.text for label in drawn.iter("label")]
    assert (len(labels), labels[0].split(".")[0]) == (plies - 2 * left_out, str(left_out + 1))
    notes = [note.text.split(".")[0] for note in drawn.iter("p")]
    assert notes == ([f"This starts at move {left_out + 1}"] if left_out else [])
    assert drawn.find(".//pre").text.split("\n\n")[1].startswith("1. a3 a5")
