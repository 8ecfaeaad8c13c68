"""How players are written, what they may see, `best`, and handovers."""

import random
import statistics

import pytest

import rackmill
from engine.errors import InputError
from engine.scrabble.advisers import Adviser
from engine.scrabble.arena import PlaySettings, play_games
from engine.scrabble.best_search import BestSearch
from engine.scrabble.native import core
from engine.scrabble.notation.cgp import parse_cgp
from engine.scrabble.players import (
    STARTER,
    BestPlayer,
    HastyPlayer,
    NetPlayer,
    SimPlayer,
    read_player,
)
from engine.scrabble.position import RACK_SIZE, Move, Situation
from engine.scrabble.replay import Turns
from engine.scrabble.search import Searcher
from engine.scrabble.sim import SimSettings, Simulator, new_workspace
from engine.scrabble.wins import WinTable
from tests.support import naive
from tests.support.helpers import (
    choice,
    random_native_net,
    rows_of,
    situations,
    unseen_tiles,
    write_native_net,
)
from tests.support.toy_nets import SCORE, write_net
from workers.scrabble.nets import open_net


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("Best", "best:starter,nodes=5000"),
        ("best:nodes=1.5k", "best:starter,nodes=1500"),
        ("best:a,b.rmnet, nodes=7", "best:a,b.rmnet,nodes=7"),
        ("net:lr=1/my.onnx", "net:lr=1/my.onnx"),
        ("hasty:until=30, then=best", "hasty:until=30,then=best:starter,nodes=5000"),
        (
            "net:n.onnx,until=9,top=2,then=hasty:endgame=1",
            "net:n.onnx,top=2,until=9,then=hasty:endgame=1",
        ),
    ],
)
def test_a_spec_is_stored_in_a_form_that_reads_back(written, stored):
    assert str(read_player(written)) == str(read_player(stored)) == stored


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("best:net.onnx", "needs a native net"),
        ("best:version=3", "version must be from 1 to 2"),
        ("best:version=1,exploit=0", "always exploits"),
        ("best:nodes=0", "nodes must be from 1"),
        ("best:endgame=2", "no option 'endgame'; choose from nodes, exploit, "),
        ("best:5000", "its effort is written nodes=N"),
        ("hasty:until=7,then=starter", "write net:starter"),
        ("hasty:then=best,until=7", "a handover is written NAME:until=TILES,then=PLAYER"),
        ("best:top=3", "no option 'top'"),
        ("net", r"expected .* net:MODEL or best\[:starter"),
        ("starter", "write net:starter or best:starter"),
        ("hasty:until=7", "needs both until=TILES and, last, then=PLAYER"),
        ("hasty:then=best", "needs both"),
        ("hasty:until=7,then=hasty:until=9,then=best", "lower than the one before"),
        ("hasty:until=7,then=bets", "player 'bets': expected hasty"),
    ],
)
def test_a_wrong_spec_is_explained(spec, cause):
    with pytest.raises(InputError, match=cause):
        read_player(spec)


@pytest.mark.parametrize("name", ["builtin", "toy", "wide"])
@pytest.mark.parametrize("kind", ["sim", "net", "best", "best 1"])
def test_no_player_sees_what_it_could_not_know(request, name, kind):
    """The opponent's rack is dealt anew from the unseen tiles, and the bag holds the rest."""
    lexicon, rng = request.getfixturevalue(name), random.Random(2)
    net, searcher = random_native_net(lexicon), Searcher(lexicon)
    player = {
        "sim": SimPlayer(candidates=3, iterations=4, endgame=2, version=2),
        "net": NetPlayer(net=net, endgame=2),
        "best": BestPlayer(net=net, nodes=300, version=2),
        "best 1": BestPlayer(net=net, nodes=300),
    }[kind].native()
    workspace, departures = core.Workspace(lexicon.tables, WinTable.load().native, 1), 0
    for situation in (each for each in situations(lexicon, 4) if each.position.bag):
        position, last = situation.position, situation.last_move
        chosen = choice(workspace, player, situation)
        departures += chosen.text != searcher.moves(position, 1)[0].text
        for size in (0, RACK_SIZE):
            unseen = unseen_tiles(lexicon, position)
            rack = bytes(sorted(rng.sample(unseen, size)))
            if last and last.text.startswith("exch"):
                count = len(lexicon.tiles.read(last.native[1]))
                last = Move(f"exch {lexicon.tiles.spell(sorted(rng.sample(unseen, count)))}", 0)
            dealt = position._replace(racks=(position.racks[0], rack))
            changed = situation._replace(position=dealt, last_move=last)
            assert choice(workspace, player, changed) == chosen
    assert departures > 3


def assert_beats_its_net_late(lexicon, games, most_in_bag, judged, **options):
    """`judged` gives the results of two moves, against the tiles that the opponent kept."""
    net, wins = open_net(STARTER, lexicon).native, WinTable.load()
    players = (
        BestPlayer(net=net, nodes=1000, version=2, **options).native(),
        NetPlayer(net=net, top=50).native(),
    )
    simulator, gains = Simulator(lexicon, wins), []
    for situation in situations(lexicon, games):
        position = situation.position
        if 0 < position.bag <= most_in_bag and abs(position.scores[0] - position.scores[1]) < 60:
            ours, nets = (choice(simulator.workspace, player, situation) for player in players)
            if ours == nets:
                gains.append(0)
                continue
            won = {each.move: each.win for each in judged(simulator, situation, [ours, nets])}
            gains.append(won[ours] - won[nets])
    assert statistics.mean(gains) > 2 * statistics.stdev(gains) / len(gains) ** 0.5


def test_best_that_exploits_wins_more_late_games_than_its_net_if_hastybot_ends_them(builtin):
    def played_out(simulator, situation, moves):
        to_the_end = SimSettings(50, 2, 50, drops_moves=False, opponent_racks="leave")
        return simulator.run(situation, to_the_end, 0, candidates=moves)

    assert_beats_its_net_late(builtin, 300, 4, played_out, exploit=1)


@pytest.mark.slow
def test_best_wins_more_late_games_than_its_net_if_a_solver_ends_them(builtin):
    def solved(simulator, situation, moves):
        settings = SimSettings(iterations=16, opponent_racks="leave")
        return simulator.pre_endgame(situation, settings, 0, 1000, moves)[1]

    assert_beats_its_net_late(builtin, 1200, 3, solved)


def test_best_turns_lost_endgames_into_wins(builtin):
    best = BestPlayer(net=random_native_net(builtin), nodes=1000, version=2)
    games = [
        play_games(builtin, PlaySettings(1, (player, HastyPlayer()), 0), 0, 300)
        for player in (HastyPlayer(until=RACK_SIZE, then=best), HastyPlayer())
    ]
    searched, static = (
        [
            (g["first_score"] - g["second_score"]) * (-1) ** n > 0
            for n, g in enumerate(x.to_pylist())
        ]
        for x in games
    )
    changes = [a - b for a, b in zip(searched, static, strict=True)]
    assert changes.count(1) >= 4 > changes.count(-1)


def test_each_stage_of_a_handover_makes_its_own_moves(builtin, tmp_path):
    """Two transformers that want opposite things, and two native nets, on one side."""
    greedy, shy = (write_net(tmp_path / f"{n}.onnx", {SCORE: n}) for n in (0.4, -0.4))
    files = [write_native_net(tmp_path / f"{seed}.rmnet", builtin, seed) for seed in (1, 2)]
    stages = {75: greedy, 60: shy, 40: files[0], 20: files[1]}
    spec = "".join(f"net:{model},top=5,until={n},then=" for n, model in stages.items()) + "hasty"
    out, plies = tmp_path / "games", {"opening_plies": 0, "endgame_plies": 0}
    rackmill.generate(out, 4, player=spec, opponent="hasty", seed=1, local=True, **plies)
    assert len(list(out.glob("assets/nets/*"))) == 2

    games, searcher, seen = rows_of(out), Searcher(builtin), set()
    advisers = {
        n: Adviser(builtin, open_net(str(m), builtin).for_one_process()) for n, m in stages.items()
    }
    turns = Turns(builtin.tiles, games)
    for row, game in enumerate(games.to_pylist()):
        for turn, move in enumerate(naive.moves_of(game)):
            situation = turns.situation(row, turn)
            unseen = len(unseen_tiles(builtin, situation.position))
            until = next((n for n in stages if unseen > n and (row + turn) % 2 == 0), None)
            seen.add(until)
            if until:
                assert move == advisers[until].rank(situation, 5)[0].move.text
            else:
                assert move == searcher.moves(situation.position, 1)[0].text
    assert seen == {*stages, None}


def test_games_of_best_resume_and_verify_without_the_nets_file(toy, toy_options, tmp_path):
    file = write_native_net(tmp_path / "toy.rmnet", toy)
    options = {"player": f"hasty:until=30,then=best:{file},nodes=200", "seed": 1, "local": True}
    rackmill.generate(tmp_path / "whole", 12, workers=1, **options, **toy_options)
    rackmill.generate(tmp_path / "parts", 6, shard_games=3, **options, **toy_options)
    file.unlink()
    rackmill.generate(tmp_path / "parts", 12, workers=2, local=True)
    assert rows_of(tmp_path / "parts") == rows_of(tmp_path / "whole")
    assert rackmill.verify(tmp_path / "parts", sample=1, local=True).regenerated == 12


def test_grade_follows_a_handover(dataset):
    rackmill.sim(dataset, 60, plies=1, candidates=6, iterations=4, seed=1, local=True)
    early, late, both = (
        rackmill.grade(spec, dataset, local=True)
        for spec in ("hasty", "best:nodes=100", "hasty:until=54,then=best:nodes=100")
    )
    assert both["early"] == early["early"] != late["early"]
    assert both["late"] == late["late"] != early["late"]


@pytest.mark.slow
def test_best_beats_its_own_net(reference):
    options = {"lexicon": reference / "NWL18.kwg", "seed": 1, "local": True}
    result = rackmill.match("best:nodes=300", "net:starter", 1000, **options)
    assert result.win_rate - result.ci95 > 0.5


@pytest.mark.parametrize(("scores", "ends_game"), [("0/44", False), ("44/0", True)])
def test_best_takes_the_sixth_scoreless_turn_only_to_win(scores, ends_game):
    cgp = f"15/15/15/15/15/15/15/7QUIZ4/15/15/15/15/15/15/15 IIIUUUV/ {scores} 5"
    best = rackmill.Analyzer().analyze(cgp, top=1, nodes=100).moves[0]
    assert (best.score == 0, best.win == 1) == (ends_game, ends_game)


def test_best_does_not_stake_the_game_on_the_opponents_rack():
    """A sixth scoreless turn would beat an average rack, but only just."""
    cgp = "15/15/15/15/15/15/15/7QUIZ4/15/15/15/15/15/15/15 AEINRST/ 40/44 5"
    best = rackmill.Analyzer().analyze(cgp, top=1, nodes=2000).moves[0]
    assert best.score > 60
    assert best.win < 0.9


LOST_ENDGAME = (
    "JANN3B2SRUTI/1GO4E1OKE1R1/1UM4W2E2O1/PIE3QABALA1W1/AS2V2R2M2T1/GE1LECTERNS2HA/O1DUX9I/"
    "D2ZEINS6A/AT2d10/1H2L10/1R1FY10/1O1O3Y7/1VAPID1E7/1E3OUTLIE4/7I7 CFGINNR/?DEIOT 335/329 0"
)
DRAWN_ENDGAME = (
    "3BINGE3REDO/7TAMPERED/2OATEN2U2FED/1LUZ4FRAG3/1O1OuTSOArS4/1W7A5/6YLEM5/AXIS1JEANS5/3Q1AHH7/"
    "1BRUNG9/1I1I3P7/1KIRUV1I7/OI1E1ANVIL5/WE1DOC1O7/E6T7 LNTTY/CEIR 400/401 0"
)


@pytest.mark.parametrize(("cgp", "win"), [(LOST_ENDGAME, 0), (DRAWN_ENDGAME, 0.5)])
def test_best_believes_a_proof_of_an_endgames_result(builtin, cgp, win):
    """A search of only the likeliest moves takes each of these for a win."""
    workspace = new_workspace(builtin, WinTable.load())
    search = BestSearch(workspace, open_net(STARTER, builtin).native)
    assert search.run(Situation(parse_cgp(cgp, builtin.tiles)), 4000)[0].win == win


@pytest.mark.parametrize("nodes", [5000, 30_000])
def test_best_keeps_to_its_nodes_when_a_tiny_bags_endgames_are_costly(builtin, nodes):
    workspace = new_workspace(builtin, WinTable.load())
    search, spent = BestSearch(workspace, open_net(STARTER, builtin).native), []
    tiny = (each for each in situations(builtin, 200) if each.position.bag in (1, 2))
    for situation in [s for s in tiny if 0.2 < search.run(s, 1)[0].win < 0.8][:8]:
        before = workspace.nodes()
        search.run(situation, nodes)
        spent.append((workspace.nodes() - before) / nodes)
    assert 0.5 < max(spent) < 1.2


def test_best_keeps_to_its_nodes_in_close_pre_endgames(builtin):
    workspace = new_workspace(builtin, WinTable.load())
    search, most_deals = BestSearch(workspace, open_net(STARTER, builtin).native), 0
    late = (each for each in situations(builtin, 60) if 4 <= each.position.bag <= 7)
    for situation in [s for s in late if abs(s.position.scores[0] - s.position.scores[1]) < 30][:3]:
        before = workspace.nodes()
        best = search.run(situation, 5000)[0]
        most_deals = max(most_deals, best.iterations)
        assert workspace.nodes() - before < 6000
        assert best.win_se > 0
    assert most_deals >= 16
