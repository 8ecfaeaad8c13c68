"""Jobs on real Ray actors."""

import contextlib
import re
import shutil
import socket
import sys
from dataclasses import replace

import psutil
import pytest

import rackmill
from cluster.on_ray.pool import MAX_ACTORS_A_NODE, actor_sizes
from cluster.placement import Placement
from cluster.pool import Job
from cluster.runner import run_job, staying_connected
from tests.support.helpers import (
    COMMAND,
    actors_of,
    is_loopback,
    is_working,
    refusal,
    rows_of,
    run,
    start,
    wait_until,
)
from trainer.scrabble.native.problem import NativeProblem


def gen(out, *options, games=300):
    return "gen", "--games", games, "--seed", 7, "--shard-games", 50, "--out", out, *options


def shard_count(dataset):
    return len(list(dataset.glob("games/*.parquet")))


@pytest.fixture(scope="module")
def long_dataset(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "d"
    rackmill.generate(path, 4000, seed=7, local=True)
    return path


@pytest.mark.slow
def test_one_program_runs_several_jobs_on_one_and_two_workers(pristine_dataset, tmp_path):
    program = """
import os, rackmill
before = dict(os.environ)
rackmill.generate("d", 150, seed=7, shard_games=40, workers=1)
rackmill.generate("d", 300, shard_games=40, workers=2)
rackmill.label("d")
assert rackmill.verify("d").ok
assert before.items() <= os.environ.items() and "RAY_AUTH_TOKEN" not in os.environ
"""
    run("-c", program, command=[sys.executable], cwd=tmp_path)
    for folder in ("games", "labels/targets-one"):
        assert rows_of(tmp_path / "d", folder) == rows_of(pristine_dataset, folder)


@pytest.mark.slow
def test_a_run_killed_and_resumed_gives_the_same_rows(long_dataset, tmp_path):
    path = tmp_path / "d"
    driver = start(*gen(path, games=4000))
    wait_until(lambda: shard_count(path) >= 3)
    children = psutil.Process(driver.pid).children(recursive=True)
    actors = actors_of(driver)
    driver.kill()
    driver.wait()
    wait_until(lambda: not any(map(is_working, actors)))
    # One of Ray's agents takes a minute to notice, and would outlive the tests.
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()
    assert shard_count(path) < 80
    run(*gen(path, games=4000))
    assert rows_of(path) == rows_of(long_dataset)


@pytest.mark.slow
def test_a_killed_actor_costs_no_game(long_dataset, tmp_path):
    path = tmp_path / "d"
    driver = start(*gen(path, games=4000))
    wait_until(lambda: shard_count(path) >= 3)
    actors_of(driver)[0].kill()
    assert driver.wait() == 0, driver.stderr.read()
    assert rows_of(path) == rows_of(long_dataset)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_embedded_ray_stays_on_loopback(tmp_path):
    calls = "trace=bind,connect,sendto,sendmsg,sendmmsg"
    tracer = "strace", "-f", "-qq", "--seccomp-bpf", "-e", calls, "-o", tmp_path / "calls", COMMAND
    run(*gen(tmp_path / "d"), command=tracer)
    trace = (tmp_path / "calls").read_text(errors="replace")
    found = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace)
    assert len(found) > 10
    for address in set(found):
        assert is_loopback(address), address
    assert "htons(53)" not in trace


@pytest.mark.slow
def test_workers_find_the_users_home(tmp_path):
    (tmp_path / "home").mkdir()
    environment = {"HOME": str(tmp_path / "home"), "RACKMILL_CACHE": "", "XDG_CACHE_HOME": ""}
    run(*gen("d", games=50), env=environment, cwd=tmp_path)
    assert list(tmp_path.glob("home/.cache/rackmill/tables-*.bin"))
    assert [path.name for path in (tmp_path / "home").iterdir()] == [".cache"]


@pytest.mark.slow
def test_a_workers_error_reaches_the_user_as_one_line(dataset):
    shutil.rmtree(dataset / "labels")
    min(dataset.glob("games/*")).write_bytes(b"ruined")
    assert "0000000099.parquet is damaged" in refusal("label", dataset)


@pytest.mark.slow
def test_a_cluster_is_joined_by_address(pristine_dataset, tmp_path):
    program = """
import subprocess, sys, ray
from cluster.on_ray.connection import ray_connection
from cluster.placement import Placement
with ray_connection(Placement(workers=2)):
    address = ray.get_runtime_context().gcs_address
    subprocess.run([*sys.argv[1:], "--address", address], check=True)
    assert len(ray._private.state.jobs()) == 2
"""
    secured = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "shared-by-both-drivers"}
    environment = secured | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    run("-c", program, COMMAND, *gen(tmp_path / "d"), command=[sys.executable], env=environment)
    assert rows_of(tmp_path / "d") == rows_of(pristine_dataset)


def test_an_unreachable_cluster_is_named(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert address in refusal(*gen(tmp_path / "d", "--address", address))


@pytest.mark.parametrize(
    ("cores", "wanted", "sizes"),
    [(2, 2, [1, 1]), (192, 192, [12] * MAX_ACTORS_A_NODE), (192, 18, [12, 6]), (0, 0, [])],
)
def test_big_nodes_get_few_actors(cores, wanted, sizes):
    assert actor_sizes(cores, wanted) == sizes


def test_an_error_of_a_library_that_the_driver_lacks_arrives_and_is_kept(tmp_path):
    (tmp_path / "gpu_only.py").write_text("class CompilerError(Exception): pass\n")

    def fail(*_):
        import sys

        sys.path.append(str(tmp_path))
        from gpu_only import CompilerError

        raise CompilerError("no kernel\nfor this card")

    job = Job("toy", lambda _: fail, make_service=lambda _: fail, home=str(tmp_path / "job"))
    calling = replace(job, make_worker=lambda service: service)
    placement = Placement(workers=1, evaluators=1)
    with staying_connected(placement):
        for each in (job, calling):
            shutil.rmtree(tmp_path / "job", ignore_errors=True)
            with pytest.raises(
                rackmill.RackmillError, match="CompilerError: no kernel for this card; the trace"
            ):
                run_job(each, [[0]], 1, placement, lambda *_: None)
            (kept,) = tmp_path.glob("job/errors/*.txt")
            assert "raise CompilerError" in kept.read_text()
    assert "gpu_only" not in sys.modules


@pytest.mark.slow
def test_a_ranks_error_arrives_as_text_and_is_kept(pristine_dataset, tmp_path, monkeypatch):
    (tmp_path / "gpu_only.py").write_text("class BackendError(Exception): pass\n")

    class Failing(NativeProblem):
        def objective(self, *_):
            import sys

            sys.path.append(str(tmp_path))
            from gpu_only import BackendError

            raise BackendError("the ring broke")

    monkeypatch.setattr("rackmill.api.training._choose_problem", lambda *_: Failing())
    monkeypatch.setattr("cluster.on_ray.training._RESTARTS", 0)
    with pytest.raises(rackmill.RackmillError, match="BackendError: the ring broke; the traceback"):
        rackmill.train(pristine_dataset, tmp_path / "run", steps=1)
    (kept,) = tmp_path.glob("run/errors/*.txt")
    assert "raise BackendError" in kept.read_text()
