"""The tuned generator against the plain one, and both against brute force."""

import random
from collections import Counter
from itertools import combinations

import pytest

from engine.scrabble.native import core
from engine.scrabble.notation.cgp import format_cgp, parse_cgp
from engine.scrabble.search import Searcher
from tests.support import naive
from tests.support.helpers import positions

EMPTY_BOARD = "/".join(["15"] * 15)


def assert_generators_agree(searcher, position):
    plain = searcher.moves_plainly(position)
    for top in (1, 7, 50, None):
        assert searcher.moves(position, top) == plain[:top], position


@pytest.mark.parametrize(("name", "games"), [("builtin", 2), ("toy", 4), ("wide", 10)])
def test_tuned_agrees_with_plain(request, name, games):
    lexicon = request.getfixturevalue(name)
    searcher = Searcher(lexicon)
    seen = positions(lexicon, games, opening_plies=4)
    assert core.count_disagreements(lexicon.tables, 600, 1) == 0
    # That was in order, where the generator updates its spots; shuffled, it also takes tiles away.
    for position in random.Random(1).sample(seen, len(seen)):
        assert_generators_agree(searcher, position)


def test_they_agree_around_phonies_and_with_two_blanks(builtin):
    rng = random.Random(2)
    searcher = Searcher(builtin)
    for position in rng.sample(positions(builtin, 10), 80):
        board = bytes(rng.randint(1, 26) if t and rng.random() < 0.2 else t for t in position.board)
        rack = bytes(rng.randint(0, 2)) + position.racks[0].lstrip(b"\0")
        racks = rack[: rng.randint(1, 7)], position.racks[1]
        assert_generators_agree(searcher, position._replace(board=board, racks=racks))


def naive_equities(rules, values, position):
    rack, opponent = (naive.split(rules.tiles.spell(rack)) for rack in position.racks)
    board = naive.board_of(position, rules.tiles)

    def worth(used):
        leave = list((Counter(rack) - Counter(used)).elements())
        if position.bag:
            codes = bytes(sorted(rules.tiles.read("".join(leave))))
            return values[codes] if len(codes) < 7 else 0
        return -2 * rules.points(leave) - 10 if leave else 2 * rules.points(opponent)

    moves = {}
    for placed, score in rules.placements(board, rack).items():
        exposed = [t for (_, column), t in placed if not board and column in (2, 6, 8, 12)]
        penalty = 0.7 * sum(rules.kinds[tile.upper()].vowel for tile in exposed)
        moves[placed] = score, score + worth(naive.on_rack(t) for _, t in placed) - penalty
    for count in range(1, 8) if position.bag >= 7 else ():
        moves |= {f"exch {''.join(out)}": (0, worth(out)) for out in combinations(rack, count)}
    return moves or {"pass": (0, worth([]))}


@pytest.mark.parametrize(
    ("name", "count"), [("toy", 3), ("wide", 24), pytest.param("toy", 24, marks=pytest.mark.slow)]
)
def test_both_agree_with_brute_force(request, name, count):
    lexicon = request.getfixturevalue(name)
    rules, values, searcher = naive.Rules(lexicon), naive.leave_values(lexicon), Searcher(lexicon)
    seen = positions(lexicon, 12)
    for position in [seen[0], *random.Random(3).sample(seen, count)]:
        expected = naive_equities(rules, values, position)
        for moves in (searcher.moves(position), searcher.moves_plainly(position)):
            assert len(moves) == len(expected)
            for move in moves:
                key = frozenset(naive.placed_by(move.text).items()) or move.text
                assert (move.score, move.equity) == pytest.approx(expected[key], abs=0.0006)


def test_a_lone_tile_under_a_word_is_listed_down(builtin):
    board = "15/" * 7 + "7QUIZ4/" + "/".join(["15"] * 7)
    position = parse_cgp(f"{board} T/ 0/44 0", builtin.tiles)
    assert "J8 .T" in [move.text for move in Searcher(builtin).moves(position)]


def test_exchanging_needs_seven_tiles_in_the_bag(builtin):
    position = parse_cgp(f"{EMPTY_BOARD} BCDFGVV/ 0/0 0", builtin.tiles)
    searcher = Searcher(builtin)
    assert searcher.moves(position._replace(bag=7), 1)[0].text.startswith("exch")
    assert [move.text for move in searcher.moves(position._replace(bag=6))] == ["pass"]


def test_cgp_round_trips(toy):
    for position in positions(toy, 20):
        assert parse_cgp(format_cgp(position, toy.tiles), toy.tiles) == position
