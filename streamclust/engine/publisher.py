"""Publishing the live front page. It records what it showed, so that other views agree, and emits events."""

import numpy as np

from streamclust.domain.story import Story
from streamclust.engine.facts.facts import Facts
from streamclust.engine.view.story_view import StoryView

# Finding the macro-clusters reads the whole window, so it is not done for every page. Each page earns some
# credit, and they are found again once that covers the cost. All three are counted in messages.
_SURVEY_COST = 500  # the fixed part of the cost; the window's length is added to it
_EARNED, _EARNED_IN_A_HURRY = 1500, 50  # by each page


class Publisher:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._log = facts, facts.log
        self._credit = np.inf if facts.macros is None else 0
        self._surveyed = 0  # the next serial number when the macro-clusters were last found

    @property
    def ungrouped(self) -> float:
        """The share of the window that came after the macro-clusters were last found."""
        return (self._facts.progress.next_serial - self._surveyed) / max(len(self._facts.window), 1)

    def publish(self, view: StoryView, top: int, regroup: bool, hurried: bool) -> list[Story]:
        self._credit += _EARNED_IN_A_HURRY if hurried else _EARNED
        # The stored ones will do for the hurried pages that follow a takeover.
        if regroup or not (hurried or self._surveyed) or self._credit >= _SURVEY_COST + len(view):
            # A hurried page leaves stories out, so `ungrouped` is kept high to bring about a full one later.
            self._credit, self._surveyed = 0, self._surveyed if hurried else self._facts.progress.next_serial
            self._facts.macros = view.group()
        stories = view.top(top, recent=True, hurried=hurried)
        for story_id, summary in view.summaries.items():
            note = self._log.edit(story_id)
            note.summary, note.settled = summary, True
        now = view.timeline.now
        for story in stories:
            self._compare(story, now)
        return stories

    def _compare(self, story: Story, now: float) -> None:
        """Emit an event if the story is new to the front page, or has a new headline."""
        log, note = self._log, self._log[story.id]
        if story.headline != note.headline and note.summary:
            kind = "published" if note.headline is None else "renamed"
            log.edit(story.id).headline, note.marks = note.shown(note.summary)
            log.announce(kind, story.id, story.size, now)
