"""Whole files and streamed ones are decoded alike, however they were saved."""

import gzip
import unicodedata

import pyarrow as pa
import pytest

from engine.errors import InputError
from engine.input_limits import TILES
from engine.text import DamagedFileError, content_lines, numbered_lines, text_chunks

LINES = ["ÇA,2", "ŒUF €", "", "ÑU"]
TEXT = "\n".join(LINES) + "\n"
SAVED_AS = {
    **{name: TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16")},
    "big-endian": f"\ufeff{TEXT}".encode("utf-16-be"),
    "windows": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "returns": TEXT.replace("\n", "\r").encode(),
    "decomposed": unicodedata.normalize("NFD", TEXT).encode(),
    "joined with marks": TEXT[:5].encode("utf-8-sig") + TEXT[5:].encode("utf-8-sig"),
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


@pytest.mark.parametrize(
    ("data", "line"),
    [
        ("# Liste française\nCA\nÇA\n".encode("cp1252"), 3),
        ("KOT\nŻÓŁW\n".encode("cp1250"), 2),
        ("CAT\nHORSE".encode("utf-16")[:-1], 2),
        (TEXT.encode("utf-16-le"), 1),
        (TEXT.encode("utf-32"), 1),
    ],
)
def test_another_encoding_is_refused_by_its_line(data, line):
    with pytest.raises(InputError, match=f"line {line}: it is not UTF-8; save"):
        list(content_lines(data, TILES))


def test_a_cut_file_gives_every_line_of_its_whole_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.text.CHUNK_BYTES", 1000)
    text, chunks = "".join(f"{number:03}\r\n" for number in range(150)), []
    (tmp_path / "file").write_bytes(gzip.compress(text.encode("utf-16"))[:-20])
    with pytest.raises(DamagedFileError, match="past line 99"):
        chunks.extend(text_chunks(tmp_path / "file"))
    assert b"".join(chunks).decode() == text[:495].replace("\r", "")


@pytest.mark.parametrize("window_log", [27, 28, 31])
def test_zstd_with_a_long_window_is_read_whole_or_called_cut(tmp_path, window_log):
    """A frame of one raw block, with the heading that `zstd --long` gives a stream."""
    heading = b"\x28\xb5\x2f\xfd\0" + bytes([(window_log - 10) << 3])
    frame = heading + (len(TEXT.encode()) << 3 | 1).to_bytes(3, "little") + TEXT.encode()
    (tmp_path / "file").write_bytes(frame + pa.compress(b"END\n", "zstd", asbytes=True))
    assert b"".join(text_chunks(tmp_path / "file")).decode() == TEXT + "END\n"
    (tmp_path / "file").write_bytes(frame[:-1])
    with pytest.raises(DamagedFileError, match="ended before"):
        list(text_chunks(tmp_path / "file"))


def test_an_endless_line_is_refused_by_its_number(tmp_path):
    (tmp_path / "file").write_text("a\nb\n" + "c" * (9 << 20))
    with pytest.raises(InputError, match="line 3 is longer than the limit of 4,096 KB"):
        list(text_chunks(tmp_path / "file"))
