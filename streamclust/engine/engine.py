"""One subscription's stories. This file decides what happens when; its neighbours know how."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.config import Settings, seconds
from streamclust.engine.clustering.clusterer import LONGEST_STEP, Clusterer
from streamclust.engine.clustering.upkeep import MERGED
from streamclust.engine.facts.stored import Archive, Changes
from streamclust.engine.facts.story_log import earliest
from streamclust.engine.facts.window import Window
from streamclust.engine.intake.admission import Intake
from streamclust.engine.publisher import Publisher
from streamclust.engine.view.story_view import StoryView
from streamclust.errors import UserError
from streamclust.growing import Structs
from streamclust.message import Message
from streamclust.story import Edit, Merge, Mute, Story
from streamclust.text.analyzer import Analyzer

_CHUNK = 4096  # messages analysed at once: enough to hide the cost of a call, few enough to stay in cache
IDS_PER_MESSAGE = 10  # ids remembered for each message of capacity


class Stats(NamedTuple):
    """The counts of what has happened run from the start of the subscription."""

    matched: int
    duplicates: int
    live_messages: int
    live_stories: int
    merges: int
    splits: int
    largest_share: float


class Engine:
    """Clusters a stream. The result depends on the messages and their order, never on how they were batched.

    Args:
        upkeep_timer: Entered around each upkeep, for whoever wants to time it.
        before_expiry: Told how many of the oldest messages are about to go, while they are still there.
    """

    def __init__(
        self,
        analyzer: Analyzer,
        settings: Settings,
        upkeep_timer: Callable[[], AbstractContextManager[object]] = nullcontext,
        before_expiry: Callable[[int], None] = lambda count: None,
    ) -> None:
        self._analyzer, self._settings, self._retention = analyzer, settings, seconds(settings.retention)
        self._upkeep_timer, self._before_expiry = upkeep_timer, before_expiry
        self._open({}, {})

    @classmethod
    def restore(
        cls,
        analyzer: Analyzer,
        settings: Settings,
        messages: Mapping[str, bytes],
        stories: Mapping[str, bytes],
        upkeep_timer: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> "Engine":
        """Carry on from the two hashes that `changes` has filled."""
        engine = cls(analyzer, settings, upkeep_timer)
        try:
            engine._open(messages, stories)
        except (KeyError, ValueError) as error:
            raise UserError(
                f"the stored stories are damaged ({error}); restore Redis from a backup"
            ) from error
        return engine

    def add(self, messages: Sequence[Message]) -> int:
        """Take messages in, and return how many: one whose id was seen before is skipped."""
        count = stop = 0
        while stop < len(messages):
            # A young window is weighed often, and that would include all that was analysed ahead.
            start, stop = stop, stop + min(256 + len(self._window), _CHUNK)
            taken, clocks = self._intake.admit(messages[start:stop])
            self._window.append(taken, clocks)
            while self._clusterer.count < len(self._window):
                self._step()
            self._intake.forget()
            count += len(taken)
        self._progress.duplicates += len(messages) - count
        return count

    def edit(self, edit: Edit) -> None:
        """Do what an analyst asks."""
        story, slot = self._find(edit.story)
        if isinstance(edit, Merge):
            survivor, into = self._find(edit.into)
            if survivor != story:
                self._record(self._clusterer.merge(slot, into))
            story, slot = survivor, into
            self._ledger.edit(story).joined = True
        elif isinstance(edit, Mute):
            self._ledger.edit(story).muted = edit.muted
        else:
            note = self._ledger.edit(story)
            note.pinned, note.settled = edit.headline, False
        self._clusterer.stories["locked"][slot] = self._ledger[story].locked

    def publish(self, top: int = 50) -> list[Story]:
        """The front page as of now. What changed on it becomes events."""
        return self._publisher.publish(self.view(), top)

    def changes(self) -> Changes:
        """What must be stored since the last call."""
        self._progress.next_id = self._clusterer.next_id
        story_ids = self._clusterer.story_ids()
        return self._archive.write(self._progress, self._window, story_ids, self._intake, self._ledger)

    def view(self) -> StoryView:
        """A view of the stories, good until the engine next changes."""
        ids, slots = self._clusterer.stories["id"].copy(), self._clusterer.slots()
        return StoryView(self._window, slots, ids, self._ledger, self._progress.first, self._progress.clock)

    def stats(self) -> Stats:
        progress, live, sizes = self._progress, len(self._window), np.bincount(self._clusterer.slots())
        share = float(sizes.max() / live) if live else 0.0
        counts = (live, int(np.count_nonzero(sizes)), progress.merges, progress.splits)
        return Stats(progress.first + live, progress.duplicates, *counts, share)

    def _open(self, messages: Mapping[str, bytes], stories: Mapping[str, bytes]) -> None:
        self._archive = Archive(messages)
        stored = self._archive.read(messages, stories)
        self._progress, self._ledger = stored.progress, stored.ledger
        most_ids = IDS_PER_MESSAGE * self._settings.capacity
        self._intake = Intake(
            self._retention, most_ids, stored.progress.clock, stored.arrivals, stored.first_arrival
        )
        self._publisher = Publisher(self._ledger)
        self._window = Window(self._analyzer)
        for start in range(0, len(stored.messages), _CHUNK):
            self._window.append(
                stored.messages[start : start + _CHUNK], stored.clocks[start : start + _CHUNK]
            )
        self._clusterer = Clusterer(self._window, self._settings.granularity)
        self._build(stored.story_ids)

    def _step(self) -> None:
        """Assign messages up to the next upkeep, and do the upkeep if they reach it."""
        progress, clusterer = self._progress, self._clusterer
        start = progress.followed_up - progress.first
        due = start + min(max(start // 8, 2), LONGEST_STEP)
        clusterer.assign(min(due, len(self._window)))
        if clusterer.count < due:
            return
        with self._upkeep_timer():
            self._record(clusterer.upkeep(start))
            progress.followed_up = progress.first + due
            expired = self._expired()
            # Weighing and rebuilding cost as much as the window is long, so they wait for it to grow.
            # A young stream waits less, since its counts still change fast.
            growth = 1.5 if due < 3000 else 3
            if expired or due >= growth * (progress.weighed - progress.first) + 16:
                self._renew(expired)

    def _expired(self) -> int:
        """How many of the oldest messages to drop. They go in bulk, as each drop means a rebuild."""
        count, capacity = self._clusterer.count, self._settings.capacity
        clocks, started = self._window.rows.all["clock"][:count], self._progress.clock.started
        over = count - capacity * 2 // 3 if count >= capacity else 0
        if clocks[-1] and clocks[-1] - max(clocks[0], started) > 1.25 * self._retention:
            return max(over, int(clocks.searchsorted(clocks[-1] - self._retention)))
        return over

    def _renew(self, expired: int) -> None:
        progress, story_ids = self._progress, self._clusterer.story_ids()
        progress.next_id = self._clusterer.next_id
        progress.weighed = progress.followed_up
        if expired:
            self._before_expiry(expired)
            self._retire(story_ids, expired)
            self._window.drop(expired)
            progress.first += expired
            self._ledger.forget_changes(progress.first)
        self._build(story_ids[expired:])

    def _retire(self, story_ids: NDArray[np.int64], count: int) -> None:
        """Let stories that live on, or have a note, remember the messages that they lose."""
        leaving = story_ids[:count]
        rows = np.flatnonzero(np.isin(leaving, np.append(story_ids[count:], list(self._ledger.notes))))
        rows = rows[self._window.rows.all["time"][rows].argsort(kind="stable")]
        stories, firsts, counts = np.unique(leaving[rows], return_index=True, return_counts=True)
        for story, first, lost in zip(stories.tolist(), rows[firsts].tolist(), counts.tolist(), strict=True):
            note = self._ledger.edit(story)
            note.retired += lost
            note.first_message = earliest(note.first_message, self._window.messages[first])

    def _build(self, story_ids: NDArray[np.int64]) -> None:
        progress, notes = self._progress, self._ledger.notes
        self._window.weigh(progress.weighed - progress.first)
        self._clusterer.rebuild(story_ids, progress.next_id)
        stories, noted = self._clusterer.stories, np.array(sorted(notes), np.int64)
        alive = np.isin(noted, stories["id"])
        for story in noted[~alive].tolist():
            self._ledger.expire(story, notes[story].retired, self._now())
        slots, living = stories["id"].searchsorted(noted[alive]), [notes[s] for s in noted[alive].tolist()]
        stories["retired"][slots] = [note.retired for note in living]
        stories["locked"][slots] = [note.locked for note in living]

    def _record(self, changes: Structs) -> None:
        if not len(changes):
            return
        progress, merges = self._progress, int(np.count_nonzero(changes["kind"] == MERGED))
        changes["example"] += progress.first
        changes["serial"] = progress.first + self._clusterer.count - 1
        progress.merges += merges
        progress.splits += len(changes) - merges
        self._ledger.record(changes, self._now())

    def _now(self) -> float | None:
        count = self._clusterer.count
        return float(self._window.rows.room["clock"][count - 1]) or None if count else None

    def _find(self, story: int) -> tuple[int, int]:
        current = self._ledger.follow(story)
        if (slot := self._clusterer.slot(current)) is None:
            raise UserError(f"there is no story {story}; it may have expired")
        return current, slot
