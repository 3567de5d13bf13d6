"""A hash table that numbers 64-bit keys 0, 1, 2… in the order it first sees them."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner, prefetch

_AHEAD = 16  # keys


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
def _mixed(key: int) -> np.uint64:
    """Unsigned, so that Numba need not check for an index that counts from the end."""
    return np.uint64((key ^ (key >> 32)) * -7046029254386353131)


@inner
def _home(key: int, slots: NDArray[np.int32]) -> np.uint64:
    return (_mixed(key) >> np.uint64(32)) & np.uint64(len(slots) - 1)


@inner
def _tag(key: int, slots: NDArray[np.int32]) -> int:
    """More of the hash, for the bits of a slot that no number needs. It spares most looks at other keys."""
    return np.int64(_mixed(key) >> np.uint64(33)) & -len(slots)  # type: ignore[return-value]


@inner
def _search(key: int, known: NDArray[np.int64], slots: NDArray[np.int32]) -> tuple[np.uint64, int]:
    """Its slot and its number, or a free slot and -1."""
    slot, tag = _home(key, slots), _tag(key, slots)
    while slots[slot] >= 0:
        number = slots[slot] ^ tag
        if number < len(known) and known[np.uint32(number)] == key:
            return slot, number
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot, -1


@inner
def _expect(keys: NDArray[np.int64], at: int, slots: NDArray[np.int32]) -> None:
    """Start to load the slot of a key that is some way ahead."""
    prefetch(slots, _home(keys[np.uint64(min(at + _AHEAD, len(keys) - 1))], slots))


@compiled
def _find(keys: NDArray[np.int64], known: NDArray[np.int64], slots: NDArray[np.int32]) -> NDArray[np.int32]:
    numbers = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        _expect(keys, i, slots)
        numbers[i] = _search(keys[i], known, slots)[1]
    return numbers


@compiled
def _doubled(known: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    keys, slots = np.empty(2 * len(known), np.int64), np.full(4 * len(known), -1, np.int32)
    for number, key in enumerate(known):
        keys[number] = key
        slots[_search(key, keys, slots)[0]] = number | _tag(key, slots)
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
        _expect(keys, np.int64(at), slots)  # type: ignore[arg-type]
        slot, number = _search(keys[at], known, slots)
        if number < 0:
            if count == len(known):
                return np.int64(at), count  # type: ignore[return-value]
            number, count = count, count + 1
            slots[slot], known[number], firsts[number - start] = number | _tag(keys[at], slots), keys[at], at
        numbers[at] = number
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
