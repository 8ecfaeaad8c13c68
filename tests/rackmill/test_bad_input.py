"""Each mistake gets one line that names its cause, and loses nothing."""

import contextlib
import errno
import json
import os
import random
import shutil
import struct
import warnings

import click
import pytest

import rackmill
from engine.counts import parse_count
from engine.errors import InputError
from engine.files import Asset
from engine.scrabble.words.lexicon import BUILTIN_FOLDER, Lexicon
from engine.scrabble.words.tiles import TileSet
from rackmill.cli import command
from tests.support.helpers import refusal, rows_of, run, snapshot

KWG, KLV2 = BUILTIN_FOLDER / "builtin.kwg", BUILTIN_FOLDER / "builtin.klv2"
EMPTY_BOARD = "/".join(["15"] * 15)


def board_with(row):
    return "/".join(["15"] * 7 + [row] + ["15"] * 7)


@pytest.mark.parametrize(
    ("text", "count"),
    [("54M", 54_000_000), ("250k", 250_000), ("1.26M", 1_260_000), ("54_000_000", 54_000_000),
     ("1,000", 1000), (" 2K ", 2000), ("7", 7)],
)  # fmt: skip
def test_counts(text, count):
    assert parse_count(text) == count


@pytest.mark.parametrize(
    "text", ["", "0", "-5", "1.5", "1.000", "1,5M", "1,260M", "0.0001k", "many", "1e6", "5T", "nan"]
)
def test_bad_counts(text):
    with pytest.raises(ValueError, match="not a count"):
        parse_count(text)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--games", "lots"], "'lots' is not a count"),
        (["--games", "99B"], "from 1 to"),
        (["--workers", "0"], "--workers"),
        (["--seed", "-1"], "--seed must be from 0"),
        (["--opening-plies", "nan"], "opening plies must be"),
        (["--endgame-plies", "40"], "endgame plies must be"),
        (["--player", "quackle"], "expected hasty"),
        (["--player", "softmax:temp=1"], "no option 'temp'"),
        (["--opponent", "softmax:top=x"], "top must be a whole number"),
        (["--address", "127.0.0.1:1"], "exclude each other"),
        (["--lexicon", "NWL99.kwg"], "cannot read NWL99.kwg"),
        (["--lexicon", KLV2], "not a usable KWG"),
        (["--lexicon", BUILTIN_FOLDER / "NOTICE"], "not a usable word list"),
        (["--leaves", KWG], "not a usable KLV2"),
        (["--tiles", BUILTIN_FOLDER / "starter.rmnet"], "not a usable tile set"),
        (["--tiles", KWG], "limit of 1 MB for a tile set"),
        (["--workers", "1000M"], "--workers must be from 1 to 100,000"),
        (["--player", "hasty", "--player", "sim"], "--player takes one value"),
        (["--gmaes", "1"], "No such option"),
    ],
)
def test_bad_options_create_nothing(tmp_path, options, cause):
    size = [] if "--games" in options else ["--games", 10]
    assert cause in refusal("gen", *size, "--out", "d", "--local", *options, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_lexicon_needs_its_leaves_and_tiles(tmp_path, toy_options):
    (tmp_path / "X.kwg").write_bytes(KWG.read_bytes())
    for options, cause in [
        ({"lexicon": tmp_path / "X.kwg"}, r"no X\.klv2 beside"),
        ({"tiles": toy_options["tiles"]}, "use 26 letters and the tile set has 7"),
        ({"lexicon": toy_options["lexicon"]}, "no value for"),
    ]:
        with pytest.raises(rackmill.RackmillError, match=cause):
            rackmill.Analyzer(**options)


@pytest.mark.parametrize("role", ["lexicon", "leaves"])
def test_every_truncation_is_refused(toy, role):
    data = toy.assets[role].data
    for size in [*range(64), *range(64, len(data), 12), len(data) - 4, len(data) - 1]:
        with pytest.raises(InputError, match="not a usable"):
            Lexicon(toy.assets | {role: Asset("cut", data[:size])})


def test_graphs_that_loop_or_explode_are_refused(toy):
    def node(tile, children, last=True):
        return struct.pack("<I", tile << 24 | 1 << 23 | last << 22 | children)

    start = struct.pack("<II", 1 << 22 | 2, 1 << 22)
    doubling = b"".join(node(1, 4 + 2 * n, last=False) + node(2, 4 + 2 * n) for n in range(40))
    for graph, cause in [(node(1, 2), "damaged"), (doubling + node(1, 0), "more than 8,000,000")]:
        with pytest.raises(InputError, match=cause):
            Lexicon(toy.assets | {"lexicon": Asset("bad", start + graph)})


def test_damaged_files_are_refused_or_work(toy):
    rng, accepted = random.Random(1), 0
    for role in ["lexicon", "leaves", "tiles"] * 200:
        data = bytearray(toy.assets[role].data)
        data[rng.randrange(len(data))] = rng.randrange(256)
        with contextlib.suppress(InputError):
            Lexicon(toy.assets | {role: Asset("damaged", bytes(data))}).native.build_tables()
            accepted += 1
    assert 0 < accepted < 600


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(",", "; ").encode(),
        lambda text: ("# toy\n\nletter,lower,count,score,vowel\n" + text + ",,,,\n").encode(),
        lambda text: text.replace("Ç", "C\u0327").encode(),
        lambda text: text.replace("\n", ",x,y\n").encode(),
    ],
)
def test_tile_sets_as_people_save_them(toy, save):
    assert TileSet.parse(save(toy.tiles.to_csv().decode())).kinds == toy.tiles.kinds


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A,9,1,1\nB,9,1,0", "first row must be the blank"),
        ("?,2,0,0\nA,nine,1,1", "line 2: expected"),
        ("?,2,0,0\nA,9,1,1\nA,9,1,1", "two tiles are written 'A'"),
        ("?,2,0,0\nA,9,1,1\nB,9,99,0", "score of B must be 0 to 30"),
        ("?,2,0,0\nA,2,1,1\nB,2,1,0", "number of tiles"),
    ],
)
def test_bad_tile_sets(text, cause):
    with pytest.raises(InputError, match=cause):
        TileSet.parse(text.encode("latin-1"))


@pytest.fixture(scope="module")
def analyzer():
    return rackmill.Analyzer()


@pytest.mark.parametrize(
    ("cgp", "cause"),
    [
        ("hello", "a CGP has a board"),
        ("15/15 A/ 0/0 0", "2 rows"),
        (f"{board_with('7CAT6')} A/ 0/0 0", "row 8: it has 16 squares"),
        (f"{board_with('7C#T5')} A/ 0/0 0", "'#' is not in the tile set"),
        (f"{board_with('7C?T5')} A/ 0/0 0", "lower case"),
        (f"{board_with('CAT12')} A/ 0/0 0", "A8 is not joined"),
        (f"{board_with('7A7')} A/ 0/0 0", "single tile"),
        (f"{board_with('7ZA6')} Z/ 0/0 0", "2 of Z"),
        (f"{board_with('7za6')} A/? 0/0 0", r"3 of \?"),
        (f"{EMPTY_BOARD} AAAAAAAA/ 0/0 0", "at most 7"),
        (f"{EMPTY_BOARD} abc/ 0/0 0", "capitals"),
        (f"{EMPTY_BOARD} /ABC 0/0 0", "no tiles"),
        (f"{EMPTY_BOARD} ABC 0/0 0", "the racks must"),
        (f"{EMPTY_BOARD} ABC/ 0 0", "the scores must"),
        (f"{EMPTY_BOARD} ABC/ 0/0 0 var wordsmog;", "another game"),
        (f"{EMPTY_BOARD} ABC/ 0/0 0 -var wordsmog", "another game"),
        (f"{EMPTY_BOARD} ABC/ 0/0 0 -lex builtin -bb 35", "'bb 35' is another game"),
        (f"{EMPTY_BOARD} ABC/ 0/0 0 -bdn standard15 -lex CSW21", "--lexicon CSW21.kwg"),
        (f"{EMPTY_BOARD} ABC/ 0/0 0 " * 2, "two positions"),
        (f"{EMPTY_BOARD} ABC/ 0/0 6", "0 to 5"),
        (f"{EMPTY_BOARD} ABC/ 0/0 0 ld english; lex CSW24;", "--lexicon CSW24.kwg"),
    ],
)
def test_impossible_cgps(analyzer, cgp, cause):
    with pytest.raises(rackmill.RackmillError, match=cause):
        analyzer.analyze(cgp)


def test_a_bad_cgp_is_named_by_line():
    text = f"{EMPTY_BOARD} ABC/ 0/0 0\n\nnonsense\n"
    assert "line 3" in refusal("analyze", "-", input=text)
    assert "empty bag" in refusal("analyze", "-", "--solve", input=text)


@pytest.mark.parametrize(
    "options",
    [["--sim-plies", 999], ["--iterations", 5], ["--sim-plies", 1, "--win-table", "none.csv"]],
)
def test_a_wrong_option_is_not_blamed_on_the_position(options):
    assert "line 1" not in refusal("analyze", "-", *options, input=f"{EMPTY_BOARD} ABCDEFG/ 0/0 0")


@pytest.mark.parametrize(
    "options",
    [
        *({name: 1e300} for name in ("passes", "minutes")),
        *({name: 10**9} for name in ("batch_size", "steps", "accumulate", "workers")),
        {"passes": 10**6, "batch_size": 1},
    ],
)
def test_absurd_training_options_create_nothing(pristine_dataset, tmp_path, monkeypatch, options):
    monkeypatch.setattr("trainer.planning.MAX_STEPS", 10**8)  # as if the dataset were larger
    with pytest.raises(rackmill.RackmillError, match=r"must be from|lower --passes"):
        rackmill.train(pristine_dataset, tmp_path / "run", local=True, **options)
    assert not list(tmp_path.iterdir())


def every_command(group):
    for each in group.commands.values():
        yield from every_command(each) if isinstance(each, click.Group) else [each]


def test_no_option_drops_a_repeated_value_in_silence():
    options = [each for sub in every_command(command) for each in sub.params]
    assert all(o.multiple or o.is_flag for o in options if isinstance(o, click.Option))
    job = "train", "games", "--out", "run", "--sims", "a", "--sims", "b"
    assert "--sims takes one value, and was given 2" in refusal(*job)
    assert "--top takes one value" in refusal("analyze", "-", "--top", 5, "--top", 1)
    job = "run", "quick", "--out", "run", "--set", "gen.games=1", "--set", "gen.games=2"
    assert "--set gen.games is given two values" in refusal(*job)
    assert "top is given twice" in refusal("match", "softmax:top=1,top=2", "hasty", "--pairs", 1)


def test_a_whole_opponents_rack_is_warned_of(analyzer, tmp_path):
    options = {"iterations": 2, "opponent_racks": "leave"}
    (tmp_path / "p.cgp").write_text(cgp := f"{EMPTY_BOARD} ABCDEFG/AEINRST 0/0 0")
    with pytest.warns(UserWarning, match="knows what they drew"):
        analyzer.analyze(cgp, sim_plies=1, **options)
    with pytest.warns(UserWarning, match="knows what they drew"):
        rackmill.sim(tmp_path / "p.cgp", out=tmp_path / "labels", plies=1, local=True, **options)
    with warnings.catch_warnings(action="error"):
        analyzer.analyze(cgp.replace("AEINRST", "ERS"), sim_plies=1, **options)


def test_names_that_are_not_utf_8_work(toy_options, tmp_path):
    odd = os.fsdecode(b"caf\xe9")
    files = [
        shutil.copy(toy_options["lexicon"].with_suffix(s), tmp_path / f"{odd}{s}")
        for s in (".kwg", ".klv2", ".csv")
    ]
    lexicon = "--lexicon", files[0], "--tiles", files[2]
    for job in [
        ("gen", "--games", 5, "--out", odd, "--local", *lexicon),
        ("export", odd, "--out", f"{odd}-log.csv.gz"),
        ("import", f"{odd}-log.csv.gz", files[2], "--out", f"{odd}2", *lexicon),
    ]:
        assert json.loads(run(*job, "--json", cwd=tmp_path).stdout)["games"] == 5
    assert "caf" in run("report", f"{odd}2", cwd=tmp_path).stdout
    assert "cannot read" in refusal("analyze", f"{odd}.cgp", cwd=tmp_path)


def test_a_slow_start_of_ray_gets_a_cure_that_works(tmp_path, monkeypatch):
    def time_out(**_):
        raise Exception("The current node timed out during startup. This could happen because")

    monkeypatch.setattr("ray.init", time_out)
    with pytest.raises(rackmill.RackmillError, match=r"timed out during startup; .* add --local"):
        rackmill.generate(tmp_path / "d", 5)
    assert rackmill.generate(tmp_path / "d", 5, local=True).games == 5


def test_places_that_cannot_hold_a_dataset(tmp_path):
    (tmp_path / "thesis.txt").write_text("precious")
    before = snapshot(tmp_path)
    for out, cause in [
        (tmp_path, "holds other files"),
        (tmp_path / "thesis.txt/d", "cannot write"),
    ]:
        assert cause in refusal("gen", "--games", 10, "--out", out, "--local")
    for name in ("info", "label", "verify", "show"):
        assert "is not a dataset" in refusal(name, tmp_path)
    assert snapshot(tmp_path) == before


def test_an_edited_manifest_is_refused(dataset):
    manifest = dataset / "dataset.json"
    manifest.write_text(manifest.read_text().replace('"seed": 7', '"seed": 8'))
    assert "dataset.json is damaged" in refusal("gen", "--games", 400, "--out", dataset)


def test_a_full_disk_loses_nothing(pristine_dataset, tmp_path, monkeypatch):
    def no_room(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = tmp_path / "d"
    rackmill.generate(path, 300, seed=7, shard_games=100, local=True)
    max((path / "games").iterdir()).unlink()
    before = snapshot(path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", no_room)
        with pytest.raises(rackmill.RackmillError, match="No space left on device; free some"):
            rackmill.generate(path, 300, local=True)
    assert snapshot(path) == before
    run("gen", "--games", 300, "--out", path, "--local")
    assert rows_of(path) == rows_of(pristine_dataset)
