"""The stories as sums of their messages' vectors, and the inverted index that leads to them.

All of it follows from the window and each message's story, so it is never stored, only rebuilt.
A story is known here by its slot; slots are in the order of ids, and are closed up at a rebuild.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner, prefetch
from streamclust.config import DAY
from streamclust.engine.clustering.sums import add_weight, expect, weight_in
from streamclust.engine.facts.window import Vectors, entries_of
from streamclust.growing import CACHE_LINE, Struct, Structs
from streamclust.text.classes import DIMENSIONS

RECENT = 7  # messages remembered for each term; it bounds the cost of a search, however many stories live
TICK = 1800  # seconds; coarse enough for sums of squared times to fit 64 bits
TICKS_A_DAY = DAY / TICK
NOBODY = -1

# All but `meaning` fits one cache line.
STORY = np.dtype(
    [
        ("id", "i8"),
        ("expired", "i8"),  # messages no longer kept
        ("square", "i8"),  # the squared length of its sum
        ("ticks", "i8"),  # the sum of its texts' times
        ("square_ticks", "i8"),
        ("size", "i4"),  # messages kept, copies included
        ("texts", "i4"),  # messages that are not copies; only these are in its sums
        ("timed", "i4"),  # those of them that have a time
        ("not_latin", "i4"),  # and those in another alphabet
        ("newest", "i4"),
        ("locked", "i4"),  # an analyst has edited it, so upkeep may add to it but take nothing away
        ("meaning", "i4", DIMENSIONS),  # the sum of its words' class centres
    ],
    align=True,
)
# `story` is NOBODY for a copy, and for a text that is being assigned. `size` counts a text with its copies.
MEMBER = np.dtype([("story", "i4"), ("older", "i4"), ("size", "i4")])
POSTINGS = np.dtype([("count", "i4"), ("messages", "i4", RECENT)])


class Index(NamedTuple):
    """The index as compiled code reads it."""

    vectors: Vectors
    members: Structs
    postings: Structs
    stories: Structs
    cells: Structs
    posted: NDArray[np.int64]  # one number: how many texts the postings count
    duration: float  # of the stream, in seconds


@inner
def post(index: Index, message: int) -> None:
    """Make a text findable by its terms."""
    index.posted[0] += 1
    for entry in entries_of(index.vectors, message):
        postings = index.postings[np.uint32(entry.term)]
        postings.messages[np.uint32(postings.count) % np.uint32(RECENT)] = message
        postings.count += 1


@inner
def held_by(index: Index, story: int, term: int) -> int:
    """The term's weight in the story's sum."""
    return weight_in(index.cells, story, term)


@inner
def expect_in(index: Index, message: int, story: int) -> None:
    """Start to load what comparing a text with a story, or adding it, will need."""
    for entry in entries_of(index.vectors, message):
        expect(index.cells, story, entry.term)
    for axis in range(0, DIMENSIONS, CACHE_LINE // 4):
        prefetch(index.stories[story].meaning, axis)
    prefetch(index.stories, story)


@inner
def expect_terms(index: Index, message: int) -> None:
    """Start to load what a search for a text's story will need first."""
    for entry in entries_of(index.vectors, message):
        prefetch(index.postings, entry.term)
        prefetch(index.vectors.terms, entry.term)


@inner
def expect_meanings(index: Index, message: int) -> None:
    """Start to load what `outline` will need for a text."""
    for entry in entries_of(index.vectors, message):
        prefetch(index.vectors.centres[np.uint32(index.vectors.terms[np.uint32(entry.term)].group)], 0)


@inner
def time_variance(story: Struct) -> float:
    return float(max(story.square_ticks / story.timed - (story.ticks / story.timed) ** 2, 0.0))


@inner
def clear(story: Struct) -> None:
    story.size = story.square = story.ticks = story.square_ticks = story.texts = story.timed = (
        story.not_latin
    ) = 0
    for axis in range(DIMENSIONS):
        story.meaning[axis] = 0


@inner
def outline(index: Index, message: int, alone: Struct) -> None:
    """Describe one text as a story of its own."""
    rows, shapes, _, terms, centres = index.vectors
    row = rows[message]
    clear(alone)
    for entry in entries_of(index.vectors, message):
        weight, group = entry.weight, np.uint32(terms[np.uint32(entry.term)].group)
        alone.square += weight * weight
        for axis in range(DIMENSIONS):
            alone.meaning[axis] += np.int32(weight >> 4) * np.int32(centres[group, axis])
    for axis in range(DIMENSIONS):
        alone.meaning[axis] >>= 5
    alone.timed = row.time > 0
    alone.ticks = int(row.time / TICK) if alone.timed else 0
    alone.square_ticks = alone.ticks**2
    alone.texts, alone.size, alone.not_latin = 1, index.members[message].size, shapes[message].not_latin


@inner
def combine(story: Struct, other: Struct, sign: int) -> None:
    """Add one story's sums to another's, or subtract them. `square` is no plain sum, and is left alone."""
    story.texts += sign * other.texts
    story.timed += sign * other.timed
    story.not_latin += sign * other.not_latin
    story.size += sign * other.size
    story.ticks += sign * other.ticks
    story.square_ticks += sign * other.square_ticks
    for axis in range(DIMENSIONS):
        story.meaning[axis] += np.int32(sign) * other.meaning[axis]


@inner
def add_terms(index: Index, message: int, story: int, sign: int) -> None:
    growth = 0
    for entry in entries_of(index.vectors, message):
        weight = sign * entry.weight
        growth += weight * (2 * add_weight(index.cells, story, entry.term, weight) + weight)
    index.stories[story].square += growth


@inner
def join(index: Index, message: int, alone: Struct, story: int, newer: int) -> None:
    """Put a text, outlined in `alone`, into a story. `newer` is a newer text there, or NOBODY."""
    add_terms(index, message, story, 1)
    combine(index.stories[story], alone, 1)
    index.members[message].story = story
    index.members[message].older = _relink(index, story, _next_newer(index, message, story, newer), message)


@inner
def move(index: Index, message: int, alone: Struct, story: int, newer_here: int, newer_there: int) -> None:
    home = index.members[message].story
    add_terms(index, message, home, -1)
    combine(index.stories[home], alone, -1)
    _relink(index, home, _next_newer(index, message, home, newer_here), index.members[message].older)
    join(index, message, alone, story, newer_there)


@inner
def absorb(index: Index, survivor: int, story: int) -> None:
    """Move all of a story's texts, in one pass over both chains."""
    members, stories = index.members, index.stories
    message, newer = stories[story].newest, NOBODY
    while message != NOBODY:
        add_terms(index, message, story, -1)
        add_terms(index, message, survivor, 1)
        newer, older = _next_newer(index, message, survivor, newer), members[message].older
        members[message].story, members[message].older = survivor, _relink(index, survivor, newer, message)
        newer, message = message, older
    combine(stories[survivor], stories[story], 1)
    clear(stories[story])
    stories[story].newest = NOBODY


@inner
def _next_newer(index: Index, message: int, story: int, newer: int) -> int:
    """A story's texts are chained from the newest to the oldest. The search starts at `newer`."""
    at = index.stories[story].newest if newer == NOBODY else index.members[newer].older
    while at > message:
        newer, at = at, index.members[at].older
    return newer


@inner
def _relink(index: Index, story: int, newer: int, message: int) -> int:
    """Let `message` follow `newer` in the chain, and return what followed before."""
    if newer == NOBODY:
        before, index.stories[story].newest = index.stories[story].newest, message
    else:
        before, index.members[newer].older = index.members[newer].older, message
    return int(before)


@inner
def admit(index: Index, message: int) -> bool:
    """Count a new message with its original if it is a copy. True if it is none, and needs a story."""
    original = index.vectors.rows[message].original
    index.members[message].story = NOBODY
    index.members[original].size += 1
    if original != message:
        index.stories[index.members[original].story].size += 1
    return bool(original == message)


@inner
def fill(index: Index, slots: NDArray[np.int64], alone: Struct) -> None:
    """Enter the window's first messages, whose stories are known, into an empty index."""
    for message in range(len(slots)):
        if admit(index, message):
            following = min(message + 1, len(slots) - 1)
            expect_meanings(index, following)
            expect_in(index, following, slots[following])
            outline(index, message, alone)
            post(index, message)
            join(index, message, alone, slots[message], NOBODY)
