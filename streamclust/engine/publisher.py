"""The live front page: it keeps headlines steady, and says what is new, renamed or spiking."""

from streamclust.engine.facts.story_log import StoryLog
from streamclust.engine.view.ranking import spike_level
from streamclust.engine.view.story_view import StoryView
from streamclust.engine.view.summary import Summary
from streamclust.story import Story

# A look at the whole window is paid off over several pages: each one earns this many messages' worth.
_SURVEY_CREDIT = 1000


class Publisher:
    def __init__(self, ledger: StoryLog) -> None:
        self._ledger = ledger
        self._credit = 0
        self._macros: dict[int, int] | None = None
        self._spike_level = float("inf")
        self._portraits: dict[int, Summary] = {}

    def publish(self, view: StoryView, top: int) -> list[Story]:
        self._credit += _SURVEY_CREDIT
        if self._macros is None or self._credit >= len(view.messages):
            self._credit, self._macros = 0, view.macros
            self._spike_level = spike_level(view.timeline)
        view.macros, view.known_portraits = self._macros, self._portraits
        stories = view.top(top, recent=True)
        self._portraits = view.portraits
        latest = view.latest_counts()
        # A story must calm down to half the level before it can spike again, so one spike is one event.
        for story_id, note in self._ledger.notes.items():
            if note.spiking and latest.get(story_id, 0) < self._spike_level / 2:
                self._ledger.edit(story_id).spiking = False
        for story in stories:
            self._compare(story, latest.get(story.id, 0), view.timeline.now or None)
        return stories

    def _compare(self, story: Story, latest: int, now: float | None) -> None:
        ledger, note = self._ledger, self._ledger[story.id]
        if story.headline != note.headline:
            ledger.announce(
                "published" if note.headline is None else "renamed", story.id, story.headline, story.size, now
            )
        if story.headline != note.headline or not note.settled:
            note = ledger.edit(story.id)
            note.headline, note.settled = story.headline, True
        if latest >= self._spike_level and not note.spiking:
            ledger.edit(story.id).spiking = True
            ledger.announce("spiked", story.id, story.headline, story.size, now)
