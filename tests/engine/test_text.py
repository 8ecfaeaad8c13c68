"""Whole files and streamed ones are decoded alike, however they were saved."""

import gzip
import unicodedata

import pytest

from engine.errors import InputError
from engine.input_limits import TILES
from engine.text import DamagedFileError, numbered_lines, text_chunks

LINES = ["ÇA,2", "ŒUF €", "", "ÑU"]
TEXT = "\n".join(LINES) + "\n"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
SAVED_AS = {
    **{name: TEXT.encode(name) for name in ENCODINGS},
    "windows": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "returns": TEXT.replace("\n", "\r").encode("cp1252"),
    "decomposed": unicodedata.normalize("NFD", TEXT).encode(),
    "joined with marks": TEXT[:5].encode("utf-8-sig") + TEXT[5:].encode("utf-8-sig"),
    "joined from two encodings": TEXT[:5].encode() + TEXT[5:].encode("cp1252"),
}


@pytest.mark.parametrize("data", SAVED_AS.values(), ids=SAVED_AS)
def test_text_as_people_save_it(data, tmp_path, monkeypatch):
    assert list(numbered_lines(data, TILES)) == list(enumerate(LINES, start=1))
    monkeypatch.setattr("engine.text.CHUNK_BYTES", 12)
    for stored in (data, gzip.compress(data)):
        (tmp_path / "file").write_bytes(stored)
        sizes = []
        chunks = list(text_chunks(tmp_path / "file", sizes.append))
        assert b"".join(chunks).decode() == TEXT
        assert len(chunks) > 1
        assert all(chunk.endswith(b"\n") for chunk in chunks)
        assert sum(sizes) == len(stored)


def test_half_a_utf_16_character_is_not_read_as_a_letter():
    assert list(numbered_lines("CAT\nHORSE".encode("utf-16")[:-1], TILES))[-1] == (2, "HORS\ufffd")


def test_a_cut_file_gives_every_line_of_its_whole_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.text.CHUNK_BYTES", 1000)
    text, chunks = "".join(f"{number:03}\r\n" for number in range(150)), []
    (tmp_path / "file").write_bytes(gzip.compress(text.encode("utf-16-le"))[:-20])
    with pytest.raises(DamagedFileError, match="past line 100"):
        chunks.extend(text_chunks(tmp_path / "file"))
    assert b"".join(chunks).decode() == text[:500].replace("\r", "")


def test_an_endless_line_is_refused_by_its_number(tmp_path):
    (tmp_path / "file").write_text("a\nb\n" + "c" * (9 << 20))
    with pytest.raises(InputError, match="line 3 is longer than the limit of 4,096 KB"):
        list(text_chunks(tmp_path / "file"))
