"""The manual's commands, queries and programs, run as they are printed."""

import os
import re
import sys
import threading
from functools import partial, reduce
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

import rackmill
from engine.scrabble.notation.cgp import format_cgp
from tests.chess.support import club_games
from tests.support import naive
from tests.support.helpers import COMMAND, REPOSITORY, positions, rows_of, run
from tests.support.s3_server import s3_server, settings


def blocks(page, language):
    text = (REPOSITORY / "docs" / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def query(page, dataset):
    (sql,) = blocks(page, "sql")
    return duckdb.sql(sql.replace("DATASET", str(dataset))).fetchall()


def test_the_query_lists_a_games_moves(pristine_dataset):
    game = rows_of(pristine_dataset).to_pylist()[7]
    columns = (game[name] for name in ("rack", "kind", "place", "tiles", "score"))
    expected = [(turn, *row) for turn, row in enumerate(zip(*columns, strict=True))]
    assert query("datasets.md", pristine_dataset) == expected


def test_the_query_joins_a_game_to_its_labels(pristine_dataset, builtin):
    game = rows_of(pristine_dataset).to_pylist()[7]
    ((turn, rack, place, tiles, wdl, _, opp_next),) = query("labels.md", pristine_dataset)
    assert (rack, place, tiles) == (game["rack"][turn], game["place"][turn], game["tiles"][turn])
    expected = naive.targets(naive.Rules(builtin), game)[turn]
    assert (wdl, opp_next) == (expected["wdl"], expected["opp_next"])


def test_the_python_examples_run(tmp_path):
    program = "\n".join(blocks("python.md", "python"))
    assert "QUIZ" in run("-c", program, command=[sys.executable], cwd=tmp_path).stdout


def test_the_experiments_run(tmp_path):
    program = "\n".join(blocks("research.md", "python"))
    assert "[5, 3]" in run("-c", program, command=[sys.executable], cwd=tmp_path).stdout


# Each is outside Rackmill, needs a server, MAGPIE or a GPU, or takes many minutes even when small.
NOT_RUN = (
    r"^(?!rackmill |echo .*rackmill )|serve |rackmill (play|uci|bot)"
    r"|triton:|magpie:|speedrun|leaves fit"
)
SMALL = {
    r"--(games|pairs) \S+": lambda found: f"--{found[1]} {300 if found[1] == 'games' else 2}",
    r"--(positions|steps) \S+": r"--\1 2",
    r"300( --player)": r"4\1",
    r"(rackmill sim )": r"\1--iterations 2 ",
    r"(--sim-plies 2)": r"\1 --iterations 2",
    r"--seconds \d+": "--seconds 0.1",
    r"(analyze .*\.html)": r"\1 --nodes 200",
    r"--pre-endgame": "--pre-endgame --nodes 2",
    r"sim:plies=2": "sim:plies=2,iterations=2",
    r"(rackmill run (?:cpu|quick))": r"\1 --set gen.games=300 --set match.pairs=2",
    r"rackmill run cpu": r"\g<0> --set sim.positions=50",
    r"run chess-demo": r"\g<0> --set train.steps=2 --set match.pairs=2",
    r"train games --out run": "train games --out run --preset tiny --steps 2",
    r"(/run) --gpus 8": r"\1 --preset tiny --steps 2",
    r"plan run macondo-tf": r"\g<0> --set train.preset=tiny --pilot-seconds 1",
    r"rackmill (run|gen|sim|label|train|match|tournament|grade|verify|doctor) ": r"\g<0>--local ",
    r" \[.*\]": "",
    r"\bDATASET\b": "games",
    r"\bRUN\b": "run",
}


@pytest.fixture
def reader(builtin, tmp_path):
    """Runs pages' commands in a folder that has the files they assume, with a lexicon to fetch."""
    served, home = tmp_path / "served", tmp_path / "home"
    home.mkdir()
    words = "\n".join(builtin.tiles.spell(word) for word in builtin.words() if len(word) < 5)
    (home / "words.txt").write_text(words)
    rackmill.build_lexicon(home / "words.txt", served / "NWL23.kwg")
    (served / "NWL23.klv2").write_bytes(builtin.assets["leaves"].data)
    cgps = {p.bag: format_cgp(p, builtin.tiles, "NWL23") for p in positions(builtin, 20)}
    (home / "positions.cgp").write_text(cgps[86])
    (home / "late.cgp").write_text(cgps[1])
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {
            "PATH": f"{tmp_path}/stand-ins:{Path(COMMAND).parent}:{os.environ['PATH']}",
            "RACKMILL_CACHE": str(tmp_path / "cache"),
            "RACKMILL_LEXICON_SOURCE": f"http://127.0.0.1:{server.server_port}",
        }

        def follow(*lines, skipping=True):
            for line in lines:
                if not (skipping and re.search(NOT_RUN, line)):
                    small = reduce(lambda text, rule: re.sub(*rule, text), SMALL.items(), line)
                    result = run("-o", "pipefail", "-c", small, command=["bash"], cwd=home, env=env)
                    has_no_lexicon = re.search(
                        r"(match|tournament) (net:starter|best |hasty|sim)", line
                    )
                    assert has_no_lexicon or "lexicon builtin" not in result.stderr, line

        yield follow
        server.shutdown()


def commands(*pages):
    return [
        line
        for page in pages
        for block in blocks(f"{page}.md", "sh")
        for line in block.splitlines()
    ]


def test_the_commands_run_in_order_in_a_fetched_lexicon(reader):
    reader(*commands("../README", "analyzing"))


@pytest.mark.slow
def test_the_guide_to_a_lexicon_runs_in_order(reader):
    reader(*commands("guide-lexicon"))


# These programs would rent or end machines. `ray exec` runs its command here, and the rest log.
STAND_INS = {
    "ray": 'if [ "$1" = exec ]; then bash -c "${@: -1}"; else echo ray "$1" >> calls; fi',
    "aws": 'if [ "$3" = - ]; then cat > job.log; else echo aws "$1" >> calls; fi',
    "sudo": 'echo "$1" >> calls',
}


@pytest.mark.slow
def test_the_guide_to_a_cluster_runs_in_order_on_s3(reader, tmp_path, monkeypatch):
    (tmp_path / "stand-ins").mkdir()
    for name, script in STAND_INS.items():
        (tmp_path / "stand-ins" / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / "stand-ins" / name).chmod(0o755)
    text = "".join(blocks("guide-cluster.md", "sh"))
    script = "set -e\n" + text.replace("BUCKET", "bucket").replace("~/rackmill", str(REPOSITORY))
    with s3_server() as endpoint:
        for name, value in settings(endpoint).items():
            monkeypatch.setenv(name, value)
        reader(script, skipping=False)
    home = tmp_path / "home"
    assert (home / "calls").read_text().splitlines() == [
        *("aws s3", "aws cloudformation", "ray up"),
        *("ray stop", "ray down", "shutdown", "ray down"),
    ]
    assert "s3://bucket/run: 2 steps" in (home / "job.log").read_text()
    assert rackmill.info(home / "net.onnx").step == 2


@pytest.mark.slow
def test_the_other_pages_commands_run_too(reader):
    reader(
        *commands(
            "lexicons", "generating", "datasets", "labels", "importing", "native-net", "search"
        )
    )


@pytest.mark.slow
def test_the_commands_that_compare_players_run_in_order(reader):
    reader("rackmill lexicon fetch NWL23", *commands("comparing"))


@pytest.mark.slow
def test_the_commands_for_a_transformer_run_in_order(reader):
    train, fine_tune, *export = commands("training")
    reader(*commands("lexicons", "generating"), train, *export)
    reader(*commands("network", "playing"), fine_tune, *commands("sims"))


@pytest.mark.slow
def test_the_chess_page_runs_in_order(reader, tmp_path):
    (tmp_path / "home/games.pgn.zst").write_bytes(
        pa.compress(club_games(300).encode(), "zstd", True)
    )
    reader(*commands("guide-chess", "chess"))
    assert sum(games for _, games, _ in query("chess.md", tmp_path / "home/people")) == 300
