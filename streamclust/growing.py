"""An array that is appended to."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Structs = NDArray[Any]  # an array with named fields; compiled code reads them as attributes
Struct = Any

CACHE_LINE = 64  # bytes
_MOVED_AT_ONCE = 16_384  # rows


def aligned_zeros(count: int, dtype: DTypeLike) -> Structs:
    """They begin with a cache line, so that a row lies in as few lines as it can."""
    size = count * np.dtype(dtype).itemsize
    room = np.zeros(size + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:size].view(dtype)


class Growing:
    """Keeps spare rows, all zero, so that appending costs a constant time for each row."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.room: Structs = np.zeros(4, dtype)
        self.count = 0

    @classmethod
    def of(cls, rows: Structs) -> "Growing":
        growing = cls(rows.dtype)
        growing.extend(rows)
        return growing

    def __len__(self) -> int:
        return self.count

    @property
    def all(self) -> Structs:
        return self.room[: self.count]

    def reserve(self, more: int) -> None:
        if self.count + more > len(self.room):
            room = aligned_zeros(max(self.count + more, 2 * len(self.room)), self.room.dtype)
            room.view(np.uint8)[: self.all.nbytes] = self.all.view(np.uint8)
            self.room = room

    def grow(self, more: int) -> Structs:
        """Append zeroed rows and return them to be filled."""
        self.reserve(more)
        self.count += more
        return self.room[self.count - more : self.count]

    def fit(self, count: int) -> None:
        """Have at least this many rows, and count the spare ones in."""
        self.reserve(count - self.count)
        self.count = len(self.room)

    def extend(self, rows: Structs) -> None:
        # As bytes, since NumPy copies named fields one by one.
        self.grow(len(rows)).view(np.uint8)[:] = np.ascontiguousarray(rows).view(np.uint8)

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Close up the rows that are `kept`, in place: new memory would cost more than moving them does."""
        rows, self.count = self.all, 0
        for start in range(0, len(rows), _MOVED_AT_ONCE):
            some = slice(start, min(start + _MOVED_AT_ONCE, len(rows)))
            self.extend(rows[some].take(np.flatnonzero(kept[some])))
        rows[self.count :].view(np.uint8)[:] = 0
