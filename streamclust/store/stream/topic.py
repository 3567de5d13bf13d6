"""The stream as the worker of `up` reads it. The worker also trims what nobody needs any more."""

import math
import time
from bisect import bisect_left
from collections.abc import Collection, Mapping

from streamclust.config import Settings, seconds
from streamclust.domain.topic import BATCH_BYTES, BATCH_RECORDS, Lane, PlainRecord, RecordBatch, Share
from streamclust.errors import UserError
from streamclust.store import commits, subscriptions
from streamclust.store.connection import Client
from streamclust.store.stream import chunks

_TRIMMED_TO = 0.9  # of the limit, which leaves writers room until the next trim


class StreamTopic:
    """The `Topic` protocol, with one partition."""

    def __init__(self, client: Client, settings: Settings) -> None:
        self.name, self._client, self._retention = settings.topic, client, seconds(settings.retention)
        self._state = chunks.state(client)
        self._lowest = math.inf  # the lowest offset that the worker has asked for since the last trim

    def share(self) -> Share:
        """The one partition. It also trims the stream.

        The worker calls this twice a second from its own thread, so a trim never runs during one of its
        reads.
        """
        self._trim()
        self._state, self._lowest = chunks.state(self._client), math.inf
        return Share("", 1, frozenset({0}))

    def trouble(self) -> str | None:
        return None

    def ends(self) -> Mapping[int, int]:
        return {0: self._state.end}

    def offsets_at(self, partitions: Collection[int], since: float) -> dict[int, int]:
        first, end, *_ = self._state = chunks.state(self._client)
        start = first + bisect_left(range(first, end), int(since * 1000), key=self._written)
        self._lowest = min(self._lowest, start)
        return {0: start}

    def read(self, lane: Lane, offsets: Mapping[int, int], wait: float) -> list[RecordBatch]:
        start = offsets[0]
        self._lowest = min(self._lowest, start)
        wanted, size = [], 0
        for entry in chunks.entries(self._client, start, wait=wait):
            wanted.append(entry)
            if (size := size + entry.size) >= BATCH_BYTES or entry.end - start >= BATCH_RECORDS:
                break
        self._state = chunks.state(self._client)
        if not self._state.first <= start <= self._state.end:
            return [RecordBatch(0, start, self._state.first, [], lost=True)]
        if not wanted:
            return []
        return [RecordBatch(0, start, wanted[-1].end, _records(self._client, wanted, start))]

    def _written(self, offset: int) -> int:
        return chunks.entries(self._client, offset, 1)[0].at

    def _trim(self) -> None:
        most, old = int(self._state.limit * _TRIMMED_TO), int((time.time() - self._retention) * 1000)
        state = chunks.state(self._client)
        if state.bytes > most or (state.first < state.end and self._written(state.first) < old):
            needed = min(committed(self._client, self.name) or 0, self._lowest)
            chunks.trim(self._client, most, old, int(needed))


def latest_records(client: Client, count: int, most_bytes: int) -> list[PlainRecord]:
    """The last `count`, or fewer if those are too large, in their order."""
    entries, wanted = chunks.latest_entries(client, count), []
    start = entries[0].end - count if entries else 0
    for entry in entries:
        wanted.append(entry)
        if (most_bytes := most_bytes - entry.size) <= 0 or entry.start <= start:
            break
    return _records(client, wanted[::-1], start) if wanted else []


def _records(client: Client, entries: list[chunks.ChunkEntry], start: int) -> list[PlainRecord]:
    return [
        PlainRecord(offset, entry.at, value)
        for entry, chunk in zip(entries, chunks.fetch(client, entries), strict=True)
        for offset, value in enumerate(chunks.unpack(chunk) if chunk else (), entry.start)
        if value and offset >= start
    ]


def committed(client: Client, topic: str) -> int | None:
    """The offset that every subscription has passed, or None if there is no subscription."""
    try:
        found = commits.checkpoints(client, subscriptions.listed(client))
    except UserError:  # one is in a format of a later release
        return 0
    cursors = [one.cursors.get(topic) for one in found if one]
    return min((cursor.offsets.get(0, 0) if cursor else 0 for cursor in cursors), default=None)
