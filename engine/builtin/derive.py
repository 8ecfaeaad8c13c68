"""Makes builtin.kwg from Debian's `scowl` package, then fits builtin.klv2 to games played with it.

Run as `python -m engine.builtin.derive`. New files change the games that a seed gives, but not
existing datasets, which carry their own copies.
"""

import re
from pathlib import Path

from engine.builtin.leave_model import fit_leaves
from engine.lexicon import BUILTIN_FOLDER, Asset
from engine.tiles import TileSet
from engine.writers import kwg_bytes

SCOWL_FOLDER = Path("/usr/share/dict/scowl")
LARGEST_SIZE = 80
# SCOWL lists the plural of every letter. These are words for another reason.
WORDS_LIKE_LETTER_PLURALS = {"AS", "ES", "IS", "OS", "US"}
# Filed as words, and short enough to turn up in most games.
SYMBOLS = {"KB", "LM", "LN", "LX", "MB", "MF"}


def scowl_words(folder: Path = SCOWL_FOLDER) -> list[str]:
    """Ordinary words in every spelling: no names, abbreviations, apostrophes or accents."""
    words: set[str] = set()
    for path in folder.glob("*-words.*"):
        if int(path.suffix[1:]) <= LARGEST_SIZE:
            lines = path.read_bytes().splitlines()
            words.update(w.decode().upper() for w in lines if re.fullmatch(rb"[a-z]{2,15}", w))
    if not words:
        raise SystemExit(f"no word lists in {folder}; install Debian's scowl package")
    plurals = {word for word in words if len(word) == 2 and word.endswith("S")}
    return sorted(words - (plurals - WORDS_LIKE_LETTER_PLURALS) - SYMBOLS)


def main() -> None:
    tiles = Asset.read(BUILTIN_FOLDER / "english.csv")
    words = Asset("builtin.kwg", kwg_bytes(TileSet.parse(tiles.data), scowl_words()))
    (BUILTIN_FOLDER / words.name).write_bytes(words.data)
    (BUILTIN_FOLDER / "builtin.klv2").write_bytes(fit_leaves(words, tiles))


if __name__ == "__main__":
    main()
