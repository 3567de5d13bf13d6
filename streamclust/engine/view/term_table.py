"""A small fixed table from terms to numbers, which compiled code can read."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner

ABSENT = -1

TermTable = NDArray[np.int64]  # a hash table, with a term's key and its number in each slot


def term_table(pairs: Iterable[tuple[int, int]]) -> TermTable:
    """Of terms' keys and their numbers. A key that comes twice gets the later number."""
    numbers = dict(pairs)
    table = np.full((4 << len(numbers).bit_length(), 2), ABSENT, np.int64)  # so sparse that few keys collide
    for key, number in numbers.items():
        table[_slot(key, table)] = key, number
    return table


@inner
def look_up(key: int, table: TermTable) -> int:
    """The term's number, or `ABSENT`."""
    return int(table[_slot(key, table), 1])


@inner
def _slot(key: int, table: TermTable) -> int:
    slot = key & (len(table) - 1)
    while table[slot, 1] != ABSENT and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot
