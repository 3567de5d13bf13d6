"""A read-only view of stories. Every front page, export and story panel comes from here."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.rows import REMOVED
from streamclust.engine.facts.story_log import MERGED, Junk, Summary, earliest
from streamclust.engine.view import macro, ranking, search
from streamclust.engine.view.past import Past
from streamclust.engine.view.span import span
from streamclust.engine.view.story_counts import STEPS, StoryCounts, by_owner, count_stories, histogram
from streamclust.engine.view.summary import summarise
from streamclust.message import Message
from streamclust.numbering import Numbering, renumber
from streamclust.story import Copies, Event, Incomplete, Story
from streamclust.text.cleaning import sentences

_MOST_PASSED_OVER = 500  # stories looked at in vain before a list is left short
_FEWEST_TIMED = 9  # messages, before any story is called new or rising


class StoryView:
    """Good until its facts change. It knows messages by position, stories by slot. Id -1 is no story."""

    def __init__(self, facts: Facts) -> None:
        self._facts, self._window, self._log = facts, facts.window, facts.log
        rows = self._window.rows.all
        self._places = np.flatnonzero(rows["story"] != REMOVED)  # each message's row in the window
        self._rows = rows if len(self._places) == len(rows) else rows.take(self._places)
        self.story_ids = self._rows["story"].copy()
        self._stories, self._times = Numbering(len(rows) // 2), self._rows["time"].copy()
        self._slots = self._stories.add(self.story_ids)[0]
        self._ids, self._sizes = self._stories.keys, np.bincount(self._slots)
        self.matched = facts.progress.expired + len(self._rows)
        self.summaries: dict[int, Summary] = {}  # those that it has had to draw, by story

    def __len__(self) -> int:
        return len(self._rows)

    def message(self, position: int) -> Message:
        return self._window.messages[self._places[position]]

    @cached_property
    def messages(self) -> list[Message]:
        """All at once, which for long texts takes much memory."""
        return [self._window.messages[row] for row in self._places.tolist()]

    @cached_property
    def macro_ids(self) -> NDArray[np.int64]:
        return self._ids[self._leaders][self._slots]

    def macro(self, story_id: int) -> int:
        slot = self._slot(story_id)
        return story_id if slot is None else int(self._ids[self._leaders[slot]])

    def group(self) -> NDArray[np.int64]:
        """Find the macro-clusters afresh: each story that has another for a leader, with that leader."""
        texts, timeline = self._texts, self.timeline
        owners, times = self._slots[texts].astype(np.int64), timeline.now - timeline.ages[texts]
        leaders = self._ids[macro.leaders(self._window, self._places[texts], owners, times, self._sizes)]
        return np.stack([self._ids, leaders], axis=1)[leaders != self._ids]

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """The first and last time of the kept messages, leaving out a few that lie far from all others."""
        return span(self._times, self._rows["dating"])

    @cached_property
    def counted_span(self) -> tuple[float, float] | None:
        """The same from the first time that history has counts for."""
        days = self._facts.archive.days
        counted = [number for number, day in days.items() if len(day.cells)]
        if not counted:
            return self.span
        first, last = days[min(counted)].cells["time"].min(), days[max(counted)].cells["time"].max()
        return (min(float(first), self.span[0]), self.span[1]) if self.span else (float(first), float(last))

    @cached_property
    def timeline(self) -> ranking.Timeline:
        return ranking.Timeline.of(self._times, self._slots, self.span)

    def incomplete(self, since: float | None = None, until: float | None = None) -> Incomplete | None:
        """What is missing of this range's messages, if anything is."""
        return Past(self._facts, since, until).incomplete()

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
        voices = self._voices * self._within(since, until)
        if recent:
            scores, past = ranking.buzz(voices, self.timeline), self._past_of_kept(since, until)
        else:
            past = Past(self._facts, since, until)
            scores = np.bincount(self._slots, voices) + ranking.EXPIRED_VOICE * past.counts(self._stories)
        # One message is not yet a story, however fresh.
        scores = scores * np.where((self._sizes > 1) | (scores > 1), 1, 0.01)
        best = self._varied(self._best_first(scores, 2 * n + _MOST_PASSED_OVER))
        wanted = ((slot, score) for slot, score in best if (self._hidden(slot) is not None) == hidden)
        stories = self._described(dict(islice(wanted, n)), since, until, past)
        if not (recent or hidden) and (chart := self._chart(since, until)):
            stories = sorted(stories + past.top(n, chart), key=lambda story: -story.score)[:n]
        return stories

    def search(
        self, query: str, n: int, *, since: float | None = None, until: float | None = None
    ) -> list[Story]:
        """The stories of the messages that match, those with most of them first."""
        hits = np.bincount(self._slots[self.select(since, until, query=query)], minlength=len(self._ids))
        return self._described(self._best_first(hits, n), since, until, Past(self._facts, since, until))

    def select(
        self,
        since: float | None = None,
        until: float | None = None,
        *,
        query: str | None = None,
        story: int | None = None,
    ) -> NDArray[np.int64]:
        """The positions of some messages: in the order that they came, or for a story by time."""
        chosen = self._within(since, until)
        if query:
            chosen &= search.matching(self._window, query)[self._places]
        if story is None:
            return np.flatnonzero(chosen)
        slot = self._slot(story)
        members = np.zeros(0, np.int64) if slot is None else self._members(slot)
        members = members[chosen[members]]
        return members[self._times[members].argsort(kind="stable")]

    def story(self, story_id: int) -> Story | None:
        """A merged story's id leads to its survivor, and an ended story's to what history has of it."""
        if (slot := self._slot(story_id)) is None:
            return self.counted_span and Past(self._facts, None, None).story(story_id, self.counted_span)
        past = Past(self._facts, None if self._log[int(self._ids[slot])].expired else np.inf, None)
        return self._described({slot: float(self._voices[self._members(slot)].sum())}, None, None, past)[0]

    def headline(self, story_id: int) -> str | None:
        return None if (slot := self._slot(story_id)) is None else self._headline(slot)

    def summary(self, story_id: int) -> Summary:
        """Of a story that has messages."""
        return self._summary(int(self._stories.find(np.array([story_id]))[0]))

    def members(self, positions: NDArray[np.int64]) -> Iterator[Message]:
        return map(self._window.messages.__getitem__, self._places[positions].tolist())

    def fold(
        self, positions: NDArray[np.int64], *, copies: bool = True
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The first of these with each text, and how many have it. Without `copies`, each stands alone."""
        if not copies:
            return positions, np.ones(len(positions), np.int64)
        numbers, firsts = renumber(self._rows["original"][positions], len(self._window))
        return positions[firsts], np.bincount(numbers)

    def copies(
        self, story_id: int, since: float | None = None, until: float | None = None, most: int | None = None
    ) -> list[Copies]:
        """A story's distinct texts, the most copied first."""
        firsts, counts = self.fold(self.select(since, until, story=story_id))
        order = np.argsort(-counts, kind="stable")[:most]
        return list(map(Copies, self.members(firsts[order]), counts[order].tolist()))

    def commonest(self, field: Literal["author", "source"], story_id: int, n: int) -> list[tuple[str, int]]:
        """A story's top authors or sources, with their messages."""
        positions = self.select(story=story_id)
        positions = positions[self._rows[field][positions] != 0]
        numbers, firsts = Numbering().add(self._rows[field][positions])
        counts = np.bincount(numbers)
        order = np.argsort(-counts, kind="stable")[:n]
        names = (getattr(message, field) for message in self.members(positions[firsts[order]]))
        return list(zip(names, counts[order].tolist(), strict=True))

    def lineage(self, story_id: int) -> list[Event]:
        """Its merges and splits, oldest first, each with a sentence from the part that moved."""
        events, serials = [], self._rows["serial"].copy()
        for change in self._log.lineage(self._log.survivor(story_id)):
            kind, story, other, size, example, time = change.tolist()
            at = int(serials.searchsorted(example))
            text = self.message(at).text if example in serials[at : at + 1] else ""
            events.append(
                Event(
                    type="merged" if kind == MERGED else "split",
                    story=story,
                    other=other,
                    size=size,
                    headline=next(sentences(text), ""),
                    ts=time if time > 0 else None,
                )
            )
        return events

    def merges(self) -> list[tuple[int, int]]:
        """Each story that was merged into a living one, with its survivor at the time, in order."""
        changes = self._log.changes.all
        return changes[changes["kind"] == MERGED][["story", "other"]].tolist()

    def undoable(self, story_id: int) -> list[int]:
        """The stories that analysts have merged into this one, the latest last."""
        return self._log.undoable(self._log.survivor(story_id))

    def survivor(self, story_id: int) -> int:
        slot = self._slot(story_id)
        return self._facts.archive.survivor(story_id) if slot is None else int(self._ids[slot])

    def volume(self, ids: Sequence[int], since: float, until: float, steps: int) -> NDArray[np.int64]:
        """Messages in equal steps of time: a row for each of these stories, and a last one for all others."""
        stories = Numbering()
        order = stories.add(np.array([self.survivor(story_id) for story_id in ids], np.int64))[0]
        inside, count = self._within(since, until), len(stories)
        lines = stories.find(self._ids)[self._slots[inside]] % (count + 1)
        kept = histogram(lines, count + 1, self._times[inside], since, until, steps)
        return (kept + Past(self._facts, since, until).volume(stories, since, until, steps))[[*order, count]]

    def latest_counts(self) -> dict[int, int]:
        """The stories with messages in the last step of the timeline, and how many."""
        counts = np.bincount(self._slots[self._ages < 1], minlength=len(self._ids))
        return dict(zip(self._ids[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True))

    @cached_property
    def _ages(self) -> NDArray[np.float64]:
        return self.timeline.ages / self.timeline.step

    @cached_property
    def _texts(self) -> NDArray[np.int32]:
        """The messages that are no copies."""
        return renumber(self._rows["original"].copy(), len(self._window))[1]

    @cached_property
    def _leaders(self) -> NDArray[np.int64]:
        """The slot of each story's leader. A story that the published grouping does not know stands alone."""
        pairs = self.group() if self._facts.macros is None else self._facts.macros
        slots, leaders = self._stories.find(pairs[:, 0]), self._stories.find(self._log.survivors(pairs[:, 1]))
        found, known = np.arange(len(self._ids)), (slots >= 0) & (leaders >= 0)
        found[slots[known]] = leaders[known]
        return found

    @cached_property
    def _voices(self) -> NDArray[np.float64]:
        return ranking.voices(self._rows["author"].copy(), self._slots, self._texts)

    @cached_property
    def _by_story(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return by_owner(self._slots.astype(np.int64), len(self._ids)), self._sizes.cumsum()

    def _members(self, slot: int) -> NDArray[np.int64]:
        positions, ends = self._by_story
        return positions[ends[slot] - self._sizes[slot] : ends[slot]]

    def _slot(self, story_id: int) -> int | None:
        if not 0 <= story_id < 2**63:
            return None
        if (slot := self._stories.find(np.array([story_id]))[0]) < 0:
            slot = self._stories.find(np.array([self._log.survivor(story_id)]))[0]
        return int(slot) if slot >= 0 else None

    def _within(self, since: float | None, until: float | None) -> NDArray[np.bool_]:
        if since is None and until is None:
            return np.ones(len(self._times), np.bool_)
        late_enough = self._times >= (-np.inf if since is None else since)
        return late_enough & (self._times <= (np.inf if until is None else until))

    def _past_of_kept(self, since: float | None, until: float | None) -> Past:
        """The live page is drawn often, and goes back no further than the messages do."""
        is_whole = since is None and until is None
        return Past(self._facts, np.inf if is_whole else since, until)

    def _chart(
        self, since: float | None, until: float | None, span: tuple[float, float] | None = None
    ) -> tuple[float, float] | None:
        span = span or self.counted_span
        return span and (span[0] if since is None else since, span[1] if until is None else until)

    def _best_first(self, scores: NDArray[np.number], count: int) -> dict[int, float]:
        slots = np.flatnonzero((scores > 0) & (self._ids >= 0))
        if len(slots) > count:
            slots = slots[scores[slots] >= np.partition(scores[slots], -count)[-count]]
        slots = slots[np.lexsort((self._ids[slots], -scores[slots]))[:count]]
        return dict(zip(slots.tolist(), scores[slots].tolist(), strict=True))

    def _varied(self, best: dict[int, float]) -> list[tuple[int, float]]:
        """Mark down all but the best story of each macro-cluster, or one affair would fill the page."""
        shown: set[int] = set()
        for slot, leader in zip(best, self._leaders[list(best)].tolist(), strict=True):
            best[slot] *= ranking.SECOND_STORY if leader in shown else 1
            shown.add(leader)
        return sorted(best.items(), key=lambda item: -item[1])

    def _summary(self, slot: int) -> Summary:
        story_id, size = int(self._ids[slot]), self._sizes[slot]
        note = self._log[story_id]
        incumbent = note.summary if note.settled else None
        if incumbent and incumbent.size <= size <= 1.1 * incumbent.size:
            return incumbent
        if story_id not in self.summaries:
            members = self._places[self._members(slot)]
            self.summaries[story_id] = summarise(self._window, members, incumbent)
        return self.summaries[story_id]

    def _headline(self, slot: int) -> str:
        return self._log[int(self._ids[slot])].pinned or self._summary(slot).headline

    def _hidden(self, slot: int) -> Literal["muted"] | Junk | None:
        note = self._log[int(self._ids[slot])]
        is_vouched_for = note.not_spam or note.joined or note.pinned is not None
        return "muted" if note.muted else None if is_vouched_for else self._summary(slot).junk

    def _described(
        self, scores: dict[int, float], since: float | None, until: float | None, past: Past
    ) -> list[Story]:
        slots, chart = list(scores), self._chart(since, until, None if past.has_stories else self.span)
        members, stories = list(map(self._members, slots)), Numbering.of(self._ids[slots])
        counted = count_stories(self._rows, members, self._within(since, until), self._ages, chart)
        if since is None and until is None:
            expired = [self._log[story_id].expired for story_id in stories.keys.tolist()]
        else:
            expired = past.counts(stories).tolist()
        if chart and counted and past.has_stories:
            activities = past.activity(stories, *chart, STEPS) + [counts.activity for counts in counted]
            counted = [
                one._replace(activity=bars) for one, bars in zip(counted, activities.tolist(), strict=True)
            ]
        return list(map(self._story, slots, scores.values(), counted, expired))

    def _story(self, slot: int, score: float, counts: StoryCounts, expired: int) -> Story:
        story_id, leader = int(self._ids[slot]), int(self._leaders[slot])
        note, timed = self._log[story_id], bool(self.span) and len(self) >= _FEWEST_TIMED
        first = earliest(note.first_message, self.message(counts.first))
        assert first is not None
        kept_since = float(self._times[counts.first])
        return Story(
            id=story_id,
            headline=self._headline(slot),
            size=counts.size + expired,
            keywords=self._summary(slot).keywords,
            first_seen=first.ts
            if (first is note.first_message and first.ts) or np.isnan(kept_since)
            else kept_since,
            last_seen=counts.last_seen,
            texts=counts.texts,
            authors=counts.authors,
            first_message=first,
            macro=int(self._ids[leader]),
            macro_headline=self._headline(leader),
            activity=counts.activity,
            score=round(score, 3),
            new=timed and counts.latest == int(self._sizes[slot]) and not note.expired,
            rising=timed and counts.latest >= 3 and 3 * counts.latest > 2 * (counts.lately - counts.latest),
            pinned=note.pinned is not None,
            hidden=self._hidden(slot),
            expired=expired,
            not_spam=note.not_spam,
        )
