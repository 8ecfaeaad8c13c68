"""The player `person:`, which adds a short search to a net."""

import random

import pytest

import rackmill
from engine.chess.board import Board
from engine.chess.features import Conditions
from engine.chess.players import HIGHEST_ELO, LOWEST_ELO, STARTER, Person, read_player
from tests.chess.support import random_boards
from tests.support.helpers import rows_of, run
from workers.chess.choosers import chooser_of, sampled, with_care
from workers.chess.nets import forecasts, open_net

# Rxd7 wins a pawn, but Re1 is then mate.
BACK_RANK = "4r1k1/3p1ppp/8/8/8/8/5PPP/3R2K1 w - - 0 30"


@pytest.mark.parametrize(
    ("fen", "move", "lead"),
    [
        ("4k3/8/2p5/3p4/8/8/8/3QK3 w - - 0 1", "d1d5", -1),  # the pawn is defended
        ("r3k3/7p/8/3N4/8/8/7P/4K3 w - - 0 1", "d5c7", 3),  # a fork
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 0 1", "f1f7", 0),  # stalemate
        ("4k3/8/8/8/8/8/3r4/2B1K3 w - - 0 1", "c1d2", 0),  # too little to mate with
        ("7k/8/8/8/8/8/8/R3K3 w - - 99 90", "a1a2", 0),  # fifty moves
        ("8/P6k/8/8/8/8/8/4K3 w - - 0 1", "a7a8q", 9),
    ],
)
def test_the_search_counts_material(fen, move, lead):
    assert Board(fen).look_ahead(move, 2) == lead


def test_a_mate_outweighs_material_and_a_repeat_is_at_best_a_draw():
    assert Board(BACK_RANK).look_ahead("d1d7", 2) < -100
    ahead = Board("7k/8/8/8/8/8/8/R3K3 w - - 0 1", ["a1a2", "h8h7", "a2a1", "h7h8"])
    assert (ahead.look_ahead("a1a2", 2), ahead.look_ahead("a1a3", 2)) == (0, 5)


def allows_mate(board):
    for reply in board.legal_moves:
        board.push(reply)
        is_mate = board.is_checkmate()
        board.pop()
        if is_mate:
            return True
    return False


def test_it_sees_every_mate_in_one_that_the_oracle_sees():
    rng, mates = random.Random(1), 0
    for oracle in random_boards(16):
        if moves := list(oracle.legal_moves):
            board, move = Board(oracle.fen()), rng.choice(moves)
            oracle.push(move)
            if allows_mate(oracle):
                mates += 1
                assert board.look_ahead(move.uci(), 2) < -100
            oracle.pop()
    assert mates > 10


def test_care_moves_chances_from_a_blunder_to_the_sound_moves():
    chances = {"d1d7": 0.6, "h2h3": 0.3, "g2g3": 0.1}
    assert with_care(Board(BACK_RANK), chances, None) == chances
    careful = with_care(Board(BACK_RANK), chances, 0.5)
    assert list(careful) == ["h2h3", "g2g3", "d1d7"]
    assert (sum(careful.values()), careful["h2h3"] / careful["g2g3"]) == pytest.approx((1, 3))


def test_a_higher_rating_is_never_less_careful():
    players = [Person(elo=elo).player() for elo in range(LOWEST_ELO, HIGHEST_ELO + 1, 50)]
    habits = [(-each.temperature, each.care or 0) for each in players]
    assert all(sorted(column) == list(column) for column in zip(*habits, strict=True))


def test_a_match_stores_the_settings_that_a_rating_stands_for(tmp_path):
    spelled = str(read_player("Person:elo=1550"))
    for name, player in (("short", "person:elo=1550"), ("long", spelled)):
        rackmill.match(player, "random", 1, out=tmp_path / name, seed=1, local=True)
        assert rackmill.match(out=tmp_path / name, pairs=2, local=True).pairs == 2
    assert rows_of(tmp_path / "short", "results") == rows_of(tmp_path / "long", "results")


def test_no_care_is_written_one_way():
    assert str(read_player("net:a.onnx,care=0")) == "net:a.onnx,temperature=0"


def test_six_hundred_points_are_worth_several_hundred():
    result = rackmill.match("person:elo=1850", "person:elo=1250", 24, seed=1, local=True)
    assert result.elo > 300


def test_the_engine_looks_ahead_unless_it_is_given_a_temperature():
    def moves(*settings):
        lines = [*settings, f"position fen {BACK_RANK}", *["go searchmoves d1d7 h2h3"] * 20]
        output = run("uci", "--elo", HIGHEST_ELO, input="\n".join(lines)).stdout
        return {line.split()[1] for line in output.splitlines() if line.startswith("bestmove")}

    imitating = "setoption name Temperature value 10"
    assert moves() == moves(imitating, "setoption name Temperature value <empty>") == {"h2h3"}
    assert "d1d7" in moves(imitating)


def test_an_average_player_mates_with_a_queen():
    rng, judge, player = random.Random(1), open_net(STARTER).evaluator(), Person().player()
    boards = [Board("8/8/8/4k3/8/8/8/3QK3 w - - 0 60") for _ in range(30)]
    with chooser_of(player, judge) as choose:
        while live := [board for board in boards if not board.ending]:
            told = [Conditions(player.elo, player.elo)] * len(live)
            for board, chances in zip(live, choose(live, told), strict=True):
                board.play(sampled(chances, player.temperature, rng.random()))
    assert sum(board.result == "1-0" for board in boards) >= 27


def test_the_starter_is_less_sure_of_its_move_when_its_clock_is_low():
    games, judge = [Board() for _ in range(40)], open_net(STARTER).evaluator()
    rng = random.Random(1)
    for _ in range(30):
        live = [board for board in games if not board.ending]
        for board, forecast in zip(
            live, forecasts(judge, live, [Conditions()] * len(live)), strict=True
        ):
            board.play(sampled(forecast.moves, 1, rng.random()))
    live = [board for board in games if not board.ending]

    def sureness(clock):
        told = [Conditions(1700, 1700, clock, 60, 180, 0)] * len(live)
        return sum(max(each.moves.values()) for each in forecasts(judge, live, told))

    assert sureness(5) < 0.97 * sureness(120)
