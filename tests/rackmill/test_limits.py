"""Input past a limit, and junk within one, is refused at once and in little memory."""

import gzip
import random
import re
import sys

import pytest

import rackmill
from engine import input_limits
from engine.errors import InputError
from engine.input_limits import Limit
from engine.text import content_lines
from tests.support.helpers import COMMAND, REPOSITORY, run

MB = 1 << 20
HEADING = b"playerID,gameID,turn,rack,play,score,totalscore\n"
CGP = b"/".join([b"15"] * 15) + b" AEINRST/ 0/0 0\n"
# Each reader's command, the start of its file, and a line that is sound in it.
READERS = {
    "analyze": (["analyze", "FILE", "--static"], b"", CGP),
    "sim": (["sim", "FILE", "--out", "out", "--local"], b"", CGP),
    "words": (["lexicon", "build", "FILE", "--out", "out.kwg"], b"", b"WORD\n"),
    "leaves": (["analyze", "p.cgp", "--leaves", "FILE"], b"", b"AE,1.5\n"),
    "tiles": (["analyze", "p.cgp", "--tiles", "FILE"], b"?,2,0,0\n", b"A,9,1,1\n"),
    "wins": (["analyze", "p.cgp", "--sim-plies", 1, "--win-table", "FILE"], b",0\n", b"1,1\n"),
    "gcg": (["import", "FILE", "--out", "out"], b"#player1 a A\n", b">a: AT 8G AT +4 4\n"),
    "log": (["import", "FILE", "--out", "out"], HEADING, b"p1,1,2,AT,8G AT,4,4\n"),
    "recipe": (["run", "FILE", "--out", "out", "--local"], b"", b"seed = 1\n"),
}
# A small process starts the command, whose peak would otherwise count that of pytest.
CAPPED = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_DATA, (2000 << 20,) * 2)  # it counts untouched pages too
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
status = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status)
"""
CONTENTS = {
    "sound lines": lambda line: line * (MB // len(line)),
    "blank lines": lambda _: b"\n" * MB,
    "one line": lambda _: b"A" * MB,
    "noise": lambda _: random.Random(1).randbytes(MB),
}


def test_the_manual_lists_every_limit():
    page = (REPOSITORY / "docs/limits.md").read_text()
    for limit in (each for each in vars(input_limits).values() if isinstance(each, Limit)):
        lines = f", {limit.lines:,} lines" if limit.lines else ""
        assert re.search(rf"\| {limit.kind}[^|]*\| {limit.size // MB} MB{lines} \|", page)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"a" * (MB + 1), "larger than the limit of 1 MB for a toy"),
        (b"\r" * 11, "more than the limit of 10 lines for a toy"),
        (b"a\n" + b"b" * 200_000 + b"\n", "line 2 is longer than the limit of 64 KB"),
    ],
    ids=["bytes", "lines", "line"],
)
def test_each_limit_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        list(content_lines(text, Limit("a toy", MB, 10)))


def test_a_limit_holds_for_a_packed_file(tmp_path):
    (tmp_path / "tiles.csv.gz").write_bytes(gzip.compress(b"A,9,1,1\n" * 200_000))
    with pytest.raises(rackmill.RackmillError, match="1 MB for a tile set"):
        rackmill.Analyzer(tiles=tmp_path / "tiles.csv.gz")


@pytest.mark.parametrize("junk", [b"\n", b"x\n", b"p1,7,2,AT,8G AT,4,4\np1,7,1,AT,8G,4,4\n"])
def test_a_log_that_turns_to_junk_is_given_up_and_keeps_its_games(pristine_dataset, tmp_path, junk):
    rackmill.export_games(pristine_dataset, log := tmp_path / "log.csv.gz")
    log.write_bytes(log.read_bytes() + gzip.compress(junk * (MB // len(junk))) * 2000)
    result = rackmill.import_games(log, tmp_path / "d")
    (damage,) = result.skipped["a file that is cut short or damaged"].examples
    assert (result.games, damage) == (300, f"{log} turns to junk after 300 games")


@pytest.mark.slow
@pytest.mark.parametrize("content", CONTENTS)
@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("megabytes", [200, 25])
def test_a_huge_file_is_refused_under_a_cap_on_memory(tmp_path, reader, content, megabytes):
    if (megabytes, content) == (25, "sound lines"):
        content = "noise"  # within its limit, such a file is simply read
    job, head, line = READERS[reader]
    (tmp_path / "p.cgp").write_bytes(CGP)
    with (file := tmp_path / "input.csv").open("wb") as huge:
        huge.writelines([head, *[CONTENTS[content](line)] * megabytes])

    arguments = (file if each == "FILE" else each for each in job)
    capped = [sys.executable, "-c", CAPPED, COMMAND]
    result = run(*arguments, command=capped, cwd=tmp_path, status=2)
    file.unlink()
    seconds, kilobytes = result.stdout.split()[-2:]
    print(f"{reader}, {content}: {float(seconds):.1f} s, {int(kilobytes) >> 10} MB")
    assert "Traceback" not in result.stderr
    assert int(kilobytes) << 10 < 500 * MB
    assert not list(tmp_path.glob("out*"))
