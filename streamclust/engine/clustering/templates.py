"""Posts from one template, such as earthquake alerts or match results, whose names tell the events apart."""

from streamclust.compiled import inner
from streamclust.engine.clustering.index import NOBODY, Index, held_by
from streamclust.engine.facts.window import Vectors

_LOOKED_AT = 4  # of a story's newest texts
_FEWEST_WORDS = 3  # in a template, beside its names and numbers


@inner
def is_other_event(index: Index, message: int, story: int) -> bool:
    """For a text with a name that the story lacks: whether it stands where the story has one of its own."""
    other = index.stories[story].newest
    for _ in range(_LOOKED_AT):
        if other == NOBODY:
            break
        if _lacks_its_name(index, message, other, story) and _same_frame(index.vectors, message, other):
            return True
        other = index.members[other].older
    return False


@inner
def _lacks_its_name(index: Index, message: int, other: int, story: int) -> bool:
    """Whether the other text has a name that half of its story uses, and this text does not."""
    vectors, row = index.vectors, index.vectors.rows[other]
    for at in range(row.start, row.stop):
        entry = vectors.entries[at]
        if (
            entry.named
            and _place_in(vectors, message, entry.term) < 0
            and 2 * held_by(index, story, entry.term) >= index.stories[story].texts * entry.weight
        ):
            return True
    return False


@inner
def _same_frame(vectors: Vectors, a: int, b: int) -> bool:
    """Whether two texts have nearly the same words in one order, apart from their names and numbers."""
    shared, last = 0, -1
    for at in range(vectors.rows[a].start, vectors.rows[a].stop):
        place = _place_in(vectors, b, vectors.entries[at].term) if _is_plain(vectors, at) else -1
        if 0 <= place < last:
            return False
        shared, last = shared + (place >= 0), max(last, place)
    return shared >= _FEWEST_WORDS and 5 * shared >= 4 * max(
        _plain_words(vectors, a), _plain_words(vectors, b)
    )


@inner
def _is_plain(vectors: Vectors, at: int) -> bool:
    return bool(not vectors.entries[at].named and vectors.terms[vectors.entries[at].term].group > 0)


@inner
def _plain_words(vectors: Vectors, message: int) -> int:
    count = 0
    for at in range(vectors.rows[message].start, vectors.rows[message].stop):
        count += _is_plain(vectors, at)
    return count


@inner
def _place_in(vectors: Vectors, message: int, term: int) -> int:
    for at in range(vectors.rows[message].start, vectors.rows[message].stop):
        if vectors.entries[at].term == term:
            return at
    return -1
