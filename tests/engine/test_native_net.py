"""The native net's inputs, its forward pass and its choices."""

import random
from collections import Counter

import numpy as np
import pytest

from engine.scrabble.native import core
from engine.scrabble.native_net import summarize_moves
from engine.scrabble.notation.cgp import parse_cgp
from engine.scrabble.position import RACK_SIZE, Move, Situation
from engine.scrabble.replay import Turns
from engine.scrabble.rules import after_move
from engine.scrabble.search import Searcher
from engine.scrabble.wins import WinTable
from tests.support import naive
from tests.support.helpers import choice, play, positions, random_native_net, unseen_tiles

LEXICA = ["builtin", "toy", "wide"]
# Where these lie in an English summary; plain_summary/inputs.py has the order.
SEVEN_LETTER_WORD, OWN_OUTPLAY = 129, 136
HAS_NEXT_PLAYS, LEAVES_SCORE = 296, 306


def with_tiles_in_the_bag(lexicon, games):
    searcher = Searcher(lexicon)
    listed = ((p, searcher.moves(p, 8)) for p in positions(lexicon, games) if p.bag)
    return [(Situation(position), moves) for position, moves in listed]


@pytest.mark.parametrize("name", LEXICA)
def test_a_summary_does_not_depend_on_what_was_summarized_before(request, name):
    lexicon = request.getfixturevalue(name)
    cases, summarizer = with_tiles_in_the_bag(lexicon, 6), core.Summarizer(lexicon.tables)
    in_order = [summarize_moves(summarizer, *case) for case in cases]
    assert np.isfinite(np.concatenate(in_order)).all()
    other = core.Summarizer(lexicon.tables)
    for index in random.Random(1).sample(range(len(cases)), len(cases)):
        situation, moves = cases[index]
        assert np.array_equal(summarize_moves(other, situation, moves[::-1])[::-1], in_order[index])


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", LEXICA)
def test_the_vector_forward_pass_gives_the_plain_ones_bits(request, name, version):
    lexicon = request.getfixturevalue(name)
    summarizer, net = core.Summarizer(lexicon.tables), random_native_net(lexicon, version=version)
    cases = with_tiles_in_the_bag(lexicon, 3)
    summaries = np.concatenate([summarize_moves(summarizer, *case) for case in cases])
    forecasts = net.forecasts(summaries)
    assert np.array_equal(forecasts, net.forecasts(summaries, plainly=True))
    assert len(np.unique(forecasts[:, 1])) > len(cases)


def test_a_summary_does_not_show_which_tiles_the_opponent_exchanged(builtin):
    situation, moves = with_tiles_in_the_bag(builtin, 1)[3]
    summarizer = core.Summarizer(builtin.tables)
    vowels, consonants, fewer = (
        summarize_moves(summarizer, situation._replace(last_move=Move(text, 0)), moves)
        for text in ("exch IOU", "exch QVW", "exch Q")
    )
    assert np.array_equal(vowels, consonants)
    assert not np.array_equal(vowels, fewer)


def test_training_and_play_see_the_same_summaries(builtin):
    games = play(builtin, 4, opening_plies=0)
    turns, summarizer, rows = (
        Turns(builtin.tiles, games),
        core.Summarizer(builtin.tables),
        core.SummaryRows(),
    )
    rows.add_games(summarizer, turns.shard, np.arange(len(games)))
    trained, played = rows.take(), []
    for row, game in enumerate(games.to_pylist()):
        for turn, move in enumerate(map(Move, naive.moves_of(game), game["score"])):
            if (situation := turns.situation(row, turn)).position.bag:
                played.append(summarize_moves(summarizer, situation, [move]))
    assert np.array_equal(trained["summaries"], np.concatenate(played).ravel())


def test_the_chances_of_a_bingo_after_fishing_are_exact(builtin):
    board = "15/15/15/15/15/15/15/7QUIZ4/15/15/15/15/15/15/15"
    position = parse_cgp(f"{board} ADEINRV/ 0/44 0", builtin.tiles)
    (summary,) = summarize_moves(
        core.Summarizer(builtin.tables), Situation(position), [Move("exch V", 0)]
    )
    leave, searcher = bytes(builtin.tiles.read("ADEINR")), Searcher(builtin)
    empty = position._replace(board=bytes(len(position.board)))

    def chance_to_bingo(start):
        unseen, bingos = unseen_tiles(builtin, position), 0
        for tile, copies in Counter(unseen).items():
            drawn = start._replace(racks=(bytes(sorted([*leave, tile])), b""))
            words = (m.text.split()[1] for m in searcher.moves(drawn, None) if m.score)
            bingos += copies * any(len(word.replace(".", "")) == RACK_SIZE for word in words)
        return bingos / len(unseen)

    assert 0 < chance_to_bingo(position) != chance_to_bingo(empty)
    assert summary[SEVEN_LETTER_WORD] / 3 == pytest.approx(chance_to_bingo(empty))
    assert summary[OWN_OUTPLAY] / 3 == pytest.approx(chance_to_bingo(position))


def test_a_late_summary_has_the_leaves_best_play(builtin):
    searcher, summarizer, scores = Searcher(builtin), core.Summarizer(builtin.tables), set()
    for situation, moves in with_tiles_in_the_bag(builtin, 6):
        position = situation.position
        for move, summary in zip(moves, summarize_moves(summarizer, situation, moves), strict=True):
            assert summary[HAS_NEXT_PLAYS] == (position.bag <= 10)
            after, _ = after_move(builtin.tiles, situation, move, 0)
            _, leave = core.squares_and_leave(builtin.tiles.native, position.racks[0], move.native)
            if position.bag > 10:
                assert not summary[HAS_NEXT_PLAYS:].any()
            elif leave and 0 < after.position.bag < RACK_SIZE:
                again = after.position._replace(racks=(builtin.tiles.read(leave), b""))
                scores.add(score := searcher.moves(again, 1)[0].score)
                assert 20 * (summary[LEAVES_SCORE] + 1.5) == pytest.approx(score, abs=1e-3)
    assert len(scores) > 10


@pytest.mark.parametrize("version", [1, 2])
def test_a_net_of_zeros_plays_by_static_equity(builtin, version):
    net = random_native_net(builtin, version=version)
    for array in net.layers[-1]:
        array[:] = 0
    workspace = core.Workspace(builtin.tables, WinTable.load().native, 1)
    player = core.NativeNetPlayer(net.native, 16, 0)
    gaps = [
        moves[0].equity - choice(workspace, player, situation).equity
        for situation, moves in with_tiles_in_the_bag(builtin, 5)
    ]
    assert np.median(gaps) == 0
    assert np.mean(gaps) < 1
