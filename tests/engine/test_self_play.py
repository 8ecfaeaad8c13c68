import math
import sys
from collections import Counter

import numpy as np
import pytest

from engine.scrabble import ENGINE_VERSION
from engine.scrabble.arena import PlaySettings, play_games
from engine.scrabble.players import BestPlayer, NetPlayer
from engine.scrabble.replay import find_faults, game_positions
from engine.scrabble.search import Searcher
from schemas.parquet import checksum
from tests.support import naive
from tests.support.helpers import play, random_native_net, run
from workers.scrabble.nets import open_net

# A change here means that seeds give other games: raise the signature, or put the behaviour back.
FINGERPRINTS = {
    1: {"builtin": "8fd2a420eebb93da", "toy": "05d93f3420db719e", "wide": "e5e104d3e9918b74"}
}
NATIVE_NET_FINGERPRINTS = {
    1: {"builtin": "eeeae5b4b50a182a", "toy": "404b55b2f558203b", "wide": "e43121bd0c68e85f"}
}
VERSION_2_NET_FINGERPRINTS = {
    1: {"builtin": "ecb2b581ff8bc2f0", "toy": "ba95e91c2bc2c657", "wide": "11c908712962e2fa"}
}
BEST_FINGERPRINTS = {1: "46bcf145ec48b593"}
VERSION_2_BEST_FINGERPRINTS = {1: {400: "58903850344436fc", 5000: "23626bc92244b6c3"}}


@pytest.mark.parametrize("name", ["builtin", "toy", "wide"])
def test_fingerprint(request, name):
    games = play(request.getfixturevalue(name), 500, seed=2026, opponent="softmax:bag=20")
    assert checksum(games.drop_columns("game_id"))[:16] == FINGERPRINTS[ENGINE_VERSION][name]


@pytest.mark.parametrize("name", ["builtin", "toy", "wide"])
def test_fingerprint_of_native_nets(request, name):
    """A change here also means that stored nets see other inputs, so raise their format too."""
    lexicon = request.getfixturevalue(name)
    is_english = name == "builtin"
    net = open_net("starter-1", lexicon).native if is_english else random_native_net(lexicon)
    player = NetPlayer(net=net)
    games = play_games(lexicon, PlaySettings(2026, (player, player), opening_plies=2), 0, 100)
    assert checksum(games)[:16] == NATIVE_NET_FINGERPRINTS[ENGINE_VERSION][name]


@pytest.mark.parametrize("name", ["builtin", "toy", "wide"])
def test_fingerprint_of_version_2_nets(request, name):
    lexicon = request.getfixturevalue(name)
    player = NetPlayer(net=random_native_net(lexicon, version=2), top=20)
    games = play_games(lexicon, PlaySettings(2026, (player, player), opening_plies=2), 0, 40)
    assert checksum(games)[:16] == VERSION_2_NET_FINGERPRINTS[ENGINE_VERSION][name]


def test_fingerprint_of_best(builtin):
    player = BestPlayer(nodes=400, net=open_net("starter-1", builtin).native)
    games = play_games(builtin, PlaySettings(2026, (player, player), opening_plies=0), 0, 12)
    assert find_faults(builtin, games) == {}
    assert checksum(games)[:16] == BEST_FINGERPRINTS[ENGINE_VERSION]


@pytest.mark.parametrize("nodes", [400, 5000])
def test_fingerprint_of_best_version_2(builtin, nodes):
    """A change here needs a new version of the player, and the old settings kept."""
    net = random_native_net(builtin, version=2)
    players = [BestPlayer(nodes=nodes, net=net, exploit=each, version=2) for each in (0, 1)]
    games = play_games(builtin, PlaySettings(2026, players, opening_plies=0), 0, 2000 // nodes + 1)
    assert checksum(games)[:16] == VERSION_2_BEST_FINGERPRINTS[ENGINE_VERSION][nodes]


def test_the_portable_build_gives_the_nets_fingerprints():
    names = "native_nets[builtin]", "version_2_nets[builtin]", "best", "best_version_2[400]"
    tests = (f"{__file__}::test_fingerprint_of_{name}" for name in names)
    job = "-m", "pytest", "-p", "no:cacheprovider", *tests
    assert "4 passed" in run(*job, command=[sys.executable], env={"RACKMILL_PORTABLE": "1"}).stdout


@pytest.mark.parametrize("name", ["builtin", "toy", "wide"])
def test_games_keep_the_rules(request, name):
    lexicon = request.getfixturevalue(name)
    rules, games = naive.Rules(lexicon), play(lexicon, 200)
    assert find_faults(lexicon, games) == {}
    for game in games.to_pylist():
        assert naive.final_scores(rules, game) == [game["first_score"], game["second_score"]]


def test_six_scoreless_turns_end_a_game_and_no_fewer(wide):
    games = play(wide, 300).to_pylist()
    stuck = [game for game in games if game["first_leftover"] and game["second_leftover"]]
    assert 10 < len(stuck) < len(games)
    for game in games:
        turns = "".join("p" if kind == "place" else "0" for kind in game["kind"])
        assert turns.endswith("000000") == (game in stuck)
        assert "000000" not in turns[:-1]


def turns_with_ranks(lexicon, games):
    """Each turn's game, number and position, and its move's rank by static equity."""
    searcher = Searcher(lexicon)
    for row, game in enumerate(games.to_pylist()):
        seen = game_positions(lexicon.tiles, games, row)
        for turn, move in enumerate(naive.moves_of(game)):
            ranked = [listed.text for listed in searcher.moves(seen[turn], 50)]
            yield game, turn, seen[turn], ranked.index(move) if move in ranked else math.inf


def test_only_openings_and_close_endgames_depart_from_static_play(builtin):
    departures = Counter()
    for game, turn, position, rank in turns_with_ranks(builtin, play(builtin, 150)):
        if turn < game["opening_plies"]:
            assert rank < 50
            departures["opening"] += rank > 0
        elif position.bag == 0 and abs(position.scores[0] - position.scores[1]) <= 60:
            departures["endgame"] += rank > 0
        else:
            assert rank == 0
    assert min(departures["opening"], departures["endgame"]) > 10


def test_zero_turns_openings_and_endgames_off(builtin):
    games = play(builtin, 60, opening_plies=0, endgame_plies=0)
    assert {rank for *_, rank in turns_with_ranks(builtin, games)} == {0}


def test_the_softmax_bot_samples_only_on_its_turns_and_early(builtin):
    games = play(builtin, 100, player="softmax", opening_plies=0, endgame_plies=0)
    sampled = [
        (position.bag, (turn % 2 == 0) == game["player_starts"])
        for game, turn, position, rank in turns_with_ranks(builtin, games)
        if rank > 0
    ]
    assert len(sampled) > 20
    assert all(bag > 60 and is_its_turn for bag, is_its_turn in sampled)


def test_openings_follow_their_distributions(toy):
    games = play(toy, 6000, endgame_plies=0)
    plies = games["opening_plies"].to_numpy()
    for least in (1, 2, 4, 8):
        assert np.mean(plies >= least) == pytest.approx(math.exp(-(least - 0.5) / 2), abs=0.02)

    searcher, chances, picked = Searcher(toy), [], 0
    for row in np.flatnonzero(plies[:2500]):
        moves = searcher.moves(game_positions(toy.tiles, games, row)[0], 50)
        chances.append(1 / sum(math.exp((move.equity - moves[0].equity) / 3) for move in moves))
        picked += moves[0].text == naive.moves_of(games.slice(row, 1).to_pylist()[0])[0]
    assert abs(picked - sum(chances)) < 3.5 * math.sqrt(sum(p * (1 - p) for p in chances))


def test_the_deal_is_fair_and_the_same_for_all_players(toy):
    games, other = play(toy, 4000, endgame_plies=0), play(toy, 4000, player="softmax:bag=0")
    racks = [game[:2] for game in games["rack"].to_pylist()]
    assert racks == [game[:2] for game in other["rack"].to_pylist()]
    for seat in (0, 1):
        dealt = Counter(tile for pair in racks for tile in naive.split(pair[seat]))
        for kind in toy.tiles.kinds:
            expected = 4000 * 7 * kind.copies / toy.tiles.total
            assert abs(dealt[kind.name] - expected) < 4 * math.sqrt(expected)
