"""A hash table from (story, term) to the term's weight in the story's sum. A weight of 0 is a free cell."""

import numpy as np

from streamclust.compiled import inner, prefetch
from streamclust.growing import Structs

CELL = np.dtype([("key", "i8"), ("weight", "i4")])  # the story is in the key's high half


def room_in(cells: Structs) -> int:
    """The pairs that it can hold."""
    return len(cells) * 4 // 5


def with_room(cells: Structs, pairs: int) -> Structs:
    """The same table, enlarged if need be to hold this many."""
    if pairs < room_in(cells):
        return cells
    # Copying costs more than a small table's spare room does.
    larger = np.zeros(max(2 << (pairs * 5 // 8 + 1).bit_length(), min(4 * len(cells), 2**19)), CELL)
    _copy(cells, larger)
    return larger


@inner
def _copy(cells: Structs, larger: Structs) -> None:
    for at in range(len(cells)):
        if cells[at].weight:
            larger[_find(larger, cells[at].key)] = cells[at]


@inner
def _home(cells: Structs, key: int) -> np.uint64:
    """Unsigned, so that Numba checks for no wrapping. Keys keep their order when the table grows."""
    return (np.uint64(key * -7046029254386353131) >> np.uint64(32)) * np.uint64(len(cells)) >> np.uint64(32)


@inner
def _next(cells: Structs, at: np.uint64) -> np.uint64:
    return (at + np.uint64(1)) & np.uint64(len(cells) - 1)


@inner
def _find(cells: Structs, key: int) -> np.uint64:
    at = _home(cells, key)
    # This is "not free and not this key" as one test. The processor predicts it well, and would not predict
    # two.
    while min(np.uint64(cells[at].weight), np.uint64(cells[at].key ^ key)):
        at = _next(cells, at)
    return at


@inner
def expect(cells: Structs, story: int, term: int) -> None:
    prefetch(cells, _home(cells, story << 32 | term))


@inner
def weight_in(cells: Structs, story: int, term: int) -> int:
    return int(cells[_find(cells, story << 32 | term)].weight)


@inner
def add_weight(cells: Structs, story: int, term: int, weight: int) -> int:
    """Return the weight that was there before."""
    at = _find(cells, story << 32 | term)
    before = cells[at].weight
    cells[at].key, cells[at].weight = story << 32 | term, before + weight
    if not cells[at].weight:
        _close_gap(cells, at)
    return int(before)


@inner
def _close_gap(cells: Structs, gap: np.uint64) -> None:
    """Move back the cells that a search could reach only by passing this one."""
    mask, at = np.uint64(len(cells) - 1), _next(cells, gap)
    while cells[at].weight:
        if (at - _home(cells, cells[at].key)) & mask >= (at - gap) & mask:
            cells[gap] = cells[at]
            cells[at].weight = 0
            gap = at
        at = _next(cells, at)
