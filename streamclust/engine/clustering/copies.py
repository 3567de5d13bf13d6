"""Finding reposts and near-copies, so that a text shapes its story once however often it is posted."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.facts.rows import UNLINKED
from streamclust.growing import Growing, Structs
from streamclust.numbering import Numbering

_SIGNATURES = 3


class CopyFinder:
    """Offers a text the earlier ones that share all its terms, or its two lowest or two highest hashes."""

    def __init__(self) -> None:
        self._signatures = Numbering()
        self._holders = Growing(np.int32)  # for each signature, one more than the latest original that has it

    def link(self, rows: Structs, entries: Structs, keys: NDArray[np.int64], start: int) -> None:
        """Take in the rows from `start` on, and set `original` in those where it is `UNLINKED`."""
        numbers, firsts = self._signatures.add(_signatures(rows[start:], entries, keys))
        self._holders.grow(len(firsts))
        _link(rows, entries, start, numbers, self._holders.room)


@compiled
def _signatures(rows: Structs, entries: Structs, keys: NDArray[np.int64]) -> NDArray[np.int64]:
    signatures = np.empty(_SIGNATURES * len(rows), np.int64)
    for i in range(len(rows)):
        whole = 0
        lowest = low = 1 << 62
        highest = high = -(1 << 62)
        for at in range(rows[i].start, rows[i].stop):
            key = keys[entries[at].term]
            value = ((key ^ (key >> 29)) * -7046029254386353131) >> 2
            whole += value
            lowest, low = min(lowest, value), min(low, max(lowest, value))
            highest, high = max(highest, value), max(high, min(highest, value))
        at = _SIGNATURES * i
        signatures[at], signatures[at + 1], signatures[at + 2] = whole, 3 * lowest + low, 5 * highest + high
    return signatures


@inner
def _link(
    rows: Structs, entries: Structs, start: int, numbers: NDArray[np.int32], holders: NDArray[np.int32]
) -> None:
    for message in range(start, len(rows)):
        first = _SIGNATURES * (message - start)
        is_new = rows[message].original == UNLINKED
        original = message if is_new else rows[message].original
        for at in range(first, first + _SIGNATURES * is_new):
            earlier = holders[numbers[at]] - 1
            if earlier >= 0 and _is_copy(rows, entries, message, earlier):
                original = earlier
                break
        rows[message].original = original
        for at in range(first, first + (_SIGNATURES if original == message else 1)):
            holders[numbers[at]] = original + 1


@inner
def _is_copy(rows: Structs, entries: Structs, later: int, earlier: int) -> bool:
    """A copy may be cut short, as reposts are, but adds next to nothing."""
    copy, original = rows[later], rows[earlier]
    shared = 0
    for i in range(copy.start, copy.stop):
        for j in range(original.start, original.stop):
            shared += entries[i].term == entries[j].term
    return bool(
        shared >= 0.9 * (copy.stop - copy.start) and shared >= 0.75 * (original.stop - original.start)
    )
