"""The simulation of single positions."""

import json
import math

import numpy as np
import pytest

import rackmill
from engine.errors import InputError
from engine.files import Asset
from engine.scrabble.notation.cgp import format_cgp, parse_cgp
from engine.scrabble.position import Situation
from engine.scrabble.replay import game_positions
from engine.scrabble.search import Searcher
from engine.scrabble.sim import SimSettings, Simulator
from engine.scrabble.wins import WinTable
from tests.support.helpers import play, positions, refusal, run, situations

EMPTY_ROWS = "15/" * 7


def simulate(lexicon, position, seed=1, threads=1, wins=None, **settings):
    simulator = Simulator(lexicon, wins or WinTable.load(), threads)
    return simulator.run(Situation(position), SimSettings(**settings), seed)


def flat_table(chance):
    rows = "".join(f"{spread},{chance}\n" for spread in range(300, -301, -1))
    return WinTable(Asset("flat.csv", f",0\n{rows}".encode()))


def z_scores(lexicon, reference, iterations):
    scores = []
    for seed, line in enumerate((reference / "sims-NWL18.jsonl").read_text().splitlines()):
        theirs = json.loads(line)
        position = parse_cgp(theirs["cgp"], lexicon.tiles)
        settings = {"plies": theirs["plies"], "candidates": 5, "iterations": iterations}
        ours = {
            m.move.text: m for m in simulate(lexicon, position, seed, drops_moves=False, **settings)
        }
        for each in theirs["candidates"]:
            error = math.hypot(ours[each["move"]].equity_se, each["equity_se"])
            scores.append((ours[each["move"]].equity - each["equity"]) / error)
    return np.array(scores)


@pytest.mark.parametrize("iterations", [250, pytest.param(4000, marks=pytest.mark.slow)])
def test_equities_agree_with_magpies(nwl18, reference, iterations):
    scores = z_scores(nwl18, reference, iterations)
    print(f"z: mean {scores.mean():.2f}, SD {scores.std():.2f}, largest {abs(scores).max():.2f}")
    # A position's candidates share their deals, so there are about 32 independent scores.
    assert abs(scores.mean()) < 3 / math.sqrt(32)
    assert 0.7 < scores.std() < 1.3
    assert abs(scores).max() < 4


@pytest.mark.parametrize("drops_moves", [False, True])
def test_errors_match_the_scatter_over_seeds(builtin, drops_moves):
    position = positions(builtin, 1, seed=3)[8]
    settings = {"plies": 2, "candidates": 5, "iterations": 100, "drops_moves": drops_moves}
    runs = [sorted(simulate(builtin, position, seed, **settings)) for seed in range(60)]
    assert any(move.dropped for moves in runs for move in moves) == drops_moves
    for name in ("win", "equity"):
        means, errors = (
            [[getattr(m, n) for m in moves] for moves in runs] for n in (name, f"{name}_se")
        )
        ratio = np.sqrt(np.var(means, axis=0, ddof=1).mean() / np.square(errors).mean())
        assert 0.8 < ratio < 1.25


def test_threads_change_nothing(builtin):
    position = positions(builtin, 1)[6]
    one, three = (simulate(builtin, position, threads=n, plies=3, iterations=60) for n in (1, 3))
    assert one == three
    assert one != simulate(builtin, position, seed=2, plies=3, iterations=60)
    assert [move.dropped for move in one] == sorted(move.dropped for move in one)
    assert {move.iterations for move in one if not move.dropped} == {60}
    assert 24 in {move.iterations for move in one if move.dropped}


def test_the_win_table_is_read_for_the_player_to_move_at_any_depth(builtin):
    position = positions(builtin, 1)[2]
    for plies in (1, 2, 3, 4):
        moves = simulate(builtin, position, wins=flat_table(0.75), plies=plies, iterations=3)
        assert {move.win for move in moves} == {0.75 if plies % 2 else 0.25}


def test_an_endgame_rollout_is_the_static_game(builtin):
    """With the bag empty a rollout is HastyBot's own game, going-out bonus included."""
    games, checked = play(builtin, 12, opening_plies=0, endgame_plies=0), 0
    for row, game in enumerate(games.to_pylist()):
        for turn, position in enumerate(game_positions(builtin.tiles, games, row)[:-1]):
            if position.bag == 0:
                (move,) = simulate(builtin, position, plies=50, candidates=1)
                lead = (game["first_score"] - game["second_score"]) * (-1) ** turn
                assert move.equity == lead - (position.scores[0] - position.scores[1])
                assert (move.win, move.win_se, move.iterations) == ((np.sign(lead) + 1) / 2, 0, 1)
                checked += 1
    assert checked > 20


def test_a_bag_that_runs_out_gives_the_mean_over_every_deal(builtin):
    """With one tile in the bag, each deal is an endgame, and the opponent has seven tiles in it."""
    position = next(p for p in positions(builtin, 12) if p.bag == 1)
    counts = np.array([kind.copies for kind in builtin.tiles.kinds])
    for code in [
        *(0 if code > 127 else code for code in position.board if code),
        *position.racks[0],
    ]:
        counts[code] -= 1
    unseen = np.repeat(np.arange(len(counts)), counts).tolist()
    settings = {"plies": 30, "candidates": 1, "drops_moves": False}
    exact = []
    for in_bag in range(8):
        rack = bytes(unseen[:in_bag] + unseen[in_bag + 1 :])
        known = position._replace(racks=(position.racks[0], rack))
        (move,) = simulate(builtin, known, iterations=5, opponent_racks="leave", **settings)
        assert move.equity_se == 0
        assert move.win in (0, 0.5, 1)
        exact.append(move.equity)
    (move,) = simulate(builtin, position, iterations=2000, **settings)
    assert abs(move.equity - np.mean(exact)) < 4 * move.equity_se
    assert move.equity_se == pytest.approx(np.std(exact) / math.sqrt(2000), rel=0.15)


def test_an_exchange_is_answered_by_the_opponents_best_move(builtin):
    """At one ply with the opponent's rack known, a sample is one static equity less another."""
    position = parse_cgp(
        f"{EMPTY_ROWS}7QUIZ4/{EMPTY_ROWS[:-1]} IIUUVVW/AEINRST 0/44 0", builtin.tiles
    )
    turned = position._replace(racks=position.racks[::-1])
    reply = Searcher(builtin).moves(turned, 1)[0]
    moves = simulate(builtin, position, plies=1, iterations=5, opponent_racks="leave")
    exchanges = [move for move in moves if move.move.text.startswith("exch")]
    assert exchanges
    for move in exchanges:
        assert move.equity == pytest.approx(move.move.equity - reply.equity, abs=1e-3)
    uniform = {
        m.move: m for m in simulate(builtin, position, plies=1, iterations=50, drops_moves=False)
    }
    assert uniform[exchanges[0].move].equity > exchanges[0].equity + 10


def test_a_sixth_scoreless_turn_ends_the_rollout(builtin):
    cgp = f"{EMPTY_ROWS}7QUIZ4/{EMPTY_ROWS[:-1]} IIUUVVW/AEINRST 100/44 5"
    moves = simulate(builtin, parse_cgp(cgp, builtin.tiles), opponent_racks="leave", iterations=30)
    assert moves[0].move.text.startswith("exch")
    assert moves[0].win == 1


def test_a_lone_pass_is_simulated(wide):
    stuck = next(p for p in positions(wide, 20) if Searcher(wide).moves(p)[0].text == "pass")
    (move,) = simulate(wide, stuck)
    assert (move.move.text, move.dropped) == ("pass", False)


def test_analyze_gives_every_candidate_its_iterations(builtin):
    cgp = format_cgp(positions(builtin, 1)[5], builtin.tiles)
    options = "analyze", "-", "--sim-plies", 2, "--iterations", 40, "--top", 4
    moves = json.loads(run(*options, "--json", input=cgp).stdout)["moves"]
    assert [move["iterations"] for move in moves] == [40] * 4
    assert [move["win"] for move in moves] == sorted((move["win"] for move in moves), reverse=True)
    assert all(
        move["win_se"] > 0 < move["sim_equity_se"] and "sim_equity" in move for move in moves
    )
    assert "--sim-plies" in refusal("analyze", "-", "--iterations", 5, input=cgp)
    with pytest.raises(rackmill.RackmillError, match="all seven"):
        rackmill.Analyzer().analyze(f"{EMPTY_ROWS}15/{EMPTY_ROWS[:-1]} AB/ 0/0 0", sim_plies=2)


def test_macondos_win_table_loads_and_is_near_ours(reference):
    theirs, ours = WinTable.load(reference / "winpct-macondo.csv"), WinTable.load()
    assert theirs.chances.shape == ours.chances.shape == (601, 94)
    assert theirs.chances[300, 1] == pytest.approx(0.807911)
    assert abs(theirs.chances - ours.chances)[:, 8:].mean() < 0.03


def test_a_win_table_is_fitted_to_a_dataset(pristine_dataset, tmp_path):
    fitted = WinTable.load(rackmill.win_table(pristine_dataset, tmp_path / "wins.csv")).chances
    assert (np.diff(fitted, axis=0) <= 0).all()
    assert abs(fitted - WinTable.load().chances)[:, 8:].mean() < 0.03


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no heading"), (",0\n300,1\n", "no row for the spread 299"), (",0\n300,75\n", "line 2")],
)
def test_a_bad_win_table_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        WinTable(Asset("wins.csv", text.encode()))


def test_sim_players_games_repeat_and_keep_the_rules(toy_options, tmp_path):
    spec = "sim:plies=2,candidates=3,iterations=5"
    rackmill.generate(tmp_path / "d", 4, player=spec, opponent="hasty", local=True, **toy_options)
    checked = rackmill.verify(tmp_path / "d", sample=1, local=True)
    assert (checked.ok, checked.regenerated) == (True, 4)
    with pytest.raises(rackmill.RackmillError, match="plies must be from 1 to"):
        rackmill.match("sim:plies=0", "hasty", 1, local=True)


@pytest.mark.slow
def test_a_two_ply_sim_beats_hastybot(reference):
    spec, words = "sim:plies=2,candidates=8,iterations=100", reference / "NWL18.kwg"
    result = rackmill.match(spec, "hasty", 250, lexicon=words, seed=1, local=True)
    assert result.win_rate - result.ci95 > 0.5


def test_inferred_racks_are_nearer_the_truth_than_uniform_ones(builtin):
    """The truth is a sim that knows what the opponent kept. Each sim has its own deals."""
    simulator, errors = Simulator(builtin, WinTable.load()), {"inferred": [], "uniform": []}
    for seed, situation in enumerate(situations(builtin, 8)):
        if situation.position.bag > 7 and 0 < len(situation.position.racks[1]) < 7:
            equity = {
                racks: simulator.run(situation, SimSettings(1, 1, 60, False, racks), 3 * seed + n)
                for n, racks in enumerate(["leave", *errors])
            }
            for racks, found in errors.items():
                found.append((equity[racks][0].equity - equity["leave"][0].equity) ** 2)
    assert sum(errors["inferred"]) < 0.8 * sum(errors["uniform"])


def test_errors_with_inferred_racks_match_the_scatter_between_seeds(builtin):
    """Each inferred leave is a change to the one before. Long leaves take longest to forget."""
    simulator, ratios = Simulator(builtin, WinTable.load()), []
    settings = SimSettings(plies=1, candidates=1, iterations=60, drops_moves=False)
    long_leaves = (s for s in situations(builtin, 6) if len(s.position.racks[1]) >= 4)
    for situation in [s for s in long_leaves if s.last_move and s.position.bag > 7][:10]:
        found = [simulator.run(situation, settings, seed)[0] for seed in range(30)]
        scatter = np.std([each.equity for each in found], ddof=1)
        ratios.append(scatter / np.mean([each.equity_se for each in found]))
    assert 0.8 < np.mean(ratios) < 1.2
