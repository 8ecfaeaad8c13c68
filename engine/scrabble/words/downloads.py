"""Downloads a lexicon and its leaves into the cache. Nothing else here uses the network."""

import http.client
import os
import urllib.error
import urllib.request
from pathlib import Path

from engine.errors import InputError, explained
from engine.files import written_whole
from engine.input_limits import LEXICON
from engine.scrabble.native import core
from engine.scrabble.words.lexicon_files import LEXICON_NAME, fetched_folder

WOOGLES = "https://raw.githubusercontent.com/woogles-io/liwords/master/liwords-ui/public/wasm/2024"
_TIMEOUT_SECONDS = 30


def fetch_lexicon(name: str, source: str | None) -> Path:
    if not LEXICON_NAME.fullmatch(name):
        raise InputError(f"'{name[:40]}' is not the name of a lexicon, such as NWL23 or CSW24")
    source = (source or os.environ.get("RACKMILL_LEXICON_SOURCE") or WOOGLES).rstrip("/")
    if not source.startswith(("https://", "http://", "file://")) or "@" in source.split("/")[2]:
        raise InputError("the source must be an https://, http:// or file:// URL with no password")
    files = {}
    for suffix, check in ((".kwg", core.WordGraph), (".klv2", core.Leaves)):
        url = f"{source}/{name}{suffix}"
        with explained(f"cannot fetch {url}"):
            files[suffix] = _download(url)
            check(files[suffix])
    try:
        # The word graph is written last, since lookups by name search for that file.
        for suffix in (".klv2", ".kwg"):
            with written_whole(fetched_folder() / f"{name}{suffix}") as partial:
                partial.write_bytes(files[suffix])
    except OSError as error:
        raise InputError(f"cannot write in {fetched_folder()}: {error.strerror}") from None
    return fetched_folder() / f"{name}.kwg"


def _download(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            promised = int(response.headers.get("Content-Length", -1))
            data = b"" if promised > LEXICON.size else bytes(response.read(LEXICON.size + 1))
    except urllib.error.HTTPError as error:
        hint = "; names are case-sensitive, as in NWL23" if error.code == 404 else ""
        raise InputError(f"the server answered {error.code}{hint}") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(str(getattr(error, "reason", error))) from None
    LEXICON.check_size(max(promised, len(data)))
    if promised not in (-1, len(data)):
        raise InputError(f"the download stopped after {len(data):,} of {promised:,} bytes")
    return data
