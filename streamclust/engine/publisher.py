"""The live front page. It notes what it showed, so that other views agree, and says what changed."""

import numpy as np

from streamclust.domain.story import Story
from streamclust.engine.facts.facts import Facts
from streamclust.engine.view.story_view import StoryView

# A look at the whole window is paid off over several pages. In messages' worth:
_SURVEY_COST = 500  # beside the window's own
_EARNED, _EARNED_IN_A_HURRY = 1500, 50  # by each page


class Publisher:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._log = facts, facts.log
        self._credit = np.inf
        self._surveyed = 0  # the serial number that the next message had then

    @property
    def ungrouped(self) -> float:
        """The share of the window that came after the macro-clusters were last found."""
        return (self._facts.progress.next_serial - self._surveyed) / max(len(self._facts.window), 1)

    def publish(self, view: StoryView, top: int, regroup: bool, hurried: bool) -> list[Story]:
        self._credit += _EARNED_IN_A_HURRY if hurried else _EARNED
        if regroup or self._credit >= _SURVEY_COST + len(view):
            # A hurried page is not whole, so it leaves a reason to draw another.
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
        log, note = self._log, self._log[story.id]
        if story.headline != note.headline and note.summary:
            kind = "published" if note.headline is None else "renamed"
            log.edit(story.id).headline, note.marks = note.shown(note.summary)
            log.announce(kind, story.id, story.size, now)
