"""`rackmill bot`, and the last move that a CGP may give."""

import json
import re
import sys

import pytest

import rackmill
from engine.errors import InputError
from engine.scrabble.notation.cgp import format_cgp, parse_cgp
from engine.scrabble.notation.last_move import parse_last_move
from tests.support import naive
from tests.support.helpers import REPOSITORY, refusal, rows_of, run, situations, start

QUIZ = "15/15/15/15/15/15/15/7QUIZ4/9N5/9K5/15/15/15/15/15 AEINRST/ 44/7 0"


def answers(player, lines, *options):
    output = run("bot", player, *options, input="\n".join(lines) + "\n").stdout
    greeting, *rest = map(json.loads, output.splitlines())
    assert (greeting["version"], len(rest)) == (1, len(lines))
    return rest


@pytest.mark.parametrize("player", ["best:nodes=300", "net:starter,until=30,then=hasty"])
def test_its_moves_are_those_of_a_match(player, builtin, tmp_path):
    rackmill.match(player, player, 1, keep_games=True, out=tmp_path, seed=4, local=True)
    analyzer, games, lines = rackmill.Analyzer(), tmp_path / "dataset", []
    moves = naive.moves_of(rows_of(games).to_pylist()[0])
    for turn in range(len(moves)):
        last = f" lm {moves[turn - 1]};" if turn else ""
        lines.append(analyzer.stored_position(games, 0, turn).cgp + last)
    assert [each["move"] for each in answers(player, lines, "--workers", 2)] == moves


def test_a_bad_line_gets_an_error_and_the_next_is_answered():
    causes = {
        "": "a CGP has a board",
        "junk " * 20_000: "at most 65,536 bytes",
        QUIZ.replace("AEINRST", "AEI"): "seven tiles",
        f"{QUIZ} lm 8A CAT;": "other tiles there",
        f"{QUIZ} tmr 1:30;": "whole milliseconds",
        f"{QUIZ} lex CSW21;": "is for CSW21",
    }
    *errors, good = answers("best:nodes=50", [*causes, f"{QUIZ} lm J8 .NK; tmr -5/900;"])
    for error, cause in zip(errors, causes.values(), strict=True):
        assert cause in error["error"]
    assert (good["nodes"], good["score"] > 60, 0.5 < good["win"] < 1) == (1, True, True)
    assert "expected hasty" in refusal("bot", "nobody")


def test_it_answers_each_line_before_it_reads_the_next():
    with start("bot", "hasty", stdin=-1, stdout=-1) as bot:
        assert json.loads(bot.stdout.readline())["lexicon"] == "builtin"
        bot.stdin.buffer.write(b"\xff\xfe\n" + QUIZ.encode() + b"\r\n")
        bot.stdin.flush()
        assert "error" in json.loads(bot.stdout.readline())
        assert json.loads(bot.stdout.readline())["score"] > 60
        bot.stdin.close()
        assert bot.wait() == 0


def test_a_longer_clock_buys_more_nodes():
    short, long = answers("best", [f"{QUIZ} tmr {clock};" for clock in (310, 30_000)])
    assert long["nodes"] > 10 * short["nodes"]


def test_every_last_move_is_read_back_with_its_score(builtin):
    for position, last, *_ in situations(builtin, 10):
        if last and not last.text.startswith("exch"):
            cgp = f"{format_cgp(position, builtin.tiles)} lm {last.text};"
            assert parse_last_move(cgp, builtin, position)[:2] == last[:2]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("lm j8 .NK; lm 8H QUIZ;", ("J8 .NK", 17)),
        ("lm exchange 3;", ("exch ...", 0)),
        ("lm J8 (I)NK;", ("J8 .NK", 17)),
        ("lm exch ..;", ("exch ..", 0)),
        ("lm -qv;", ("exch ..", 0)),
        ("lm -QV -lex builtin", ("exch ..", 0)),
        ("lm pass;", ("pass", 0)),
        ("lm challenge 7H ZZ 40;", ("pass", 0)),
    ],
)
def test_the_ways_to_write_a_last_move(builtin, text, read):
    position = parse_cgp(QUIZ, builtin.tiles)
    assert parse_last_move(f"{QUIZ} {text}", builtin, position)[:2] == read


@pytest.mark.parametrize("text", ["J8 INK", "8H QUIZ", "exch 9", "exch 0", "J14 .NK", "what", ""])
def test_a_last_move_that_does_not_fit_is_refused_and_analyze_warns(builtin, text):
    cgp = f"{QUIZ} lm {text};"
    with pytest.raises(InputError, match="the last move"):
        parse_last_move(cgp, builtin, parse_cgp(QUIZ, builtin.tiles))
    with pytest.warns(UserWarning, match="it is left out"):
        rackmill.Analyzer().analyze(cgp, static=True)


@pytest.mark.parametrize("games", [1, pytest.param(100, marks=pytest.mark.slow)])
def test_the_example_plays_whole_games_on_a_clock(games):
    output = run(REPOSITORY / "examples/bot_games.py", games, 1.5, command=[sys.executable]).stdout
    assert re.match(rf"won \d+ of {games}, lost \d+ on time", output)
