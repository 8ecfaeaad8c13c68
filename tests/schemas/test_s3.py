"""Datasets, runs and matches on a real S3 server."""

import contextlib
import json
import os
import ssl
import subprocess
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from botocore.exceptions import ClientError

import rackmill
from engine.errors import StorageError, StoreUnreachableError
from schemas.stores import s3_store
from schemas.stores.locations import open_store
from tests.support.helpers import refusal, rows_of, run, wait_until
from tests.support.s3_server import KEY, SECRET, Relay, client, s3_server, settings


@pytest.fixture(scope="module")
def endpoint():
    with s3_server() as address:
        yield address


@pytest.fixture
def place(endpoint, monkeypatch, request):
    for name, value in settings(endpoint).items():
        monkeypatch.setenv(name, value)
    return f"s3://bucket/{request.node.name}"


@pytest.mark.parametrize("remote", [False, True])
def test_both_stores_behave_alike(place, tmp_path, remote):
    store = open_store(Path(place) if remote else tmp_path)
    assert (store.entries(), store.exists("a")) == ({}, False)
    assert [store.publish("a/b", data) for data in (b"first", b"second")] == [True, False]
    for name in ("a/bb", "a/c/d", "a/.hidden", "ab"):
        store.publish(name, b"")
    assert (store.read("a/b"), store.read_end("a/b", 2), store.read_end("a/b", 99)) == (
        b"first",
        b"st",
        b"first",
    )
    assert list(store.entries("a")) == ["b", "bb", "c"]
    assert (store.entries("a")["b"].size, store.folders("a")) == (5, ["c"])
    store.delete("a/b")
    store.delete("a/b")
    assert not store.exists("a/b")
    with pytest.raises(StorageError, match=r"cannot read .*a/b: .*o such file"):
        store.read("a/b")


def test_a_writer_that_loses_a_race_changes_nothing(place, monkeypatch):
    store = open_store(place)
    store.publish("file", b"first")
    monkeypatch.setattr(type(store), "exists", lambda *_: False)
    assert not store.publish("file", b"second")
    assert store.read("file") == b"first"


@pytest.mark.parametrize("fault", ["ignores", "rejects"])
def test_a_store_without_conditional_writes_is_refused_before_any_work(
    place, endpoint, monkeypatch, fault
):
    def mishandle(params, **_):
        if params.pop("IfNoneMatch", None) and fault == "rejects":
            raise ClientError({"Error": {"Code": "NotImplemented"}}, "PutObject")

    connection = s3_store._Connection()
    connection.client.meta.events.register("provide-client-params.s3.PutObject", mishandle)
    monkeypatch.setattr(s3_store, "_connection", lambda *_: connection)
    with pytest.raises(rackmill.RackmillError, match=r"no conditional writes .* use a folder"):
        rackmill.generate(place, 10, local=True)
    prefix = place.removeprefix("s3://bucket/")
    assert client(endpoint).list_objects_v2(Bucket="bucket", Prefix=prefix)["KeyCount"] == 0


def test_a_download_whose_encryption_breaks_midway_is_tried_again(place, tmp_path, monkeypatch):
    key, certificate, faults = tmp_path / "key.pem", tmp_path / "certificate.pem", iter([True])
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    files = "-keyout", key, "-out", certificate
    subprocess.run([*command.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)

    class Flaky(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", "10")
            self.end_headers()
            self.wfile.write(b"whole")
            if next(faults, False):
                os.write(self.connection.fileno(), b"bytes that are not encrypted")
            else:
                self.wfile.write(b" file")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Flaky) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"https://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate))
        try:
            assert open_store(place).read("file") == b"whole file"
        finally:
            server.shutdown()
    assert next(faults, None) is None


def test_a_listing_goes_past_one_page(place, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "us-east-1")  # a connection of its own
    store, listed = open_store(place), s3_store.S3Store._list
    for number in range(7):
        store.publish(f"many/{number}", b"")
    monkeypatch.setattr(s3_store.S3Store, "_list", lambda *a, **k: listed(*a, **k | {"MaxKeys": 3}))
    assert list(store.entries("many")) == list("0123456")


def test_every_job_works_as_on_a_folder(place, endpoint, toy_options, tmp_path):
    for games in (f"{place}/games", tmp_path / "games"):
        rackmill.generate(games, 200, seed=1, shard_games=100, local=True, **toy_options)
        rackmill.label(games, local=True)
        rackmill.sim(games, 10, plies=1, iterations=2, seed=1, local=True)
    for folder in ("games", "labels/targets-one", "labels/sim"):
        assert rows_of(f"{place}/games", folder) == rows_of(tmp_path / "games", folder)
    store = open_store(place)
    store.replace("games/games/0000000000-0000000099.parquet", b"ruined")
    assert rackmill.verify(f"{place}/games", repair=True, local=True).ok

    rackmill.train(
        f"{place}/games", f"{place}/run", preset="tiny", steps=2, batch_size=16, local=True
    )
    assert store.entries("run/tensorboard")
    assert rackmill.report(f"{place}/run") == f"{place}/run/report.html"
    first = rackmill.match("hasty", "softmax", 20, out=f"{place}/match", local=True, **toy_options)
    assert (
        rackmill.match("hasty", "softmax", 20, out=f"{place}/match", local=True, **toy_options)
        == first
    )
    assert json.loads(run("info", f"{place}/run", "--json").stdout)["done"] == 2
    for item in client(endpoint).list_objects_v2(Bucket="bucket")["Contents"]:
        data = open_store("s3://bucket").read(item["Key"])
        assert KEY.encode() not in data
        assert SECRET.encode() not in data


def test_an_outage_is_waited_out(place, endpoint, monkeypatch):
    relay = Relay(endpoint)
    monkeypatch.setenv("AWS_ENDPOINT_URL", relay.endpoint)
    relay.is_cut.set()
    threading.Thread(
        target=lambda: wait_until(lambda: relay.drops) and relay.is_cut.clear()
    ).start()
    assert open_store(place).publish("file", b"kept")
    assert relay.drops > 0


def test_a_store_that_never_answers_is_named(place, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
    monkeypatch.setattr(s3_store, "FIRST_PATIENCE_SECONDS", 0.2)
    with pytest.raises(StoreUnreachableError, match=r"has not answered .* AWS_ENDPOINT_URL"):
        open_store(place).exists("file")


@contextlib.contextmanager
def checking_keys(endpoint):
    def allow_unsigned(count):
        request = urllib.request.Request(
            f"{endpoint}/moto-api/reset-auth", count, {"Content-Type": "text/plain"}
        )
        urllib.request.urlopen(request).close()

    allow_unsigned(b"0")
    yield
    allow_unsigned(b"inf")


def test_mistakes_are_named_without_a_secret(place, endpoint, monkeypatch):
    def refused(location):
        with pytest.raises(rackmill.RackmillError) as error:
            rackmill.generate(location, 10, local=True)
        assert KEY not in str(error.value)
        assert SECRET not in str(error.value)
        return str(error.value)

    assert "no bucket missing" in refusal("gen", "--games", 10, "--out", "s3://missing/games")
    assert "keys go in AWS_ACCESS_KEY_ID" in refused(f"s3://{KEY}:{SECRET}@bucket/games")
    assert "gs:// is not supported" in refused("gs://bucket/games")
    with checking_keys(endpoint):
        assert "refused the credentials" in refused(place)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "no credentials" in refused(place)


@pytest.mark.parametrize("misses", [2, 5])
def test_a_role_that_is_slow_to_answer_is_asked_again(endpoint, monkeypatch, misses):
    """The node's metadata service is a mock on loopback. A client tries three times."""
    answers = iter([500] * misses)
    keys = {
        "AccessKeyId": KEY,
        "SecretAccessKey": SECRET,
        "Token": "t",
        "Expiration": "2999-01-01T00:00:00Z",
    }

    class Metadata(BaseHTTPRequestHandler):
        def do_GET(self, status=None):
            self.send_response(status or next(answers, 200))
            self.end_headers()
            self.wfile.write((json.dumps(keys) if self.path.endswith("/role") else "role").encode())

        def do_PUT(self):
            self.do_GET(200)

    with ThreadingHTTPServer(("127.0.0.1", 0), Metadata) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv(
            "AWS_EC2_METADATA_SERVICE_ENDPOINT", f"http://127.0.0.1:{server.server_port}"
        )
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
        s3_store._connection.cache_clear()
        try:
            assert open_store(f"s3://bucket/role-{misses}").publish("file", b"")
        finally:
            s3_store._connection.cache_clear()
            server.shutdown()
    assert next(answers, None) is None
