"""The latest posts, as a closer look reads them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.clustering.clusterer import Clusterer
from streamclust.engine.facts.rows import REMOVED
from streamclust.growing import Structs

Posts = NDArray[np.int64]  # rows of the window, in the order that they came


class Recent(NamedTuple):
    """The rows from `first` to `at`, which is the post at hand. The arrays are not cut to them."""

    first: int
    at: int
    assigned: int  # the rows that have a story
    rows: Structs
    shapes: Structs
    entries: Structs
    members: Structs
    stories: Structs

    def until(self, at: int, count: int) -> "Recent":
        """So many rows, of which `at` is the last."""
        return Recent(max(at + 1 - count, 0), at, *self[2:])

    def story_ids(self, posts: Posts) -> NDArray[np.int64]:
        """The story that each is in by now."""
        return self.stories["id"][self.members["story"][self.rows["original"][posts]]]

    def kept(self) -> Posts:
        return self.first + np.flatnonzero(self.rows["story"][self.first : self.at + 1] != REMOVED)


def recent_of(clusterer: Clusterer, at: int, count: int) -> Recent:
    vectors = (index := clusterer.index).vectors
    arrays = (vectors.rows, vectors.shapes, vectors.entries, index.members, index.stories)
    return Recent(max(at + 1 - count, 0), at, clusterer.count, *arrays)


@inner
def slot_of(recent: Recent, row: int) -> int:
    """Of the row's story."""
    return int(recent.members[np.uint32(recent.rows[np.uint64(row)].original)].story)


@compiled
def leading_story(recent: Recent, posts: Posts) -> tuple[int, int]:
    """The slot of the story with most of these posts, and how many it has. Of equals it is the newest."""
    counts, leader = np.zeros(len(recent.stories), np.int32), 0
    for post in posts:
        slot = slot_of(recent, post)
        counts[slot] += 1
        if counts[slot] > counts[leader] or (counts[slot] == counts[leader] and slot > leader):
            leader = slot
    return leader, counts[leader]


@compiled
def of_story(recent: Recent, posts: Posts, slot: int) -> tuple[Posts, int]:
    """Those of these posts that are in this story, and how many kept posts it has up to the one at hand."""
    its_own, count, size = np.empty(len(posts), np.int64), 0, 0
    for post in posts:
        its_own[count] = post
        count += slot_of(recent, post) == slot
    # Its size in the index includes later and removed rows, so its rows are counted, from the newest back.
    left, row = recent.stories[slot].size, recent.assigned
    while left and row:
        row -= 1
        if slot_of(recent, row) == slot:
            left, size = left - 1, size + (row <= recent.at and recent.rows[row].story != REMOVED)
    return its_own[:count], size


@inner
def note_stories(recent: Recent, first: int, reach: int) -> None:
    """Write each row's story into it, from `reach` entries before the row `first` up to the one at hand.

    While messages are being clustered, only the index has their stories.
    """
    for row in range(recent.at, -1, -1):
        if recent.rows[row].stop < recent.rows[first].start - reach:
            break
        if recent.rows[row].story != REMOVED:
            recent.rows[row].story = recent.stories[slot_of(recent, row)].id
