"""The engine against figures from MAGPIE."""

import gzip
import hashlib
import json
import sys

import pytest

import rackmill
from engine.scrabble.words.tiles import TileSet
from tests.support import naive
from tests.support.helpers import run

# Woogles' FRA20.klv2. The French equities were computed with MAGPIE-DATA's file of that name, which
# holds other values: given this one, MAGPIE disagrees with them too.
OTHER_LEAVES = "6b1e69dbfb37546281c932789cdc168addcfbf900e6f2ab90c7f691745ba7ab2"


def same_move(text):
    """A one-tile play may be listed in either direction."""
    return frozenset(naive.placed_by(text).items()) or text


@pytest.mark.parametrize(
    ("name", "tiles"), [("NWL18", None), ("FRA20", "french.csv"), ("DISC2", "catalan.csv")]
)
def test_moves_match(reference, name, tiles):
    analyzer = rackmill.Analyzer(
        lexicon=reference / f"{name}.kwg", tiles=tiles and reference / tiles
    )
    with gzip.open(reference / f"moves-{name}.jsonl.gz") as lines:
        cases = [json.loads(line) for line in lines]
    assert len(cases) > 100
    same_leaves = (
        hashlib.sha256((reference / f"{name}.klv2").read_bytes()).hexdigest() != OTHER_LEAVES
    )
    for case in cases:
        listed = analyzer.analyze(case["cgp"], top=None).moves
        moves = [move for move in listed if move.move != "pass"]
        exchanges = sum(move.move.startswith("exch") for move in moves)
        found = len(moves) - exchanges, exchanges, sum(move.score for move in moves)
        assert found == (case["placements"], case["exchanges"], case["score_sum"]), case["cgp"]
        assert analyzer.analyze(case["cgp"], top=20, static=True).moves == listed[:20]

        expected = case.get("all", case["top"])
        scores = {score for _, score, _ in expected}
        ours = {same_move(move.move): move for move in moves if move.score in scores}
        for (text, score, equity), ranked in zip(expected, moves, strict=False):
            move = ours[same_move(text)]
            assert move.score == score, (case["cgp"], text)
            if same_leaves or case["bag"] == 0:
                assert max(abs(move.equity - equity), abs(ranked.equity - equity)) <= 0.002
            elif len(naive.placed_by(text)) == 7:
                assert abs(move.equity - equity) <= 0.002


def test_endgame_values_match(reference):
    lines = (reference / "endgames-NWL18.jsonl").read_text().splitlines()
    cases = [json.loads(line) for line in lines]
    options = "--solve", "--json", "--lexicon", reference / "NWL18.kwg"
    output = run("analyze", "-", *options, input="\n".join(case["cgp"] for case in cases)).stdout
    values = [json.loads(line)["value"] for line in output.splitlines()]
    assert values == [case["value"] for case in cases]


def test_static_games_score_as_magpies_do(reference, tmp_path):
    static = {"opening_plies": 0, "endgame_plies": 0}
    lexicon = reference / "NWL18.kwg"
    found = rackmill.generate(
        tmp_path / "d", 100_000, lexicon=lexicon, seed=1, local=True, **static
    )
    assert found.mean_score == pytest.approx(434.5, abs=0.5)
    assert found.tie_rate == pytest.approx(0.0043, abs=0.001)


def test_macondos_tile_set_format_loads(reference):
    tiles = TileSet.parse((reference / "spanish").read_bytes())
    assert tiles.total == 100
    assert tiles.read("[CH]Ñ[ll]") == bytes([4, 16, 13 | 0x80])


@pytest.mark.parametrize(
    ("name", "tiles"),
    [("FRA20", "english"), ("DISC2", "english"), ("NWL18", "french"), ("NWL18", "spanish")],
)
def test_another_languages_tiles_are_refused(reference, name, tiles):
    with pytest.raises(rackmill.RackmillError, match="do not fit the tile set"):
        rackmill.Analyzer(lexicon=reference / f"{name}.kwg", tiles=tiles)


def test_a_run_without_the_reference_data_says_so_at_its_end(tmp_path):
    chosen = "-m", "pytest", "-p", "no:cacheprovider", __file__, "-k", "test_moves_match"
    nowhere = {"RACKMILL_REFERENCE": str(tmp_path / "nowhere")}
    output = run(*chosen, command=[sys.executable], env=nowhere).stdout
    assert output.splitlines()[-2].startswith("3 REFERENCE TESTS WERE SKIPPED")
