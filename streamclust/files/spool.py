"""Temporary storage on disk, for files that are too long to handle in memory."""

import sqlite3
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

import msgspec

_CHUNK = 256  # items that a reader holds at once
_KEYS_IN_MEMORY = 100_000

Item = TypeVar("Item")
Extents = list[tuple[int, int]]  # the offset and size of each chunk


class Spool(Generic[Item]):
    """Sequences in one temporary file. Any number of them can be read side by side, and again."""

    def __init__(self, kind: type[Item]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._decode = msgspec.msgpack.Decoder(list[kind]).decode  # type: ignore[valid-type]

    def write(self, items: Iterable[Item]) -> Extents:
        extents, rest = [], iter(items)
        while chunk := list(islice(rest, _CHUNK)):
            extents.append((self._file.seek(0, 2), self._file.write(msgspec.msgpack.encode(chunk))))
        return extents

    def read(self, extents: Extents) -> Iterator[Item]:
        for offset, size in extents:
            self._file.seek(offset)
            yield from self._decode(self._file.read(size))


class SpooledNumbers:
    """A number for each key, 0 until it is set. When they are many, they move to a temporary database."""

    def __init__(self) -> None:
        self._recent: dict[str, int] = {}
        self._database: sqlite3.Connection | None = None

    def __getitem__(self, key: str) -> int:
        if key in self._recent or not self._database:
            return self._recent.get(key, 0)
        found = self._database.execute("SELECT number FROM numbers WHERE key = ?", (key,)).fetchone()
        return found[0] if found else 0

    def __setitem__(self, key: str, number: int) -> None:
        self._recent[key] = number
        if len(self._recent) < _KEYS_IN_MEMORY:
            return
        if not self._database:
            self._database = sqlite3.connect("", check_same_thread=False)
            weakref.finalize(self, self._database.close)
            self._database.execute("CREATE TABLE numbers (key TEXT PRIMARY KEY, number) WITHOUT ROWID")
        self._database.executemany("REPLACE INTO numbers VALUES (?, ?)", sorted(self._recent.items()))
        self._recent.clear()
