import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from engine.cache import cached_block
from engine.errors import InputError
from tests.support.helpers import run

BLOCK = np.arange(200, dtype=np.uint8)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RACKMILL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_of_many_processes_one_builds():
    program = """
import time, numpy
from engine.cache import cached_block
def build():
    print("built")
    time.sleep(1)
    return numpy.arange(200, dtype="uint8")
assert cached_block("t.bin", build).sum() == 19900
"""
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: run("-c", program, command=[sys.executable]), range(4)))
    assert "".join(result.stdout for result in results) == "built\n"


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda d: b"x" + d[1:]]
)
def test_a_damaged_file_is_built_again(cache, damage):
    cached_block("t.bin", lambda: BLOCK)
    (cache / "t.bin").write_bytes(damage((cache / "t.bin").read_bytes()))
    assert np.array_equal(cached_block("t.bin", lambda: BLOCK), BLOCK)


def test_an_unusable_folder_names_the_cure(cache):
    cache.write_text("a file")
    with pytest.raises(InputError, match="set RACKMILL_CACHE"):
        cached_block("t.bin", lambda: BLOCK)
