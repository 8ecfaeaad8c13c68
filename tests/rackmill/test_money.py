"""The plans of longer jobs, and a recipe's budget."""

import json
import time
from types import SimpleNamespace

import numpy as np
import pytest

import rackmill
from rackmill import pilots, stages
from rackmill.options import GenOptions, PriceOptions
from rackmill.prices import Machines, Prices
from rackmill.recipes import budget
from rackmill.recipes.files import SHIPPED
from rackmill.recipes.game_stages import GenStage
from tests.chess.support import club_games
from tests.support.helpers import rows_of, run


def test_a_recipe_is_priced_by_stage_and_says_what_it_assumed(toy_options):
    changes = {
        "gen.games": 5000,
        "train.steps": 100,
        "selfplay.generations": 2,
        "selfplay.games": 9,
    }
    options = {"pilot_seconds": 1, "price": 4, "changes": changes, **toy_options}
    plan = rackmill.plan_run("quick", **options)
    later = [
        f"generation-{n}/{part}"
        for n in (1, 2)
        for part in ("games", "run", "net", "against-hasty", "against-parent")
    ]
    first = ["start-up", "base/games", "base/run", "base/net", "base/against-hasty"]
    assert [stage.name for stage in plan.stages] == first + later
    assert [stage.name for stage in plan.stages if stage.assumed] == ["start-up"]
    assert all(stage.hours > 0 < stage.bytes for stage in plan.stages[1:])
    assert plan.cost == pytest.approx(4 * sum(stage.hours for stage in plan.stages))


def test_training_on_cpus_is_billed_for_one_machine(toy_options):
    changes = {"gen.games": "10M", "train.steps": 100}
    options = {"pilot_seconds": 0.1, "cores": 1920, "price": 40, **toy_options}
    plan = rackmill.plan_run("quick", changes=changes, **options)
    prices = {stage.name: stage.cost / stage.hours for stage in plan.stages}
    assert (prices["base/games"], prices["base/run"]) == pytest.approx((40, 4))
    with pytest.raises(rackmill.RackmillError, match="price that with --train-price"):
        rackmill.plan_run("speedrun", gpus=8, **options)


def test_gpus_with_a_price_of_their_own_are_billed_while_they_are_kept():
    prices, both = Prices(40, 60), Machines.WORKERS | Machines.TRAINER
    assert [prices.of(each) for each in (Machines.WORKERS, Machines.TRAINER, both)] == [40, 60, 100]
    assert Prices(3, cores=16).of(Machines.TRAINER) == Prices(3, cores=16).of(both) == 3


def test_a_pilot_gives_a_slow_net_few_rows_and_counts_the_time_of_all(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(pilots, "time", SimpleNamespace(perf_counter=lambda: clock.now))

    def a_second_a_row(rows):
        clock.now += len(rows[0])
        return [2 * rows[0]]

    ration = pilots.Ration(PriceOptions(pilot_seconds=400))
    answers = [ration.judge(a_second_a_row, [np.arange(1, 51)])[0] for _ in range(2)]
    assert (clock.now, clock.now + sum(ration.seconds_saved)) == (3, 100)
    assert answers[1].tolist() == [2, 4] * 25

    clock.now = late = 500
    for _ in range(42):
        ration.judge(a_second_a_row, [np.arange(1)])
    assert (clock.now - late, sum(ration.seconds_saved[2:])) == (2, 40)


def test_a_python_players_pilot_waits_for_no_other_thread(capsys):
    def first_move(positions):
        return [position.moves(1)[0] for position in positions]

    plan = rackmill.plan_gen(1000, player=first_move, workers=4, pilot_seconds=0.1, progress=True)
    assert "on 1 core" in capsys.readouterr().err
    assert plan.hours == pytest.approx(1000 / plan.rate_a_core / 4 / 3600)


@pytest.mark.slow
@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_recipe_is_priced(name, toy_options, tmp_path):
    (tmp_path / "games.pgn").write_text(club_games(300))
    is_chess = name.startswith("chess")
    options = {"changes": {"import.files": tmp_path / "games.pgn"}} if is_chess else toy_options
    plan = rackmill.plan_run(name, pilot_seconds=0.1, price=2, **options)
    assert {"base/games", "base/run", "base/net"} < {stage.name for stage in plan.stages}
    assert plan.cost == pytest.approx(2 * plan.hours)
    assert plan.hours > 0


SMALL = {"gen.games": 300, "gen.shard_games": 100, "train.steps": 2, "match.pairs": 2, "seed": 1}


def test_a_run_stops_at_its_budget_and_a_higher_one_resumes_it(toy_options, tmp_path, monkeypatch):
    """The games take an hour, by the clock that counts the cost."""
    clock = SimpleNamespace(late=0)
    monkeypatch.setattr(budget, "time", SimpleNamespace(time=lambda: time.time() + clock.late))
    play = GenStage.run

    def slowly(stage, site):
        clock.late = 3600
        assert site.where()["max_hours"] == pytest.approx(0.5, abs=0.01)
        play(stage, site)

    options = {"changes": SMALL, "local": True, "price": 10, **toy_options}
    with monkeypatch.context() as patch:
        patch.setattr(GenStage, "run", slowly)
        with pytest.raises(rackmill.TimeLimitError, match=r"spent 10\.\d\d; .* higher --budget"):
            rackmill.run("quick", tmp_path, budget=5, **options)
    clock.late, games = 0, rows_of(tmp_path / "base/games")
    with pytest.raises(rackmill.TimeLimitError, match="stopped at --budget 5"):
        rackmill.run("quick", tmp_path, budget=5, **options)
    assert not (tmp_path / "base/run").exists()
    assert 10 < rackmill.run("quick", tmp_path, budget=20, **options).cost < 12
    assert rows_of(tmp_path / "base/games") == games


def test_a_job_that_starts_late_has_only_the_time_that_is_left(monkeypatch):
    site, clock = stages.Site(deadline=7200), SimpleNamespace(time=lambda: 5400)
    monkeypatch.setattr(stages, "time", clock)
    assert site.given_to(GenOptions("games", 1)).max_hours == 0.5


def test_the_command_stops_within_a_stage_when_the_money_runs_out(tmp_path):
    job = "run", "cpu", "--out", tmp_path, "--local", "--price", 3600, "--budget", 0.001
    assert "stopped at --budget" in run(*job, status=3).stderr.splitlines()[-1]
    assert rackmill.info(tmp_path / "base/games").games < 32_000
    assert "--budget needs --price" in run(*job[:5], *job[7:], status=2).stderr


@pytest.mark.slow
def test_training_on_gpus_that_are_not_here_is_priced_as_assumed(pristine_dataset):
    job = "plan", "train", pristine_dataset, "--preset", "small", "--steps", "100k", "--gpus", 8
    (stage,) = json.loads(run(*job, "--pilot-seconds", 0.1, "--json").stdout)["stages"]
    assert stage["assumed"] == "60,000 rows/s on each GPU"
    assert 0 < 3600 * stage["hours"] - 100_000 * 1024 / 480_000 < 300


def test_a_match_is_priced_with_its_bytes(toy_options, tmp_path):
    plan = rackmill.plan_match("softmax", "hasty", 2000, pilot_seconds=1, cores=8, **toy_options)
    assert plan.hours == pytest.approx(4000 / plan.rate_a_core / 8 / 3600)
    rackmill.match("softmax", "hasty", 2000, out=tmp_path, local=True, **toy_options)
    assert plan.bytes == pytest.approx(
        sum(f.stat().st_size for f in tmp_path.rglob("*.*")), rel=0.2
    )
