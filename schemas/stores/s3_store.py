"""A store under a prefix of an S3 bucket. Keys and the endpoint come from AWS's usual settings."""

import os
import random
import re
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import boto3
import botocore.session
from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    ConnectionError,
    CredentialRetrievalError,
    HTTPClientError,
    IncompleteReadError,
    NoCredentialsError,
)
from urllib3.exceptions import HTTPError

from engine.errors import StorageError, StoreAccessError, StoreUnreachableError
from schemas.stores.credentials import aws_environment
from schemas.stores.store import Entry, Store

Answer = TypeVar("Answer")

# How long to retry. A store that has never answered is probably misconfigured, so give up soon. One
# that has answered before is probably down only for a while.
FIRST_PATIENCE_SECONDS, LATER_PATIENCE_SECONDS = 15, 300

_CONFIG = Config(
    connect_timeout=5,
    read_timeout=30,
    retries={"total_max_attempts": 1},
    max_pool_connections=32,
    # Many compatible stores refuse the newer checksums, and our files carry their own.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
_ROLE_ATTEMPTS = 3
_TRY_AGAIN = {"RequestTimeout", "SlowDown", "ConditionalRequestConflict", "OperationAborted"}
_CREDENTIALS = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the node's role"


class _Connection:
    def __init__(self) -> None:
        # A node's metadata service drops some requests when many processes ask at once, so retry.
        settings = botocore.session.Session()
        if "AWS_METADATA_SERVICE_NUM_ATTEMPTS" not in os.environ:
            settings.set_config_variable("metadata_service_num_attempts", _ROLE_ATTEMPTS)
        self.client = boto3.Session(botocore_session=settings).client("s3", config=_CONFIG)
        self.patience = FIRST_PATIENCE_SECONDS
        self.safe_buckets: set[str] = set()  # those verified to refuse overwrites


@lru_cache(maxsize=1)
def _connection(*_: object) -> _Connection:
    return _Connection()


def _current_connection() -> _Connection:
    return _connection(os.getpid(), *aws_environment().items())


class S3Store(Store):
    def __init__(self, path: str) -> None:
        self._bucket, _, prefix = path.partition("/")
        if not re.fullmatch(r"[\w.-]+", self._bucket):
            # The message leaves out the location, since it may be KEY:SECRET@BUCKET.
            raise StorageError(
                "an S3 location is s3://BUCKET/PREFIX; keys go in AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY, and a host in AWS_ENDPOINT_URL"
            )
        self._prefix = "".join(f"{part}/" for part in prefix.split("/") if part)
        self.location = f"s3://{self._bucket}/{self._prefix}".rstrip("/")

    def exists(self, name: str) -> bool:
        # A listing says why it failed, where HEAD cannot tell a missing bucket from a missing file.
        key = self._prefix + name
        page = self._list(name, Prefix=key, MaxKeys=1)
        return any(item["Key"] == key for item in page.get("Contents", ()))

    def read(self, name: str) -> bytes:
        return self._get(name)

    def read_end(self, name: str, count: int) -> bytes:
        return self._get(name, Range=f"bytes=-{count}")

    def entries(self, folder: str = "") -> dict[str, Entry]:
        prefix, found = self._prefix + (folder and f"{folder}/"), {}
        after: dict[str, str] = {}
        while True:
            page = self._list(folder, Prefix=prefix, Delimiter="/", **after)
            for item in page.get("Contents", ()):
                found[item["Key"]] = Entry(item["Size"], item["LastModified"].timestamp())
            for item in page.get("CommonPrefixes", ()):
                found[item["Prefix"][:-1]] = Entry(0, 0, is_folder=True)
            if not page["IsTruncated"]:
                named = ((key[len(prefix) :], entry) for key, entry in sorted(found.items()))
                return {name: entry for name, entry in named if name[:1] not in ("", ".")}
            after = {"ContinuationToken": page["NextContinuationToken"]}

    def publish(self, name: str, data: bytes) -> bool:
        if self.exists(name):
            return False
        if self._bucket not in (safe := _current_connection().safe_buckets):
            self.check_never_overwrites()
            safe.add(self._bucket)
        return self.publish_blindly(name, data)

    def publish_blindly(self, name: str, data: bytes) -> bool:
        def put(client: Any) -> bool:
            try:
                client.put_object(**self._object(name), Body=data, IfNoneMatch="*")
            except ClientError as error:
                if _code(error) == "NotImplemented":
                    raise self._cannot_protect_files() from None
                if _code(error) != "PreconditionFailed":
                    raise
                return False
            return True

        return self._call("write", name, put)

    def replace(self, name: str, data: bytes) -> None:
        self._call("write", name, lambda client: client.put_object(**self._object(name), Body=data))

    def delete(self, name: str) -> None:
        self._call("delete", name, lambda client: client.delete_object(**self._object(name)))

    def _object(self, name: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + name}

    def _get(self, name: str, **options: str) -> bytes:
        def get(client: Any) -> bytes:
            return bytes(client.get_object(**self._object(name), **options)["Body"].read())

        return self._call("read", name, get)

    def _list(self, name: str, **options: object) -> Any:
        return self._call("read", name, lambda c: c.list_objects_v2(Bucket=self._bucket, **options))

    def _call(self, action: str, name: str, request: Callable[[Any], Answer]) -> Answer:
        """Makes a request, with retries. It replaces boto's errors, which can contain a key."""
        failed = f"cannot {action} {self.location}/{name}"
        started, pause = time.monotonic(), 0.1
        while True:
            try:
                connection = _current_connection()
                answer = request(connection.client)
                connection.patience = LATER_PATIENCE_SECONDS
                return answer
            except ClientError as error:
                cause, status = _code(error), error.response["ResponseMetadata"]["HTTPStatusCode"]
                if status < 500 and status != 429 and cause not in _TRY_AGAIN:
                    kind = StorageError if cause == "NoSuchKey" else StoreAccessError
                    raise kind(f"{failed}: {self._explain(cause, status)}") from None
            # While a body is read, boto lets some of urllib3's errors through, such as SSLError.
            except (ConnectionError, HTTPClientError, IncompleteReadError, HTTPError) as error:
                cause = type(error).__name__
            except (NoCredentialsError, CredentialRetrievalError):
                _connection.cache_clear()  # a client never looks for credentials again
                lacking = f"{failed}: there are no credentials; {_CREDENTIALS}"
                if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() == "true":
                    raise StoreAccessError(lacking) from None
                if time.monotonic() - started > FIRST_PATIENCE_SECONDS:
                    raise StoreUnreachableError(lacking) from None
                time.sleep(random.uniform(0, 2))
                continue
            except (BotoCoreError, ValueError) as error:
                raise StoreAccessError(
                    f"{failed}: {type(error).__name__}; check AWS_ENDPOINT_URL (which starts with "
                    "http:// or https://), AWS_PROFILE and the keys"
                ) from None
            if time.monotonic() - started > connection.patience:
                raise StoreUnreachableError(
                    f"{failed}: the store has not answered for {connection.patience} s ({cause}); "
                    "check the network and AWS_ENDPOINT_URL"
                )
            time.sleep(random.uniform(0, pause))
            pause = min(2 * pause, 5)

    def _explain(self, code: str, status: int) -> str:
        if code == "NoSuchBucket":
            return f"there is no bucket {self._bucket}; create it, or check AWS_ENDPOINT_URL"
        if status in (401, 403) or "Token" in code:
            return f"the store refused the credentials ({code}); {_CREDENTIALS}"
        return "there is no such file" if code == "NoSuchKey" else f"the store answered {code}"


def _code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))
