"""Word lists, tile sets, downloads and fitted leaves."""

import contextlib
import gzip
import http.server
import itertools
import json
import threading
import unicodedata
from collections import Counter

import numpy as np
import pytest

import rackmill
from engine.errors import InputError
from engine.scrabble.native import core
from engine.scrabble.notation.cgp import parse_cgp
from engine.scrabble.search import Searcher
from engine.scrabble.words.lexicon_files import TILE_SETS, load_lexicon, parse_tiles, read_tiles
from engine.scrabble.words.tiles import TileSet
from engine.scrabble.words.word_lists import read_word_list
from engine.scrabble.words.writers import Klv2Writer, kwg_bytes
from tests.support.helpers import TINY_RECIPE, TOY_TILES, refusal, rows_of, run

WORDS = ["ANYA", "AS", "ÇA", "ET", "NET", "SET", "TAS", "TEN", "TENTS", "TEST"]
TILES = TileSet.parse(TOY_TILES["small"].encode())
CLEAN = "\n".join(WORDS) + "\n"


def read(data):
    words = read_word_list(data.encode() if isinstance(data, str) else data, TILES, "list")
    return [TILES.spell(word).replace("[NY]", "NY") for word in words]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "# français\n".encode("latin-1") + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.lower(),
        CLEAN.title(),
        CLEAN.replace("NY", "[NY]"),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace("\n", "#\n\n# a comment\n"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_word_lists_as_people_save_them(data):
    assert read(data) == WORDS


@pytest.mark.parametrize(
    "text",
    [
        f"List of 2024\n\n{CLEAN}",
        f"TEN TESTS\n{CLEAN}",
        f"Test\n{CLEAN}",
        "word;definition\n" + CLEAN.replace("\n", ";a thing\n"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*definition")
def test_a_title_is_left_out_and_named(text):
    with pytest.warns(UserWarning, match="line 1 is taken for a title"):
        assert read(text) == WORDS


@pytest.mark.parametrize("text", [" a thing, or [n -S] another", ";a net", "\tcat,dog"])
def test_definitions_are_left_out_and_named(text):
    with pytest.warns(UserWarning, match="on 10 lines .* on line 1"):
        assert read(CLEAN.replace("\n", f"{text}\n")) == WORDS


@pytest.mark.parametrize("footer", ["Total: 10 words", "ET ET CETERA"])
def test_a_footer_is_left_out_and_named(footer):
    with pytest.warns(UserWarning, match="line 11 is taken for a title or a footer"):
        assert read(CLEAN + footer) == WORDS


def test_an_english_heading_is_never_taken_for_a_word_in_silence():
    def english(text):
        return read_word_list(text.encode(), parse_tiles(None), "list")

    with pytest.warns(UserWarning, match="line 1"):
        assert len(english("WORD\nAA\nAB\nAD\nZA\n")) == 4
    with pytest.raises(InputError, match="line 1: 'WORD' may be a heading"):
        english("WORD\nZA\nAB\nQI\nAD\nAA\n")
    with pytest.raises(InputError, match="line 1: 'LEXICON' may be a heading"):
        english("LEXICON\n\n" + "\n".join(f"A{letter}" for letter in "ABDEGHILMNRS"))
    assert len(english("WORD\nWORDS\nWORDY\nZA\n")) == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "TÉT\n", "line 11: 'TÉT' has 'É', which is not a tile"),
        (CLEAN + "NET'S\n", "line 11"),
        ("AS ET NET\nSET TAS TEN\n", "several words"),
        ("as,et,net,set,tas", "several words"),
        ("", "no word"),
        (CLEAN.lower().replace("tas", "tas net"), "line 7 seems to hold several words"),
        (CLEAN * 30 + "TAS NET\n" + CLEAN, "line 301 seems to hold several words"),
        (CLEAN.encode() + b"\xff\n", "line 11: it is not UTF-8"),
    ],
)
def test_a_doubtful_list_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_nwl18_listed_and_rebuilt_gives_the_same_moves(nwl18, reference, tmp_path):
    (tmp_path / "words.txt").write_text(run("lexicon", "words", reference / "NWL18.kwg").stdout)
    assert rackmill.build_lexicon(tmp_path / "words.txt", tmp_path / "again.kwg") == 192_111
    again = load_lexicon(tmp_path / "again.kwg", reference / "NWL18.klv2")
    assert again.identity == nwl18.identity
    # The plain generator walks the new graph itself, and shares no cached table.
    ours, theirs = Searcher(again), Searcher(nwl18)
    for line in gzip.decompress((reference / "moves-NWL18.jsonl.gz").read_bytes()).splitlines()[
        ::10
    ]:
        position = parse_cgp(json.loads(line)["cgp"], nwl18.tiles)
        assert ours.moves_plainly(position)[:50] == theirs.moves(position, 50)


def test_a_word_list_serves_as_a_lexicon(toy, toy_options, tmp_path):
    (tmp_path / "toy.txt").write_text(
        "\n".join(rackmill.list_words(toy_options["lexicon"], tiles=toy_options["tiles"]))
    )
    with pytest.raises(InputError, match="rackmill leaves fit"):
        load_lexicon(tmp_path / "toy.txt", tiles=toy_options["tiles"])
    (tmp_path / "english.txt").write_text("aa\nab\nad\n")
    with pytest.warns(UserWarning, match="built-in leaves"):
        assert (
            load_lexicon(tmp_path / "english.txt")
            .describe()
            .startswith("lexicon english (3 words)")
        )


def test_the_built_in_tile_sets(reference):
    totals = {name: parse_tiles(read_tiles(name)).total for name in TILE_SETS}
    assert totals == dict.fromkeys(TILE_SETS, 100) | dict.fromkeys(
        ["dutch", "french", "german"], 102
    )
    for name, file in [
        ("french", "french.csv"),
        ("catalan", "catalan.csv"),
        ("spanish", "spanish"),
    ]:
        assert (
            parse_tiles(read_tiles(name)).kinds
            == TileSet.parse((reference / file).read_bytes()).kinds
        )
    assert rackmill.list_words(reference / "DISC2.kwg")[:1] == ["ABAC"]


@pytest.fixture
def server(toy_options, tmp_path, monkeypatch):
    """Serves the toy lexicon as TOY1, through `server.spoil`, and records what was asked for."""
    monkeypatch.setenv("RACKMILL_CACHE", str(tmp_path / "cache"))

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            name, _, suffix = self.path[1:].partition(".")
            whole = toy_options["lexicon"].with_suffix(f".{suffix}").read_bytes()
            promised, data = site.spoil(suffix, whole)
            self.send_response(200 if name == "TOY1" else 404)
            self.send_header("Content-Length", str(promised))
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as site:
        site.asked, site.spoil = [], lambda _, data: (len(data), data)
        monkeypatch.setenv("RACKMILL_LEXICON_SOURCE", f"http://127.0.0.1:{site.server_port}")
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        site.shutdown()


def test_a_lexicon_is_fetched_only_when_asked(server, toy, toy_options, tmp_path):
    assert "rackmill lexicon fetch TOY1" in refusal(
        "gen", "--games", 1, "--lexicon", "TOY1", "--out", tmp_path / "d"
    )
    assert server.asked == []
    run("lexicon", "fetch", "TOY1")
    assert load_lexicon("toy1", tiles=toy_options["tiles"]).identity == toy.identity
    assert server.asked == ["/TOY1.kwg", "/TOY1.klv2"]


@pytest.mark.parametrize("victim", ["kwg", "klv2"])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: (len(data), data[:-400]),
        lambda data: (len(data) - 400, data[:-400]),
        lambda data: (20, b"<html>sign in</html>"),
        lambda data: (1 << 40, data),
    ],
)
def test_a_broken_download_never_enters_the_cache(server, tmp_path, victim, spoil):
    server.spoil = lambda suffix, data: spoil(data) if suffix == victim else (len(data), data)
    with pytest.raises(rackmill.RackmillError, match=f"cannot fetch .*TOY1.{victim}"):
        rackmill.fetch_lexicon("TOY1")
    assert not list(tmp_path.glob("cache/**/*.*"))


@pytest.mark.parametrize(("name", "cause"), [("TOY2", "answered 404"), ("../x", "not the name")])
def test_an_unknown_name_is_refused(server, name, cause):
    with pytest.raises(rackmill.RackmillError, match=cause):
        rackmill.fetch_lexicon(name)


def test_a_leaves_value_is_the_mean_over_its_draws():
    tiles = TileSet.parse(b"?,2,0,0\nA,5,1,1\nB,4,3,0\nC,4,3,0\n")
    packed, chances = core.list_racks(tiles.native)
    racks = [bytes(rack[:7]) for rack in packed.view(np.uint8).reshape(-1, 8)]
    worths = dict(zip(racks, np.random.default_rng(1).normal(0, 20, len(racks)), strict=True))
    bag = Counter({code: kind.copies for code, kind in enumerate(tiles.kinds)})

    def mean_worth(leave):
        draws = itertools.combinations((bag - Counter(leave)).elements(), 7 - len(leave))
        return np.mean([worths[bytes(sorted([*leave, *draw]))] for draw in draws])

    values = core.leave_values(tiles.native, np.array(list(worths.values()), np.float32))
    fresh = mean_worth(b"")
    assert chances @ list(worths.values()) == pytest.approx(fresh, abs=1e-4)
    assert values == pytest.approx(
        [mean_worth(leave) - fresh for leave in tiles.native.leaves()], abs=1e-3
    )


def test_fitted_leaves_beat_random_ones_and_each_side_plays_its_own(toy_options, tmp_path):
    words, tiles = toy_options["lexicon"], toy_options["tiles"]
    fitted = rackmill.fit_leaves(words, tmp_path / "fitted.klv2", tiles=tiles, rounds=1, local=True)
    sides = {"leaves": fitted, "opponent_leaves": words.with_suffix(".klv2"), "out": tmp_path / "m"}
    common = {"lexicon": words, "tiles": tiles, "seed": 1, "keep_games": True, "local": True}
    result = rackmill.match("hasty", "hasty", 400, **common, **sides)
    assert result.win_rate - result.ci95 > 0.5
    assert rackmill.verify(tmp_path / "m/dataset", sample=0.1, local=True).ok
    assert rackmill.match(out=sides["out"], local=True) == result
    with pytest.raises(rackmill.RackmillError, match=r"opponent-leaves small\.klv2, not fitted"):
        rackmill.match("hasty", "hasty", 400, **common, **sides | {"opponent_leaves": fitted})
    with pytest.raises(rackmill.RackmillError, match="must be a new file"):
        rackmill.fit_leaves(words, fitted, tiles=tiles, local=True)


@pytest.mark.parametrize("name", ["FRA20", pytest.param("DISC2", marks=pytest.mark.slow)])
def test_french_and_catalan_go_from_games_to_a_match(reference, tmp_path, name):
    changes = {
        "gen.games": 200,
        "gen.head_start": 200,
        "train.steps": 2,
        "train.batch_size": 16,
        "match.pairs": 2,
    }
    result = rackmill.run(
        TINY_RECIPE, tmp_path / "r", changes=changes, lexicon=reference / f"{name}.kwg", local=True
    )
    assert result.nets[0].against["hasty"].pairs == 2
    assert len(rows_of(tmp_path / "r/base/games", "labels/targets-one")) == 200
    assert (
        rackmill.info(tmp_path / "r/base/games").tiles
        == {"FRA20": "french.csv", "DISC2": "catalan.csv"}[name]
    )


def test_only_a_1_marks_a_vowel():
    tiles = TileSet.parse("?,2,0,0\nA,12,1,1\nC,3,2,0\nÇ,1,10,10\n".encode())
    assert [kind.vowel for kind in tiles.kinds] == [False, True, False, False]


def test_a_tile_set_with_a_dotted_capital_i_reads_lower_case_as_turkish(tmp_path):
    dotless = "\N{LATIN SMALL LETTER DOTLESS I}"
    (tmp_path / "t.csv").write_text("?,2,0,0\nI,4,2,1\nİ,7,1,1\nK,7,1,0\nS,6,1,0\n")
    (tmp_path / "w.txt").write_text(f"ik\n{dotless}s\nis\nsik\n")
    assert rackmill.list_words(tmp_path / "w.txt", tiles=tmp_path / "t.csv") == [
        "IS",
        "İK",
        "İS",
        "SİK",
    ]


@pytest.mark.parametrize(("name", "letters"), [("norwegian", 32), ("slovene", 29)])
def test_a_built_in_tile_set_has_a_hundred_tiles(name, letters):
    tiles = parse_tiles(read_tiles(name))
    assert (len(tiles.kinds) - 1, tiles.total) == (letters, 100)


@pytest.mark.parametrize("name", ["sorted.kad", "sorted.kwg"])
def test_a_graph_of_sorted_letters_is_refused(builtin, tmp_path, name):
    (tmp_path / name).write_bytes(kwg_bytes(builtin.tiles, ["AEINRST", "ACT", "EHORS", "AA"]))
    with pytest.raises(rackmill.RackmillError, match="letters in sorted order"):
        rackmill.Analyzer(lexicon=tmp_path / name, leaves="builtin")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "My leaves\nleave,value\n\n" + text.lower().replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
    ],
)
def test_a_table_of_leaves_gives_the_values_that_it_lists(toy, toy_options, tmp_path, save):
    leaves = toy.tiles.native.leaves()
    values = [index % 80 / 8 - 5 for index in range(len(leaves))]
    rows = [
        f"{toy.tiles.spell(leave[::-1])},{x}\n" for leave, x in zip(leaves, values, strict=True)
    ]
    (tmp_path / "mine.csv").write_text(save("".join(rows[::-1])))
    read = load_lexicon(**toy_options, leaves=tmp_path / "mine.csv")
    assert read.assets["leaves"] == ("mine.klv2", Klv2Writer(toy.tiles).write(values))
    for text, cause in [
        ("".join(rows[1:]), r"lacks 1 of .* such as \?"),
        (rows[0] + "A,x", "line 2"),
    ]:
        (tmp_path / "mine.csv").write_text(text)
        with pytest.raises(rackmill.RackmillError, match=cause):
            load_lexicon(**toy_options, leaves=tmp_path / "mine.csv")
