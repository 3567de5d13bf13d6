"""Finding reposts, so that a text shapes its story once however often it is posted.

One changed word can turn "will close" into "will not close", so a copy changes none. It may differ in links,
handles, punctuation and closing hashtags, or be cut short.
"""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.engine.facts.rows import UNLINKED
from streamclust.engine.facts.window import Vectors, Window
from streamclust.growing import Growing
from streamclust.numbering import Numbering
from streamclust.text.vocabulary import UNKNOWN_RARITY

_LEAST_KEPT = 0.6  # of its original's terms, in a copy that is cut short


class CopyFinder:
    """Links each copy to the latest original with its wording or, if it is cut short, its opening."""

    def __init__(self) -> None:
        self._hashes = Numbering()
        self._holders = Growing(np.int32)  # for each hash, one more than the original that has it

    def link(self, window: Window, start: int = 0) -> None:
        """Take in the rows from `start` on, and set `original` in those where it is `UNLINKED`."""
        shapes = window.shapes.all[start:]
        numbers, firsts = self._hashes.add(np.concatenate([shapes["wording"], ~shapes["opening"]]))
        self._holders.grow(len(firsts))
        _link(window.vectors, start, numbers.reshape(2, -1), self._holders.room)


@inner
def _link(vectors: Vectors, start: int, numbers: NDArray[np.int32], holders: NDArray[np.int32]) -> None:
    for message in range(start, len(vectors.rows)):
        row = vectors.rows[message]
        wording, opening = numbers[0, message - start], numbers[1, message - start]
        if row.original == UNLINKED:
            if holders[wording]:
                row.original = holders[wording] - 1
            elif vectors.shapes[message].cut and _begins(vectors, message, holders[opening] - 1):
                row.original = holders[opening] - 1
            else:
                row.original = message
        # A stored link may come from a release whose copies could differ by a word.
        if row.original == message or vectors.shapes[message].cut:
            holders[wording] = row.original + 1
        if row.original == message:
            holders[opening] = message + 1


@inner
def _begins(vectors: Vectors, later: int, earlier: int) -> bool:
    """Whether the later text is the start of the earlier. Its last word may be only half of one."""
    if earlier < 0 or vectors.rows[later].start == vectors.rows[later].stop:
        return False
    copy, original = vectors.rows[later], vectors.rows[earlier]
    count, whole = copy.stop - copy.start, original.stop - original.start
    same = _LEAST_KEPT * whole <= count <= whole + 1
    last = vectors.entries[copy.stop - 1]
    # If the last word is a name or a number, it must match. Otherwise the texts make different claims.
    is_claim = last.named or (
        vectors.terms[last.term].group == 0 and vectors.terms[last.term].rarity < UNKNOWN_RARITY
    )
    for at in range((count - (count > whole or not is_claim)) * same):
        same &= vectors.entries[copy.start + at].term == vectors.entries[original.start + at].term
    return same
