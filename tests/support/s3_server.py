"""A real S3 server on loopback, and a relay in front of it that can be cut."""

import contextlib
import socket
import subprocess
import sys
import threading

import boto3

from tests.support.helpers import free_port, wait_until

KEY, SECRET = "a-key-id-for-tests", "a-secret-for-tests"


def settings(endpoint):
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
    }


def client(endpoint):
    return boto3.Session(KEY, SECRET, region_name="us-east-1").client("s3", endpoint_url=endpoint)


def is_listening(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


@contextlib.contextmanager
def s3_server(host="127.0.0.1"):
    """Yields the endpoint of a server that has an empty bucket called `bucket`."""
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "-H", host, "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: is_listening(host, port))
            client(f"http://{host}:{port}").create_bucket(Bucket="bucket")
            yield f"http://{host}:{port}"
        finally:
            server.kill()


class Relay:
    """While `is_cut` is set, it drops every connection, in the middle of a request or not."""

    def __init__(self, endpoint):
        self._port = int(endpoint.rpartition(":")[2])
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.is_cut, self.drops = threading.Event(), 0
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while True:
            ends = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
            for pair in (ends, ends[::-1]):
                threading.Thread(target=self._carry, args=pair, daemon=True).start()

    def _carry(self, source, target):
        with contextlib.suppress(OSError):
            while (data := source.recv(1 << 16)) and not self.is_cut.is_set():
                target.sendall(data)
            self.drops += bool(data)
        for end in (source, target):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
