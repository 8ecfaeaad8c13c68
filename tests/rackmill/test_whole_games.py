"""Named and played moves, the analysis of a whole game, and tables of turns and of grades."""

import json
from collections import Counter

import duckdb
import pyarrow.parquet as pq
import pytest

import rackmill
from engine.scrabble.position import move_text
from engine.scrabble.replay import game_positions
from schemas.scrabble.grades import GRADES
from schemas.scrabble.turns import TURNS
from tests.support.helpers import REPOSITORY, refusal, rows_of, run

EMPTY = "/".join(["15"] * 15)


@pytest.mark.parametrize("search", [{}, {"sim_plies": 1, "iterations": 4}])
def test_named_moves_stand_beside_the_top_ones(search):
    analyzer, cgp = rackmill.Analyzer(model="starter"), f"{EMPTY} EIQSTUZ/ 0/0 0"
    with pytest.warns(UserWarning, match="lacks the last move"):
        top, more = (
            analyzer.analyze(cgp, top=3, moves=moves, **search).moves
            for moves in (None, ["8G IT", "exch zq", "pass", "8g IT"])
        )
    assert {each.move for each in more} == {each.move for each in top} | {
        "8G IT",
        "exch QZ",
        "pass",
    }
    assert len(more) == 6
    (poor,) = (each for each in more if each.move == "8G IT")
    assert (poor.score, poor.static_rank > 50, poor.net_value < top[0].net_value) == (4, True, True)
    assert (poor.win is None) == (not search)


def test_the_command_marks_the_played_move_and_refuses_an_illegal_one(pristine_dataset):
    game = rows_of(pristine_dataset).to_pylist()[0]
    job = "analyze", pristine_dataset, "--game", 0, "--turn", 9, "--top", 1, "--static"
    (line,) = (n for n in run(*job, "--move", "pass").stdout.splitlines() if n.endswith("played"))
    assert move_text(game["place"][9], game["tiles"][9]) in line
    assert "8H ZZZ cannot be played" in refusal(*job, "--move", "8H ZZZ")


def test_the_solver_values_a_named_move(pristine_dataset):
    analyzer = rackmill.Analyzer.of_dataset(pristine_dataset)
    for number, game in enumerate(rows_of(pristine_dataset).to_pylist()[:8]):
        turn = len(game["score"]) - 2
        if analyzer.stored_position(pristine_dataset, number, turn).bag:
            continue
        texts = [
            move.text for move in analyzer.stored_position(pristine_dataset, number, turn).moves(6)
        ]
        found = analyzer.analyze_turn(
            pristine_dataset, number, turn, solve=True, moves=texts, top=1
        )
        assert max(move.value for move in found.moves) == found.value >= found.played.value


@pytest.fixture(scope="module")
def blundering(tmp_path_factory):
    """Its first player passes on turn 4, and otherwise both play as HastyBot does."""
    turns = []

    def player(positions):
        turns.append(positions)
        return ["pass" if len(turns) == 3 else positions[0].moves(1)[0]]

    out = tmp_path_factory.mktemp("blunder")
    options = {"opening_plies": 0, "seed": 3, "local": True}
    return rackmill.generate(out, 1, player=player, opponent="hasty", **options).path


@pytest.mark.parametrize(
    ("model", "search"),
    [("starter", {}), (None, {"iterations": 30, "nodes": 2000}), ("starter", {"nodes": 500})],
    ids=["net", "sim", "best"],
)
def test_a_games_review_finds_the_blunder(blundering, model, search):
    review = rackmill.Analyzer(model=model).analyze_game(blundering, 0, **search)
    worst = max(review.turns[:10], key=lambda each: each.win_lost)
    assert (worst.turn, worst.played, worst.player) == (4, "pass", "python:player")
    assert worst.best != "pass"
    assert worst.win_lost > 0.03
    assert review.win_lost[0] == pytest.approx(sum(each.win_lost for each in review.turns[::2]))
    first, second = review.final_scores
    last_mover_won = (first > second) == (len(review.turns) % 2 == 1)
    assert review.turns[-1].win == last_mover_won
    assert (review.turns[0].proved, review.turns[-1].proved) == (None, True)


def test_a_review_does_not_charge_for_the_luck_of_its_sims(pristine_dataset):
    """With two deals, some other move nearly always looks far better than HastyBot's."""
    analyzer = rackmill.Analyzer()
    reviews = [
        analyzer.analyze_game(pristine_dataset, game, iterations=2, nodes=100, workers=1)
        for game in range(12)
    ]
    turns = [each for review in reviews for each in review.turns]
    simmed = [each.win_lost for each in turns if each.proved is None]
    assert min(simmed) < 0
    assert sum(simmed) / len(simmed) < 0.02


def test_a_review_calls_proved_only_what_more_nodes_would_not_change(tmp_path):
    def dawdler(positions):
        return [each.moves(1)[0] if each.bag else each.moves()[-1] for each in positions]

    options = {"player": dawdler, "opponent": "hasty", "endgame_plies": 0, "seed": 1}
    games = rackmill.generate(tmp_path, 12, local=True, **options).path
    analyzer, guessed = rackmill.Analyzer(model="starter"), 0
    for game in range(12):
        for turn in analyzer.analyze_game(games, game, nodes=8).turns:
            if turn.spread_lost is None:
                continue
            found = analyzer.analyze_turn(games, game, turn.turn, solve=True, nodes=8)
            guessed += found.proved and not turn.proved
            if turn.proved:
                exact = analyzer.analyze_turn(games, game, turn.turn, solve=True)
                assert turn.spread_lost == exact.value - exact.played.value
    assert guessed


def test_a_gcg_is_reviewed_as_text_json_and_a_page(blundering, tmp_path):
    text = run("show", blundering, 0, "--gcg").stdout.replace(">first:", "><b>&ann:")
    rack = rows_of(blundering)["rack"][0][2].as_py()
    (tmp_path / "game.gcg").write_text(text.replace(f": {rack} ", ": ", 1))
    job = "analyze", "game.gcg", "--model", "starter", "--nodes", 100
    review = json.loads(run(*job, "--json", "--out", "game.html", cwd=tmp_path).stdout)
    stored = rackmill.Analyzer(model="starter").analyze_game(blundering, nodes=100)
    assert [each["best"] for each in review["turns"]] == [
        None if each.turn == 2 else each.best for each in stored.turns
    ]
    page = (tmp_path / "game.html").read_text()
    assert (page.count('id="turn-'), "<b>" in page) == (len(stored.turns), False)
    assert "&lt;b&gt;&amp;ann" in page
    assert "(not recorded)" in run(*job, cwd=tmp_path).stdout
    assert "holds 1, counted from 0" in refusal(*job, "--game", 1, cwd=tmp_path)
    assert "--solve is for one position" in refusal(*job, "--solve", cwd=tmp_path)


def test_the_table_of_turns_follows_the_games_and_is_verified(toy_options, toy, tmp_path):
    games = rackmill.generate(tmp_path, 30, seed=1, local=True, **toy_options).path
    folder = rackmill.label(games, table="turns", local=True).path
    rows, stored = iter(rows_of(games, "labels/turns").to_pylist()), rows_of(games)
    for number, game in enumerate(stored.to_pylist()):
        for turn, before in enumerate(game_positions(toy.tiles, stored, number)[:-1]):
            row, word, sign = next(rows), game["tiles"][turn], (-1) ** turn
            used = Counter(
                0 if code & 0x80 else code for code in toy.tiles.read(word.replace(".", ""))
            )
            final = sign * (game["first_score"] - game["second_score"])
            assert row == {
                "game_id": game["game_id"],
                "turn": turn,
                "by_player": game["player_starts"] == (sign == 1),
                "sampled": turn < game["opening_plies"],
                "rack": game["rack"][turn],
                "kind": game["kind"][turn],
                "move": move_text(game["place"][turn], word),
                "score": game["score"][turn],
                "leave": toy.tiles.spell(sorted((Counter(before.racks[0]) - used).elements())),
                "known": True,
                "bag": before.bag,
                "spread": before.scores[0] - before.scores[1] + game["score"][turn],
                "final_spread": final,
                "result": (final > 0) + (final == 0) / 2,
            }
    next(tmp_path.glob("labels/turns/*")).write_bytes(b"junk")
    assert rackmill.verify(games, repair=True, local=True).ok
    assert duckdb.sql(f"SELECT count(DISTINCT game_id) FROM '{folder}/*.parquet'").fetchall() == [
        (30,)
    ]


def test_sim_labels_that_are_named_turns_stay_what_they_are(dataset):
    rackmill.sim(dataset, 100, name="turns", plies=1, candidates=2, iterations=2, local=True)
    assert rackmill.verify(dataset, local=True).ok
    with pytest.raises(rackmill.RackmillError, match="holds sim labels"):
        rackmill.label(dataset, table="turns", local=True)


def test_grade_writes_a_row_for_each_position(dataset, tmp_path):
    rackmill.sim(dataset, 70, plies=1, candidates=4, iterations=4, local=True)
    for name in ("rows.parquet", "rows.csv"):
        grade = rackmill.grade("hasty", dataset, out=tmp_path / name, local=True)["all"]
        figures = "count(*), avg((move = best_move)::int), avg(win_points_lost)"
        query = f"SELECT {figures} FROM '{tmp_path / name}'"
        assert duckdb.sql(query).fetchall()[0] == pytest.approx(
            (70, grade.agreement, grade.win_points_lost)
        )
    with pytest.raises(rackmill.RackmillError, match="must be a new file"):
        rackmill.grade("hasty", dataset, out=tmp_path / name, local=True)


def test_the_samples_of_these_tables_open():
    for name, table_format in {"turns": TURNS, "grades": GRADES}.items():
        file = REPOSITORY / f"tests/samples/{name}-v1.parquet"
        assert (
            table_format.decode(file.read_bytes(), name, "").rows.num_rows
            == len(pq.read_table(file))
            > 0
        )


def test_nets_go_by_their_names(tmp_path):
    made = rackmill.generate(tmp_path, 2, player="net:starter", local=True)
    net = rackmill.info("starter")
    assert (made.nets, net.kind, net.trained_with["tiles"]) == (
        {net.identity: "starter"},
        "native",
        "english.csv",
    )
    assert f"net:starter ({net.identity[7:15]})" in run("info", tmp_path).stdout
    onnx = json.loads(run("info", REPOSITORY / "tests/samples/model-v1.onnx", "--json").stdout)
    assert (onnx["outputs"][-1], onnx["trained_with"]["lexicon"]) == ("opp_score", "small.kwg")
    assert "cannot read" in refusal("info", tmp_path / "none.rmnet")
