"""A damaged text file is refused, or else what is read from it is what it says."""

import random
import re
import warnings

import numpy as np
import pytest

from engine.errors import InputError
from engine.files import Asset
from engine.input_limits import LEXICON
from engine.scrabble.notation.cgp import format_cgp, parse_cgp
from engine.scrabble.wins import WinTable
from engine.scrabble.words.tiles import TileSet
from engine.scrabble.words.word_lists import read_word_list
from engine.text import content_lines
from tests.support import naive
from tests.support.helpers import TOY_TILES, mutated

TILES = TileSet.parse(TOY_TILES["small"].encode())
SPREADS = range(300, -301, -1)


def fields_of(data):
    lines = (re.split("[,;\t]", line) for _, line in content_lines(data, LEXICON))
    return [[field.strip().strip('"') for field in fields] for fields in lines]


def check_words(data):
    """Each line's first word is read, unless a warning says that it was left out."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        codes = read_word_list(data, TILES, "list")
    said = " ".join(str(each.message) for each in caught)
    listed = [
        re.split(r'[\s,;:|"#]', re.sub(r'^[\s"]+', "", line))[0].rstrip("+*$").upper()
        for number, line in content_lines(data, LEXICON)
        if f"line {number} is taken for a title" not in said
    ]
    playable = [word for word in listed if 2 <= len(word.replace("NY", "Y")) <= 15]
    assert [TILES.spell(word).replace("[NY]", "NY") for word in codes] == playable
    assert playable == list(filter(None, listed)) or "not of 2 to 15 letters" in said


def check_tiles(data):
    """Each row from the blank's on is a tile, with that row's figures."""
    kinds, rows = TileSet.parse(data).kinds, list(filter(any, fields_of(data)))
    rows = rows[[row[0] for row in rows].index("?") :]
    for kind, (name, *rest) in zip(kinds, rows, strict=True):
        figures = rest[:3] if re.search(r"\d", rest[0]) else rest[1:4]
        assert kind.name.strip("[]").upper() == name.strip("[]").upper()
        copies, score, vowel = map(float, figures)
        assert (kind.copies, kind.score, kind.vowel) == (copies, score, vowel == 1)


def check_position(data):
    """Writing the position out again gives the same board, racks and scores."""

    def meaning(cgp):
        board, racks, scores, scoreless = cgp.split()[:4]
        squares = re.sub(r"\d\d?", lambda gap: "." * int(gap[0]), board)
        tiles = [sorted(naive.split(rack)) for rack in racks.split("/")]
        return squares, tiles, list(map(int, scores.split("/"))), scoreless

    text = " ".join(line for _, line in content_lines(data, LEXICON))
    assert meaning(format_cgp(parse_cgp(text, TILES), TILES)) == meaning(text)


def check_wins(data):
    """Each spread has the chances of the row that names it."""
    chances, rows = WinTable(Asset("wins.csv", data)).chances, fields_of(data)
    first = next(index for index, row in enumerate(rows) if row[0] == "300")
    by_spread = {float(row[0]): list(filter(None, row[1:])) for row in rows[first:] if any(row)}
    assert np.array_equal(chances, np.float32([by_spread[spread] for spread in SPREADS]))


@pytest.mark.parametrize("spelling", ["{:.1f}", "{:E}"])
def test_tables_take_numbers_as_spreadsheets_and_web_pages_write_them(spelling):
    def respelled(text):
        text = re.sub(r"(?<![\d.])\d+(?![\d.])", lambda n: spelling.format(int(n[0])), text)
        return f"```csv\n{text}```\n".replace("-", "\N{MINUS SIGN}").encode()

    assert TileSet.parse(respelled(SOUND[check_tiles])).kinds == TILES.kinds
    files = respelled(SOUND[check_wins]), SOUND[check_wins].encode()
    assert len({WinTable(Asset("wins.csv", data)).identity for data in files}) == 1


SOUND = {
    check_words: "ANYA\nAS\nÇA\nET\nNET\nSET\nTAS\nTEN\nTENTS\nTEST\n",
    check_tiles: TOY_TILES["small"],
    check_position: "15/" * 7 + "6A[NY]a6/" + "15/" * 6 + "15 AEÇ[NY]ST?/ 0/31 0 lex x;",
    check_wins: ",0,1\n" + "".join(f"{s},0.{500 + s}1,0.{500 - s}2\n" for s in SPREADS),
}


@pytest.mark.parametrize("rounds", [300, pytest.param(20_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("check", SOUND)
def test_what_is_read_is_what_the_damaged_text_says(check, rounds):
    check(sound := SOUND[check].encode())
    rng, refused = random.Random(1), 0
    rounds //= 5 if check is check_wins else 1
    for _ in range(rounds):
        try:
            check(mutated(sound, rng))
        except InputError:
            refused += 1
    assert 0 < refused < rounds
