"""Parquet, a few rows at a time."""

from collections.abc import Callable, Iterator, Mapping
from typing import BinaryIO

import pyarrow
from pyarrow.parquet import ParquetFile

from streamclust.errors import UserError
from streamclust.files.lines import RowBatch
from streamclust.files.remarks import Remarks
from streamclust.files.table import numbered, spell, typed_table
from streamclust.formats.fields import Stamp

_ROWS = 512


def read_parquet(
    file: BinaryIO, fields: Mapping[str, str], stamp: Stamp, remarks: Remarks, spend: Callable[[int], None]
) -> Iterator[RowBatch]:
    """`spend` is told of the bytes that are unpacked."""

    def rows() -> Iterator[list[str]]:
        for batch in parquet.iter_batches(_ROWS, use_threads=False):
            spend(batch.nbytes)
            columns = _flat(pyarrow.Table.from_batches([batch])).columns
            yield from map(list, zip(*map(_spelled, columns), strict=True))

    try:
        parquet = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names = _flat(parquet.schema_arrow.empty_table()).column_names
        table, data = typed_table(names, rows(), fields, stamp, remarks)
        yield from table.read(numbered(data, remarks))
    except (pyarrow.ArrowException, OSError, OverflowError, UnicodeError) as error:
        raise UserError(f"not a Parquet file that can be read ({' '.join(str(error).split())})") from None


def _flat(table: pyarrow.Table) -> pyarrow.Table:
    while any(map(pyarrow.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _spelled(column: pyarrow.ChunkedArray) -> list[str]:
    if pyarrow.types.is_timestamp(column.type):  # Python's times have no nanoseconds
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    return list(map(spell, column.to_pylist()))
