"""The facts together with the index that clusters them, and what keeps the two in step."""

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.message import Message
from streamclust.engine.clustering.clusterer import LONGEST_STEP, Clusterer
from streamclust.engine.clustering.copies import CopyFinder
from streamclust.engine.clustering.new_signatures import has_new_signature
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.rows import REMOVED
from streamclust.engine.facts.story_log import MERGED
from streamclust.growing import Structs


class IndexedFacts:
    """While it clusters, only the index knows each message's story. `synced` writes that into the facts."""

    def __init__(self, facts: Facts, granularity: float) -> None:
        self._facts, self._window, self._progress = facts, facts.window, facts.progress
        self.clusterer, self._is_synced = Clusterer(facts.window, granularity), True
        self._has_new_signature = False  # as the last upkeep found
        self.rebuild()

    @property
    def due(self) -> int:
        """The number of rows at which the next upkeep comes."""
        start = self._progress.followed_up
        return max(start + min(max(start // 8, 2), LONGEST_STEP), self.clusterer.count + 1)

    def synced(self) -> Facts:
        if not self._is_synced:
            stories = self._window.rows.all["story"]
            np.copyto(stories, self.clusterer.story_ids(), where=stories != REMOVED)
            self._progress.next_id, self._is_synced = self.clusterer.next_id, True
        return self._facts

    def append(self, messages: list[Message], rows: Structs) -> None:
        """Analyse messages ahead of `assign`."""
        window, progress, start = self._window, self._progress, len(self._window)
        rows["serial"] = np.arange(progress.next_serial, progress.next_serial + len(rows))
        progress.next_serial += len(rows)
        window.append(messages, rows)
        self._copies.link(window, start)

    def assign(self) -> bool:
        """Give stories to the messages up to the next upkeep. True if they reach it."""
        due, self._is_synced = self.due, False
        self.clusterer.assign(min(due, len(self._window)))
        return self.clusterer.count == due

    def upkeep(self) -> None:
        start, count = self._progress.followed_up, self.clusterer.count
        self.record(self.clusterer.upkeep(start))
        self._has_new_signature = has_new_signature(self.clusterer.index, start, count)
        self._progress.followed_up = count

    def weigh_if_due(self) -> None:
        """It costs as much as the window is long. A young stream waits less, as its counts change fast."""
        progress, count = self._progress, self.clusterer.count
        growth = 1.01 if self._has_new_signature else 1.5 if count < 3000 else 3
        if count >= growth * progress.weighed + 16:
            progress.weighed, progress.next_id = count, self.clusterer.next_id
            signed = self._window.weigh(count)
            self._index(self.clusterer.story_ids())
            self.clusterer.release(signed)
            self._is_synced = False
            self.record(self.clusterer.split_largest())

    def remove(self, row: int) -> None:
        """Its story's headline and keywords may have come from it, so they are drawn afresh."""
        if self._facts.log[story := self.clusterer.story_id(row)].summary:
            self._facts.log.edit(story).summary = None
        self._window.remove(row)
        self.removed += 1

    def rebuild(self) -> None:
        """Close the window up, and make the index again from the stories that the facts give."""
        window, progress = self.synced().window, self._progress
        if not (kept := window.rows.all["story"] != REMOVED).all():
            now = float(window.rows.all["time"][-1])
            progress.weighed = progress.followed_up = int(np.count_nonzero(kept[: progress.followed_up]))
            window.keep(kept)
            window.weigh(progress.weighed)
            self._facts.log.keep(window.rows.all["story"], now)
        self.removed = 0  # the rows that only the index still has
        self._copies = CopyFinder()
        self._copies.link(window)
        self._index(window.rows.all["story"])

    def apply_notes(self) -> None:
        """Tell the index what they say."""
        stories, notes = self.clusterer.stories, self._facts.log.notes
        slots = np.flatnonzero(np.isin(stories["id"], list(notes)))
        noted = [notes[story] for story in stories["id"][slots].tolist()]
        stories["expired"][slots] = [note.expired for note in noted]
        stories["locked"][slots] = [note.locked for note in noted]

    def record(self, changes: Structs) -> None:
        """Merges and splits, whose examples are still rows."""
        if not len(changes):
            return
        rows, merges = self._window.rows.all, int(np.count_nonzero(changes["kind"] == MERGED))
        changes["example"], changes["time"] = (
            rows["serial"][changes["example"]],
            rows["time"][self.clusterer.count - 1],
        )
        self._progress.merges += merges
        self._progress.splits += len(changes) - merges
        self._facts.log.record(changes)
        self._is_synced = False

    def _index(self, story_ids: NDArray[np.int64]) -> None:
        self.clusterer.rebuild(story_ids, self._progress.next_id)
        self.apply_notes()
