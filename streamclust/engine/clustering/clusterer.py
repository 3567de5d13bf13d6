"""Owns the index's arrays, and runs assignment and upkeep on them."""

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.clustering import assignment, sums, upkeep
from streamclust.engine.clustering.affinity import weights_at
from streamclust.engine.clustering.assignment import BALLOT, COUNTERS, VOTE, Scratch
from streamclust.engine.clustering.index import MEMBER, NOBODY, POSTINGS, RECENT, STORY, Index, fill
from streamclust.engine.facts.story_log import CHANGE
from streamclust.engine.facts.window import UNIT, Window
from streamclust.growing import Growing, Structs, aligned_zeros
from streamclust.text.extraction import MOST_TERMS

LONGEST_STEP = 256  # messages between two upkeeps
_LARGE_SHARE = 0.04  # a story with this share of all texts changes the weights of its own words
_HEAP = 0.25  # the cohesion below which a story has no subject at all
_CHANGES_EACH = len(upkeep.DELAYS) + 3  # the most changes, and new stories, that one message causes


class Clusterer:
    """The stories of a window's first `count` messages. Call `rebuild` before anything else."""

    def __init__(self, window: Window, granularity: float) -> None:
        self.window, self.count, self._granularity = window, 0, granularity
        self._counters, self._posted = np.zeros(1, COUNTERS), np.zeros(1, np.int64)
        self._members, self._stories, self._ballots = Growing(MEMBER), Growing(STORY), Growing(BALLOT)
        self._postings, self._cells = Growing(POSTINGS), np.zeros(0, sums.CELL)
        self._changes, self._parts = Growing(CHANGE), aligned_zeros(2, STORY)
        self._votes = np.zeros(MOST_TERMS * RECENT, VOTE)
        self._voted = np.zeros(len(self._votes), np.int32)

    def rebuild(self, story_ids: NDArray[np.int64], next_id: int) -> None:
        """Start again from each message's story, as the window now is."""
        # Clearing the arrays costs less than having the system hand out new ones.
        for used in (self._members.room[: self.count], self._postings.room, self.stories, self._cells):
            used.view(np.uint8).fill(0)
        self.count = len(story_ids)
        ids, slots = np.unique(story_ids, return_inverse=True)
        self._counters[0], self._posted[0] = (len(ids), next_id, 0), 0
        self._weights = weights_at(self._granularity, self.window.texts)
        self._fitted, self._copied = (-1, -1), 0  # entries known to be those of copies, which need no cells
        self._make_room(0)
        self.stories["id"], self.stories["newest"] = ids, NOBODY
        fill(self.index, slots, self._parts[0])

    @property
    def stories(self) -> Structs:
        """By slot. Those that were merged away stay, with a size of 0."""
        return self._stories.room[: self._counters["slots"][0]]

    @property
    def next_id(self) -> int:
        return int(self._counters["next_id"][0])

    def slots(self) -> NDArray[np.int32]:
        """Each message's story."""
        return self._members.room["story"][self.window.rows.all["original"][: self.count]]

    def story_ids(self) -> NDArray[np.int64]:
        return self.stories["id"][self.slots()]

    def story_id(self, row: int) -> int:
        return int(self.stories["id"][self._members.room["story"][self.window.rows.all["original"][row]]])

    def slot(self, story_id: int) -> int:
        return int(self.stories["id"].searchsorted(story_id))

    def assign(self, stop: int) -> None:
        """Give stories to the next messages, `LONGEST_STEP` at the most."""
        self._make_room(stop - self.count)
        assignment.assign(self.index, self._scratch, self.count, stop)
        self.count = stop

    def upkeep(self, start: int) -> Structs:
        """Follow up the messages since `start`, and return the merges and splits."""
        self._make_room(self.count - start)
        upkeep.upkeep(self.index, self._scratch, start, self.count)
        return self._take_changes()

    def split_largest(self) -> Structs:
        """Try to split the largest stories, after terms have been weighed again.

        A word that was new, and so heavy, may have held several stories together.
        """
        least = _LARGE_SHARE * self.window.texts
        found = [self._take_changes()]
        for slot in np.flatnonzero((self.stories["texts"] >= least) & (self.stories["locked"] == 0)).tolist():
            parts = [slot]
            while parts:
                if self.stories["texts"][part := parts.pop()] >= 2 * upkeep.SMALLEST_SPLIT:
                    self._make_room(1)
                    upkeep.try_split(self.index, self._scratch, part, True)
                    found.append(self._take_changes())
                    parts += [part, len(self.stories) - 1] * len(found[-1])
        return np.concatenate(found)

    def release(self, signed: NDArray[np.int64]) -> None:
        """Take apart the stories that a signature held together. `signed` are the texts that have one."""
        slots, stories = self._members.room["story"][: self.count], self.stories
        is_suspect = 5 * np.bincount(slots[signed], minlength=len(stories)) > stories["texts"]
        is_heap = np.sqrt(stories["square"]) < _HEAP * UNIT * stories["texts"]
        rows = np.flatnonzero(is_suspect[slots] & (slots != NOBODY))
        margins = np.where(is_heap[slots[rows]], np.inf, self._weights["release"])
        self._make_room(len(rows) // _CHANGES_EACH + 1)
        upkeep.release(self.index, self._scratch, rows, margins)

    def merge(self, slot: int, survivor: int) -> Structs:
        self._make_room(1)
        upkeep.merge(self.index, self._scratch, slot, survivor)
        return self._take_changes()

    def deal(self, a: int, b: int, count: int) -> None:
        """Let each of two stories' newest texts go to the nearer one."""
        upkeep.deal(self.index, self._scratch, a, b, count, False)

    def _take_changes(self) -> Structs:
        changes = self._changes.room[: self._counters["changes"][0]].copy()
        self._counters["changes"] = 0
        return changes

    def _make_room(self, messages: int) -> None:
        """Compiled code allocates nothing, so all that a step of this many may need is set aside here."""
        window, changes = self.window, messages * _CHANGES_EACH
        slots = int(self._counters["slots"][0]) + changes
        if self._fitted[0] == len(window) and slots <= self._fitted[1] and changes <= len(self._changes):
            return
        self._changes.fit(changes)
        self._members.fit(len(window))
        self._postings.fit(len(window.terms))
        self._stories.fit(slots)
        self._ballots.fit(len(self._stories))
        if len(window.entries) - self._copied >= sums.room_in(self._cells):
            rows = window.rows.all
            self._copied = int((rows["stop"] - rows["start"])[rows["original"] != np.arange(len(rows))].sum())
            self._cells = sums.with_room(self._cells, (len(window.entries) - self._copied) * 9 // 8)
        self._fitted = (len(window), len(self._stories))
        arrays = (self._members.room, self._postings.room, self._stories.room, self._cells, self._posted)
        self.index = Index(window.vectors, *arrays, window.duration)
        scratch = (self._changes.room, self._parts, self._votes, self._ballots.room, self._voted)
        self._scratch = Scratch(self._weights, self._counters, *scratch)
