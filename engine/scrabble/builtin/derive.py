"""Makes builtin.kwg from Debian's `scowl` package, when run with `python -m`.

A new file changes the games that a seed gives, but not existing datasets, which carry their own.
"""

import re
from pathlib import Path

from engine.scrabble.words.lexicon import BUILTIN_FOLDER
from engine.scrabble.words.lexicon_files import parse_tiles
from engine.scrabble.words.writers import kwg_bytes

SCOWL_FOLDER = Path("/usr/share/dict/scowl")
LARGEST_SIZE = 80
# SCOWL lists the plural of every letter. Only these are also ordinary words.
WORDS_LIKE_LETTER_PLURALS = {"AS", "ES", "IS", "OS", "US"}
# SCOWL lists these unit symbols as words. They are dropped, as they would turn up in most games.
SYMBOLS = {"KB", "LM", "LN", "LX", "MB", "MF"}


def scowl_words(folder: Path = SCOWL_FOLDER) -> list[str]:
    """Lists ordinary words in all spellings: no names, abbreviations, apostrophes or accents."""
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
    (BUILTIN_FOLDER / "builtin.kwg").write_bytes(kwg_bytes(parse_tiles(None), scowl_words()))


if __name__ == "__main__":
    main()
