"""A read-only view of stories. Every front page, export and story view comes from here."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamclust.engine.clustering.upkeep import MERGED
from streamclust.engine.facts.story_log import StoryLog, earliest
from streamclust.engine.facts.window import Window
from streamclust.engine.intake.admission import Clock
from streamclust.engine.view import macro, ranking
from streamclust.engine.view.junk import Junk
from streamclust.engine.view.story_counts import StoryCounts, by_owner, count_stories, histogram
from streamclust.engine.view.summary import Summary, summarise
from streamclust.message import Message
from streamclust.story import Copies, Event, Story
from streamclust.text.analyzer import Analyzer
from streamclust.text.cleaning import sentences

_MOST_PASSED_OVER = 500  # stories looked at in vain before a list is left short

Range = tuple[float | None, float | None]


class StoryView:
    """`slots` has each message's story, as a position in the ascending `ids`. A negative id is no story."""

    def __init__(
        self,
        window: Window,
        slots: NDArray[np.int32],
        ids: NDArray[np.int64],
        ledger: StoryLog,
        first: int,
        clock: Clock,
    ) -> None:
        self._window, self._slots, self._ids, self._ledger = window, slots, ids, ledger
        self._first, self._clock = first, clock
        self._rows = window.rows.all[: len(slots)]
        self._times = self._rows["time"].copy()
        self._sizes = np.bincount(slots, minlength=len(ids))
        self.messages = window.messages[: len(slots)]
        self.matched = first + len(slots)
        self.known_portraits: dict[int, Summary] = {}  # from an earlier digest, to use while they still fit
        self.portraits: dict[int, Summary] = {}

    @classmethod
    def of(cls, analyzer: Analyzer, messages: Sequence[Message], labels: ArrayLike) -> "StoryView":
        """View any clustering. Labels are story ids, with -1 for a message in no story."""
        window = Window(analyzer)
        window.append(messages, np.zeros(len(messages)))
        window.weigh(len(messages))
        ids, slots = np.unique(np.asarray(labels, np.int64), return_inverse=True)
        return cls(window, slots.astype(np.int32), ids, StoryLog(), 0, Clock())

    @cached_property
    def story_ids(self) -> NDArray[np.int64]:
        return self._ids[self._slots]

    @cached_property
    def macro_ids(self) -> NDArray[np.int64]:
        return self._leaders[self._slots]

    @cached_property
    def macros(self) -> dict[int, int]:
        """The leading story of each story that has another for a leader."""
        led = self._leaders != self._ids
        return dict(zip(self._ids[led].tolist(), self._leaders[led].tolist(), strict=True))

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """The first and last time, leaving out a few that lie far from all others."""
        times = self._times[~np.isnan(self._times)]
        if not len(times):
            return None
        low, high = np.quantile(times[:: len(times) // 4096 + 1], [0.02, 0.98], method="nearest")
        margin = max(high - low, 30 * ranking.DAY)
        times = times[(times >= low - margin) & (times <= high + margin)]
        return float(times.min()), float(times.max())

    @cached_property
    def timeline(self) -> ranking.Timeline:
        return ranking.Timeline.of(self._rows, self._slots, self._clock)

    def top(
        self,
        n: int,
        *,
        since: float | None = None,
        until: float | None = None,
        recent: bool = False,
        hidden: bool = False,
    ) -> list[Story]:
        """The best stories of a time range, or of right now; with `hidden`, those kept off the front page."""
        voices = self._voices * self._within((since, until))
        scores = ranking.buzz(voices, self.timeline) if recent else np.bincount(self._slots, voices)
        # One message is not yet a story, however fresh.
        scores = scores * np.where(self._sizes[: len(scores)] > 1, 1, 0.01)
        best = self._varied(self._best_first(scores, 2 * n + _MOST_PASSED_OVER))
        wanted = ((slot, score) for slot, score in best if (self._hidden(slot) is not None) == hidden)
        return self._stories(dict(islice(wanted, n)), (since, until))

    def search(
        self, positions: Sequence[int], n: int, *, since: float | None = None, until: float | None = None
    ) -> list[Story]:
        """The stories of these messages, those with most of them first."""
        found = np.asarray(positions, np.int64)
        hits = np.bincount(self._slots[found], self._within((since, until))[found])
        return self._stories(self._best_first(hits, n), (since, until))

    def story(self, story_id: int) -> Story | None:
        """A merged story's id leads to its survivor."""
        if (slot := self._slot(story_id)) is None:
            return None
        return self._stories({slot: float(self._voices[self._members(slot)].sum())}, (None, None))[0]

    def members(self, story_id: int) -> list[Message]:
        return [self.messages[row] for row in self._oldest_first(story_id).tolist()]

    def copies(self, story_id: int) -> list[Copies]:
        rows = self._oldest_first(story_id)
        _, firsts, counts = np.unique(self._rows["original"][rows], return_index=True, return_counts=True)
        return [Copies(self.messages[rows[firsts[i]]], int(counts[i])) for i in firsts.argsort()]

    def lineage(self, story_id: int) -> list[Event]:
        """Its merges and splits, oldest first, each with a sentence from the part that moved."""
        events = []
        for change in self._ledger.lineage(self._ledger.follow(story_id)):
            kind, story, other, size, example, serial = change.tolist()
            text = self.messages[example - self._first].text if example >= self._first else ""
            events.append(
                Event(
                    type="merged" if kind == MERGED else "split",
                    story=story,
                    other=other,
                    size=size,
                    headline=next(sentences(text), ""),
                    ts=float(self._rows["clock"][serial - self._first]) or None,
                )
            )
        return events

    def merges(self) -> list[tuple[int, int]]:
        """Each story merged since the oldest message kept, with its survivor, in order."""
        changes = self._ledger.changes.all
        return changes[changes["kind"] == MERGED][["story", "other"]].tolist()

    def volume(self, ids: Sequence[int], since: float, until: float, steps: int) -> NDArray[np.int64]:
        """Messages in equal steps of time: a row for each of these stories, and a last one for all others."""
        lines = np.full(len(self._ids), len(ids))
        for line, story_id in enumerate(ids):
            if (slot := self._slot(story_id)) is not None:
                lines[slot] = line
        inside = self._within((since, until))
        return histogram(lines[self._slots[inside]], len(ids) + 1, self._times[inside], since, until, steps)

    def latest_counts(self) -> dict[int, int]:
        """The stories with messages in the last step of the timeline, and how many."""
        counts = np.bincount(self._slots[self._ages < 1])
        return dict(
            zip(self._ids[: len(counts)][counts > 0].tolist(), counts[counts > 0].tolist(), strict=True)
        )

    @cached_property
    def _ages(self) -> NDArray[np.float64]:
        return self.timeline.ages / self.timeline.step

    @cached_property
    def _leaders(self) -> NDArray[np.int64]:
        return self._ids[macro.leaders(self._window, self._slots, len(self._ids))]

    @cached_property
    def _voices(self) -> NDArray[np.float64]:
        return ranking.voices(self._rows, self._slots)

    @cached_property
    def _by_story(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return by_owner(self._slots.astype(np.int64), len(self._ids)), self._sizes.cumsum()

    def _members(self, slot: int) -> NDArray[np.int64]:
        rows, ends = self._by_story
        return rows[ends[slot] - self._sizes[slot] : ends[slot]]

    def _oldest_first(self, story_id: int) -> NDArray[np.int64]:
        slot = self._slot(story_id)
        rows = np.zeros(0, np.int64) if slot is None else self._members(slot)
        return rows[self._times[rows].argsort(kind="stable")]

    def _slot(self, story_id: int) -> int | None:
        if not len(self._ids) or not 0 <= story_id <= int(self._ids[-1]) + 2**32:
            return None
        slot = min(int(self._ids.searchsorted(story_id)), len(self._ids) - 1)
        if self._ids[slot] == story_id and self._sizes[slot]:
            return slot
        survivor = self._ledger.follow(story_id)
        return None if survivor == story_id else self._slot(survivor)

    def _within(self, times: Range) -> NDArray[np.bool_]:
        since, until = times
        if since is None and until is None:
            return np.ones(len(self._times), np.bool_)
        late_enough = self._times >= (-np.inf if since is None else since)
        return late_enough & (self._times <= (np.inf if until is None else until))

    def _best_first(self, scores: NDArray[np.number], count: int) -> dict[int, float]:
        slots = np.flatnonzero((scores > 0) & (self._ids[: len(scores)] >= 0))
        if len(slots) > count:
            slots = slots[scores[slots] >= np.partition(scores[slots], -count)[-count]]
        slots = slots[np.argsort(-scores[slots], kind="stable")[:count]]
        return dict(zip(slots.tolist(), scores[slots].tolist(), strict=True))

    def _varied(self, best: dict[int, float]) -> list[tuple[int, float]]:
        """Mark down all but the best story of each macro-cluster, or one affair would fill the page."""
        shown: set[int] = set()
        for slot, story_id in zip(best, self._ids[list(best)].tolist(), strict=True):
            leader = self.macros.get(story_id, story_id)
            best[slot] *= ranking.FOLLOWER if leader in shown else 1
            shown.add(leader)
        return sorted(best.items(), key=lambda item: -item[1])

    def _portrait(self, slot: int) -> Summary:
        story_id = int(self._ids[slot])
        if story_id not in self.portraits:
            portrait, size = self.known_portraits.get(story_id), self._sizes[slot]
            note = self._ledger[story_id]
            unsettled = note.headline is not None and not note.settled
            if portrait is None or unsettled or not portrait.size <= size <= 1.1 * portrait.size:
                incumbent = None if unsettled else note.headline
                portrait = summarise(self._window, self._members(slot), incumbent)
            self.portraits[story_id] = portrait
        return self.portraits[story_id]

    def _headline(self, slot: int) -> str:
        return self._ledger[int(self._ids[slot])].pinned or self._portrait(slot).headline

    def _hidden(self, slot: int) -> Literal["muted"] | Junk | None:
        note = self._ledger[int(self._ids[slot])]
        return "muted" if note.muted else None if note.locked else self._portrait(slot).junk

    def _stories(self, scores: dict[int, float], times: Range) -> list[Story]:
        since, until = times
        span = self.span and (
            self.span[0] if since is None else since,
            self.span[1] if until is None else until,
        )
        counted = count_stories(
            self._rows, [self._members(slot) for slot in scores], self._within(times), self._ages, span
        )
        return [
            self._story(slot, scores[slot], counts, since)
            for slot, counts in zip(scores, counted, strict=True)
        ]

    def _story(self, slot: int, score: float, counts: StoryCounts, since: float | None) -> Story:
        story_id = int(self._ids[slot])
        note, timed = self._ledger[story_id], bool(self.timeline.now)
        first = earliest(note.first_message, self.messages[counts.first])
        assert first is not None
        leader = self._slot(self.macros[story_id]) if story_id in self.macros else None
        leader = slot if leader is None else leader
        return Story(
            id=story_id,
            headline=self._headline(slot),
            size=counts.size + (note.retired if since is None else 0),
            keywords=self._portrait(slot).keywords,
            first_seen=first.ts,
            last_seen=counts.last_seen,
            texts=counts.texts,
            authors=counts.authors,
            first_message=first,
            macro=int(self._ids[leader]),
            macro_headline=self._headline(leader),
            activity=counts.activity,
            score=round(score, 3),
            new=timed and counts.latest == int(self._sizes[slot]) and not note.retired,
            rising=timed and counts.latest >= 3 and 3 * counts.latest > 2 * (counts.lately - counts.latest),
            pinned=note.pinned is not None,
            hidden=self._hidden(slot),
        )
