"""What a story's texts have in common."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled
from streamclust.engine.facts.window import UNIT, Window
from streamclust.growing import Structs
from streamclust.numbering import renumber
from streamclust.text.vocabulary import EVERYDAY_RARITY

SAMPLE = 64  # texts that stand for a large story
WEIGHT, SHARE, TELLING, SAY = range(4)
_ONE = np.ones(1, np.int64)


class TermProfile(NamedTuple):
    """The terms of a sample of a story's texts.

    Attributes:
        members: The story's rows in the window, oldest first.
        texts: A sample of those that are no copies, the most central first.
        lines: For each of the window's terms, its line of `uses`. Line 0, all zeros, is for those it lacks.
        uses: A term's mean `WEIGHT` in the sample; the `SHARE` of the sample that has it; and how `TELLING`
            it is: its rarity above everyday words, or 0 if other stories use it a lot. `SAY` counts the
            texts that have it, a much-copied one as a few.
    """

    members: NDArray[np.int64]
    texts: NDArray[np.int64]
    lines: NDArray[np.int32]
    uses: NDArray[np.float64]

    def copies(self, window: Window, row: int) -> NDArray[np.int64]:
        """The members that have this one's text."""
        originals = window.rows.all["original"]
        return self.members[originals[self.members] == originals[row]]


def profile_terms(window: Window, members: NDArray[np.int64]) -> TermProfile:
    rows, growth = window.rows.all, len(window) / max(window.weighed, 1)
    if len(members) == 1:
        texts, copies, distinct = members, _ONE, 1
    else:
        members = oldest_first(window, members)
        texts, copies, distinct = _sample(rows["original"][members], members, len(window))
    arrays = (rows, window.entries.all, window.terms.all)
    lines, uses, distances = _profile(*arrays, texts, copies, distinct, growth, window.texts)
    return TermProfile(members, texts[distances.argsort(kind="stable")], lines, uses)


def oldest_first(window: Window, members: NDArray[np.int64]) -> NDArray[np.int64]:
    return members[window.rows.all["time"][members].argsort(kind="stable")]


def _sample(
    originals: NDArray[np.int32], members: NDArray[np.int64], bound: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], int]:
    """A sample of the story's texts, in which the most copied come first.

    Return a row for each, its number of copies, and the number of texts in the whole story.
    """
    # With labels from elsewhere, a copy's original may be in another story.
    numbers, firsts = renumber(originals, bound)
    copies = np.bincount(numbers)
    if len(firsts) > SAMPLE:
        chosen = np.argpartition(firsts * np.int64(2654435761) % 2**32 - (copies << 32), SAMPLE)[:SAMPLE]
        chosen.sort()
        return members[firsts[chosen]], copies[chosen], len(firsts)
    return members[firsts], copies, len(firsts)


@compiled
def _profile(
    rows: Structs,
    entries: Structs,
    terms: Structs,
    texts: NDArray[np.int64],
    copies: NDArray[np.int64],
    distinct: int,
    growth: float,
    counted: int,
) -> tuple[NDArray[np.int32], NDArray[np.float64], NDArray[np.float64]]:
    """`lines`, `uses`, and each text's distance from the story's centre.

    Terms were last counted over `counted` texts, and the window has since grown by the factor `growth`.
    """
    room = 1
    for text in texts:
        room += rows[text].stop - rows[text].start
    lines, found = np.zeros(len(terms) + 1, np.int32), np.zeros(room, np.int32)
    uses, count, total = np.zeros((room, 4)), 1, 0.0
    for number, text in enumerate(texts):
        # A much-copied text counts a little more for the headline. It does not for deciding which messages
        # are strays.
        say = 1 + np.log(copies[number]) / 2
        total += say
        for at in range(rows[text].start, rows[text].stop):
            term = entries[at].term
            if not lines[term]:
                lines[term], found[count] = count, term
                count += 1
            uses[lines[term], WEIGHT] += entries[at].weight * say
            uses[lines[term], SHARE] += 1
            uses[lines[term], SAY] += say
    for line in range(1, count):
        uses[line, WEIGHT] /= UNIT * total
        uses[line, SHARE] /= len(texts)
        elsewhere = growth * terms[found[line]].texts - uses[line, SHARE] * distinct
        if elsewhere <= 5 + 0.08 * max(growth * counted - distinct, 0):
            uses[line, TELLING] = max(terms[found[line]].rarity - np.float32(EVERYDAY_RARITY), 0)
    distances = np.zeros(len(texts))
    for number, text in enumerate(texts):
        for at in range(rows[text].start, rows[text].stop):
            distances[number] -= entries[at].weight * uses[lines[entries[at].term], WEIGHT]
    return lines, uses[:count], distances
