"""A command takes its lexicon from what it is given."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import rackmill
from schemas.dataset import Dataset
from schemas.stores.folder_store import FolderStore
from tests.support.helpers import REPOSITORY, rows_of, run

SAMPLES = REPOSITORY / "tests/samples"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with games in a small lexicon and a net that was trained in it."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLES / "dataset-v1", "games")
    shutil.copy(SAMPLES / "native-dataset-v1/assets/nets/player.rmnet", "net.rmnet")
    return tmp_path


def test_from_a_net(folder):
    named = rackmill.match("net:net.rmnet", "hasty", 3, lexicon="games", seed=1, local=True)
    assert rackmill.match("net:net.rmnet", "hasty", 3, seed=1, local=True) == named
    player = "hasty:until=20,then=best:net.rmnet,nodes=9"
    assert rackmill.generate("more", 2, player=player, local=True).lexicon == "small.kwg"
    assert str(rackmill.Analyzer(model="net.rmnet")) == str(rackmill.Analyzer.of_dataset("games"))


def test_a_nets_lexicon_is_known_by_its_words_and_not_its_name(folder):
    shutil.rmtree("games")
    rackmill.build_lexicon(REPOSITORY / "engine/scrabble/builtin/builtin.kwg", "small.kwg")
    shutil.copy(REPOSITORY / "engine/scrabble/builtin/builtin.klv2", "small.klv2")
    with pytest.raises(rackmill.RackmillError, match=r"trained in small\.kwg"):
        rackmill.match("net:net.rmnet", "hasty", 1, local=True)


def test_a_net_whose_lexicon_is_gone_does_not_play_in_the_built_in_one(folder):
    Path("away").mkdir()
    Path("mine.txt").write_text("AT\nTA\nEAT\nTEA\nATE\nRATE\nTEAR\nIN\nON\nNO\nTO\nIT\n")
    words = {"lexicon": "mine.txt", "leaves": "builtin"}
    rackmill.generate("away/games", 60, **words, seed=1, local=True)
    rackmill.train("away/games", "run", preset="native", steps=1, batch_size=8, local=True)
    rackmill.export("run", "mine.rmnet")
    shutil.rmtree("away")
    with pytest.raises(rackmill.RackmillError, match=r"trained in mine.* --any-lexicon"):
        rackmill.generate("more", 2, player="net:mine.rmnet", local=True)
    for out, cure in {"mine": words, "builtin": {"any_lexicon": True}}.items():
        made = rackmill.generate(out, 2, player="net:mine.rmnet", local=True, **cure)
        assert made.lexicon == f"{out}.kwg"


def test_from_out(folder):
    rackmill.export_games("games", "log.csv")
    rackmill.import_games("log.csv", "imported", lexicon="games", shard_games=5)
    whole = rows_of("imported")
    shutil.rmtree("imported/games")
    assert rackmill.import_games("log.csv", "imported", shard_games=5).games == 12
    assert rows_of("imported") == whole


def test_an_older_match_finds_its_lexicon_nearby(folder):
    shutil.copytree(SAMPLES / "match-v1", "match")
    assert rackmill.match(out="match", local=True).pairs == 5


def test_turns_are_analyzed_without_reading_the_dataset_again(folder, monkeypatch):
    analyzer, names, read = rackmill.Analyzer.of_dataset("games"), [], FolderStore.read
    analyzer.analyze_turn("games", 0, 0)
    monkeypatch.setattr(
        FolderStore, "read", lambda store, name: names.append(name) or read(store, name)
    )
    for game, turn in [(0, 1), (0, 2), (5, 0)]:
        found = analyzer.analyze_turn("games", game, turn)
        unmarked = [replace(move, played=None) for move in found.moves]
        assert replace(found, moves=unmarked, played=None) == analyzer.analyze(found.cgp)
    assert set(names) == {Dataset.FILE}
    before = analyzer.analyze_turn("games", 5, 0)
    rackmill.generate("other", 6, lexicon="games", seed=9, local=True)
    shutil.rmtree("games")
    shutil.move("other", "games")
    assert analyzer.analyze_turn("games", 5, 0) != before


def test_each_cgp_is_analyzed_in_the_lexicon_that_it_names(folder):
    small = run("show", "games", 0, "--cgp", "--turn", 0).stdout
    usual = f"{'/'.join(['15'] * 15)} EIQSTUZ/ 0/0 0 lex builtin;\n"
    job = "analyze", "-", "--static", "--json"
    apart = [run(*job, input=cgp).stdout for cgp in (small, usual)]
    assert run(*job, input=small + usual).stdout == "".join(apart)


def test_a_nets_lexicon_does_not_stand_in_for_the_one_that_a_cgp_names(folder):
    cgp = f"{'/'.join(['15'] * 15)} AAEENST/ 0/0 0 lex other;"
    (folder / "one.cgp").write_text(cgp)
    with pytest.raises(rackmill.RackmillError, match="the position is for other"):
        rackmill.Analyzer(model="net.rmnet").analyze(cgp)
    with pytest.raises(rackmill.RackmillError, match="the position is for other"):
        rackmill.sim("one.cgp", out="labels", model="net.rmnet", iterations=2, local=True)
