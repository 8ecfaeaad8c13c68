"""Tables as checksummed, versioned Parquet files, built and read in memory."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from engine.arrow import string_buffers
from engine.errors import DamageError
from schemas.documents import check_version

_METADATA_KEY = b"rackmill"
_SEARCHED_COLUMNS = ("game_id", "game_number", "position")
FOOTER_BYTES = 1 << 16  # far more than any footer needs


def list_of(item: pa.DataType) -> pa.DataType:
    return pa.list_(pa.field("element", item, nullable=False))


@dataclass(frozen=True)
class StoredTable:
    rows: pa.Table
    notes: dict[str, Any]  # `format_version`, `checksum`, and whatever the writer added


@dataclass(frozen=True)
class TableFormat:
    version: int
    columns: Mapping[str, pa.DataType]
    # Encodings by Parquet column path. Columns not named here use a dictionary.
    encodings: Mapping[str, str] = field(default_factory=dict)
    # zstd levels by column path. The default is 1, as more gains nothing without repeated values.
    levels: Mapping[str, int] = field(default_factory=dict)
    nullable: Collection[str] = ()  # the columns whose values may be unknown
    # The version that added each later column. These come last, and read as null in older files.
    added_in: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema(
            [(name, kind, name in self.nullable) for name, kind in self.columns.items()]
        )

    @cached_property
    def _paths(self) -> list[str]:
        return [_leaf_path(name, kind) for name, kind in self.columns.items()]

    def columns_of(self, version: int) -> list[str]:
        return [name for name in self.columns if self.added_in.get(name, 1) <= version]

    def table(self, columns: Mapping[str, Any]) -> pa.Table:
        return pa.table({name: columns[name] for name in self.columns}).cast(self.schema)

    def encode(self, rows: pa.Table, notes: Mapping[str, Any]) -> bytes:
        notes = {"format_version": self.version, "checksum": checksum(rows), **notes}
        sink = pa.BufferOutputStream()
        with pq.ParquetWriter(
            sink,
            rows.schema,
            compression="zstd",
            compression_level={path: self.levels.get(path, 1) for path in self._paths},
            data_page_version="1.0",  # 2.0 leaves lists' repetition levels uncompressed
            use_dictionary=[path for path in self._paths if path not in self.encodings],
            column_encoding=dict(self.encodings),
            write_statistics=[name for name in self.columns if name in _SEARCHED_COLUMNS],
            write_page_checksum=True,
            store_schema=False,
        ) as writer:
            writer.write_table(rows)
            writer.add_key_value_metadata({_METADATA_KEY: json.dumps(notes)})
        return bytes(sink.getvalue())

    def decode(self, data: bytes, path: str, cure: str) -> StoredTable:
        """Parses a file and verifies our checksum, since Parquet's CRCs skip page headers."""
        with _naming_damage(path, cure):
            file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
            notes = self._notes(file.metadata, path)
            rows = file.read(use_threads=False).replace_schema_metadata()
            if checksum(rows) != notes["checksum"]:
                raise ValueError("its rows do not match their checksum")
        for added in list(self.schema)[rows.num_columns :]:
            rows = rows.append_column(added, pa.nulls(len(rows), added.type))
        return StoredTable(rows, notes)

    def decode_notes(self, footer: bytes, path: str, cure: str) -> dict[str, Any]:
        """Reads the notes from a whole file, or from its last FOOTER_BYTES."""
        with _naming_damage(path, cure):
            return self._notes(pq.read_metadata(pa.BufferReader(footer)), path)

    def _notes(self, metadata: pq.FileMetaData, path: str) -> dict[str, Any]:
        notes: dict[str, Any] = json.loads((metadata.metadata or {})[_METADATA_KEY])
        check_version(notes["format_version"], self.version, path)
        expected = pa.schema(map(self.schema.field, self.columns_of(notes["format_version"])))
        if not metadata.schema.to_arrow_schema().equals(expected):
            raise ValueError("it has other columns")
        return notes


def _leaf_path(path: str, kind: pa.DataType) -> str:
    return _leaf_path(f"{path}.list.element", kind.value_type) if pa.types.is_list(kind) else path


@contextmanager
def _naming_damage(path: str, cure: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, pa.ArrowException, OSError, ValueError) as error:
        lacks_notes = isinstance(error, KeyError | TypeError)
        cause = "it lacks Rackmill's notes" if lacks_notes else " ".join(str(error).split())
        raise DamageError(f"{path} is damaged ({cause}); {cure}") from None


def checksum(rows: pa.Table) -> str:
    """Hashes the values alone, so the result is the same whichever Parquet writer stored them."""
    digest = hashlib.sha256()
    for column in rows.columns:
        for part in _value_bytes(column.combine_chunks()):
            digest.update(part)
    return digest.hexdigest()


def _value_bytes(array: pa.Array) -> Iterator[Any]:
    if len(array) == 0:
        return
    if array.null_count:
        yield array.is_null().to_numpy(zero_copy_only=False)
        yield from _value_bytes(array.drop_null())
    elif pa.types.is_list(array.type):
        yield pc.list_value_length(array).to_numpy()
        yield from _value_bytes(array.flatten())
    elif pa.types.is_string(array.type):
        offsets, text = string_buffers(array)
        yield np.diff(offsets)
        yield text[offsets[0] : offsets[-1]]
    else:
        yield array.to_numpy(zero_copy_only=False)
