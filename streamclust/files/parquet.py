"""Parquet, a few rows at a time."""

from collections.abc import Callable, Iterator, Mapping
from typing import BinaryIO

import pyarrow
from pyarrow import compute
from pyarrow.parquet import ParquetFile, RowGroupMetaData

from streamclust.errors import UserError
from streamclust.files.lines import RowBatch
from streamclust.files.remarks import Remarks
from streamclust.files.table import numbered, spell, typed_table
from streamclust.formats.messages import Stamp

_ROWS = 512
_BATCH_BYTES = 64 << 20
_VALUE_BYTES = 4  # the least that a value takes once it is unpacked


def read_parquet(
    file: BinaryIO, fields: Mapping[str, str], stamp: Stamp, remarks: Remarks, spend: Callable[[int], None]
) -> Iterator[RowBatch]:
    """Read its rows. `spend` is told how many bytes are unpacked, in advance where that is known."""

    def rows() -> Iterator[list[str]]:
        leaves = [column.path for column in parquet.schema]
        coded = ParquetFile(file, metadata=parquet.metadata, read_dictionary=leaves, **options)
        for group in range(parquet.num_row_groups):
            spend(ahead := _stated_size(parquet.metadata.row_group(group)))
            count = min(_BATCH_BYTES // (_longest_row(coded, group) + 1) + 1, _ROWS)
            for batch in parquet.iter_batches(count, [group], use_threads=False):
                spend(max(batch.nbytes - ahead, 0))
                ahead = max(ahead - batch.nbytes, 0)
                columns = _flat(pyarrow.Table.from_batches([batch])).columns
                yield from map(list, zip(*map(_spelled, columns), strict=True))

    options = {"buffer_size": 1 << 20, "pre_buffer": False}
    try:
        parquet = ParquetFile(file, **options)
        names = _flat(parquet.schema_arrow.empty_table()).column_names
        table, data = typed_table(names, rows(), fields, stamp, remarks)
        yield from table.read(numbered(data, remarks))
    except (pyarrow.ArrowException, OSError, OverflowError, UnicodeError) as error:
        raise UserError(f"not a Parquet file that can be read ({' '.join(str(error).split())})") from None


def _stated_size(group: RowGroupMetaData) -> int:
    columns = map(group.column, range(group.num_columns))
    return sum(max(column.total_uncompressed_size, _VALUE_BYTES * column.num_values) for column in columns)


def _longest_row(coded: ParquetFile, group: int) -> int:
    """The most bytes that a row can take from the dictionaries.

    A repeated value is stored only once, so the size that the file states can be far too small.
    """
    first = next(coded.iter_batches(1, [group], use_threads=False), None)
    columns = _flat(pyarrow.Table.from_batches([first])).columns if first else []
    words = [column.chunk(0).dictionary for column in columns if pyarrow.types.is_dictionary(column.type)]
    return sum(compute.max(compute.binary_length(one)).as_py() or 0 for one in words)


def _flat(table: pyarrow.Table) -> pyarrow.Table:
    while any(map(pyarrow.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _spelled(column: pyarrow.ChunkedArray) -> list[str]:
    if pyarrow.types.is_timestamp(column.type):  # Python's times have no nanoseconds
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    return list(map(spell, column.to_pylist()))
