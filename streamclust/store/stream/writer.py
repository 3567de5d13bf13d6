"""The stream as messages are written to it."""

import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.domain.topic import BATCH_BYTES, TopicUnavailable
from streamclust.errors import UserError
from streamclust.formats.records import encode
from streamclust.store import reader
from streamclust.store.connection import FAILURES, Client, connect
from streamclust.store.stream import chunks

if TYPE_CHECKING:
    from streamclust.store.stream.erasing import ErasureFilter

PATIENCE = 15.0  # seconds to wait for the worker to make room; a quiet subscription commits only every five
_CHUNK_RECORDS, _CHUNK_BYTES = 1000, BATCH_BYTES // 4
_SPARE_DISK = 32 << 20  # bytes, for the worker's commits
_CHECK_DISK_EVERY = 0.25  # seconds; a check costs as much as a small write


class StreamWriter:
    """The `TopicWriter` protocol. A post that has been erased never reaches the disk again."""

    def __init__(self, settings: Settings) -> None:
        self.place, self._settings = f"`streamclust up` in {settings.data}", settings
        self._closing, self._disk_checked = threading.Event(), -float("inf")
        self._filtering = threading.Lock()
        self._filter: ErasureFilter | None = None  # made at the first erasure, since it imports Numba

    def write(self, messages: Sequence[Message]) -> int:
        try:
            self._require_disk()
            return sum(self._append(*chunk) for chunk in _in_chunks(messages))
        except FAILURES as error:
            raise TopicUnavailable(f"the Redis of {self.place} is away ({str(error).rstrip('.')})") from None

    def close(self) -> None:
        self._closing.set()
        if client := vars(self).get("_client"):
            client.close()

    @cached_property
    def _client(self) -> Client:
        try:
            return connect(self._settings)
        except UserError as error:
            raise TopicUnavailable(str(error)) from None

    def _append(self, messages: Sequence[Message], records: list[bytes]) -> int:
        deadline, is_outdated = time.monotonic() + PATIENCE, False
        while True:
            erased, erased_until = self._erased(messages, refresh=is_outdated)
            kept = [record for at, record in enumerate(records) if at not in erased] if erased else records
            outcome = chunks.append(self._client, kept, erased_until) if kept else "done"
            if outcome == "done":
                return len(erased)
            if not (is_outdated := outcome == "outdated"):
                self._wait_for_room(deadline)

    def _erased(self, messages: Sequence[Message], refresh: bool) -> tuple[set[int], str]:
        """The positions of the erased messages, and the id of the newest erasure that was checked."""
        with self._filtering:
            if refresh:
                from streamclust.store.stream.erasing import ErasureFilter

                self._filter = ErasureFilter(self._client)
            return (
                (self._filter.erased(messages, time.time()), self._filter.last)
                if self._filter
                else (set(), "")
            )

    def _wait_for_room(self, deadline: float) -> None:
        statuses = reader.statuses(self._client)
        if statuses and time.monotonic() < deadline and not self._closing.wait(0.2):
            return
        full = f"the stream is full, with {chunks.state(self._client).limit >> 20:,} MB of posts"
        if not statuses:
            raise TopicUnavailable(
                f"{full} that nobody has read; subscribe to something, or raise stream_megabytes",
                code="stream_full",
            )
        # One that has never committed has no lag to show, yet it holds the whole stream.
        slowest = max(statuses, key=lambda one: (one.state == "no worker", not one.committed, one.lag or 0))
        raise TopicUnavailable(
            f"{full} that {slowest.name!r} has yet to read; try again later, or raise stream_megabytes",
            code="stream_full",
        )

    def _require_disk(self) -> None:
        """Redis stops when its disk is full, and needs room for a second copy to shorten its file."""
        if time.monotonic() < self._disk_checked + _CHECK_DISK_EVERY:
            return
        needed = self._client.info("memory")["used_memory"] + _SPARE_DISK
        if (free := shutil.disk_usage(self._settings.data or "").free) < needed:
            raise TopicUnavailable(
                f"the disk of {self._settings.data} is nearly full: {free >> 20:,} MB are free, "
                f"and posts are taken again from {needed >> 20:,} MB",
                code="disk_full",
            )
        self._disk_checked = time.monotonic()


def _in_chunks(messages: Sequence[Message]) -> Iterator[tuple[Sequence[Message], list[bytes]]]:
    records, start, size = list(map(encode, messages)), 0, 0
    for end, record in enumerate(records, 1):
        size += len(record)
        if size >= _CHUNK_BYTES or end - start == _CHUNK_RECORDS or end == len(records):
            yield messages[start:end], records[start:end]
            start, size = end, 0
