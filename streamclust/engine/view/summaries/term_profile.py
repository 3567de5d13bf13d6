"""What a story's texts have in common."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.facts.window import UNIT, Window
from streamclust.engine.view.order import oldest_first, sorted_by
from streamclust.growing import Structs
from streamclust.text.vocabulary import EVERYDAY_RARITY

SAMPLE = 64  # texts that stand for a large story
WEIGHT, SHARE, TELLING, SAY = range(4)
_SCATTER = 2654435761  # an odd number, which puts neighbours far apart


class TermProfile(NamedTuple):
    """The terms of a sample of a story's texts.

    Attributes:
        members: The story's rows in the window, oldest first.
        texts: A sample of those that are no copies, the most central first.
        lines: A hash table from a term to its line of `uses`, which `line_of` reads.
        uses: A term's mean `WEIGHT` in the sample; the `SHARE` of the sample that has it; and how `TELLING`
            it is: its rarity above everyday words, or 0 if other stories use it a lot. `SAY` counts the
            texts that have it, a much-copied one as a few. Line 0, all zeros, is for the terms that it lacks.
        seen: How many of the window's rows may have a say in its headline.
    """

    members: NDArray[np.int64]
    texts: NDArray[np.int64]
    lines: NDArray[np.int32]
    uses: NDArray[np.float64]
    seen: int

    def copies(self, window: Window, row: int) -> NDArray[np.int64]:
        """The members that have this one's text."""
        originals = window.rows.all["original"]
        return self.members[originals[self.members] == originals[row]]

    def terms_of(self, window: Window, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """The window's term for each key, or -1 if none of the `seen` rows has it."""
        terms = window.vocabulary.find(keys)
        if self.seen < len(window):
            _forget_later(terms, window.entries.room, window.rows.room["start"].item(self.seen))
        return terms


def profile_terms(window: Window, members: NDArray[np.int64], seen: int | None = None) -> TermProfile:
    seen, arrays = seen or len(window), (window.rows.room, window.entries.room, window.terms.room)
    return TermProfile(*_profile(*arrays, members, seen / max(window.weighed, 1), window.texts), seen)


@inner
def _forget_later(terms: NDArray[np.int32], entries: Structs, stop: int) -> None:
    """Set to -1 the terms that no entry before `stop` has. A window numbers its terms as it meets them."""
    highest = -1
    for at in range(len(terms)):
        while highest < terms[at] and stop:
            stop -= 1
            highest = max(highest, entries[stop].term)
        if highest < terms[at]:
            terms[at] = -1


@inner
def line_of(term: int, lines: NDArray[np.int32]) -> int:
    """The term's line of `uses`."""
    return int(lines[_slot(term, lines), 1])


@inner
def _slot(number: int, table: NDArray[np.int32]) -> int:
    """A slot holds a number and what it stands for, which is 0 if the slot is free."""
    slot = np.uint64(number * _SCATTER >> 8 & len(table) - 1)
    while table[slot, 1] and table[slot, 0] != number:
        slot = np.uint64(np.int64(slot) + 1 & len(table) - 1)
    return slot  # type: ignore[return-value]


@compiled
def _table(count: int) -> NDArray[np.int32]:
    """Room for this many numbers. An array with a place for every term or row would cost more to clear."""
    size = 8
    while size < 2 * count:
        size *= 2
    return np.zeros((size, 2), np.int32)


@compiled
def _sample(rows: Structs, members: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64], int]:
    """A sample of the story's texts, for which the most copied are chosen first.

    Return a row for each, its number of copies, and the number of texts in the whole story.
    """
    # With labels from elsewhere, a copy's original may be in another story.
    numbers, count = _table(len(members)), 0
    firsts, copies = np.empty(len(members), np.int64), np.zeros(len(members), np.int64)
    for at, member in enumerate(members):
        slot = _slot(rows[member].original, numbers)
        if not numbers[slot, 1]:
            firsts[count], count = at, count + 1
            numbers[slot, 0], numbers[slot, 1] = rows[member].original, count
        copies[numbers[slot, 1] - 1] += 1
    best, taken = np.full(SAMPLE, 2**32), 0  # the lowest ranks, in order
    for text in range(count if count > SAMPLE else 0):
        rank, place = _rank(firsts[text], copies[text]), SAMPLE - 1
        if rank < best[place]:
            while place and best[place - 1] > rank:
                best[place], place = best[place - 1], place - 1
            best[place] = rank
    for text in range(count):
        if _rank(firsts[text], copies[text]) <= best[-1]:
            firsts[taken], copies[taken], taken = members[firsts[text]], copies[text], taken + 1
    return firsts[:taken], copies[:taken], count


@inner
def _rank(first: int, copies: int) -> int:
    """Lower for more copies. Texts with as many are scattered, so that a sample spans the story's time."""
    return int(first * _SCATTER % 2**32 - (copies << 32))


@compiled
def _profile(
    rows: Structs, entries: Structs, terms: Structs, members: NDArray[np.int64], growth: float, counted: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]:
    """Terms were last counted over `counted` texts, and the window has since grown by the factor `growth`."""
    members, room = oldest_first(rows, members), 1
    texts, copies, distinct = _sample(rows, members)
    for text in texts:
        room += rows[text].stop - rows[text].start
    lines, found, uses, count, total = _table(room), np.empty(room, np.int32), np.zeros((room, 4)), 1, 0.0
    for number, text in enumerate(texts):
        # A much-copied text counts a little more for the headline. It does not for deciding which messages
        # are strays.
        say = 1 + np.log(copies[number]) / 2
        total += say
        for entry in entries[rows[text].start : rows[text].stop]:
            slot = _slot(entry.term, lines)
            if not lines[slot, 1]:
                lines[slot, 0], lines[slot, 1], found[count] = entry.term, count, entry.term
                count += 1
            uses[lines[slot, 1], WEIGHT] += entry.weight * say
            uses[lines[slot, 1], SHARE] += 1
            uses[lines[slot, 1], SAY] += say
    for line in range(1, count):
        uses[line, WEIGHT] /= UNIT * total
        uses[line, SHARE] /= len(texts)
        elsewhere = growth * terms[found[line]].texts - uses[line, SHARE] * distinct
        if elsewhere <= 5 + 0.08 * max(growth * counted - distinct, 0):
            uses[line, TELLING] = max(terms[found[line]].rarity - np.float32(EVERYDAY_RARITY), 0)
    distances = np.zeros(len(texts))  # from the story's centre
    for number, text in enumerate(texts):
        for entry in entries[rows[text].start : rows[text].stop]:
            distances[number] -= entry.weight * uses[line_of(entry.term, lines), WEIGHT]
    return members, sorted_by(distances, texts), lines, uses[:count]
