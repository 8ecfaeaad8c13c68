"""`rackmill play`, in Chromium."""

import gzip
import random

import chess
import pytest
from playwright.sync_api import expect

from tests.chess.support import oracle_games, pgn, serving
from tests.support.helpers import REPOSITORY, free_port

PHONE = {"width": 390, "height": 844}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address():
    with serving() as served:
        yield served


class Page:
    def __init__(self, tab, address):
        self.tab, self.faults = tab, []
        tab.on("pageerror", lambda error: self.faults.append(error))
        tab.on("request", lambda r: r.url.startswith(address) or self.faults.append(r.url))
        tab.goto(address)
        self.wait_for("Your move")

    def __getitem__(self, name):
        return self.tab.locator(f"#{name}")

    @property
    def board(self):
        return chess.Board(self["board"].get_attribute("data-fen"))

    def wait_for(self, status):
        expect(self["status"]).to_have_text(status)

    def set_up(self, source="", colour="White"):
        self["new"].click()
        self.tab.get_by_label(colour).check()
        self["source"].fill(source)
        self["start"].click()

    def start(self, source="", colour="White"):
        self.set_up(source, colour)
        expect(self["setup"]).to_be_hidden()

    def type(self, move):
        self["typed"].fill(move)
        self["typed"].press("Enter")

    def play(self, move):
        self.type(move)
        expect(self["typed"]).to_have_value("")
        expect(self["status"]).not_to_have_text("Their move")

    def point_at(self, square):
        box = self.tab.locator(f"#board rect[data-square={square}]").bounding_box()
        self.tab.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=4)

    def drag(self, origin, target):
        self.point_at(origin)
        self.tab.mouse.down()
        self.point_at(target)
        self.tab.mouse.up()

    def click(self, *squares):
        for square in squares:
            self.drag(square, square)

    def expect_move(self, ply, text):
        expect(self["moves"].locator("button").nth(ply)).to_contain_text(text)
        expect(self["status"]).not_to_have_text("Their move")

    def download(self):
        with self.tab.expect_download() as download:
            self["download"].click()
        (game,) = oracle_games(download.value.path().read_text())
        return game


@pytest.fixture
def open_page(browser):
    pages = []

    def opened(address, **options):
        pages.append(Page(browser.new_page(**options), address))
        return pages[-1]

    yield opened
    for each in pages:
        each.tab.close()
        assert each.faults == []


@pytest.fixture
def page(open_page, address):
    return open_page(address)


def test_a_whole_game_is_played_reviewed_and_downloaded(page):
    rng = random.Random(1)
    page.start("1. e4 e5 2. Nf3 Qh4", colour="Black")
    while page["status"].text_content() == "Your move":
        page.play(rng.choice(list(page.board.legal_moves)).uci())
    game = page.download()
    assert game.end().board().fen() == page.board.fen()
    assert game.headers["Result"] == game.end().board().result(claim_draw=True) != "*"
    assert game.headers["Black"] == "You"
    first = page["turning-points"].locator("button").first
    expect(first).to_contain_text("took your chances", timeout=300_000)  # each ply is searched
    first.click()
    expect(page["status"]).to_contain_text("Looking back")
    assert page["graph"].locator("polyline").last.get_attribute("points")


def test_special_moves_by_drag_and_by_click(page):
    page.start("7k/8/8/8/8/8/PP6/R3K3 w Q - 0 1")
    page.drag("e1", "c1")
    page.expect_move(0, "O-O-O")
    page.start("k7/8/8/8/8/8/6PP/4K2R w K - 0 1")
    page.drag("e1", "h1")
    page.expect_move(0, "1. O-O")
    page.start("1. e4 e6 2. e5 f5")
    page.click("e5", "f6")
    page.expect_move(4, "exf6")
    page.start("7k/P7/8/8/8/8/7P/K7 w - - 0 1")
    page.drag("a7", "a8")
    page["promotion"].get_by_role("button", name="Cancel").click()
    page.drag("a7", "a8")
    page.tab.get_by_role("button", name="Knight").click()
    page.expect_move(0, "a8=N")


def test_taking_back_stepping_flipping_and_resigning(page):
    page.play("e4")
    first = page.board
    page.play("nc3")
    page["take-back"].click()
    expect(page["board"]).to_have_attribute("data-fen", first.fen())
    page["first"].click()
    assert page.board == chess.Board()
    page["next"].click()
    page.wait_for("Looking back: 1. e4")
    page["flip"].click()
    expect(page["top-name"]).to_have_text("You")
    page["resign"].click()
    page.wait_for("You resigned")
    assert page.download().headers["Result"] == "0-1"


def test_a_blunder_gets_an_arrow_and_a_missed_trick_a_note(page):
    page.start("1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6")
    page.play("a3")
    expect(page["comment"]).to_contain_text("You missed a trick: Qxf7#")
    expect(page["comment"].locator(".label")).to_have_text("blunder")
    expect(page["comment"]).to_contain_text("Players rated 2000")
    expect(page["comment"]).to_contain_text("It misses mate in 1.")
    expect(page["board"].locator(".arrow-line")).to_have_count(0)
    page.tab.get_by_role("button", name="Qxf7# was better").click()
    page.wait_for("Looking back: before 4. a3")
    assert page.board.is_legal(chess.Move.from_uci("h5f7"))
    expect(page["board"].locator(".arrow-line")).to_have_count(1)


def test_the_last_move_is_judged_whoever_made_it(page):
    page.start("1. e4 e5 2. Nf3 Qh4 1-0")
    expect(page["turning-points"]).to_contain_text("2… Qh4 Their move")
    expect(page["turning-points"]).to_contain_text("It loses the queen.")
    page.start("1. f3 e5 2. g4 Qh4# 0-1")
    page.wait_for("You lost by checkmate")
    expect(page["chances"]).to_have_text("0%")
    expect(page["board"].locator("[data-square=e1] > .marker-check")).to_have_count(1)


def test_a_resignation_in_a_repeated_position_is_no_checkmate(page):
    page.start("1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 1-0")
    page.wait_for("The game ended 1-0")


def test_a_comment_that_failed_is_asked_for_again(page):
    page.tab.route("**/api/comment", lambda route: route.abort(), times=1)
    page.play("e4")
    expect(page["comment"]).to_contain_text("Of players rated 1500")
    expect(page["comment-message"]).to_be_empty()


def test_an_opened_game_keeps_its_record_until_you_change_it(page):
    tags = {"Event": "Club night", "Date": "2001.02.03", "White": "Ann", "WhiteElo": "1810"}
    page.start(
        pgn("1. e4 {[%clk 0:04:58]} e5 {[%clk 0:04:51]} 2. Nf3 {[%clk 0:04:40]} 1-0", **tags)
    )
    game = page.download()
    assert tags.items() <= dict(game.headers).items()
    assert [move.clock() for move in game.mainline()] == [298, 291, 280]
    page["take-back"].click()
    page.wait_for("Your move")
    game = page.download()
    assert (game.headers["White"], game.headers["Event"], game.end().ply()) == (
        "You",
        "Rackmill",
        2,
    )


def test_your_own_game_as_black_reopens_with_you_as_black(page):
    page.start("1. e4", colour="Black")
    page.start(str(page.download()))
    expect(page["bottom-name"]).to_have_text("You")
    assert page.board.turn == chess.BLACK


def test_a_move_typed_while_looking_back_is_not_played(page):
    page.play("e4")
    page["first"].click()
    page.type("Nc3")
    expect(page["message"]).to_contain_text("You are looking back")
    assert page.download().end().ply() == 2


def test_on_a_phone_the_board_fits_and_a_tapped_move_shows_it(open_page, address):
    page = open_page(address, viewport={"width": 375, "height": 667})
    page.start("1. e4 e5 2. Nf3 Qh4 1-0")
    expect(page["turning-points"]).to_contain_text("Qh4")
    page["moves"].locator("button").first.click()
    expect(page["board"]).to_be_in_viewport(ratio=0.99)
    page.tab.set_viewport_size({"width": 667, "height": 375})
    page.tab.evaluate("scrollTo(0, 0)")
    expect(page["board"]).to_be_in_viewport(ratio=0.99)


def test_bad_input_gets_a_message_and_leaves_the_game(page, tmp_path):
    page.play("d4")
    before = page.board
    page.type("Ke4")
    expect(page["message"]).to_contain_text("'Ke4' is not legal")
    for source, cause in [
        ("8/8/8/8/8/8/8/8 w - - 0 1", "one king"),
        ("4k3/8/8/8/8/8/4K3 w - - 0 1", "That FEN"),
        ("1. e4 e4", "not legal"),
    ]:
        page.set_up(source)
        expect(page["setup-message"]).to_contain_text(cause)
        page["cancel"].click()
    (tmp_path / "large.pgn").write_text(pgn() * 50_000)
    (tmp_path / "game.pgn.gz").write_bytes(gzip.compress(pgn().encode()))
    for file, text, cause in [
        ("large.pgn", "", "limit of 1 MB"),
        ("game.pgn.gz", "", "unpack it"),
        ("game.pgn.gz", "1. e4", "both a file and pasted text"),
    ]:
        page["new"].click()
        page["file"].set_input_files(tmp_path / file)
        page["source"].fill(text)
        page["start"].click()
        expect(page["setup-message"]).to_contain_text(cause)
        page["cancel"].click()
    page.tab.reload()
    expect(page["board"]).to_have_attribute("data-fen", before.fen())


def test_a_finished_game_from_a_windows_file_is_reviewed_and_not_played_on(page, tmp_path):
    (tmp_path / "old.pgn").write_bytes(pgn("1. e4 e5 2. Ba6 0-1", White="Hübner").encode("utf-16"))
    page["new"].click()
    page["file"].set_input_files(tmp_path / "old.pgn")
    page["start"].click()
    page.wait_for("The game ended 0-1")
    expect(page["turning-points"]).to_contain_text("2. Ba6")
    game = page.download()
    assert (game.headers["White"], game.headers["Result"], game.end().ply()) == ("Hübner", "0-1", 3)


def test_a_second_tab_follows_the_game(browser, address):
    with browser.new_context() as context:
        first, second = (Page(context.new_page(), address) for _ in range(2))
        first.play("e4")
        expect(second["board"]).to_have_attribute("data-fen", first.board.fen())


def test_names_stay_text(page):
    name = "<img src=x onerror=alert(1)>"
    page.start(pgn(f"1. e4 {{{name}}} e5 *", White=name))
    expect(page["bottom-name"]).to_have_text(name)
    assert page.tab.locator("img").count() == 0
    assert page.download().headers["White"] == name


def test_the_game_outlives_the_server_and_goes_on_without_stockfish_on_a_phone(open_page):
    port = free_port()
    with serving(port) as address:
        page = open_page(address, viewport=PHONE)
        page.play("e4")
        before = page.board
    page.type("Nc3")
    expect(page["message"]).to_contain_text("start rackmill play again")
    with serving(port, has_stockfish=False):
        page.tab.reload()
        expect(page["board"]).to_have_attribute("data-fen", before.fen())
        expect(page["no-engine"]).to_be_visible()
        page.play("Nc3")
        expect(page["comment"]).to_contain_text("Of players rated 1500")
        assert page.tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_stored_game_of_version_1_opens(page):
    stored = (REPOSITORY / "tests/samples/chess-v1/page.json").read_text()
    page.tab.evaluate("text => localStorage.setItem('rackmill-chess', text)", stored)
    page.tab.reload()
    page.expect_move(4, "3. Qh5")
    expect(page["comment"]).to_contain_text("Of players rated 1200")


def test_a_stored_game_of_version_2_opens_with_its_record(page):
    stored = (REPOSITORY / "tests/samples/page-v2.json").read_text()
    page.tab.evaluate("text => localStorage.setItem('rackmill-chess', text)", stored)
    page.tab.reload()
    expect(page["turning-points"]).to_contain_text("2. Ba6")
    game = page.download()
    assert (game.headers["Event"], game.end().clock()) == ("Sample", 280)
