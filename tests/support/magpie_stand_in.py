"""Speaks MAGPIE's dialogue, and plays statically with the lexicon in its working folder.

Its home is a folder laid out as MAGPIE's. It notes each command there in `heard-PID`, and it
misbehaves as a file named `fault` says: "die 3" ends it at its third position.
"""

import os
import re
import sys
import time
from functools import cache
from pathlib import Path

ROWS = {
    "generate": "{rank}:  {move} AB 12 3.45",
    "simulate": "{rank}: {move} AB 12 - 52.40 0.0000",
    "endgame": "{move} 12  10 -35 5E (O)I 4",
    "peg": "2-ply     {rank}  {move}   3   0   5  37.5",
}
HEADINGS = "8 weighted bag orderings (7 unique)\n1      2-ply eg  2/2   37.5%   0.3s"


def install(home):
    """Returns the program's path."""
    launcher = (
        f"#!{sys.executable}\nimport runpy\nrunpy.run_path({__file__!r})['main']({str(home)!r})\n"
    )
    files = {
        "bin/magpie": launcher,
        "data/layouts/standard15.txt": "",
        "data/strategy/winpct.csv": "",
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    (home / "bin/magpie").chmod(0o755)
    return home / "bin/magpie"


@cache
def lexicon_named(name):
    from engine.scrabble.words.lexicon_files import load_lexicon

    return load_lexicon(f"data/lexica/{name}.kwg", tiles="data/letterdistributions/english.csv")


def best_moves(lexicon, cgp):
    """Writes them as MAGPIE does, with the tiles played through in brackets."""
    from engine.scrabble.notation.cgp import parse_cgp
    from engine.scrabble.search import Searcher

    position = parse_cgp(cgp, lexicon.tiles)
    for move in Searcher(lexicon).moves(position, 2):
        place, word, *_ = move.native
        if not place:
            yield f"(exch {word})" if word else "pass"
            continue
        row, column = int(re.sub(r"\D", "", place)) - 1, ord(re.sub(r"\d", "", place)) - ord("A")
        squares = position.board[15 * row + column :: 1 if place[0].isdigit() else 15]
        tiles = zip(re.findall(r"\[.*?\]|.", word), squares, strict=False)
        spelled = (f"({lexicon.tiles.spell([old])})" if old else new for new, old in tiles)
        yield f"{place} {''.join(spelled)}"


def main(home):
    fault_file, positions = Path(home, "fault"), 0
    fault, when = fault_file.read_text().split() if fault_file.exists() else ("", 0)
    with Path(home, f"heard-{os.getpid()}").open("w", buffering=1, encoding="utf-8") as heard:
        for line in sys.stdin:
            heard.write(line)
            command, *words = line.split()
            if "-lex" in words:
                lexicon = lexicon_named(words[words.index("-lex") + 1])
            if command == "cgp":
                positions, moves = positions + 1, list(best_moves(lexicon, " ".join(words)))
            misbehaviour = fault if command in ROWS and positions == int(when) else ""
            if misbehaviour == "die":
                sys.exit("out of memory")
            time.sleep(600 * (misbehaviour == "hang"))
            moves = {"cheat": ["8H AAAAAAAA"], "mumble": []}.get(misbehaviour, positions and moves)
            if command in ROWS:
                print(HEADINGS)
                for rank, move in enumerate(moves, start=1):
                    print(ROWS[command].format(rank=rank, move=move))
            print("finished", command, flush=True)
            if misbehaviour == "complain":
                print("(error 7) no such luck", file=sys.stderr)
