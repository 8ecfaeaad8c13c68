"""What a paying user relies on: cluster files, prices, time limits, progress and repairs."""

import os
import re
import shutil
import signal
import time
from types import SimpleNamespace

import pytest
import yaml

import rackmill
from rackmill import pilots
from tests.support.helpers import REPOSITORY, rows_of, run, start, wait_until
from workers.scrabble.games import ShardPlayer

SHARD = "0000000100-0000000199.parquet"


@pytest.mark.parametrize("name", ["ray_cluster.yaml", "ray_cluster_ssh.yaml"])
def test_the_cluster_files_pass_rays_validation(name):
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(yaml.safe_load((REPOSITORY / name).read_text()))
    validate_config(config)
    assert config["auth_mode"] == "token"
    assert "amazonaws" not in str(config)  # Ray's own set-up would install a nightly build
    assert "0.0.0.0" not in str(config)
    if config["provider"]["type"] == "aws":
        kinds = config["available_node_types"]
        assert [kind for kind in kinds if ",train]" in str(kinds[kind])] == ["gpu"]
        assert "train" not in str(config["setup_commands"] + config["head_setup_commands"])
        assert [kind["min_workers"] for kind in kinds.values()] == [0, 0, 0]
        # A node type's own list takes the place of the common one.
        own = [
            re.sub(r",train| torch\S+", "", step) for step in kinds["gpu"]["worker_setup_commands"]
        ]
        assert own == config["worker_setup_commands"]
        roles = (REPOSITORY / "docs/aws-roles.yaml").read_text()
        assert yaml.safe_load(roles)["Resources"]
        assert all(
            kind["node_config"]["IamInstanceProfile"]["Name"] in roles for kind in kinds.values()
        )


def run_with_fakes(tmp_path, script, *arguments):
    """Returns the calls that a script makes to programs that would stop a real machine."""
    for name, status in {"ray": 1, "sudo": 0, "sleep": 0, "pgrep": 1, "shutdown": 0}.items():
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@"\nexit {status}\n')
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:/usr/bin:/bin", "HOME": "/head"}
    return run(
        *arguments, command=[REPOSITORY / "scripts" / script], env=environment
    ).stdout.splitlines()


def test_a_failed_job_and_a_failed_teardown_still_end_the_head(tmp_path):
    from ray.scripts.scripts import cli

    calls = run_with_fakes(tmp_path, "then-down", "echo job && false")
    down = "ray down --yes --workers-only /head/ray_bootstrap_config.yaml"
    assert calls == ["job", "ray stop", down, "sudo shutdown -h now"]
    assert cli.commands["down"].make_context("down", down.split()[2:]).params["workers_only"]


def test_a_worker_without_ray_shuts_itself_down(tmp_path):
    calls = run_with_fakes(tmp_path, "shut-down-when-orphaned")
    assert calls == ["sudo shutdown -c"] + ["sleep 60"] * 5 + ["sudo shutdown -h now"]


def test_a_worker_whose_set_up_never_ends_shuts_itself_down(tmp_path):
    kinds = yaml.safe_load((REPOSITORY / "ray_cluster.yaml").read_text())["available_node_types"]
    assert "UserData" not in kinds.pop("head")["node_config"]
    for kind in kinds.values():
        (script := tmp_path / "user-data").write_text(kind["node_config"]["UserData"])
        script.chmod(0o755)
        assert run_with_fakes(tmp_path, script) == ["shutdown -h +45"]


@pytest.mark.parametrize("name", ["ray_cluster.yaml", "ray_cluster_ssh.yaml"])
def test_nodes_install_the_torch_that_is_tested(name):
    (tested,) = re.findall(r"TORCH \?= (\S+)", (REPOSITORY / "Makefile").read_text())
    assert re.findall(r"torch==[\d.]+", (REPOSITORY / name).read_text()) == [tested]


def test_the_lines_for_a_capacity_block_make_a_launch_that_ec2_describes():
    from botocore.session import Session
    from botocore.validate import validate_parameters

    text = (REPOSITORY / "ray_cluster.yaml").read_text()
    text = re.sub(r"(?m)^( +)# (?= *\w+Option\w*:| *CapacityReservation)", r"\1", text)
    launch = yaml.safe_load(text)["available_node_types"]["gpu"]["node_config"]
    assert launch["InstanceMarketOptions"] == {"MarketType": "capacity-block"}
    assert launch["CapacityReservationSpecification"]
    request = Session().get_service_model("ec2").operation_model("RunInstances").input_shape
    validate_parameters(launch | {"MinCount": 1, "MaxCount": 1}, request)


def test_a_plan_scales_with_the_job_and_foresees_its_bytes(toy_options, tmp_path):
    plan = rackmill.plan_gen(3000, cores=192, price=4, pilot_seconds=0.1, **toy_options)
    assert plan.hours == pytest.approx(3000 / plan.rate_a_core / 192 / 3600)
    assert plan.cost == pytest.approx(4 * plan.hours)
    made = rackmill.generate(tmp_path / "d", 3000, local=True, **toy_options)
    assert plan.bytes == pytest.approx(made.bytes, rel=0.05)
    sims = rackmill.plan_sim(tmp_path / "d", 1000, plies=1, iterations=2, pilot_seconds=0.1)
    assert (sims.cost, sims.pilot >= 4, sims.bytes > 0) == (None, True, True)


def test_a_pilot_of_slow_games_plays_few_more_than_fit(monkeypatch):
    """The clock moves only when games are played, and each takes a second."""
    clock = SimpleNamespace(now=time.time())
    fake = SimpleNamespace(time=lambda: clock.now, perf_counter=lambda: clock.now)
    monkeypatch.setattr(pilots, "time", fake)
    play = ShardPlayer.__call__

    def slowly(player, shard):
        clock.now += shard.games
        return play(player, shard)

    monkeypatch.setattr(ShardPlayer, "__call__", slowly)
    plan = rackmill.plan_gen(10**6, player="net:starter", pilot_seconds=20, workers=1)
    assert 20 <= plan.pilot <= 26
    assert plan.rate_a_core == pytest.approx(1)


def test_max_hours_stops_a_job_and_info_shows_how_far_it_came(tmp_path):
    job = "gen", "--games", "1M", "--shard-games", 100, "--out", tmp_path / "d", "--local"
    said = run(*job, "--max-hours", 0.0012, status=3).stderr
    assert "stopped at --max-hours" in said
    assert "this resumes it: rackmill gen --games 1M" in said
    for index, file in enumerate(sorted(tmp_path.glob("d/games/*"))):
        os.utime(file, (1e9 + 2 * index,) * 2)
    job = rackmill.info(tmp_path / "d").unfinished["gen"]
    assert 200 <= job.done < job.total == 1_000_000
    assert (job.rate, job.seconds_left) == (50, (job.total - job.done) / 50)
    assert "50.0 a second" in run("info", tmp_path / "d").stdout


def test_max_hours_saves_a_training_run(pristine_dataset, tmp_path):
    options = {"preset": "tiny", "steps": 3, "batch_size": 16, "local": True}
    with pytest.raises(rackmill.TimeLimitError):
        rackmill.train(pristine_dataset, tmp_path / "run", max_hours=1e-9, **options)
    assert [file.stem for file in tmp_path.glob("run/checkpoints/*")] == ["000000001"]
    assert rackmill.train(pristine_dataset, tmp_path / "run", **options).steps == 3


def test_sigterm_says_how_to_resume(tmp_path):
    driver = start(
        "gen", "--games", "1M", "--shard-games", 100, "--out", tmp_path / "a b", "--local"
    )
    wait_until(lambda: list(tmp_path.glob("a b/games/*.parquet")))
    driver.terminate()
    assert driver.wait() == 128 + signal.SIGTERM
    assert driver.stderr.read().endswith(f"--out '{tmp_path}/a b' --local\n")


@pytest.mark.parametrize("folder", ["games", "labels/targets-one"])
def test_repair_makes_a_damaged_shard_again_and_keeps_the_old(dataset, pristine_dataset, folder):
    (dataset / folder / SHARD).write_bytes(b"ruined")
    (dataset / "games/0000000000-0000000099.parquet").unlink()
    result = rackmill.verify(dataset, repair=True, local=True)
    assert (result.ok, result.games, len(result.repairs)) == (True, 300, 2)
    assert [file.read_bytes() for file in dataset.glob("set-aside/**/*.parquet")] == [b"ruined"]
    for each in ("games", "labels/targets-one"):
        assert rows_of(dataset, each) == rows_of(pristine_dataset, each)


def test_one_repair_mends_a_shard_and_its_labels(dataset):
    for folder in ("games", "labels/targets-one"):
        (dataset / folder / SHARD).write_bytes(b"ruined")
    assert rackmill.verify(dataset, repair=True, local=True).ok


def test_repair_sets_aside_what_no_seed_gives_with_its_labels(pristine_dataset, tmp_path):
    log, imported = tmp_path / "log.csv", tmp_path / "imported"
    rackmill.export_games(pristine_dataset, log)
    rackmill.import_games(log, imported, shard_games=100)
    rackmill.label(imported, local=True)
    rackmill.sim(imported, 250, plies=1, iterations=2, candidates=2, local=True)
    sims = shutil.copytree(imported / "labels/sim", tmp_path / "sim")
    (imported / "games" / SHARD).write_bytes(b"ruined")
    result = rackmill.verify(imported, repair=True, local=True)
    assert result.problems == {f"games/{SHARD}": "is missing; rackmill import will make it"}
    (aside,) = imported.glob("set-aside/*")
    assert (aside / "games" / SHARD).exists()
    assert (aside / "labels/targets-one" / SHARD).exists()
    assert rows_of(aside, "labels/sim") == rows_of(sims.parent, "sim")
    assert rackmill.info(imported).labels == {"targets-one": 200}
    rackmill.import_games(log, imported, shard_games=100)
    assert rackmill.verify(imported, local=True).ok
