"""Messages as bags of terms, and the sample of them that categories are learnt from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from streamclust.engine.facts.rows import MIX, REMOVED
from streamclust.engine.facts.window import Window
from streamclust.numbering import firsts_of, renumber

SAMPLE = 12_000  # messages, at most

Floats = NDArray[np.float32]

# The matrices here are small. BLAS's threads would spend longer waiting for each other than working,
# and on a busy machine many times longer.
on_one_thread = threadpool_limits.wrap(limits=1, user_api="blas")


class Terms(NamedTuple):
    keys: NDArray[np.int64]
    rarities: Floats
    groups: NDArray[np.int32]

    def where(self, chosen: NDArray[np.bool_]) -> "Terms":
        return Terms(self.keys[chosen], self.rarities[chosen], self.groups[chosen])


class Bags(NamedTuple):
    """`matrix` has a row for each message, with a 1 for each of its `terms`, in the order of its text."""

    matrix: csr_array
    terms: Terms


def bags_of(window: Window, rows: NDArray[np.int64]) -> Bags:
    """It uses none of the window's term weights or term numbers, which depend on the window's past."""
    starts = window.rows.all["start"][rows]
    lengths = window.rows.all["stop"][rows] - starts
    offsets = np.append(0, lengths.cumsum()).astype(np.int32)
    entries = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1], dtype=np.int32)
    used = window.entries.all["term"][entries]
    columns, firsts = renumber(used, len(window.terms))
    terms = window.terms.all.take(used[firsts])
    matrix = csr_array((np.ones(len(used), np.float32), columns, offsets), shape=(len(rows), len(firsts)))
    return Bags(matrix, Terms(window.vocabulary.keys[used[firsts]], terms["rarity"], terms["group"]))


def sample_rows(window: Window) -> NDArray[np.int64]:
    """The rows of some distinct texts, which stay the same until the window has grown by about a tenth.

    Each is chosen by its own serial, so the next sample, or one after an erasure, is much like this one.
    """
    rows = np.flatnonzero(window.rows.all["story"] != REMOVED)
    if not len(rows):
        return rows
    serials, step = window.rows.all["serial"][rows], 1 << max(len(rows).bit_length() - 4, 0)
    settled = serials.searchsorted((serials[-1] + 1) // step * step)
    rows, lots = rows[:settled], serials[:settled] * MIX
    if len(rows) > SAMPLE:
        rows = rows[lots < np.partition(lots, SAMPLE)[SAMPLE]]
    return rows[firsts_of(window.shapes.all["wording"][rows])]
