"""The search of positions with a few tiles in the bag."""

import json
import statistics
from itertools import combinations, permutations

import numpy as np
import pytest

import rackmill
from engine.scrabble.notation.cgp import format_cgp
from engine.scrabble.position import Position
from engine.scrabble.search import Searcher
from tests.support import naive
from tests.support.helpers import positions, refusal, run, unseen_tiles


def with_bag(lexicon, games, tiles):
    """Positions without a blank still to come, which the exact solver is slow with."""
    found = (
        p._replace(racks=(p.racks[0], b"")) for p in positions(lexicon, games) if p.bag == tiles
    )
    return [p for p in found if 0 not in [*p.racks[0], *unseen_tiles(lexicon, p)]]


def exact_gain(lexicon, position, move, drawn):
    """The mover's change in spread if they play this move and draw the whole bag."""
    board, rack = bytearray(position.board), list(position.racks[0])
    for (row, column), tile in naive.placed_by(move.text).items():
        board[15 * row + column] = lexicon.tiles.read(tile)[0]
        rack.remove(lexicon.tiles.read(naive.on_rack(tile))[0])
    theirs = unseen_tiles(lexicon, position)
    for tile in drawn:
        theirs.remove(tile)
    after = Position(bytes(board), (bytes(theirs), bytes(sorted([*rack, *drawn]))), (0, 0), 0, 0)
    return move.score - Searcher(lexicon).solve(after).value


def cgp_at(lexicon, position, spread):
    return format_cgp(position._replace(scores=(500 + spread, 500)), lexicon.tiles)


@pytest.mark.parametrize(("bag", "cases"), [(1, 5), pytest.param(2, 2, marks=pytest.mark.slow)])
def test_the_search_agrees_with_brute_force(wide, wide_options, bag, cases):
    analyzer, searcher, results_seen = rackmill.Analyzer(**wide_options), Searcher(wide), set()
    playable = [p for p in with_bag(wide, 400, bag) if len(searcher.moves(p, 3)) == 3][:cases]
    assert len(playable) == cases
    for position in playable:
        moves = [m for m in searcher.moves(position, 3) if len(naive.placed_by(m.text)) >= bag]
        draws = list(combinations(unseen_tiles(wide, position), bag))
        gains = {m.text: [exact_gain(wide, position, m, draw) for draw in draws] for m in moves}
        # At this spread, some draw ends the game in a tie.
        spread = -statistics.median_low(gain for each in gains.values() for gain in each)
        found = analyzer.analyze(
            cgp_at(wide, position, spread), pre_endgame=True, top=3, nodes=10**9
        )
        assert [m.win for m in found.moves] == sorted((m.win for m in found.moves), reverse=True)
        for move in (each for each in found.moves if each.move in gains):
            results = (np.sign(spread + np.array(gains[move.move])) + 1) / 2
            results_seen.update(results)
            assert (move.win, move.proved) == (pytest.approx(results.mean()), True)
            listed = {1: move.winning_draws, 0.5: move.tying_draws, 0: move.losing_draws}
            for result, spelled in listed.items():
                expected = {d for d, each in zip(draws, results, strict=True) if each == result}
                assert spelled == [wide.tiles.spell(draw) for draw in sorted(expected)]
    assert results_seen == {0, 0.5, 1}


def test_a_move_that_leaves_a_tile_in_the_bag_names_both_and_proves_nothing(builtin):
    position, searcher = with_bag(builtin, 30, 2)[0], Searcher(builtin)
    single = next(m for m in searcher.moves(position) if len(naive.placed_by(m.text)) == 1)
    cgp = format_cgp(position, builtin.tiles)
    found = rackmill.Analyzer().analyze(cgp, pre_endgame=True, top=1, moves=[single.text], nodes=10)
    (move,) = (each for each in found.moves if each.move == single.text)
    orders = {*permutations(builtin.tiles.spell(unseen_tiles(builtin, position)), 2)}
    listed = [*move.winning_draws, *move.tying_draws, *move.losing_draws]
    assert (sorted(listed), move.proved) == (sorted(map("/".join, orders)), False)


def test_a_larger_bag_is_sampled_without_a_look_at_the_opponents_rack(builtin):
    position = next(p for p in positions(builtin, 20) if p.bag == 5)
    options = {"pre_endgame": True, "top": 3, "iterations": 30, "nodes": 10}
    analyze, cgp = rackmill.Analyzer().analyze, cgp_at(builtin, position, -10)
    hidden = cgp_at(builtin, position._replace(racks=(position.racks[0], b"")), -10)
    moves = analyze(cgp, **options).moves
    assert moves == analyze(hidden, **options).moves != analyze(cgp, seed=1, **options).moves
    assert {(m.iterations, m.proved, m.winning_draws) for m in moves} == {(30, False, None)}
    assert any(move.win_se > 0 for move in moves)


def test_the_command_lists_the_draws_and_points_to_the_search_that_fits(builtin):
    cgp = cgp_at(builtin, with_bag(builtin, 30, 1)[0], 300)
    job = "analyze", "-", "--pre-endgame", "--top", 2, "--model", "starter"
    (best, _) = json.loads(run(*job, "--json", input=cgp).stdout)["moves"]
    assert (best["win"], best["losing_draws"], "net_value" in best) == (1, [], True)
    assert f"wins with {' '.join(best['winning_draws'])}" in run(*job, input=cgp).stdout
    assert "use --pre-endgame" in refusal("analyze", "-", "--solve", input=cgp)
    opening = format_cgp(positions(builtin, 1)[0], builtin.tiles)
    assert "not 86; use --sim-plies" in refusal(*job, input=opening)
    assert "exclude each other" in refusal(*job, "--solve", input=cgp)


def test_best_agrees_with_the_solver_when_one_tile_is_in_the_bag(builtin):
    analyzer, errors = rackmill.Analyzer(), []
    close = [p for p in with_bag(builtin, 400, 1) if -60 < p.scores[0] - p.scores[1] < 30]
    for cgp in (format_cgp(position, builtin.tiles) for position in close[2:7]):
        for guess in analyzer.analyze(cgp, top=3, nodes=20_000).moves:
            listed = analyzer.analyze(cgp, top=1, pre_endgame=True, moves=[guess.move]).moves
            errors += [abs(m.win - guess.win) for m in listed if m.move == guess.move and m.proved]
    assert len(errors) >= 8
    assert max(errors) < 0.1
