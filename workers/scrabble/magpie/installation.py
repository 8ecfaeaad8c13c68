"""Finds a built MAGPIE, and makes it a data folder that holds the job's lexicon."""

import hashlib
import shutil
from pathlib import Path

from filelock import FileLock

from engine.cache import cache_folder
from engine.errors import InputError
from engine.scrabble.words.lexicon import Lexicon
from workers.programs import file_hash, program_path
from workers.scrabble.magpie.program import MagpieProgram

# MAGPIE chooses its tile set by how the lexicon's name begins. So in any language the job's words
# are given an English name, and its tiles go into english.csv.
_NAME = "NWLjob"
_JOBS_FILES = {
    "lexicon": f"data/lexica/{_NAME}.kwg",
    "leaves": f"data/lexica/{_NAME}.klv2",
    "tiles": "data/letterdistributions/english.csv",
}
_OWN_FILES = ("data/layouts/standard15.txt", "data/strategy/winpct.csv")
_MOST_KINDS_IN_WORD_MAP = 32
_SECONDS_FOR_WORD_MAP = 600


class Installation:
    """MAGPIE's own folder, with the program in `bin/` and its data in `data/`."""

    def __init__(self, program: str) -> None:
        if Path(program).is_dir():
            raise InputError(f"{program} is a folder; give the path of bin/magpie in it")
        self.program = program_path(program).resolve()
        self._files = {name: self.program.parent.parent / name for name in _OWN_FILES}
        for file in self._files.values():
            if not file.is_file():
                raise InputError(
                    f"there is no file {file}; download MAGPIE's data into its own folder, and "
                    "give the path of bin/magpie there"
                )

    def digest(self) -> str:
        """Returns a hash of the program, its board and its table of win chances."""
        hashes = map(file_hash, [self.program, *self._files.values()])
        return hashlib.sha256(" ".join(hashes).encode()).hexdigest()

    def folder_for(self, lexicon: Lexicon) -> Path:
        """Returns the folder to run in. It is kept in the cache, as its word map takes seconds."""
        key = hashlib.sha256(" ".join([self.digest(), *lexicon.identity.values()]).encode())
        folder = cache_folder() / f"magpie-{key.hexdigest()[:32]}"
        try:
            with FileLock(folder.with_suffix(".lock")):
                if not folder.is_dir():
                    shutil.rmtree(draft := folder.with_suffix(".partial"), ignore_errors=True)
                    self._fill(draft, lexicon)
                    draft.rename(folder)
        except OSError as error:
            raise InputError(
                f"cannot write MAGPIE's data in {folder.parent}: {error.strerror}; "
                "set RACKMILL_CACHE to a folder with room"
            ) from None
        return folder

    def _fill(self, folder: Path, lexicon: Lexicon) -> None:
        contents = {name: file.read_bytes() for name, file in self._files.items()}
        contents |= {name: lexicon.assets[role].data for role, name in _JOBS_FILES.items()}
        for name, data in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        if _fits_word_map(lexicon):
            with MagpieProgram(self.program, _SECONDS_FOR_WORD_MAP, folder) as magpie:
                magpie.run(f"convert dawg2wordmap {_NAME}")


def loading_command(lexicon: Lexicon) -> str:
    """Returns the command that loads the lexicon from its folder."""
    return f"set -lex {_NAME} -wmp {str(_fits_word_map(lexicon)).lower()}"


def _fits_word_map(lexicon: Lexicon) -> bool:
    """A word map doubles MAGPIE's speed, but cannot hold the largest alphabets."""
    return len(lexicon.tiles.kinds) <= _MOST_KINDS_IN_WORD_MAP
