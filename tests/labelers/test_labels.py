from collections import Counter

import pytest

import rackmill
from engine.scrabble.replay import Turns, draw_turns, eligible_turns
from labelers.scrabble.side_tables import target_rows
from tests.support import naive
from tests.support.helpers import play, rows_of, run, snapshot


@pytest.mark.parametrize("name", ["builtin", "toy", "wide"])
def test_targets_equal_a_naive_replay(request, name):
    lexicon = request.getfixturevalue(name)
    rules, games = naive.Rules(lexicon), play(lexicon, 400)
    expected = {
        (game["game_id"], turn): targets
        for game in games.to_pylist()
        for turn, targets in naive.targets(rules, game).items()
    }
    rows = target_rows(lexicon.tiles, games, all_turns=True).to_pylist()
    assert [(row["game_id"], row["turn"]) for row in rows] == list(expected)
    for row, wanted in zip(rows, expected.values(), strict=True):
        for target, value in wanted.items():
            assert row[target] == (
                pytest.approx(value, abs=1e-6) if type(value) is float else value
            )
    # Each lexicon is there for the rare cases that it makes common.
    assert any(row["wdl"] == 0 if name != "wide" else not row["opp_next"] for row in rows)


def test_going_out_with_a_short_rack_is_no_bingo(builtin):
    games = play(builtin, 400)
    by_id = {game["game_id"]: game for game in games.to_pylist()}
    went_out = [
        row
        for row in target_rows(builtin.tiles, games, all_turns=True).to_pylist()
        if row["turn"] + 2 == len(by_id[row["game_id"]]["kind"])
    ]
    assert went_out
    for row in went_out:
        assert row["opp_bingo"] == (len(by_id[row["game_id"]]["rack"][-1]) == 7)
        assert row["self_next"] == row["self_win"] == []


def test_draws_use_every_eligible_turn_before_any_repeats(builtin):
    games = play(builtin, 50, opening_plies=8)
    turns = Turns(builtin.tiles, games)
    eligible = list(zip(*eligible_turns(turns), strict=True))
    counts = Counter(game for game, _ in eligible)
    assert len(counts) < 50
    drawn = [
        (game, turn)
        for draw in range(max(counts.values()))
        for game, turn in zip(*draw_turns(turns, games["game_id"], draw=draw), strict=True)
        if draw < counts[game]
    ]
    assert sorted(drawn) == eligible


def test_draws_are_uniform_and_follow_the_seed(builtin):
    games = play(builtin, 1500, opening_plies=0, endgame_plies=0)
    turns = Turns(builtin.tiles, games)
    first, second = (draw_turns(turns, games["game_id"], seed=seed).turn for seed in (1, 2))
    assert (first == second).mean() < 0.1
    assert all(40 < Counter(first)[turn] < 110 for turn in range(16))


def test_one_turn_is_a_subset_of_all(dataset):
    run("label", dataset, "--turns", "all", "--local")
    one, everything = (rows_of(dataset, f"labels/targets-{n}").to_pylist() for n in ("one", "all"))
    by_key = {(row["game_id"], row["turn"]): row for row in everything}
    assert [row["game_id"] for row in one] == list(dict.fromkeys(key[0] for key in by_key))
    assert all(row == by_key[row["game_id"], row["turn"]] for row in one)


def test_labelling_again_fills_gaps_and_duplicates_nothing(dataset):
    before = snapshot(dataset)
    next((dataset / "labels/targets-one").iterdir()).unlink()
    assert rackmill.info(dataset).labels == {"targets-one": 200}
    rackmill.label(dataset, local=True)
    assert snapshot(dataset) == before


def test_a_shard_with_no_eligible_turn_is_labelled(tmp_path, toy_options):
    path = tmp_path / "d"
    rackmill.generate(path, 12, seed=1, opening_plies=20, shard_games=1, local=True, **toy_options)
    rackmill.label(path, local=True)
    assert 0 < len(rows_of(path, "labels/targets-one")) < 12
    assert rackmill.verify(path, local=True).ok
