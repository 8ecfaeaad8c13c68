"""Ray clusters of several nodes, for tests marked `isolated`.

Such a test runs again inside its own network and process namespaces, where nothing outside can be
reached: `ray start` listens on every interface, and `ray stop` kills by name.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.helpers import free_port, wait_until

RAY = str(Path(sys.executable).with_name("ray"))
UNSHARE = ["unshare", "--pid", "--uts", "--fork", "--kill-child", "--mount-proc"]
_SET_UP = """
ip link set lo up && hostname localhost && mount --bind "$HOME/resolv.conf" /etc/resolv.conf || exit
"$@"
exit  # so that the shell stays the first process, which must reap the orphans
"""


def is_isolated():
    return "RACKMILL_ISOLATED" in os.environ


def run_isolated(test_id):
    if subprocess.run([*UNSHARE, "--net", "ip", "link"], capture_output=True).returncode:
        pytest.skip("needs iproute2, and the right to make namespaces")
    with tempfile.TemporaryDirectory(prefix="r") as home:  # short, since sockets go under it
        Path(home, "resolv.conf").write_text("nameserver 127.0.0.1\n")
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        own = {"HOME": home, "RAY_TMPDIR": home, "RAY_USAGE_STATS_ENABLED": "0"}
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        inner = [sys.executable, "-m", "pytest", "-qs", "-m", "isolated", test_id]
        command = [*UNSHARE, "--net", "bash", "-c", _SET_UP, "bash", *inner]
        status = subprocess.run(
            command, env=inherited | own | {"RACKMILL_ISOLATED": "1"}, timeout=2400
        )
        for log in Path(home).glob("**/session_2*/logs/monitor.*") if status.returncode else ():
            print(log, log.read_text()[-1500:], sep="\n")
    assert status.returncode == 0


class Node:
    """`ray start`, whose processes can all be killed at once, as when a machine is taken away."""

    def __init__(self, *options, wrapper=(), env=None):
        self.metrics_port = free_port()
        ports = [f"--metrics-export-port={self.metrics_port}", "--dashboard-agent-listen-port=0"]
        ports += ["--min-worker-port=0", "--max-worker-port=0"]
        command = [*wrapper, RAY, "start", "--block", "--object-store-memory=100000000", *ports]
        with tempfile.NamedTemporaryFile() as log:
            self.process = psutil.Popen(
                [*command, *options],
                env=os.environ | {"PYTHONUNBUFFERED": "1"} | (env or {}),
                stdout=log,
                stderr=log,
            )
            wait_until(lambda: b"--block" in Path(log.name).read_bytes() or self.process.poll())
            assert self.process.poll() is None, Path(log.name).read_text()

    def kill(self):
        for process in [self.process, *self.process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()


def start_head(*extra, env=None, port=None):
    """Sets RAY_ADDRESS, so that commands and later nodes find it."""
    port = port or free_port()
    os.environ.pop("RAY_ADDRESS", None)
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN="a-token-for-tests")
    options = (
        f"--port={port}",
        "--include-dashboard=false",
        f"--ray-client-server-port={free_port()}",
    )
    quick = {"RAY_health_check_period_ms": "1000", "RAY_health_check_initial_delay_ms": "1000"}
    head = Node("--head", "--num-cpus=0", *options, *extra, env=quick | (env or {}))
    os.environ["RAY_ADDRESS"] = f"127.0.0.1:{port}"
    return head


def add_node(cores=1, **options):
    return Node(f"--address={os.environ['RAY_ADDRESS']}", f"--num-cpus={cores}", **options)
