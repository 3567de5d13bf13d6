"""The live front page: it keeps headlines steady, and says what is new, renamed or spiking."""

from streamclust.engine.digest import Digest
from streamclust.engine.ledger import Ledger
from streamclust.engine.portrait import Portrait
from streamclust.engine.ranking import spike_level
from streamclust.story import Story

# A look at the whole window is paid off over several pages: each one earns this many messages' worth.
_SURVEY_CREDIT = 4000


class Publisher:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._credit = 0
        self._macros: dict[int, int] | None = None
        self._spike_level = float("inf")
        self._portraits: dict[int, Portrait] = {}

    def publish(self, digest: Digest, top: int) -> list[Story]:
        self._credit += _SURVEY_CREDIT
        if self._macros is None or self._credit >= len(digest.messages):
            self._credit, self._macros = 0, digest.macros
            self._spike_level = spike_level(digest.timeline)
        digest.macros, digest.known_portraits = self._macros, self._portraits
        stories = digest.top(top, recent=True)
        self._portraits = digest.portraits
        for story in stories:
            self._compare(story, digest.latest_count(story.id), digest.timeline.now or None)
        shown = {story.id for story in stories}
        for story_id in [
            key for key, note in self._ledger.notes.items() if note.spiking and key not in shown
        ]:
            self._ledger.edit(story_id).spiking = digest.latest_count(story_id) >= self._spike_level / 2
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
        # It must calm down to half the level before it can spike again, so one spike is one event.
        spiking = latest >= (self._spike_level / 2 if note.spiking else self._spike_level)
        if spiking != note.spiking:
            ledger.edit(story.id).spiking = spiking
            if spiking:
                ledger.announce("spiked", story.id, story.headline, story.size, now)
