"""Sentences that the stream repeats word for word in different stories: footers, disclaimers and advice."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.facts.window import Window
from streamclust.growing import Struct, Structs

# A sentence must be in this many other stories. One would not do, as it could be part of the same event.
_STORIES = 2
REACH = 12_000  # entries searched on each side of the post: some hundreds of messages
# The search in each direction gives up after this many other sentences with the same rarest word.
_MOST_MISSES = 12


def is_boilerplate(window: Window, row: int, terms: NDArray[np.int32], seen: int) -> bool:
    """Whether the sentence with these terms, from this row, also stands in other stories nearby.

    Only the first `seen` rows are searched.
    """
    return _is_repeated(window.rows.room[:seen], window.entries.room, window.terms.room, row, terms)


@compiled
def _is_repeated(rows: Structs, entries: Structs, terms: Structs, row: int, words: NDArray[np.int32]) -> bool:
    rarest, fewest = -1, np.inf  # the word that fewest texts have, and of equals the rarest in the language
    for word in words:
        if word >= 0 and terms[word].texts - terms[word].rarity / 20 < fewest:
            rarest, fewest = word, terms[word].texts - terms[word].rarity / 20
    stories, found = np.full(_STORIES + 1, rows[row].story), 0
    for step in (-1, 1):
        other, misses, start = row, 0, rows[row].start
        stop = min(max(start + step * REACH, -1), rows[-1].stop)
        for at in range(start if step > 0 else start - 1, stop, step):
            if entries[at].term != rarest:
                continue
            while not rows[other].start <= at < rows[other].stop:
                other += step
            if rows[other].story < 0 or rows[other].story in stories:
                continue
            if _has_all(rows[other], entries, words, at):
                found += 1
                stories[found] = rows[other].story
                if found == _STORIES:
                    return True
            elif (misses := misses + 1) == _MOST_MISSES:
                break
    return False


@inner
def _has_all(row: Struct, entries: Structs, words: NDArray[np.int32], near: int) -> bool:
    """Whether the row has all these words, and most of them close together.

    Not all need be close, because a row lists a word only at its first use.
    """
    missing = far = 0
    for word in words:
        place = -1
        for at in range(row.start, row.stop):
            place = at if entries[at].term == word else place
        missing += place < 0 <= word
        far += place >= 0 and abs(place - near) >= len(words)
    return bool(not missing and 3 * far <= len(words))
