"""A read-only view of stories. Every front page, export and story panel comes from here."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.message import Message
from streamclust.domain.story import EVERY_POST, Event, Incomplete, Selection, Story, ToneBy
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.rows import NO_TONE
from streamclust.engine.facts.story_log import MERGED, Summary
from streamclust.engine.view import ranking
from streamclust.engine.view.descriptions import USUAL, Descriptions, Growth
from streamclust.engine.view.junk.verdicts import verdicts_on
from streamclust.engine.view.macro.grouping import Grouping
from streamclust.engine.view.membership import Membership
from streamclust.engine.view.past import Past
from streamclust.engine.view.selected_stories import SelectedStories
from streamclust.engine.view.summaries.strays import strays_among
from streamclust.text.sentences import sentences


class StoryView:
    """Answers questions about stories. It is valid until its facts change.

    A message's position is its index among the kept messages. A story id of -1 means no story.
    """

    def __init__(self, facts: Facts, growth: Growth = USUAL) -> None:
        self.facts, self._window, self._log = facts, facts.window, facts.log
        self.kept = kept = Membership(facts)
        self.descriptions, self.grouping = Descriptions(facts, kept, growth), Grouping(facts, kept)
        self.matched = facts.progress.expired + len(kept.rows)

    def __len__(self) -> int:
        return len(self.kept.rows)

    @property
    def summaries(self) -> dict[int, Summary]:
        """The summaries that this view had to make, because no stored one was good, by story id."""
        return self.descriptions.drawn

    @cached_property
    def story_ids(self) -> NDArray[np.int64]:
        return self.kept.rows["story"].copy()

    @property
    def times(self) -> NDArray[np.float64]:
        """NaN for a message that has none."""
        return self.kept.times

    @property
    def serials(self) -> NDArray[np.int64]:
        return self.kept.rows["serial"]

    @property
    def reaches(self) -> NDArray[np.int64]:
        """0 for a message that has none."""
        return self.kept.rows["reach"]

    @cached_property
    def tones(self) -> NDArray[np.int8]:
        """The tone that counts for each message, as an index of `TONES`."""
        return self._window.tones(self.kept.places)

    @cached_property
    def category_numbers(self) -> NDArray[np.int8]:
        """Each message's index of `facts.categories`, whose length stands for "other"."""
        from streamclust.engine.categories.assignment import categorise  # SciPy is slow to import

        return categorise(self, self.facts.categories)

    @cached_property
    def messages(self) -> list[Message]:
        """All at once, which for long texts takes much memory."""
        return self._window.messages.at(self.kept.places.tolist())

    @cached_property
    def macro_ids(self) -> NDArray[np.int64]:
        return self.kept.ids[self.grouping.leaders][self.kept.slots]

    def macro(self, story_id: int) -> int:
        slot = self.kept.slot(story_id)
        return story_id if slot is None else int(self.kept.ids[self.grouping.leaders[slot]])

    def group(self) -> NDArray[np.int64]:
        """Find the macro-clusters afresh."""
        return self.grouping.afresh()

    @property
    def span(self) -> tuple[float, float] | None:
        """The first and last time of the kept messages, leaving out a few that lie far from all others."""
        return self.kept.span

    @cached_property
    def counted_span(self) -> tuple[float, float] | None:
        """As `span`, but starting at the first time that history has counts for."""
        days = self.facts.archive.days
        counted = [number for number, day in days.items() if len(day.cells)]
        if not counted:
            return self.span
        first, last = days[min(counted)].cells["time"].min(), days[max(counted)].cells["time"].max()
        return (min(float(first), self.span[0]), self.span[1]) if self.span else (float(first), float(last))

    @property
    def extent(self) -> tuple[float, float] | None:
        """As `counted_span`, but with the outliers, so that it holds every message that has a time."""
        span, times = self.counted_span, self.kept.times
        return span and (
            float(np.fmin.reduce(times, initial=span[0])),
            float(np.fmax.reduce(times, initial=span[1])),
        )

    @property
    def timeline(self) -> ranking.Timeline:
        return self.kept.timeline

    def selected(self, selection: Selection = EVERY_POST) -> SelectedStories:
        """The posts and stories of a selection. Everything that counts or lists posts goes through this."""
        return SelectedStories(self, selection)

    def incomplete(self, since: float | None = None, until: float | None = None) -> Incomplete | None:
        """What is missing of this range's messages, if anything is."""
        return Past(self.facts, Selection(since, until)).incomplete()

    def top(
        self,
        n: int,
        *,
        since: float | None = None,
        until: float | None = None,
        recent: bool = False,
        hurried: bool = False,
    ) -> list[Story]:
        """The best stories of a time range, or of right now, without the hidden ones.

        If `hurried`, it leaves out most of the tiny stories that have no headline yet.
        """
        return self.selected(Selection(since, until)).top(n, "recent" if recent else "best", hurried)

    def story(self, story_id: int) -> Story | None:
        """A merged story's id leads to its survivor, and an ended story's to what history has of it."""
        return self.selected().story(story_id)

    def headline(self, story_id: int) -> str | None:
        return None if (slot := self.kept.slot(story_id)) is None else self.descriptions.headline(slot)

    def headlines(self, story_ids: list[int]) -> list[str]:
        """Of stories that have messages. For many, it is quicker than asking for each."""
        return self.descriptions.headlines(self.kept.stories.find(np.array(story_ids, np.int64)).tolist())

    def summary(self, story_id: int) -> Summary:
        """Of a story that has messages."""
        return self.descriptions.of(int(self.kept.stories.find(np.array([story_id]))[0]))[1]

    def judge(self, story_ids: NDArray[np.int64]) -> tuple[NDArray[np.int8], NDArray[np.int64]]:
        """For these stories, which have messages: an index of `scorer.VERDICTS`, and their sizes."""
        slots = self.kept.stories.find(story_ids).astype(np.int64)
        return verdicts_on(self._window, self.kept, slots), self.kept.sizes[slots]

    def strays(self, story_id: int, first_seen: float | None) -> int:
        """How many of a story's messages are older than `first_seen`, and so came before it really began."""
        times = self.kept.story_times[self.story_ids == story_id]
        return int(np.count_nonzero(times < (first_seen or -np.inf)))

    def first_row(self, story_id: int) -> int:
        """The window's row of the first message that belongs, for a story that has messages."""
        slot = int(self.kept.stories.find(np.array([story_id]))[0])
        strays = strays_among(self._window, self.kept.places[self.kept.members(slot)])
        return self.kept.places.item(self.kept.first_to_belong(slot, strays))

    def members(self, positions: NDArray[np.int64]) -> list[Message]:
        return self._window.messages.at(self.kept.places[positions].tolist())

    def tones_by(self, positions: NDArray[np.int64]) -> list[ToneBy]:
        """Who gave the tone that counts for each of these messages: the model, the source or an analyst."""
        corrected, given = (
            self.kept.rows[name][positions] != NO_TONE for name in ("corrected_tone", "given_tone")
        )
        return np.array(["model", "source", "analyst"], object)[np.maximum(2 * corrected, given)].tolist()

    def lineage(self, story_id: int) -> list[Event]:
        """Its merges and splits, oldest first, each with a sentence from the part that moved."""
        events, serials = [], self.kept.rows["serial"].copy()
        for change in self._log.lineage(self._log.survivor(story_id)):
            kind, story, other, size, example, time = change.tolist()
            at = int(serials.searchsorted(example))
            text = self.kept.message(at).text if example in serials[at : at + 1] else ""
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
        slot = self.kept.slot(story_id)
        return self.facts.archive.survivor(story_id) if slot is None else int(self.kept.ids[slot])
