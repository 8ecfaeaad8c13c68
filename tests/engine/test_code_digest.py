"""The hash of a user's code sees each edit that matters, and nothing else."""

import os
import runpy
import shutil
import subprocess
import sys
from functools import reduce

import pytest

from engine.errors import InputError
from engine.users_code import UsersCode
from schemas.fingerprints import Fingerprint, check_unchanged
from schemas.stores.locations import open_store
from tests.support.helpers import REPOSITORY

SOURCE = """
import argparse, random, threading
from dataclasses import dataclass
from functools import cache, cached_property, partial
import numpy as np

LETTERS, WEIGHTS, TABLE = {"Q", "V", "W", "X"}, {"Q": -10}, np.arange(3)
CACHE, LOG, lazy, lock, rng = {}, [], None, threading.Lock(), random.Random()
args = argparse.Namespace(greed=0.5, games=100)

@cache
def helper(n):
    return n + 11 if n < 1 else helper(n - 1)

def unused():
    return 12

@dataclass
class Style:
    depth: int
    calls: int = 0
    BONUS = 13

    @cached_property
    def reach(self):
        return self.depth * 14

    @staticmethod
    def plain():
        return 15

    def judge(self):
        self.calls += 1
        return self.reach + self.BONUS + self.plain()

def make(margin, style):
    turns = 0

    def choose(positions, rank, top=16):
        global lazy
        nonlocal turns
        lazy, turns = lazy or object(), turns + 1
        with lock:
            CACHE[len(LOG)] = rng.random()
            LOG.append(positions)
        marks = [WEIGHTS.get(x, 17) for x in LETTERS if x in {"Q", "Z", "J"}]
        return marks, TABLE, helper(rank), margin, style.judge(), args.greed, top

    return choose

player = partial(make(18, Style(19)), rank=[20])
"""


def loaded(folder, source):
    (folder / "mine.py").write_text(source)
    return runpy.run_path(str(folder / "mine.py"))["player"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((str(number), "99") for number in (11, 13, 14, 15, 16, 17, 18, 19, 20)),
        ("-10", "-9"),
        ('"V"', '"U"'),
        ("arange(3)", "arange(4)"),
        ("greed=0.5", "greed=0.6"),
        ("n + 11", "n - 11"),
    ],
)
def test_an_edit_to_anything_that_it_uses_is_seen(tmp_path, old, new):
    before, after = (loaded(tmp_path, text) for text in (SOURCE, SOURCE.replace(old, new)))
    assert UsersCode(before).digest() != UsersCode(after).digest()


@pytest.mark.parametrize(
    ("old", "new"),
    [("def make", "# A remark.\n\n\ndef make"), ("12", "99"), ("games=100", "games=200")],
)
def test_other_edits_are_not(tmp_path, old, new):
    before, after = (loaded(tmp_path, text) for text in (SOURCE, SOURCE.replace(old, new)))
    assert UsersCode(before).digest() == UsersCode(after).digest()


@pytest.mark.parametrize(
    "source",
    [
        "depth = 11\ndef player(node):\n    node.depth = depth",
        "class Style: depth = 11\ndef player(_): return getattr(Style, 'depth')",
        "from array import array\nWEIGHTS = array('i', [11])\ndef player(_): return WEIGHTS",
        "from enum import Enum\nclass Mood(Enum):\n    CALM = 1\n    def depth(self): return 11\n"
        "def player(_, mood=Mood.CALM): return mood.depth()",
    ],
)
def test_nor_does_an_edit_hide_in_less_usual_places(tmp_path, source):
    before, after = (loaded(tmp_path, text) for text in (source, source.replace("11", "99")))
    assert UsersCode(before).digest() != UsersCode(after).digest()


def test_a_module_that_it_imports_as_it_plays_counts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    player = loaded(tmp_path, "def player(_):\n    from my_helper import DEPTH\n    return DEPTH")
    digests = []
    for depth in (1, 1, 22):
        (tmp_path / "my_helper.py").write_text(f"DEPTH = {depth}")
        digests.append(UsersCode(player).digest())
        del sys.modules["my_helper"]
    assert digests[0] == digests[1] != digests[2]


def test_it_is_the_same_after_playing_and_in_other_processes(tmp_path):
    player = loaded(tmp_path, SOURCE)
    digest = UsersCode(player).digest()
    for _ in range(50):
        player([], rank=2)
    assert UsersCode(player).digest() == digest
    script = SOURCE + "from engine.users_code import UsersCode; print(UsersCode(player).digest())"
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        found = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
        assert found.strip() == digest


def test_a_long_chain_of_objects_can_be_hashed():
    chain = reduce(lambda rest, link: {link: rest}, range(5000), {})
    assert UsersCode(lambda: chain).digest() != UsersCode(lambda: 0).digest()


def test_stored_fingerprints_still_count(tmp_path):
    store = open_store(
        shutil.copytree(REPOSITORY / "tests/samples/fingerprints-v1", tmp_path / "f")
    )
    check_unchanged(store, [None, Fingerprint("a model", answers=[0.51, -0.25])], has_work=True)
    with pytest.raises(InputError, match="a model has changed"):
        check_unchanged(store, [None, Fingerprint("a model", answers=[0.6, -0.25])], has_work=True)
    if sys.version_info[:2] == (3, 11):  # whose bytecode the sample has
        player = Fingerprint("a player", UsersCode(loaded(tmp_path, SOURCE)).digest())
        check_unchanged(store, [player], has_work=True)
