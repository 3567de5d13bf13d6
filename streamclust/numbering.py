"""A hash table that numbers 64-bit keys 0, 1, 2… in the order it first sees them."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner, prefetch

_AHEAD = 12  # keys


class Numbering:
    def __init__(self, expected: int = 0) -> None:
        room = 8 << (expected >> 3).bit_length()
        self._keys = np.empty(room, np.int64)
        self._slots = np.full(2 * room, -1, np.int32)
        self._count = 0

    @classmethod
    def of(cls, keys: NDArray[np.int64]) -> "Numbering":
        numbering = cls(len(keys))
        numbering.add(keys)
        return numbering

    def __len__(self) -> int:
        return self._count

    @property
    def keys(self) -> NDArray[np.int64]:
        return self._keys[: self._count]

    def add(self, keys: NDArray[np.int64]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Return each key's number, and the positions in `keys` at which a new one first stands."""
        numbers, firsts, self._keys, self._slots = _add(_plain(keys), self._keys, self._slots, self._count)
        self._count += len(firsts)
        return numbers, firsts

    def find(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """Return each key's number, or -1."""
        return _find(_plain(keys), self._keys, self._slots)


def firsts_of(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """The positions at which each key first stands."""
    return Numbering(len(keys)).add(keys)[1]


def _plain(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """Numba would compile anew for a column of a table, or for an array that cannot be written to."""
    return keys if keys.flags.carray else keys.copy()


@inner
def _home(key: int, slots: NDArray[np.int32]) -> int:
    # Unsigned, so that Numba need not check for an index that counts from the end.
    return np.uint64(((key ^ (key >> 32)) * -7046029254386353131) >> 32) & np.uint64(len(slots) - 1)  # type: ignore[return-value]


@inner
def _slot(key: int, known: NDArray[np.int64], slots: NDArray[np.int32]) -> int:
    slot = _home(key, slots)
    while slots[slot] >= 0 and known[np.uint32(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)  # type: ignore[assignment]
    return slot


@inner
def _expect(keys: NDArray[np.int64], at: int, known: NDArray[np.int64], slots: NDArray[np.int32]) -> None:
    """Start to load the slot of a key that is some way ahead, and what the slot of a nearer one leads to."""
    if at + 2 * _AHEAD < len(keys):
        prefetch(slots, _home(keys[np.uint64(at + 2 * _AHEAD)], slots))
        prefetch(known, slots[_home(keys[np.uint64(at + _AHEAD)], slots)])


@compiled
def _find(keys: NDArray[np.int64], known: NDArray[np.int64], slots: NDArray[np.int32]) -> NDArray[np.int32]:
    numbers = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        _expect(keys, i, known, slots)
        numbers[i] = slots[_slot(keys[i], known, slots)]
    return numbers


@compiled
def _doubled(known: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    keys, slots = np.empty(2 * len(known), np.int64), np.full(4 * len(known), -1, np.int32)
    for number in range(len(known)):
        keys[number] = known[number]
        slots[_slot(known[number], keys, slots)] = number
    return keys, slots


@compiled
def _add(
    keys: NDArray[np.int64], known: NDArray[np.int64], slots: NDArray[np.int32], count: int
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64], NDArray[np.int32]]:
    numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
    done, start = 0, count
    while done < len(keys):
        if count == len(known):
            known, slots = _doubled(known)
        done, count = _fill(keys, known, slots, numbers, firsts, done, count, start)
    return numbers, firsts[: count - start], known, slots


@inner
def _fill(
    keys: NDArray[np.int64],
    known: NDArray[np.int64],
    slots: NDArray[np.int32],
    numbers: NDArray[np.int32],
    firsts: NDArray[np.int64],
    done: int,
    count: int,
    start: int,
) -> tuple[int, int]:
    """Until the table is full."""
    for at in range(np.uint64(done), np.uint64(len(keys))):
        _expect(keys, np.int64(at), known, slots)  # type: ignore[arg-type]
        slot = _slot(keys[at], known, slots)
        if slots[slot] < 0:
            if count == len(known):
                return np.int64(at), count  # type: ignore[return-value]
            slots[slot], known[count], firsts[count - start] = count, keys[at], at
            count += 1
        numbers[at] = slots[slot]
    return len(keys), count


@compiled
def renumber(keys: NDArray[np.int32], bound: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """What `Numbering.add` gives, sooner, for keys from 0 up to `bound`."""
    known, firsts = np.full(bound, -1, np.int32), np.empty(min(bound, len(keys)), np.int32)
    numbers, count = np.empty(len(keys), np.int32), 0
    for at, key in enumerate(keys):
        if known[key] < 0:
            known[key], firsts[count] = count, at
            count += 1
        numbers[at] = known[key]
    return numbers, firsts[:count]
