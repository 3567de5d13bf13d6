"""A read-only view of stories. Every front page, export and story panel comes from here."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.story_log import MERGED, Summary
from streamclust.engine.facts.tallies import tally
from streamclust.engine.view import junk, macro, ranking, search
from streamclust.engine.view.descriptions import Descriptions
from streamclust.engine.view.membership import Membership
from streamclust.engine.view.past import Past
from streamclust.engine.view.story_counts import STEPS, count_stories, histogram
from streamclust.engine.view.strays import first_to_belong
from streamclust.message import Message
from streamclust.numbering import Numbering, renumber
from streamclust.story import Copies, Event, Incomplete, Story
from streamclust.text.sentences import sentences

_MOST_PASSED_OVER = 500  # stories looked at in vain before a list is left short


class StoryView:
    """Good until its facts change. It knows messages by their positions. A story id of -1 is no story."""

    def __init__(self, facts: Facts, *, fresh: bool = False) -> None:
        self._facts, self._window, self._log = facts, facts.window, facts.log
        self._kept = kept = Membership(facts)
        self._descriptions = Descriptions(facts, kept, fresh)
        self.matched = facts.progress.expired + len(kept.rows)

    def __len__(self) -> int:
        return len(self._kept.rows)

    @property
    def summaries(self) -> dict[int, Summary]:
        """Those that it has had to draw, by story."""
        return self._descriptions.drawn

    @cached_property
    def story_ids(self) -> NDArray[np.int64]:
        return self._kept.rows["story"].copy()

    @cached_property
    def tones(self) -> NDArray[np.int8]:
        """The tone that counts for each message, as an index of `TONES`."""
        return self._window.tones(self._kept.places)

    @cached_property
    def messages(self) -> list[Message]:
        """All at once, which for long texts takes much memory."""
        return [self._window.messages[row] for row in self._kept.places.tolist()]

    @cached_property
    def macro_ids(self) -> NDArray[np.int64]:
        return self._kept.ids[self._leaders][self._kept.slots]

    def macro(self, story_id: int) -> int:
        slot = self._kept.slot(story_id)
        return story_id if slot is None else int(self._kept.ids[self._leaders[slot]])

    def group(self) -> NDArray[np.int64]:
        """Find the macro-clusters afresh: each story that has another for a leader, with that leader."""
        texts, timeline = self._kept.texts[1], self.timeline
        owners, times = self._kept.slots[texts].astype(np.int64), timeline.now - timeline.ages[texts]
        leaders = self._kept.ids[
            macro.leaders(self._window, self._kept.places[texts], owners, times, self._kept.sizes)
        ]
        return np.stack([self._kept.ids, leaders], axis=1)[leaders != self._kept.ids]

    @property
    def span(self) -> tuple[float, float] | None:
        """The first and last time of the kept messages, leaving out a few that lie far from all others."""
        return self._kept.span

    @cached_property
    def counted_span(self) -> tuple[float, float] | None:
        """The same from the first time that history has counts for."""
        days = self._facts.archive.days
        counted = [number for number, day in days.items() if len(day.cells)]
        if not counted:
            return self.span
        first, last = days[min(counted)].cells["time"].min(), days[max(counted)].cells["time"].max()
        return (min(float(first), self.span[0]), self.span[1]) if self.span else (float(first), float(last))

    @property
    def extent(self) -> tuple[float, float] | None:
        """The same with the strays, so that it holds every message that has a time."""
        span, times = self.counted_span, self._kept.times
        return span and (
            float(np.fmin.reduce(times, initial=span[0])),
            float(np.fmax.reduce(times, initial=span[1])),
        )

    @property
    def timeline(self) -> ranking.Timeline:
        return self._kept.timeline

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
        hurried: bool = False,
    ) -> list[Story]:
        """The best stories of a time range, or of right now; with `hidden`, those kept off the front page.

        If `hurried`, it leaves out all but the first of the lone messages that have no headline yet.
        """
        voices = self._voices * self._kept.within(since, until)
        past = Past(self._facts, since, until)
        if recent:
            scores = ranking.buzz(voices, self.timeline)
        else:
            scores = np.bincount(self._kept.slots, voices) + ranking.EXPIRED_VOICE * past.counts(
                self._kept.stories
            )
        # One message is not yet a story, however fresh.
        scores = scores * np.where((self._kept.sizes > 1) | (scores > 1), 1, 0.01)
        best = self._varied(self._best_first(scores, 2 * n + _MOST_PASSED_OVER))
        if hurried:
            best = self._descriptions.without_new_lone(best)
        wanted = (
            (slot, score) for slot, score in best if (self._descriptions.hidden(slot) is not None) == hidden
        )
        # It is drawn often, so it leaves history be.
        is_live_page = recent and since is None and until is None
        stories = self._stories_of(dict(islice(wanted, n)), since, until, None if is_live_page else past)
        if not (recent or hidden) and (chart := self._chart(since, until)):
            stories = sorted(stories + past.top(n, chart), key=lambda story: -story.score)[:n]
        return stories

    def search(
        self, query: str, n: int, *, since: float | None = None, until: float | None = None
    ) -> list[Story]:
        """The stories of the messages that match, those with most of them first."""
        hits = np.bincount(
            self._kept.slots[self.select(since, until, query=query)], minlength=len(self._kept.ids)
        )
        return self._stories_of(self._best_first(hits, n), since, until, Past(self._facts, since, until))

    def select(
        self,
        since: float | None = None,
        until: float | None = None,
        *,
        query: str | None = None,
        story: int | None = None,
    ) -> NDArray[np.int64]:
        """The positions of some messages: in the order that they came, or for a story by time."""
        chosen = self._kept.within(since, until)
        if query:
            chosen &= search.matching(self._window, query)[self._kept.places]
        if story is None:
            return np.flatnonzero(chosen)
        slot = self._kept.slot(story)
        members = np.zeros(0, np.int64) if slot is None else self._kept.members(slot)
        members = members[chosen[members]]
        return members[self._kept.times[members].argsort(kind="stable")]

    def story(self, story_id: int) -> Story | None:
        """A merged story's id leads to its survivor, and an ended story's to what history has of it."""
        if (slot := self._kept.slot(story_id)) is None:
            return self.counted_span and Past(self._facts, None, None).story(story_id, self.counted_span)
        past = Past(self._facts, None, None) if self._log[int(self._kept.ids[slot])].expired else None
        return self._stories_of(
            {slot: float(self._voices[self._kept.members(slot)].sum())}, None, None, past
        )[0]

    def headline(self, story_id: int) -> str | None:
        return None if (slot := self._kept.slot(story_id)) is None else self._descriptions.headline(slot)

    def summary(self, story_id: int) -> Summary:
        """Of a story that has messages."""
        return self._descriptions.of(int(self._kept.stories.find(np.array([story_id]))[0]))[1]

    def judge(self, story_ids: NDArray[np.int64]) -> tuple[NDArray[np.int8], NDArray[np.int64]]:
        """For these stories, which have messages: an index of `junk.VERDICTS`, and their sizes."""
        (order, ends), slots = self._kept.by_story, self._kept.stories.find(story_ids)
        rows, sizes = self._kept.places[order], self._kept.sizes[slots]
        stories = (
            rows[end - size : end] for end, size in zip(ends[slots].tolist(), sizes.tolist(), strict=True)
        )
        return junk.judge_all(self._window, stories), sizes

    def strays(self, story_id: int, first_seen: float | None) -> int:
        """How many of a story's messages are older than its first."""
        return int(np.count_nonzero(self._kept.times[self.select(story=story_id)] < (first_seen or -np.inf)))

    def first_row(self, story_id: int) -> int:
        """The window's row of the first message that belongs, for a story that has messages."""
        slot = int(self._kept.stories.find(np.array([story_id]))[0])
        return first_to_belong(self._window, self._kept.places[self._kept.members(slot)])

    def members(self, positions: NDArray[np.int64]) -> Iterator[Message]:
        return map(self._window.messages.__getitem__, self._kept.places[positions].tolist())

    def fold(
        self, positions: NDArray[np.int64], *, copies: bool = True
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The first of these with each text, and how many have it. Without `copies`, each stands alone."""
        if not copies:
            return positions, np.ones(len(positions), np.int64)
        numbers, firsts = renumber(self._kept.rows["original"][positions], len(self._window))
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
        positions = positions[self._kept.rows[field][positions] != 0]
        numbers, firsts = Numbering().add(self._kept.rows[field][positions])
        counts = np.bincount(numbers)
        order = np.argsort(-counts, kind="stable")[:n]
        names = (getattr(message, field) for message in self.members(positions[firsts[order]]))
        return list(zip(names, counts[order].tolist(), strict=True))

    def lineage(self, story_id: int) -> list[Event]:
        """Its merges and splits, oldest first, each with a sentence from the part that moved."""
        events, serials = [], self._kept.rows["serial"].copy()
        for change in self._log.lineage(self._log.survivor(story_id)):
            kind, story, other, size, example, time = change.tolist()
            at = int(serials.searchsorted(example))
            text = self._kept.message(at).text if example in serials[at : at + 1] else ""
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
        slot = self._kept.slot(story_id)
        return self._facts.archive.survivor(story_id) if slot is None else int(self._kept.ids[slot])

    def volume(self, ids: Sequence[int], since: float, until: float, steps: int) -> NDArray[np.int64]:
        """Messages in equal steps of time: a row for each of these stories, and a last one for all others."""
        stories = Numbering()
        order = stories.add(np.array([self.survivor(story_id) for story_id in ids], np.int64))[0]
        inside, count = self._kept.within(since, until), len(stories)
        lines = stories.find(self._kept.ids)[self._kept.slots[inside]] % (count + 1)
        kept = histogram(lines, count + 1, self._kept.times[inside], since, until, steps)
        return (kept + Past(self._facts, since, until).volume(stories, since, until, steps))[[*order, count]]

    def latest_counts(self) -> dict[int, int]:
        """The stories with messages in the last step of the timeline, and how many."""
        counts = np.bincount(
            self._kept.slots[self.timeline.ages < self.timeline.step], minlength=len(self._kept.ids)
        )
        return dict(zip(self._kept.ids[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True))

    @cached_property
    def _leaders(self) -> NDArray[np.int64]:
        """The slot of each story's leader. A story that the published grouping does not know stands alone."""
        pairs = self.group() if self._facts.macros is None else self._facts.macros
        slots, leaders = (
            self._kept.stories.find(pairs[:, 0]),
            self._kept.stories.find(self._log.survivors(pairs[:, 1])),
        )
        found, known = np.arange(len(self._kept.ids)), (slots >= 0) & (leaders >= 0)
        found[slots[known]] = leaders[known]
        return found

    @cached_property
    def _voices(self) -> NDArray[np.float64]:
        return ranking.voices(self._kept.speakers, self._kept.texts[1])

    def _chart(
        self, since: float | None, until: float | None, span: tuple[float, float] | None = None
    ) -> tuple[float, float] | None:
        span = span or self.counted_span
        return span and (span[0] if since is None else since, span[1] if until is None else until)

    def _best_first(self, scores: NDArray[np.number], count: int) -> dict[int, float]:
        slots = np.flatnonzero((scores > 0) & (self._kept.ids >= 0))
        if len(slots) > count:
            slots = slots[scores[slots] >= np.partition(scores[slots], -count)[-count]]
        slots = slots[np.lexsort((self._kept.ids[slots], -scores[slots]))[:count]]
        return dict(zip(slots.tolist(), scores[slots].tolist(), strict=True))

    def _varied(self, best: dict[int, float]) -> list[tuple[int, float]]:
        """Mark down all but the best story of each macro-cluster, or one affair would fill the page."""
        shown: set[int] = set()
        for slot, leader in zip(best, self._leaders[list(best)].tolist(), strict=True):
            best[slot] *= ranking.SECOND_STORY if leader in shown else 1
            shown.add(leader)
        return sorted(best.items(), key=lambda item: -item[1])

    def _stories_of(
        self, scores: dict[int, float], since: float | None, until: float | None, past: Past | None
    ) -> list[Story]:
        """Without `past`, their charts go back no further than the messages do."""
        slots, has_past = np.array(list(scores), np.int64), past and past.has_stories
        chart = self._chart(since, until, None if has_past else self.span)
        counted, expired = count_stories(self._kept, slots, self._kept.within(since, until), chart), None
        if past and (since is not None or until is not None):
            expired = past.counts(Numbering.of(self._kept.ids[slots])).tolist()
        if past and has_past and chart:
            counted.activity[:] += past.activity(Numbering.of(self._kept.ids[slots]), *chart, STEPS)
        members = np.concatenate([slots[:0], *map(self._kept.members, slots.tolist())])
        lines, inside = (
            np.arange(len(slots)).repeat(self._kept.sizes[slots]),
            self._kept.within(since, until)[members],
        )
        rows = self._kept.places[members[inside]]
        tallies = tally(
            lines[inside], len(slots), self._window.tones(rows), self._window.rows.all["reach"][rows]
        )
        return self._descriptions.stories(scores, self._leaders[slots], counted, expired, tallies)
