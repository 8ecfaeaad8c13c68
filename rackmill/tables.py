"""Writes a table that a user asked for, as Parquet or CSV."""

import pyarrow as pa
from pyarrow import csv

from engine.errors import InputError
from engine.files import FilePath
from schemas.parquet import TableFormat
from schemas.stores.locations import open_parent


class TableFile:
    """An output file whose name is checked before the work starts, so that no work is lost."""

    def __init__(self, out: FilePath) -> None:
        self._store, self._name = open_parent(out)
        if not self._name.endswith((".parquet", ".csv")) or self._store.exists(self._name):
            raise InputError(
                f"--out must be a new file that ends in .parquet or .csv, unlike {out}"
            )

    def write(self, table_format: TableFormat, rows: pa.Table) -> None:
        if self._name.endswith(".parquet"):
            return self._store.publish_new(self._name, table_format.encode(rows, {}))
        csv.write_csv(rows, sink := pa.BufferOutputStream())
        return self._store.publish_new(self._name, bytes(sink.getvalue()))
