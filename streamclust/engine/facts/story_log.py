"""What is known of stories that their kept messages do not tell: their past, and what analysts asked."""

from collections.abc import Iterator

import msgspec
import numpy as np

from streamclust.engine.clustering.upkeep import CHANGE, MERGED
from streamclust.growing import Growing, Structs
from streamclust.message import Message
from streamclust.story import Event


class Note(msgspec.Struct, omit_defaults=True):
    """Most stories have none.

    Attributes:
        retired: Its messages that are no longer kept, and `first_message` the earliest of them.
        headline: As last published; None if it has never been on the front page.
        settled: The headline gives way only to a clearly better one. A merge or a split unsettles it.
    """

    retired: int = 0
    first_message: Message | None = None
    headline: str | None = None
    settled: bool = False
    pinned: str | None = None
    muted: bool = False
    joined: bool = False  # by an analyst
    spiking: bool = False

    @property
    def locked(self) -> bool:
        return self.muted or self.joined or self.pinned is not None


_BLANK = Note()


def earliest(*messages: Message | None) -> Message | None:
    return min(filter(None, messages), key=lambda m: np.inf if m.ts is None else m.ts, default=None)


class StoryLog:
    def __init__(self) -> None:
        self.notes: dict[int, Note] = {}
        self.changes = Growing(CHANGE)  # merges and splits since the oldest message kept
        self.first_change = 0  # how many came before those
        self.events: list[Event] = []  # since the last save
        self.touched: set[int] = set()  # the notes changed since then

    def __getitem__(self, story: int) -> Note:
        """For reading only."""
        return self.notes.get(story, _BLANK)

    def edit(self, story: int) -> Note:
        self.touched.add(story)
        return self.notes.setdefault(story, Note())

    def follow(self, story: int) -> int:
        """The id that a story has now, after any merges."""
        changes = self.changes.all
        while len(found := np.flatnonzero((changes["story"] == story) & (changes["kind"] == MERGED))):
            story = int(changes["other"][found[0]])
        return story

    def lineage(self, story: int) -> Iterator[np.void]:
        changes = self.changes.all
        yield from changes[(changes["story"] == story) | (changes["other"] == story)]

    def record(self, changes: Structs, now: float | None) -> None:
        self.changes.extend(changes)
        for kind, story, other, size, *_ in changes.tolist():
            # A lone text taken in is no more than a new message would be.
            if size > 1 and self[remaining := other if kind == MERGED else story].settled:
                self.edit(remaining).settled = False
            if story not in self.notes:
                continue
            note = self._remove(story) if kind == MERGED else self.notes[story]
            if note.headline is not None:
                self.announce("merged" if kind == MERGED else "split", story, note.headline, size, now, other)
            if kind == MERGED:
                self._inherit(self.edit(other), note)

    def announce(
        self, kind: str, story: int, headline: str, size: int, now: float | None, other: int | None = None
    ) -> None:
        fields = {"type": kind, "story": story, "headline": headline, "size": size, "ts": now, "other": other}
        self.events.append(msgspec.convert(fields, Event))

    def expire(self, story: int, size: int, now: float | None) -> None:
        if (headline := self._remove(story).headline) is not None:
            self.announce("expired", story, headline, size, now)

    def forget_changes(self, before: int) -> None:
        stale = int(self.changes.all["serial"].searchsorted(before))
        self.changes.drop(stale)
        self.first_change += stale

    def _remove(self, story: int) -> Note:
        self.touched.add(story)
        return self.notes.pop(story)

    @staticmethod
    def _inherit(survivor: Note, note: Note) -> None:
        survivor.retired += note.retired
        survivor.first_message = earliest(survivor.first_message, note.first_message)
        survivor.spiking |= note.spiking  # or one spike would be announced twice
        survivor.pinned = survivor.pinned or note.pinned
