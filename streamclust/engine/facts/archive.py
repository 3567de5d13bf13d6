"""History: the counts and the published stories that remain, day by day, after messages expire."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import compress

import msgspec
import numpy as np
import zstandard
from msgspec import msgpack
from numpy.typing import NDArray

from streamclust.config import DAY
from streamclust.engine.facts.cells import ALL, CELL, PIECE, pieces_of, summed
from streamclust.engine.facts.soundness import damage_explained
from streamclust.engine.facts.tallies import KINDS, MESSAGES, UNKNOWN
from streamclust.growing import Structs

MOST_BYTES = 50_000  # that are stored for one day, which is under 20 MB a year
MOST_CELLS = 10_000  # in one day, since regular counts take little to store and much memory

# A story that has no messages left, with the marks of its headline's post. It is filed under its last day.
ENDED = np.dtype(
    [
        *(("story", "<i8"), ("size", "<i4"), ("first_seen", "<u4"), ("last_seen", "<u4")),
        *(("marks", "<i8", 3), ("tally", "<i8", (2, KINDS))),
    ]
)
ALIAS = np.dtype([("merged", "<i8"), ("story", "<i8")])


class _StoredDay(msgspec.Struct, array_like=True):
    cells: bytes
    stories: bytes
    aliases: bytes
    headlines: bytes
    has_tones: bool = False


class ArchivedDay:
    """One day of history.

    It is never changed, only replaced. Its headlines stay compressed until asked for.
    """

    def __init__(self, cells: Structs, stories: Structs, aliases: Structs, headlines: bytes) -> None:
        self.cells, self.stories, self.aliases, self._headlines = cells, stories, aliases, headlines

    @classmethod
    def read(cls, number: int, stored: bytes) -> "ArchivedDay":
        day = msgpack.decode(stored, type=_StoredDay)
        if day.has_tones:
            tables = _read_table(day.cells, CELL), _read_table(day.stories, ENDED)
        else:
            tables = _from_format_2(day.cells, day.stories)
        if (tables[1]["last_seen"] // DAY != number).any():
            raise ValueError("an ended story is filed under another day")
        return cls(*tables, _read_table(day.aliases, ALIAS), day.headlines)

    @cached_property
    def stored(self) -> bytes:
        cells, stories, aliases = map(_stored_table, (self.cells, self.stories, self.aliases))
        return msgpack.encode(_StoredDay(cells, stories, aliases, self._headlines, has_tones=True))

    @cached_property
    def pieces(self) -> Structs:
        with damage_explained():
            return pieces_of(self.cells)

    @property
    def headlines(self) -> list[str]:
        with damage_explained():
            packed = self._headlines and zstandard.decompress(self._headlines)
            if len(headlines := msgpack.decode(packed, type=list[str]) if packed else []) != len(
                self.stories
            ):
                raise ValueError("some headlines of ended stories are missing")
        return headlines

    @property
    def size(self) -> int:
        """Its bytes in memory. Its pieces are taken to need as much as its cells."""
        return 2 * self.cells.nbytes + self.stories.nbytes + self.aliases.nbytes + len(self._headlines)

    def with_cells(self, cells: Structs) -> "ArchivedDay":
        return ArchivedDay(cells, self.stories, self.aliases, self._headlines)

    def with_stories(self, stories: Structs, headlines: list[str], aliases: Structs) -> "ArchivedDay":
        aliases = aliases[np.isin(aliases["story"], stories["story"])]
        return ArchivedDay(self.cells, stories, aliases, zstandard.compress(msgpack.encode(headlines), 9))

    def without(self, ids: NDArray[np.int64]) -> "ArchivedDay":
        """A copy without these stories. Their messages stay in the counts of `ALL`."""
        day = self.with_cells(self.cells[~np.isin(self.cells["story"], ids)])
        if (stays := ~np.isin(self.stories["story"], ids)).all():
            return day
        return day.with_stories(self.stories[stays], list(compress(self.headlines, stays)), self.aliases)

    def within_limits(self, published: NDArray[np.int64]) -> "ArchivedDay":
        """Drop the smallest stories until it fits. The `published` go only when no other is left."""
        day = self
        while (fullness := max(len(day.stored) / MOST_BYTES, len(day.cells) / MOST_CELLS)) > 1:
            if not len(ids := day._smallest_first()):
                break
            others = ids[~np.isin(ids, published)]
            count = int(len(ids) * max(1 - 1 / fullness, 0.02)) + 1
            day = day.without((others if len(others) else ids)[:count])
        return day

    def _smallest_first(self) -> NDArray[np.int64]:
        """Its stories, by their messages of this day. One that ended on this day counts whole."""
        ended = self.stories["story"]
        cells = self.cells[~np.isin(self.cells["story"], np.append(ended, ALL))]
        ids, lines = np.unique(np.append(cells["story"], ended), return_inverse=True)
        return ids[np.bincount(lines, np.append(cells["count"], self.stories["size"])).argsort(kind="stable")]


_EMPTY = ArchivedDay(np.zeros(0, CELL), np.zeros(0, ENDED), np.zeros(0, ALIAS), b"")


class Archive:
    def __init__(self) -> None:
        self.days: dict[int, ArchivedDay] = {}
        self.touched: set[int] = set()  # the days changed since the last save

    def pieces(self, since: float | None, until: float | None) -> Structs:
        since, until = since or 0.0, np.inf if until is None else until
        days = [day.pieces for number, day in self.days.items() if since - DAY < number * DAY <= until]
        pieces = _joined(days, PIECE)
        return pieces[(pieces["time"] >= since) & (pieces["time"] <= until)]

    def stories(self) -> Structs:
        return _joined([day.stories for day in self.days.values()], ENDED)

    def survivor(self, story: int) -> int:
        """The ended story that this one was merged into, or else itself."""
        aliases = _joined([day.aliases for day in self.days.values()], ALIAS)
        return int(next(iter(aliases["story"][aliases["merged"] == story]), story))

    def headlines(self, stories: Structs) -> dict[int, str]:
        """The headlines of these ended stories, and of the others that ended on the same days."""
        days = (self.days[number] for number in set((stories["last_seen"] // DAY).tolist()))
        pairs = (zip(day.stories["story"].tolist(), day.headlines, strict=True) for day in days)
        return {story: headline for day in pairs for story, headline in day}

    def count(self, rows: Structs, tones: NDArray[np.int8], stories: NDArray[np.int64] | int) -> None:
        """Count the messages of these rows for these stories."""
        cells = np.zeros(len(rows), CELL)
        cells["story"], cells["time"], cells["count"] = stories, np.nan_to_num(rows["time"]), 1
        cells["tone"], cells["reach"] = tones, rows["reach"]
        cells = cells[rows["time"] > 0]
        for number, day, part in self._by_day(cells, "time"):
            self.put(number, day.with_cells(summed(np.concatenate([day.cells, part]))))

    def reassign(self, stories: Callable[[NDArray[np.int64]], NDArray[np.int64]]) -> None:
        """Move the counts of stories to the ids that `stories` gives. A negative id drops them."""
        if not self.days:
            return
        old = [day.cells["story"] for day in self.days.values()]
        new = np.split(stories(np.concatenate(old)), np.cumsum([len(ids) for ids in old])[:-1])
        for (number, day), before, after in zip(list(self.days.items()), old, new, strict=True):
            if (before != after).any():
                cells = day.cells.copy()
                cells["story"] = after
                self.put(number, day.with_cells(summed(cells[after >= 0])))

    def add(self, stories: Structs, headlines: dict[int, str], aliases: Structs) -> None:
        for number, day, part in self._by_day(stories, "last_seen"):
            day = day.with_stories(
                np.concatenate([day.stories, part]),
                day.headlines + [headlines[story] for story in part["story"].tolist()],
                np.concatenate([day.aliases, aliases]),
            )
            self.put(number, day)

    def limit(self, times: NDArray[np.float64], published: list[int]) -> None:
        """Make the days of these times fit. `published` are the living stories that have been shown."""
        spared = np.append(self.stories()["story"], np.array(published, np.int64))
        for number in np.unique(times[times > 0] // DAY).astype(int).tolist():
            if number in self.days:
                self.put(number, self.days[number].within_limits(spared))

    def rename(self, stories: Structs, headline: str) -> None:
        """Replace the headlines of these ended stories, and clear the marks of the posts that they quoted."""
        for number, day, part in self._by_day(stories, "last_seen"):
            found, unmarked = np.isin(day.stories["story"], part["story"]), day.stories.copy()
            unmarked["marks"][found] = 0
            headlines = [headline if goes else old for old, goes in zip(day.headlines, found, strict=True)]
            self.put(number, day.with_stories(unmarked, headlines, day.aliases))

    def drop(self, goes: Callable[[ArchivedDay], NDArray[np.bool_]]) -> None:
        """Forget some of each day's ended stories."""
        for number, day in list(self.days.items()):
            if len(day.stories) and (gone := goes(day)).any():
                self.put(number, day.without(day.stories["story"][gone]))

    def put(self, number: int, day: ArchivedDay) -> None:
        self.days[number] = day
        self.touched.add(number)

    def forget(self, before: float) -> None:
        for number in [number for number in self.days if (number + 1) * DAY <= before]:
            del self.days[number]
            self.touched.add(number)

    def _by_day(self, table: Structs, time: str) -> Iterator[tuple[int, ArchivedDay, Structs]]:
        table = table[table[time].argsort(kind="stable")]
        numbers, starts = np.unique(table[time] // DAY, return_index=True)
        for number, part in zip(numbers.tolist(), np.split(table, starts[1:]), strict=False):
            yield number, self.days.get(number, _EMPTY), part


def _from_format_2(cells: bytes, stories: bytes) -> tuple[Structs, Structs]:
    """Read a day of format 2. It had no tones, so all are set to unknown."""
    tables = []
    for stored, dtype, width in ((cells, CELL, 3), (stories, ENDED, 5)):
        old = _read_table(stored, np.dtype(dtype.descr[:width]))
        tables.append(table := np.zeros(len(old), dtype))
        table[list(old.dtype.names or ())] = old
    tables[0]["tone"], tables[1]["tally"][:, MESSAGES, UNKNOWN] = UNKNOWN, tables[1]["size"]
    return tables[0], tables[1]


def _joined(tables: list[Structs], dtype: np.dtype) -> Structs:
    return np.frombuffer(b"".join(map(np.ndarray.tobytes, tables)), dtype)


def _stored_table(table: Structs) -> bytes:
    """Store the first byte of every row, then the second, and so on. That compresses to half the size."""
    return zstandard.compress(
        np.frombuffer(table.tobytes(), np.uint8).reshape(-1, table.itemsize).T.tobytes()
    )


def _read_table(stored: bytes, dtype: np.dtype) -> Structs:
    planes = np.frombuffer(zstandard.decompress(stored), np.uint8).reshape(dtype.itemsize, -1)
    return np.frombuffer(planes.T.tobytes(), dtype)
