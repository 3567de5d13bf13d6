"""What a story's texts have in common."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled
from streamclust.engine.facts.window import UNIT, Window
from streamclust.growing import Structs
from streamclust.numbering import renumber
from streamclust.text.analyzer import EVERYDAY_RARITY

SAMPLE = 64  # texts that stand for a large story
WEIGHT, SHARE, TELLING = range(3)


class TermProfile(NamedTuple):
    """
    Attributes:
        members: The story's rows in the window.
        texts: A sample of those that are no copies, the most central first.
        copies: The members that have the most central text.
        lines: For each of the window's terms, its line of `uses`. Line 0, all zeros, is for those it lacks.
        uses: A term's mean `WEIGHT` in the sample; the `SHARE` of the sample that has it; and how `TELLING`
            it is: its rarity above everyday words, or 0 if other stories use it a lot.
    """

    members: NDArray[np.int64]
    texts: NDArray[np.int64]
    copies: list[int]
    lines: NDArray[np.int32]
    uses: NDArray[np.float64]


def profile_terms(window: Window, members: NDArray[np.int64]) -> TermProfile:
    # One row for each text. With labels from elsewhere, a copy's original may be in another story.
    numbers, firsts = renumber(window.rows.all["original"][members], len(window))
    copies = np.bincount(numbers)
    # The most copied, then any.
    sample = np.lexsort((firsts * np.int64(2654435761) % 2**32, -copies))[:SAMPLE]
    texts, growth = members[firsts[sample]], len(window) / max(window.weighed, 1)
    arrays = (window.rows.all, window.entries.all, window.terms.all)
    lines, uses, distances = _profile(*arrays, texts, copies[sample], len(firsts), growth, window.texts)
    order = distances.argsort(kind="stable")
    return TermProfile(members, texts[order], members[numbers == sample[order[0]]].tolist(), lines, uses)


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
    """Also how far each text is from the centre. The window has this `growth` since it `counted` texts."""
    room = 1
    for text in texts:
        room += rows[text].stop - rows[text].start
    lines, found = np.zeros(len(terms) + 1, np.int32), np.zeros(room, np.int32)
    uses, count, total = np.zeros((room, 3)), 1, 0.0
    for number, text in enumerate(texts):
        # A much-copied text has a little more say in the headline, though none in which messages belong.
        say = 1 + np.log(copies[number]) / 2
        total += say
        for at in range(rows[text].start, rows[text].stop):
            term = entries[at].term
            if not lines[term]:
                lines[term], found[count] = count, term
                count += 1
            uses[lines[term], WEIGHT] += entries[at].weight * say
            uses[lines[term], SHARE] += 1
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
