"""Posts from one template, such as earthquake alerts or match results, whose names tell the events apart."""

import numpy as np

from streamclust.compiled import inner
from streamclust.engine.clustering.index import NOBODY, Index, held_by
from streamclust.engine.facts.window import Vectors, entries_of
from streamclust.growing import Struct

_LOOKED_AT = 4  # of a story's newest texts
_FEWEST_WORDS = 2  # in a template, beside its names and numbers


@inner
def is_other_event(index: Index, message: int, story: int) -> bool:
    """Whether a text is one of the story's own posts with a name changed, and so is about another event."""
    vectors, other = index.vectors, index.stories[story].newest
    words = sketch = 0
    for entry in entries_of(vectors, message):
        words += is_plain(vectors, entry)
        sketch |= is_plain(vectors, entry) << (entry.term & 63)
    for _ in range(_LOOKED_AT):
        if other == NOBODY:
            break
        at_most = 0  # an upper bound on the words in common, which ends most comparisons
        for entry in entries_of(vectors, other):
            at_most += sketch >> (entry.term & 63) & 1
        if (
            _is_enough(at_most, words)
            and _lacks_its_name(index, message, other, story)
            and _same_frame(vectors, message, other)
        ):
            return True
        other = index.members[other].older
    return False


@inner
def _lacks_its_name(index: Index, message: int, other: int, story: int) -> bool:
    """Whether the other text has a name that half of its story uses, and this text does not."""
    for entry in entries_of(index.vectors, other):
        if (
            entry.named
            and _place_in(index.vectors, message, entry.term) < 0
            and 2 * held_by(index, story, entry.term) >= index.stories[story].texts * entry.weight
        ):
            return True
    return False


@inner
def _same_frame(vectors: Vectors, a: int, b: int) -> bool:
    """Whether two texts have nearly the same words in one order, apart from their names and numbers."""
    shared, last = 0, -1
    for entry in entries_of(vectors, a):
        place = _place_in(vectors, b, entry.term) if is_plain(vectors, entry) else -1
        if 0 <= place < last:
            return False
        shared, last = shared + (place >= 0), max(last, place)
    return _is_enough(shared, max(_plain_words(vectors, a), _plain_words(vectors, b)))


@inner
def _is_enough(shared: int, words: int) -> bool:
    return shared >= _FEWEST_WORDS and 5 * shared >= 4 * words


@inner
def is_plain(vectors: Vectors, entry: Struct) -> bool:
    """It is neither a name nor a number."""
    return bool(~entry.named & (vectors.terms[np.uint32(entry.term)].group > 0))


@inner
def _plain_words(vectors: Vectors, message: int) -> int:
    count = 0
    for entry in entries_of(vectors, message):
        count += is_plain(vectors, entry)
    return count


@inner
def _place_in(vectors: Vectors, message: int, term: int) -> int:
    for place, entry in enumerate(entries_of(vectors, message)):
        if entry.term == term:
            return place
    return -1
