"""The dispatcher, with hosts that fail in ways that are hard to stage on one machine."""

from concurrent.futures import Future

import pytest

from cluster import runner
from cluster.on_ray.capacity import NodeKind, bundles_for, cores_for_jobs
from cluster.on_ray.leases import Claim, fair_shares
from cluster.placement import Placement
from cluster.pool import Host, HostLostError
from engine.errors import InputError, RackmillError, StoreUnreachableError, TimeLimitError

SQUARES = [(unit, unit * unit) for unit in range(20)]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(runner, "STALL_SECONDS", 0.05)
    monkeypatch.setattr(runner, "REFRESH_SECONDS", 0.01)


def settled(result=None, error=None):
    future = Future()
    future.set_exception(error) if error else future.set_result(result)
    return future


def host(submit, ready=None, kill=lambda: None):
    return Host("host", ready or settled(), 2, submit, kill)


def healthy():
    return host(lambda unit: settled(unit * unit))


def failing(error):
    return host(lambda _: settled(error=error))


class Arrivals:
    def __init__(self, hosts):
        self.hosts = iter(hosts)

    def refresh(self, _):
        return next(self.hosts, [])


def run_on(arrivals, **limits):
    results = []
    dispatcher = runner.Dispatcher(
        iter(range(20)), 20, Placement(**limits), lambda *r: results.append(r), lambda: None
    )
    dispatcher.run(Arrivals(arrivals))
    return sorted(results)


@pytest.mark.parametrize(
    "faulty",
    [
        lambda: failing(HostLostError("node died")),
        lambda: host(lambda _: Future()),
        lambda: host(None, ready=Future()),
        lambda: host(None, ready=settled(error=HostLostError("node died"))),
    ],
)
def test_a_lost_stalled_or_unborn_host_costs_no_unit(faulty):
    assert run_on([[faulty()], [], [healthy()]]) == SQUARES


def test_a_lost_node_of_many_idle_hosts_is_one_failure(monkeypatch):
    monkeypatch.setattr(runner, "STALL_SECONDS", 60)
    node = [failing(HostLostError("pre-empted")) for _ in range(16)]
    assert run_on([node, [], [], [healthy()]]) == SQUARES


def test_the_only_host_is_replaced_if_it_stalls():
    stuck, arrivals = [], []

    def submit(unit):
        stuck.extend([Future()] * (unit >= 3))
        return stuck[-1] if stuck else settled(unit * unit)

    def kill():
        for future in stuck:
            future.set_exception(HostLostError("killed"))
        arrivals.append([healthy()])

    arrivals.append([host(submit, kill=kill)])
    assert run_on(iter(lambda: arrivals.pop() if arrivals else [], None)) == SQUARES


@pytest.mark.parametrize("error", [OSError("hiccup"), StoreUnreachableError("away")])
def test_a_unit_that_fails_once_is_done_again(error):
    errors = {5: error}
    flaky = host(lambda unit: settled(unit * unit, errors.pop(unit, None)))
    assert run_on([[flaky]]) == SQUARES


def test_a_unit_that_keeps_failing_stops_the_job_with_its_cause():
    with pytest.raises(RackmillError, match=r"0 keeps failing: ZeroDivisionError\('oops'\)"):
        run_on([[failing(ZeroDivisionError("oops"))]])
    with pytest.raises(RackmillError, match="keeps failing: segfault"):
        run_on(iter(lambda: [failing(HostLostError("segfault"))], None))


def test_a_host_that_never_starts_stops_the_job_with_its_cause():
    unborn = settled(error=HostLostError("No module named 'cluster'"))
    with pytest.raises(RackmillError, match="starting host keeps failing: No module named"):
        run_on(iter(lambda: [host(None, ready=unborn)], None))


def test_a_users_mistake_is_not_tried_again():
    tried = []
    mistaken = host(lambda unit: tried.append(unit) or settled(error=InputError("bad file")))
    with pytest.raises(InputError, match="bad file"):
        run_on([[mistaken]])
    assert len(tried) == len(set(tried))


def test_waiting_has_a_deadline():
    with pytest.raises(RackmillError, match="gave no worker"):
        run_on([[failing(HostLostError("node died"))]], wait_minutes=0.002)
    with pytest.raises(RackmillError, match="gave no result"):
        run_on([[host(lambda _: Future())]], wait_minutes=0.002)
    with pytest.raises(TimeLimitError):
        run_on([], max_hours=1e-5)


def test_trainers_come_first_and_other_jobs_share_alike():
    claims = {"big": Claim(1000, False), "bigger": Claim(5000, False), "small": Claim(10, False)}
    assert fair_shares(claims, 200) == {"small": 10, "big": 95, "bigger": 95}
    assert fair_shares(claims | {"train": Claim(90, True)}, 200)["big"] == 50
    assert fair_shares(claims | {"train": Claim(200, True)}, 200)["big"] == 1
    assert cores_for_jobs({"CPU": 192, "GPU": 8}) == 160


def test_cpu_jobs_never_ask_for_gpu_nodes():
    cpu = {"CPU": 192, "cpu_node": 1}
    kinds = [NodeKind({"CPU": 0}, 1), NodeKind({"CPU": 192, "GPU": 8}, 4)]
    kinds.append(NodeKind(cpu | {"memory": 1e9}, 10))
    assert bundles_for(193, kinds) == [cpu] * 2
    assert bundles_for(50_000, kinds) == [cpu] * 10
