import math

import pytest

import rackmill
from benchmarks.endgame_accuracy import measure
from engine.scrabble.notation.cgp import format_cgp
from engine.scrabble.position import Position
from engine.scrabble.search import Searcher
from tests.support import naive
from tests.support.helpers import positions, refusal, run


class Minimax:
    """Tries everything, with no pruning. Two passes in a row end the game."""

    def __init__(self, lexicon):
        self.tiles, self.searcher = lexicon.tiles, Searcher(lexicon)

    def value(self, position, plies=math.inf, passed=False):
        moves = [(move.text, move.score) for move in self.searcher.moves(position)]
        tried = {*moves, ("pass", 0)} if plies > 0 else moves[:1]
        return max(self.value_of(position, text, score, plies, passed) for text, score in tried)

    def value_of(self, position, text, score, plies=math.inf, passed=False):
        board, (rack, opponent) = bytearray(position.board), position.racks
        placed = naive.placed_by(text)
        if not placed and passed:
            return self.tiles.score(opponent) - self.tiles.score(rack)
        for (row, column), tile in placed.items():
            board[15 * row + column] = self.tiles.read(tile)[0]
            rack = rack.replace(self.tiles.read(naive.on_rack(tile)), b"", 1)
        if not rack:
            return score + 2 * self.tiles.score(opponent)
        after = Position(bytes(board), (opponent, rack), (0, 0), 0, 0)
        return score - self.value(after, plies - 1, passed=not placed)


def small_endgames(lexicon, games, most_tiles):
    return [
        position
        for position in positions(lexicon, games, endgame_plies=0)
        if position.bag == 0 and 3 <= sum(map(len, position.racks)) <= most_tiles
    ]


@pytest.mark.parametrize(("name", "games", "tiles"), [("builtin", 80, 4), ("wide", 150, 6)])
def test_the_solver_agrees_with_minimax(request, name, games, tiles):
    lexicon = request.getfixturevalue(name)
    minimax, searcher = Minimax(lexicon), Searcher(lexicon)
    endgames = [p for p in small_endgames(lexicon, games, tiles) if 0 not in b"".join(p.racks)][:25]
    assert len(endgames) >= 10
    for position in endgames:
        move, value, cut_short = searcher.solve(position)
        assert not cut_short
        assert value == minimax.value(position) == minimax.value_of(position, move.text, move.score)


def test_only_the_sixth_scoreless_turn_makes_a_pass_final(builtin):
    minimax, searcher, final = Minimax(builtin), Searcher(builtin), 0
    for position in (p for p in small_endgames(builtin, 80, 4) if 0 not in b"".join(p.racks)):
        values = [searcher.solve(position._replace(scoreless=n)).value for n in (0, 1, 4, 5)]
        assert values == [minimax.value(position)] * 3 + [minimax.value(position, passed=True)]
        final += values[0] != values[3]
    assert final > 0


def test_a_limited_solver_says_whether_it_proved_its_answer(builtin):
    analyzer, minimax, proofs = rackmill.Analyzer(), Minimax(builtin), []
    endgames = [p for p in small_endgames(builtin, 80, 4) if 0 not in b"".join(p.racks)]
    for position in endgames:
        cgp, exact = format_cgp(position, builtin.tiles), minimax.value(position)
        for nodes in (1, 6, 12, 60, 10**6):
            limited = analyzer.analyze(cgp, solve=True, nodes=nodes)
            assert limited.value == exact or not limited.proved
            proofs.append(limited.proved)
        assert limited.proved
    assert proofs.count(False) > 5


def test_the_command_says_when_an_endgame_is_not_proved(builtin):
    position = max(small_endgames(builtin, 20, 14), key=lambda p: len(b"".join(p.racks)))
    cgp = format_cgp(position, builtin.tiles)
    assert "Not proved" in run("analyze", "-", "--solve", "--nodes", 20, input=cgp).stdout
    assert "--static takes no --nodes" in refusal(
        "analyze", "-", "--static", "--nodes", 20, input=cgp
    )


def test_a_search_goes_no_deeper_than_it_is_told(builtin):
    minimax, searcher = Minimax(builtin), Searcher(builtin)
    shallower = 0
    for position in small_endgames(builtin, 150, 6):
        value = minimax.value(position, plies=1)
        # At a spread that makes this a draw, any other value names another outcome.
        assert searcher.endgame_outcome(position._replace(scores=(0, value)), 1).value == value
        shallower += value != searcher.solve(position).value
    assert shallower > 0


@pytest.mark.slow
def test_the_quick_search_mostly_names_the_deep_searchs_outcome(builtin):
    result = measure(builtin, endgames=100)
    assert result.quick_named >= 0.94
    assert result.quick_named > result.greedy


@pytest.mark.slow
def test_the_quick_search_is_accurate_in_nwl18(nwl18):
    result = measure(nwl18, endgames=1000)
    assert min(result.quick_named, result.quick_played) >= 0.94
