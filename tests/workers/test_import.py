"""Turn logs and GCG files, in and out."""

import gzip
import itertools
import json
import random
import re
import unicodedata

import pyarrow as pa
import pytest

import rackmill
from engine.errors import TimeLimitError
from tests.support import naive
from tests.support.helpers import mutated, rows_of, run

OPENING = """#player1 ann Ann
#player2 bob Bob
"""


def games_of(dataset):
    return rows_of(dataset).drop_columns(["game_id", "game_number"]).to_pylist()


@pytest.fixture(scope="module")
def source(toy_options, tmp_path_factory):
    """Forty games with a long tile and an accent, their log, and their GCG files."""
    folder = tmp_path_factory.mktemp("source")
    rackmill.generate(folder / "d", 40, seed=3, local=True, **toy_options)
    rackmill.export_games(folder / "d", folder / "log.csv")
    rackmill.export_games(folder / "d", folder / "gcg", gcg=True)
    return folder


@pytest.fixture
def imported(toy_options, tmp_path):
    """Imports some text or bytes, and returns the games and the causes for leaving others out."""
    numbers = itertools.count()

    def bring(data):
        file, out = (tmp_path / f"{name}{next(numbers)}" for name in ("file", "out"))
        file.write_bytes(data.encode() if isinstance(data, str) else data)
        result = rackmill.import_games(file, out, **toy_options)
        return games_of(out), result.skipped

    return bring


def test_macondos_own_log_imports_with_every_score(reference, tmp_path):
    log = reference / "macondo-turn-log.csv"
    run("import", log, "--out", tmp_path / "d", "--lexicon", reference / "NWL18.kwg")
    (game,) = games_of(tmp_path / "d")
    assert game["score"] == [int(line.split(",")[5]) for line in log.read_text().splitlines()[1:]]
    assert (game["first_score"], game["second_score"], game["first_leftover"]) == (342, 463, "?OU")
    assert rackmill.verify(tmp_path / "d", local=True).ok
    with pytest.raises(
        rackmill.RackmillError, match=r"another lexicon than FRA20.*line \d+: \w+ is not a word"
    ):
        rackmill.import_games(
            log,
            tmp_path / "french",
            lexicon=reference / "FRA20.kwg",
            tiles="english",
            leaves="builtin",
        )
    assert not (tmp_path / "french").exists()


@pytest.mark.parametrize("out", ["log.csv.gz", "log.csv.zst", "gcg"])
def test_export_then_import_loses_nothing(wide_options, tmp_path, out):
    rackmill.generate(tmp_path / "d", 60, seed=1, local=True, **wide_options)
    expected = games_of(tmp_path / "d")
    assert any(game["kind"][-1] != "place" for game in expected)
    assert rackmill.export_games(tmp_path / "d", tmp_path / out, gcg=out == "gcg") == 60
    result = rackmill.import_games(
        tmp_path / out, tmp_path / "back", shard_games=25, **wide_options
    )
    assert (result.games, result.skipped) == (60, {})
    assert games_of(tmp_path / "back") == expected


def test_an_import_is_an_ordinary_dataset(source, toy_options, tmp_path):
    options = [f"--{name}={path}" for name, path in toy_options.items()]
    job = "import", source / "log.csv", source / "log.csv", "--out", tmp_path / "d", *options
    result = run(*job, "--json")
    assert json.loads(result.stdout)["games"] == 40
    assert "is a copy of" in result.stderr
    assert rackmill.label(tmp_path / "d", local=True).games == 40
    assert len(next(iter(rackmill.Stream(tmp_path / "d", batch_size=16)))) == 16
    with pytest.raises(rackmill.RackmillError, match="holds imported games"):
        rackmill.generate(tmp_path / "d", 50, local=True)
    with pytest.raises(rackmill.RackmillError, match="other sources"):
        rackmill.import_games(source / "gcg", tmp_path / "d", **toy_options)


@pytest.mark.parametrize(
    "option", [{"workers": 2}, {"address": "127.0.0.1:1"}, {"wait_minutes": 1}]
)
def test_the_options_of_a_cluster_are_refused(source, toy_options, tmp_path, option):
    with pytest.raises(rackmill.RackmillError, match=r"one core of this machine; leave out --[aw]"):
        rackmill.import_games(source / "log.csv", tmp_path / "d", **option, **toy_options)


def test_an_import_that_is_out_of_time_gains_a_shard_each_time(source, toy_options, tmp_path):
    options = toy_options | {"shard_games": 25, "max_hours": 1e-9, "local": True}
    for games in (25, 40):
        with pytest.raises(TimeLimitError):
            rackmill.import_games(source / "log.csv", tmp_path, **options)
        assert len(rows_of(tmp_path)) == games
    assert rackmill.import_games(source / "log.csv", tmp_path, **options).games == 40


def test_interleaved_pairs_and_joined_logs(source, imported, monkeypatch):
    monkeypatch.setattr("engine.text.CHUNK_BYTES", 1000)
    heading, *lines = (source / "log.csv").read_text().splitlines()
    games = [list(rows) for _, rows in itertools.groupby(lines, lambda line: line.split(",")[1])]
    games = [
        [re.sub(r",\d+,", f",pair{n // 2},", row, count=1) for row in g]
        for n, g in enumerate(games)
    ]
    rng, mixed = random.Random(1), []
    while games := [game for game in games if game]:
        mixed.append(rng.choice(games[:6]).pop(0))
    halves = ("\n".join([heading, *part, ""]).encode() for part in (mixed[:300], mixed[300:]))
    found, skipped = imported(b"".join(map(gzip.compress, halves)))
    assert skipped == {}
    assert sorted(found, key=str) == sorted(games_of(source / "d"), key=str)


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "utf-16": lambda text: text.encode("utf-16"),
    "hard spaces": lambda text: text.replace(" ", "\xa0"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "title": lambda text: "My games, 2024\n\n# a comment\n" + text.replace("\n", "\n\n").rstrip(),
    "semicolons": lambda text: text if text.startswith("#") else text.replace(",", ";"),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them(source, imported, save):
    gcg = "".join(file.read_text() for file in sorted(source.glob("gcg/*")))
    for text in ((source / "log.csv").read_text(), gcg):
        assert imported(save(text)) == (games_of(source / "d"), {})


def test_in_latin_1_the_games_with_accented_tiles_are_left_out_with_the_cure(source, imported):
    gcg = "".join(file.read_text() for file in sorted(source.glob("gcg/*")))
    for text in ((source / "log.csv").read_text(), gcg):
        games, skipped = imported(text.encode() + text.encode("latin-1"))
        examples = [example for each in skipped.values() for example in each.examples]
        assert games[: len(games_of(source / "d"))] == games_of(source / "d")
        assert examples
        assert all("not UTF-8; save" in example for example in examples)


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        (5, "999", "a wrong score"),
        (6, "999", "a wrong score"),
        (3, "AAAAAAA", "a rack that the game does not allow"),
        (4, "Z99 AS", "a move that is not legal"),
        (5, "x", "a line that cannot be read"),
        (2, "9", "a missing or repeated turn"),
    ],
)
def test_a_bad_game_is_counted_with_its_line(source, imported, column, value, cause):
    rows = [line.split(",") for line in (source / "log.csv").read_text().splitlines()]
    rows[4][column] = value
    games, skipped = imported("\n".join(map(",".join, rows[:-1])))
    assert games == games_of(source / "d")[1:-1]
    assert {name: each.games for name, each in skipped.items()} == {
        cause: 1,
        "an unfinished game": 1,
    }
    assert re.search(r"file\d+, line 5: ", skipped[cause].examples[0])


def test_a_cut_download_is_refused(source, imported):
    packed = pa.compress((source / "log.csv").read_bytes(), "zstd", asbytes=True)
    with pytest.raises(rackmill.RackmillError, match="cannot read"):
        imported(packed[:-200])


def test_a_cut_file_or_a_lost_heading_costs_only_its_own_games(source, toy_options, tmp_path):
    heading, *rows = (source / "log.csv").read_text().splitlines(keepends=True)
    (tmp_path / "cut.gz").write_bytes(gzip.compress("".join([heading, *rows]).encode())[:-200])
    (tmp_path / "late.csv").write_text("".join([*rows[:3], heading, *rows]))
    result = rackmill.import_games(sorted(tmp_path.iterdir()), tmp_path / "d", **toy_options)
    counts = {cause: each.games for cause, each in result.skipped.items()}
    assert counts == {"a file that is cut short or damaged": 1, "a line that cannot be read": 3}
    assert result.games == 40


def test_a_log_of_a_smaller_lexicon_is_noticed(reference, tmp_path, recwarn):
    words = rackmill.list_words(reference / "NWL18.kwg")
    (tmp_path / "few.txt").write_text("\n".join(word for word in words[::2] if len(word) < 6))
    rackmill.generate(
        tmp_path / "d", 20, lexicon=tmp_path / "few.txt", leaves="builtin", seed=1, local=True
    )
    rackmill.export_games(tmp_path / "d", tmp_path / "log.csv")
    rackmill.import_games(
        tmp_path / "log.csv", tmp_path / "own", lexicon=tmp_path / "few.txt", leaves="builtin"
    )
    assert not recwarn
    with pytest.warns(UserWarning, match="smaller lexicon"):
        rackmill.import_games(
            tmp_path / "log.csv", tmp_path / "wrong", lexicon=reference / "NWL18.kwg"
        )


@pytest.fixture
def human(pristine_dataset, tmp_path):
    """Edits the events of a built-in game that ends by going out, and imports it beside another."""
    rackmill.export_games(pristine_dataset, tmp_path / "all", gcg=True)
    other, text = (file.read_text() for file in sorted(tmp_path.glob("all/*"))[:2])

    def bring(edit):
        events = edit([line for line in text.splitlines() if line.startswith(">")])
        (tmp_path / "game.gcg").write_text(other + OPENING + "\n".join(events))
        skipped = rackmill.import_games(tmp_path / "game.gcg", tmp_path / "d").skipped
        assert rackmill.verify(tmp_path / "d", local=True).ok
        return next(iter(skipped), None) or games_of(tmp_path / "d")[1]

    return bring, games_of(pristine_dataset)[1]


def test_a_withdrawn_phony_is_a_pass_and_bonuses_are_left_out(human):
    bring, game = human
    rack, reply = game["rack"][:2]
    phony = [
        f">first: {rack} 8H {rack[-3:]} +30 30",
        f">first: {rack} -- -30 0",
        f">second: {reply} - +0 0",
    ]
    extras = [
        "#note a note",
        "that goes on",
        f">first: {rack} (challenge) +5 5",
        ">first: (time) -10 -5",
    ]
    found = bring(lambda events: [*phony, events[0], *extras, *events[1:]])
    assert found["kind"] == ["pass", "pass", *game["kind"]]
    assert (found["first_score"], found["second_score"]) == (
        game["first_score"],
        game["second_score"],
    )


def test_the_last_move_may_be_challenged(human):
    bring, game = human
    loser = "first" if game["first_leftover"] else "second"
    challenge = [f">{loser}: {game[f'{loser}_leftover']} - +0 0", "#note so", "> best was: 8A FOO"]
    total = f">{loser}: (time) -0 {game[f'{loser}_score']}"
    assert (
        bring(lambda events: [*events[:-1], *challenge, events[-1], total])["kind"] == game["kind"]
    )


def test_a_game_that_the_clock_decided_is_left_out(human):
    bring, game = human
    winner = "first" if game["first_score"] > game["second_score"] else "second"
    assert bring(lambda events: [*events, f">{winner}: (time) -900 0"]).startswith("a result that")


def test_partial_racks_are_kept_and_not_learned_from(human, tmp_path):
    bring, game = human
    found = bring(
        lambda events: [re.sub(r"^(>second:) [A-Z?]+ ", r"\1 ", event) for event in events]
    )
    assert found["tiles"] == game["tiles"]
    rackmill.label(tmp_path / "d", turns="all", local=True)
    rows = rows_of(tmp_path / "d", "labels/targets-all").to_pylist()
    turns = [row["turn"] for row in rows if row["game_id"] == rows[-1]["game_id"]]
    assert len(turns) > 5
    assert {len(found["rack"][turn]) for turn in turns} == {7}
    assert min(map(len, found["rack"][1:10])) < 7
    rackmill.sim(tmp_path / "d", 99, plies=1, iterations=2, opponent_racks="leave", local=True)
    assert set(rows_of(tmp_path / "d", "labels/sim")["opponent_racks"].to_pylist()) == {
        "leave",
        "partial leave",
    }


def test_letters_played_through_may_be_spelled_out(tmp_path, builtin, pristine_dataset, human):
    bring, game = human

    def spelled_out(events):
        board = {}
        for event in events:
            nick, *rest = event.split()
            if len(rest) == 5:
                row, column = int(re.sub(r"\D", "", rest[1])), ord(re.sub(r"\d", "", rest[1]))
                down = rest[1][0].isalpha()
                squares = ((row + n * down, column + n * (not down)) for n in range(15))
                rest[2] = "".join(map(board.setdefault, squares, rest[2]))
            yield " ".join([nick, *rest])

    assert "." in "".join(game["tiles"])
    assert bring(lambda events: list(spelled_out(events)))["tiles"] == game["tiles"]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (
            lambda events: [">first: QXZ 8G QXZ +56 56", *events[1:]],
            "a word that is not in the lexicon",
        ),
        (lambda events: [re.sub(r" \+\d+ ", " +1 ", event) for event in events], "a wrong score"),
        (lambda events: ["#game-type wordsmog", *events], "another kind of game"),
        (lambda events: events[:9], "an unfinished game"),
        (lambda events: events[:4] + events[5:], "a missing or repeated turn"),
        (lambda events: ["#lexicon CSW24", *events], "another lexicon"),
    ],
)
def test_unsound_human_games_are_left_out(human, edit, cause):
    assert human[0](edit) == cause


def moves_and_scores(game):
    return [game[name] for name in ("place", "tiles", "score", "first_score", "second_score")]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("rounds", [40, pytest.param(2000, marks=pytest.mark.slow)])
def test_damage_costs_only_the_games_it_touches_and_alters_no_move(
    source, toy, toy_options, tmp_path, rounds
):
    heading, *lines = (source / "log.csv").read_bytes().splitlines(keepends=True)
    by_game = itertools.groupby(lines, lambda line: line.split(b",")[1])
    logs = [b"".join(rows) for _, rows in by_game][:5]
    gcgs = [file.read_bytes() for file in sorted(source.glob("gcg/*"))[:5]]
    originals, rules = games_of(source / "d")[:5], naive.Rules(toy)
    rng, lost = random.Random(1), 0
    for number in range(rounds):
        start, texts = [(heading, logs), (b"", gcgs)][number % 2]
        texts, victim = list(texts), rng.randrange(len(texts))
        # A GCG's first line is spared, since nothing else says where the game before it ends.
        spared = texts[victim].index(b"\n") + 1 if number % 2 else 0
        texts[victim] = texts[victim][:spared] + mutated(texts[victim][spared:], rng) + b"\n"
        (tmp_path / "file").write_bytes(start + b"".join(texts))
        try:
            result = rackmill.import_games(tmp_path / "file", tmp_path / str(number), **toy_options)
        except rackmill.RackmillError as error:
            # In so short a log, one damaged word is enough to suggest another lexicon.
            if "another lexicon than small: 1 of 5 games" not in str(error):
                raise
            continue
        assert rackmill.verify(result.path, local=True).ok

        found, untouched = games_of(result.path), originals[:victim] + originals[victim + 1 :]
        assert [game for game in found if game in untouched] == untouched
        survivors = [game for game in found if game not in untouched]
        assert len(survivors) == 1 or (not survivors and result.skipped)
        # A record that was mended is counted, since the damage may have been in the move.
        for game in survivors * (not result.mended):
            assert moves_and_scores(game) == moves_and_scores(originals[victim])
            assert naive.final_scores(rules, game) == [game["first_score"], game["second_score"]]
        lost += not survivors
    assert 0 < lost < rounds
