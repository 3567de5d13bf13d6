"""A topic in memory, which takes any record and can be made to misbehave."""

import threading
import time
from bisect import bisect_left
from collections.abc import Collection, Mapping
from itertools import accumulate

from streamclust.domain.topic import BATCH_BYTES, BATCH_RECORDS, Lane, PlainRecord, RecordBatch, Share


class MemoryTopic:
    """One partition, read by one worker. Any thread may append."""

    def __init__(self, name: str = "memory") -> None:
        self.name = name
        self._records: list[PlainRecord] = []
        self._appended = threading.Condition()

    def append(self, value: bytes | None) -> None:
        with self._appended:
            self._records.append(PlainRecord(len(self._records), int(time.time() * 1000), value))
            self._appended.notify_all()

    def share(self) -> Share:
        return Share("", 1, frozenset({0}))

    def trouble(self) -> str | None:
        return None

    def ends(self) -> Mapping[int, int]:
        return {0: len(self._records)}

    def offsets_at(self, partitions: Collection[int], since: float) -> dict[int, int]:
        return {0: bisect_left(self._records, int(since * 1000), key=lambda record: record.timestamp)}

    def read(self, lane: Lane, offsets: Mapping[int, int], wait: float) -> list[RecordBatch]:
        start = offsets[0]
        if start > len(self._records):
            return [RecordBatch(0, start, 0, [], lost=True)]
        with self._appended:
            self._appended.wait_for(lambda: len(self._records) > start, wait)
        records = self._records[start : start + BATCH_RECORDS]
        sizes = list(accumulate(len(record.value or b"") for record in records))
        del records[bisect_left(sizes, BATCH_BYTES) + 1 :]
        return [RecordBatch(0, start, start + len(records), records)] if records else []
