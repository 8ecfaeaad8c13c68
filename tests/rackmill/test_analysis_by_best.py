"""`analyze`'s default search, its explanations, and the page of a game's review."""

import json
import statistics

import pytest

import rackmill
from engine.scrabble.notation.cgp import format_cgp
from tests.rackmill.test_report_layout import faults_of
from tests.support import naive
from tests.support.helpers import positions, refusal, rows_of, run

OPENING = f"{'/'.join(['15'] * 15)} AEINRTV/ 0/0 0"


@pytest.fixture(scope="module")
def analyzer():
    return rackmill.Analyzer()


def test_the_top_and_named_moves_share_their_deals_on_any_number_of_threads(analyzer):
    one, three = (
        analyzer.analyze(OPENING, top=4, nodes=600, moves=["pass"], workers=n) for n in (1, 3)
    )
    assert one == three != analyzer.analyze(OPENING, top=4, nodes=600, moves=["pass"], seed=1)
    assert (one.method, len(one.moves), one.moves[-1].move) == ("best", 5, "pass")
    assert len({move.iterations for move in one.moves}) == 1
    more = analyzer.analyze(OPENING, top=4, nodes=6000).moves[0]
    assert 0 < more.win_se < one.moves[0].win_se / 2


def test_it_does_not_look_at_the_opponents_rack(analyzer):
    told = analyzer.analyze(OPENING.replace("V/", "V/??QSSXZ"), nodes=300, explain=True)
    assert told.moves == analyzer.analyze(OPENING, nodes=300, explain=True).moves


def test_without_a_search_moves_come_by_static_equity(analyzer, toy_options, toy):
    other_tiles = rackmill.Analyzer(**toy_options)
    toy_cgp = format_cgp(positions(toy, 1)[3], toy.tiles)
    for found in (
        analyzer.analyze(OPENING, static=True),
        analyzer.analyze(OPENING, top=None),
        analyzer.analyze(OPENING.replace("AEINRTV", "AEIN")),
        other_tiles.analyze(toy_cgp),
    ):
        equities = [move.equity for move in found.moves]
        assert (found.method, equities) == ("static", sorted(equities, reverse=True))
    with pytest.raises(rackmill.RackmillError, match=r"--nodes .* name one with --model"):
        other_tiles.analyze(toy_cgp, nodes=100)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"nodes": 5, "seconds": 1}, "exclude each other"),
        ({"seconds": 0}, "above 0"),
        ({"seconds": float("nan")}, "seconds"),
        ({"seconds": 1, "static": True}, "--static takes no --seconds"),
        ({"workers": 1, "top": None}, "are for a search"),
        ({"nodes": 5, "top": None}, "give a lower --top"),
    ],
)
def test_a_budget_that_cannot_be_used_is_refused(analyzer, options, cause):
    with pytest.raises(rackmill.RackmillError, match=cause):
        analyzer.analyze(OPENING, **options)


def test_a_budget_in_seconds_is_spent_on_deals(analyzer):
    short, long = (analyzer.analyze(OPENING, top=2, seconds=s).moves[0] for s in (0.001, 0.3))
    assert long.iterations > short.iterations


def test_each_listed_move_of_an_endgame_gets_its_value(analyzer, builtin):
    small = (p for p in positions(builtin, 30) if not p.bag and sum(map(len, p.racks)) <= 6)
    cgp = format_cgp(next(p for p in small if len(p.racks[0]) > 2), builtin.tiles)
    found = analyzer.analyze(cgp, top=5)
    others = [move.text for move in analyzer.position(cgp).moves(30)]
    exact = analyzer.analyze(cgp, solve=True, top=1, moves=others)
    values = [move.value for move in found.moves]
    assert values == sorted((move.value for move in exact.moves), reverse=True)[:5]
    assert all(move.proved for move in found.moves)


def test_an_explanation_agrees_with_playing_the_turns_out(analyzer):
    found = analyzer.analyze(OPENING, static=True, top=4, explain=True).moves
    assert [bool(move.explanation) for move in found] == [True, True, True, False]
    position, reason = analyzer.position(OPENING), found[0].explanation
    replies, nexts, squares = [], [], set()
    for seed in range(400):
        after = position.play(found[0].move, seed)
        replies.append(reply := after.moves(1)[0])
        nexts.append(after.play(reply, seed).moves(1)[0])
        squares.update(f"{chr(65 + column)}{row + 1}" for row, column in reply.squares)
    for moves, score, bingo in (
        (replies, reason.reply_score, reason.reply_bingo),
        (nexts, reason.next_score, reason.next_bingo),
    ):
        assert score == pytest.approx(statistics.mean(move.score for move in moves), abs=4)
        assert bingo == pytest.approx(statistics.mean(not m.leave for m in moves), abs=0.06)
    assert set(list(reason.reply_squares)[:10]) <= squares
    assert sum(reason.reply_squares.values()) == pytest.approx(reason.reply_score, rel=0.05)


def test_the_command_shows_the_board_and_explains_a_turn_of_a_gcg(pristine_dataset, tmp_path):
    (tmp_path / "game.gcg").write_text(run("show", pristine_dataset, 0, "--gcg").stdout)
    job = "analyze", tmp_path / "game.gcg", "--turn", 5, "--nodes", 300, "--explain"
    text = run(*job).stdout
    for part in ("A B C D E", "To move: ", "+/-", "their bingo %", "your next turn", "played"):
        assert part in text
    played = json.loads(run(*job, "--json").stdout)["played"]
    assert played["move"] == naive.moves_of(rows_of(pristine_dataset).to_pylist()[0])[5]
    assert played["explanation"]["reply_score"] > 10
    assert "is for a GCG file" in refusal("analyze", "-", "--turn", 1, input=OPENING)


def test_an_explanation_deals_the_racks_that_the_sim_does(analyzer):
    def bingo_rate(racks):
        cgp = OPENING.replace("/ ", "/?EIRS ")
        options = {"sim_plies": 2, "iterations": 2, "top": 1, "opponent_racks": racks}
        return analyzer.analyze(cgp, explain=True, **options).moves[0].explanation.reply_bingo

    assert bingo_rate("leave") > 3 * bingo_rate("uniform")


@pytest.fixture(scope="module")
def review(analyzer, tmp_path_factory):
    """The first player passes on turn 4. One turn has a single tile in the bag."""

    def a_player_with_a_name_that_is_too_long_for_a_phone(turns):
        asked.append(turns)
        return ["pass" if len(asked) == 3 else turns[0].moves(1)[0]]

    for seed in range(20):
        asked, out = [], tmp_path_factory.mktemp("game")
        player = a_player_with_a_name_that_is_too_long_for_a_phone
        options = {"opponent": "hasty", "opening_plies": 0, "seed": seed, "local": True}
        rackmill.generate(out, 1, player=player, **options)
        turns = len(rows_of(out)["score"][0])
        if any(analyzer.stored_position(out, 0, turn).bag == 1 for turn in range(turns)):
            return analyzer.analyze_game(out, nodes=600)
    raise AssertionError("no game had one tile in the bag")


def test_a_review_uses_each_solver_where_it_applies(analyzer, review):
    assert review.method.startswith("best with 600 nodes")
    for turn in review.turns:
        bag = analyzer.position(turn.cgp).bag
        assert (turn.proved is not None) == (bag <= 1) or bag == 2
        assert (turn.played_explanation is None) == (bag == 0)
        assert (turn.best_explanation is not None) == (bag > 0 and turn.best != turn.played)
        if bag == 1:
            solved = analyzer.analyze(turn.cgp, pre_endgame=True, nodes=12, moves=[turn.played])
            (played,) = (move for move in solved.moves if move.move == turn.played)
            assert turn.win == played.win
            assert played.proved or not turn.proved
    assert review.turns[4].win_lost > 0.02


@pytest.mark.parametrize("width", [320, 1280])
def test_the_graph_links_to_each_turn_and_marks_the_worst(review, browser, tmp_path, width):
    tab = browser.new_page()
    assert faults_of(tab, rackmill.report(review, tmp_path / "game.html")) == []
    tab.set_viewport_size({"width": width, "height": 700})
    assert tab.locator("svg a").count() == len(review.turns)
    marked = tab.locator("svg a:has(.marked)").evaluate_all("all => all.map(a => a.href.baseVal)")
    worst = tab.locator(".worst").evaluate_all("all => all.map(card => '#' + card.id)")
    assert "#turn-4" in marked == worst

    tab.locator("svg a[href='#turn-4']").click()
    card = tab.locator("#turn-4")
    assert abs(card.bounding_box()["y"]) < 2
    assert f"{review.turns[4].best} is better by" in card.inner_text()
    for board in (card.locator("svg").nth(0), card.locator("svg").nth(1)):
        assert board.bounding_box()["width"] > 250
        assert board.locator("text").all_text_contents()[:30:29] == ["A", "15"]
    shaded = card.locator("svg").nth(1).locator(".heat title").all_text_contents()
    assert [note.split(":")[0] for note in shaded] == list(
        review.turns[4].best_explanation.reply_squares
    )
