"""The dispatcher, with hosts that fail in ways that are hard to stage on one machine."""

from concurrent.futures import Future
from contextlib import nullcontext

import pytest

from cluster import runner
from cluster.errors import ClusterError
from cluster.pool import Host, Placement


def settled(result=None, error=None):
    future = Future()
    future.set_exception(error) if error else future.set_result(result)
    return future


def host(submit, ready=None):
    return Host(ready or settled(), 2, submit, (ConnectionError,))


def healthy():
    return host(lambda unit: settled(unit * unit))


def lost():
    return host(lambda _: settled(error=ConnectionError("node died")))


def run_on(monkeypatch, *hosts):
    monkeypatch.setattr(runner, "local_hosts", lambda *_: nullcontext(list(hosts)))
    monkeypatch.setattr(runner, "STALL_SECONDS", 0.1)
    results = []
    runner.run_job(None, range(20), Placement(local=True), lambda *result: results.append(result))
    return sorted(results)


@pytest.mark.parametrize(
    "faulty", [lost, lambda: host(lambda _: Future()), lambda: host(None, ready=Future())]
)
def test_a_lost_stalled_or_unborn_host_costs_no_unit(monkeypatch, faulty):
    assert run_on(monkeypatch, faulty(), healthy()) == [(unit, unit * unit) for unit in range(20)]


def test_losing_every_host_stops_the_job(monkeypatch):
    with pytest.raises(ClusterError, match="every worker was lost: node died"):
        run_on(monkeypatch, lost(), lost())


def test_a_units_own_error_stops_the_job(monkeypatch):
    with pytest.raises(ZeroDivisionError):
        run_on(monkeypatch, host(lambda _: settled(error=ZeroDivisionError())), healthy())
