"""One fetch's records, as the client's own class gives them, but five times as fast and with two mends.

It builds on the private parts of kafka-python 3.0. Each mend has a test that fails without it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from kafka.consumer.fetcher import Fetcher
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.domain.topic import PlainRecord, Record

_FEWEST = 4  # records in a batch, below which the client reads them sooner than compiled code is called
_SMALLEST = 7  # bytes that a record takes


class Fetch(Fetcher.PartitionRecords):
    def take(self, n: int | None = None) -> list[Record]:
        try:
            records: list[Record] = super().take(n)
        except Exception:
            self.drain()  # so that a damaged fetch is made again. The client would spin on it for ever
            raise
        if records:
            self.next_fetch_offset: int = max(self.next_fetch_offset, records[-1].offset + 1)
        return records

    def _unpack_records(self, place: Any, batches: Any, *deserializers: Any) -> Iterator[Record]:
        """The client checks each batch, leaves aborted ones out, and reads the first record of the others."""
        batches = _Batches(batches)
        for first in super()._unpack_records(place, batches, *deserializers):
            yield first
            if (batch := batches.latest).magic == 2 and batch._next_record_index == 1:
                yield from _rest(batch)

    def _contains_abort_marker(self, batch: Any) -> bool:
        """Compaction can empty a transaction's marker. The client assumes that it holds a record."""
        return bool(batch.is_control_batch and (marker := next(batch, None)) and marker.abort)


class _Batches:
    """Shows which batch the client is reading."""

    def __init__(self, batches: Any) -> None:
        self._batches = batches
        self.latest: Any = None

    def next_batch(self) -> Any:
        self.latest = self._batches.next_batch()
        return self.latest


def _rest(batch: Any) -> Iterator[Record]:
    """All records after the first. A damaged batch gives none, and is left for the client to refuse."""
    data, count = bytes(batch._buffer), batch.records_count - 1
    if not _FEWEST <= count <= len(data) // _SMALLEST:
        return iter(())
    columns = np.empty((4, count), np.int64)
    if _locate(np.frombuffer(data, np.uint8), batch._pos, columns) != len(data):
        return iter(())
    batch._pos, batch._next_record_index = len(data), batch.records_count
    is_logged = batch.timestamp_type == batch.LOG_APPEND_TIME
    columns[0] += batch.base_offset
    columns[1] = batch.max_timestamp if is_logged else columns[1] + batch.first_timestamp
    offsets, timestamps, starts, stops = columns.tolist()
    values = [data[start:stop] if start <= stop else None for start, stop in zip(starts, stops, strict=True)]
    return map(PlainRecord, offsets, timestamps, values)


@inner
def _locate(data: NDArray[np.uint8], at: int, columns: NDArray[np.int64]) -> int:
    """Fill in each record's offset and time within its batch, and its value's ends. Return where they end.

    The layout is that of "Message Format" in Kafka's documentation.
    """
    for record in range(columns.shape[1]):
        length, at = _varint(data, at)
        end = at + length
        columns[1, record], at = _varint(data, at + 1)
        columns[0, record], at = _varint(data, at)
        key_length, at = _varint(data, at)
        value_length, at = _varint(data, at + min(max(key_length, 0), len(data)))
        if not (value_length < end - at and at < end <= len(data)):
            return -1
        columns[2, record], columns[3, record], at = at, at + value_length, end
    return at


@inner
def _varint(data: NDArray[np.uint8], start: int) -> tuple[int, int]:
    """A signed number, and where it ends: past the data, if it is damaged."""
    value: Any = 0
    for at in range(start, min(start + 9, len(data))):
        value |= (np.int64(data[at]) & 0x7F) << 7 * (at - start)
        if data[at] < 0x80:
            return (value >> 1) ^ -(value & 1), at + 1
    return 0, len(data) + 1
