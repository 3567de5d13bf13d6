"""A hash table from (story, term) to the term's weight in the story's sum. A weight of 0 is a free cell."""

import numpy as np

from streamclust.compiled import inner, prefetch
from streamclust.growing import Structs

CELL = np.dtype([("story", "i4"), ("term", "i4"), ("weight", "i4")])


def with_room(cells: Structs, entries: int) -> Structs:
    """The same table, enlarged if need be to hold this many pairs."""
    size = 1 << (entries + entries // 4).bit_length()
    if size <= len(cells):
        return cells
    # Copying costs more than a small table's spare room does.
    larger = np.zeros(max(size, min(4 * len(cells), 2**19)), CELL)
    _copy(cells, larger)
    return larger


@inner
def _copy(cells: Structs, larger: Structs) -> None:
    for at in range(len(cells)):
        if cells[at].weight:
            add_weight(larger, cells[at].story, cells[at].term, cells[at].weight)


@inner
def _home(cells: Structs, story: int, term: int) -> int:
    mixed = (story << 32 | term) * -7046029254386353131
    return (((mixed >> 32) & 0xFFFFFFFF) * len(cells)) >> 32


@inner
def _find(cells: Structs, story: int, term: int) -> int:
    at = _home(cells, story, term)
    # A product is one test, which seldom passes. Three tests would each be a toss-up for the processor.
    while cells[at].weight * (cells[at].story ^ story | cells[at].term ^ term):
        at = (at + 1) & (len(cells) - 1)
    return at


@inner
def expect(cells: Structs, story: int, term: int) -> None:
    prefetch(cells, _home(cells, story, term))


@inner
def weight_in(cells: Structs, story: int, term: int) -> int:
    return int(cells[_find(cells, story, term)].weight)


@inner
def add_weight(cells: Structs, story: int, term: int, weight: int) -> int:
    """Return the weight that was there before."""
    at = _find(cells, story, term)
    before = cells[at].weight
    cells[at].story, cells[at].term, cells[at].weight = story, term, before + weight
    if not cells[at].weight:
        _close_gap(cells, at)
    return int(before)


@inner
def _close_gap(cells: Structs, gap: int) -> None:
    """Move back the cells that a search could reach only by passing this one."""
    mask = len(cells) - 1
    at = (gap + 1) & mask
    while cells[at].weight:
        if (at - _home(cells, cells[at].story, cells[at].term)) & mask >= (at - gap) & mask:
            cells[gap] = cells[at]
            cells[at].weight = 0
            gap = at
        at = (at + 1) & mask
