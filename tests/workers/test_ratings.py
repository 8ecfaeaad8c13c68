import numpy as np
import pytest

from workers.match_statistics import Score, elo_of
from workers.ratings import ratings

THREE = [(0, 1), (0, 2), (1, 2)]


def test_two_players_get_the_rating_and_the_interval_of_their_match():
    scores = np.random.default_rng(1).choice([0, 0.5, 1], 20_000, p=[0.3, 0.6, 0.1])
    anchor, other = ratings([(0, 1)], scores[None], seed=1)
    rate, margin = 1 - scores.mean(), Score.of(scores).ci95
    assert anchor == (0, (0, 0))
    assert other.elo == pytest.approx(elo_of(rate), abs=0.05)
    assert other.elo_range == pytest.approx((elo_of(rate - margin), elo_of(rate + margin)), abs=0.4)


def test_the_intervals_cover_the_truth_when_a_bag_favours_a_player_against_all():
    rng, truth, covered = np.random.default_rng(2), np.array([0, 0.3, -0.5]), []
    for seed in range(100):
        form = truth[:, None] + rng.gumbel(size=(3, 200))  # the higher one wins, as the model says
        scores = np.array([form[a] > form[b] for a, b in THREE], float)
        for rating, logit in zip(ratings(THREE, scores, seed)[1:], truth[1:], strict=True):
            low, high = rating.elo_range
            covered.append(low < logit * 400 / np.log(10) < high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_a_clean_sweep_has_a_finite_rating_and_an_open_interval():
    scores = np.array([[0.0] * 50, [1.0] * 50, [1.0] * 50])
    _, winner, loser = ratings(THREE, scores, seed=1)
    assert 300 < winner.elo_range[0] < winner.elo < 2000
    assert -2000 < loser.elo < loser.elo_range[1] < -300
    assert (winner.elo_range[1], loser.elo_range[0]) == (None, None)
