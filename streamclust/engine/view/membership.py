"""Which messages each story has. A position is a message's index in these arrays, and a slot a story's."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled
from streamclust.domain.message import Message
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.rows import BORROWED, REMOVED
from streamclust.engine.view.ranking import Timeline, voices
from streamclust.engine.view.span import span
from streamclust.numbering import Numbering, renumber


class Membership:
    """
    Attributes:
        places: Each message's row in the window, which may also have rows of removed ones.
        stories: Numbers the story ids as slots. `slots` has each message's; `ids` and `sizes` are by slot.
    """

    def __init__(self, facts: Facts) -> None:
        self._facts, rows = facts, facts.window.rows.all
        ids = rows["story"].copy()  # each pass over a column of the rows reads them all
        self.places = np.flatnonzero(ids != REMOVED)
        self.rows, ids = (
            (rows, ids) if len(self.places) == len(rows) else (rows.take(self.places), ids[self.places])
        )
        self.stories, self.times = Numbering(len(rows) // 2), self.rows["time"].copy()
        self.slots = self.stories.add(ids)[0]
        self.ids, self.sizes = self.stories.keys, np.bincount(self.slots)

    def message(self, position: int) -> Message:
        return self._facts.window.messages[self.places[position]]

    def slot(self, story_id: int) -> int | None:
        """A story's slot, or None if it has no messages. A merged story's id gives its survivor's slot."""
        if not 0 <= story_id < 2**63:
            return None
        if (slot := self.stories.find(np.array([story_id]))[0]) < 0:
            slot = self.stories.find(np.array([self._facts.log.survivor(story_id)]))[0]
        return int(slot) if slot >= 0 else None

    def members(self, slot: int) -> NDArray[np.int64]:
        positions, ends = self.by_story
        return positions[ends[slot] - self.sizes[slot] : ends[slot]]

    def first_to_belong(self, slot: int, strays: Collection[int]) -> int:
        """The position of a story's earliest message whose serial is not among the `strays`."""
        members = self.members(slot)
        earliest = members[self.story_times[members].argsort(kind="stable")[: len(strays) + 1]].tolist()
        return next((at for at in earliest if self.rows["serial"][at] not in strays), earliest[0])

    def within(self, since: float | None, until: float | None) -> NDArray[np.bool_]:
        if since is None and until is None:
            return np.ones(len(self.times), np.bool_)
        late_enough = self.times >= (-np.inf if since is None else since)
        return late_enough & (self.times <= (np.inf if until is None else until))

    @cached_property
    def by_story(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The messages in the order of their slots, and where each slot's end."""
        return by_owner(self.slots.astype(np.int64), len(self.ids)), self.sizes.cumsum()

    @cached_property
    def story_times(self) -> NDArray[np.float64]:
        """The times by which stories begin and end.

        One that is borrowed from a neighbouring row may be far off, so it is NaN if the story has any other.
        """
        if not (is_borrowed := self.rows["dating"] == BORROWED).any():
            return self.times
        has_other = np.bincount(self.slots, ~(is_borrowed | np.isnan(self.times))) > 0
        return np.where(is_borrowed & has_other[self.slots], np.nan, self.times)

    @cached_property
    def texts(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """For each message, the number of its text, which copies share; and each text's first message."""
        return renumber(self.rows["original"].copy(), len(self._facts.window))

    @cached_property
    def speakers(self) -> NDArray[np.int32]:
        """For each message, a number for the pair of its author and its story.

        It is -1 if it has no author.
        """
        authors, numbers = self.rows["author"].copy(), np.full(len(self.rows), -1, np.int32)
        signed = slice(None) if authors.all() else np.flatnonzero(authors)
        keys = authors[signed] + self.slots[signed]
        numbers[signed] = Numbering(len(keys)).add(keys)[0]
        return numbers

    @cached_property
    def voices(self) -> NDArray[np.float64]:
        return voices(self.speakers, self.texts[1])

    @cached_property
    def span(self) -> tuple[float, float] | None:
        return span(self.times, self.rows["dating"])

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of(self.times, self.slots, self.span)


@compiled
def by_owner(owners: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """The order that sorts numbers below `count`, stably and in linear time."""
    starts, order = np.zeros(count + 1, np.int64), np.empty(len(owners), np.int64)
    for owner in owners:
        starts[owner + 1] += 1
    for owner in range(count):
        starts[owner + 1] += starts[owner]
    for position, owner in enumerate(owners):
        order[starts[owner]] = position
        starts[owner] += 1
    return order
