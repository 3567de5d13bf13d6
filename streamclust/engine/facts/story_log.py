"""What a story's kept messages do not show: its merges, splits and headlines, and analysts' edits."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamclust.domain.message import Message
from streamclust.domain.story import Event
from streamclust.engine.facts.marks import UNMARKED, Marks
from streamclust.engine.facts.tallies import StoredTally, added
from streamclust.growing import Growing, Structs
from streamclust.numbering import Numbering

MERGED, SPLIT = range(2)
# `story` was merged into `other`, or `other` was split from it.
# `size` and `example`, the serial number of one of its messages, describe the part that moved.
CHANGE = np.dtype(
    [*((name, "<i8") for name in ("kind", "story", "other", "size", "example")), ("time", "<f8")]
)

Junk = Literal["spam", "chatter"]


class Quote(NamedTuple):
    """A headline, with the marks of the post that gave it."""

    headline: str
    marks: Marks


class Summary(msgspec.Struct, array_like=True, frozen=True):
    """A story's headline and keywords, as chosen when it had `size` messages.

    Attributes:
        marks: Those of the headline's post.
        language: The headline's; empty if unknown, and None if it was not looked for.
        others: A headline for each other language of the story.
        strays: The serial numbers of its earliest messages, if those are not really about it.
        checked: A later size, at which its headlines still held.
    """

    headline: str
    marks: Marks
    keywords: list[str] = []
    junk: Junk | None = None
    size: int = 0
    language: str | None = None
    others: dict[str, Quote] = {}
    strays: list[int] = []
    checked: int = 0

    @property
    def quotes(self) -> list[Quote]:
        return [Quote(self.headline, self.marks), *self.others.values()]

    def headline_only(self) -> "Summary":
        """Only the headlines.

        The next summary is made afresh, and prefers these to others that are as good.
        """
        return Summary(self.headline, self.marks, others=self.others)


class Note(msgspec.Struct, omit_defaults=True):
    """What is remembered about one story. Most stories have no note.

    Attributes:
        expired: How many of its messages have expired. `first_message` is the earliest that was about it.
        expired_tally: Their tones and reach.
        headline: As last published, with its post's `marks`; None if it has never been on the front page.
        summary: The last one drawn for the front page, which every view shows for as long as it fits.
        settled: Its headline is replaced only by a clearly better one. A merge or a split clears this.
        joined: An analyst merged another story into it; `parted` if one undid a merge of it.
        joined_junk: Its junk verdict, if all the stories of those merges were hidden. It then stays hidden.
    """

    expired: int = 0
    first_message: Message | None = None
    headline: str | None = None
    marks: Marks = UNMARKED
    summary: Summary | None = None
    settled: bool = False
    pinned: str | None = None
    pinned_marks: Marks = UNMARKED
    muted: bool = False
    not_spam: bool = False
    joined: bool = False
    joined_junk: Junk | None = None
    parted: bool = False
    expired_tally: StoredTally = ()

    @property
    def locked(self) -> bool:
        """Whether an analyst has edited it. Upkeep may then add to it, but take nothing away."""
        return self.muted or self.not_spam or self.joined or self.parted or self.pinned is not None

    def junk(self, summary: Summary) -> Junk | None:
        """The filter's verdict, unless an analyst has overruled it."""
        if self.not_spam or self.pinned is not None:
            return None
        return self.joined_junk if self.joined else summary.junk

    def count_expired(self, count: int, tally: Sequence[int]) -> None:
        self.expired, self.expired_tally = max(self.expired + count, 0), added(self.expired_tally, tally)

    def forget_expired(self) -> None:
        self.expired, self.expired_tally, self.first_message = 0, (), None

    def shown(self, summary: Summary) -> Quote:
        return Quote(self.pinned, self.pinned_marks) if self.pinned else summary.quotes[0]


class Undo(msgspec.Struct):
    """A story as it was when an analyst merged it away.

    Attributes:
        serials: The serial numbers of its messages. `next_serial` is that of the first message after the
            merge.
        expired: The subscription's count of expired messages then. If that has changed by the undo, the
            story's expired messages stay with the survivor.
        junk: The survivor's `joined_junk` after the merge, and `kept_pin` if it had its own pinned headline.
    """

    note: Note
    serials: list[int]
    next_serial: int
    expired: int
    junk: Junk | None = None
    kept_pin: bool = False


class MarkedEvent(NamedTuple):
    event: Event
    marks: Marks


_BLANK = Note()


def earliest(*messages: Message | None) -> Message | None:
    return min(filter(None, messages), key=lambda m: np.inf if m.ts is None else m.ts, default=None)


class StoryLog:
    def __init__(self) -> None:
        self.notes: dict[int, Note] = {}
        self.undos: dict[int, Undo] = {}
        self.changes = Growing(CHANGE)  # the merges and splits of living stories
        self.events: list[MarkedEvent] = []  # since the last save
        self.touched: set[int] = set()  # the stories whose note or undo has changed since then

    def __getitem__(self, story: int) -> Note:
        """A story's note, or a shared blank one. To change it, use `edit`."""
        return self.notes.get(story, _BLANK)

    def edit(self, story: int) -> Note:
        self.touched.add(story)
        return self.notes.setdefault(story, Note())

    def survivors(self, stories: NDArray[np.int64]) -> NDArray[np.int64]:
        """The ids that these stories have now, after any merges."""
        merges, stories = self.changes.all[self.changes.all["kind"] == MERGED], np.array(stories, np.int64)
        merged, moving = Numbering.of(merges["story"]), np.arange(len(stories))
        while len(moving):
            found = merged.find(stories[moving])
            moving = moving[found >= 0]
            stories[moving] = merges["other"][found[found >= 0]]
        return stories

    def survivor(self, story: int) -> int:
        return int(self.survivors(np.array([story]))[0])

    def undoable(self, survivor: int) -> list[int]:
        """The stories that analysts have merged into this one, the latest last."""
        merged = self.changes.all["story"][self.changes.all["kind"] == MERGED]
        merged = merged[np.isin(merged, list(self.undos))]
        return merged[self.survivors(merged) == survivor].tolist()

    def lineage(self, story: int) -> Iterator[np.void]:
        changes = self.changes.all
        yield from changes[(changes["story"] == story) | (changes["other"] == story)]

    def record(self, changes: Structs) -> None:
        self.changes.extend(changes)
        for kind, story, other, size, _, time in changes.tolist():
            # Taking in a single message does not unsettle a headline, just as a new message would not.
            if size > 1 and self[remaining := other if kind == MERGED else story].settled:
                self.edit(remaining).settled = False
            if story in self.notes:
                self.announce("merged" if kind == MERGED else "split", story, size, time, other)
                if kind == MERGED:
                    _inherit(self.edit(other), self._remove(story))

    def unmerge(self, story: int, expired: int) -> None:
        """Give a story its id and its note back. `expired` is the subscription's count."""
        survivor, undo, changes = self.edit(self.survivor(story)), self.undos.pop(story), self.changes.all
        self.changes = Growing.of(changes[(changes["story"] != story) | (changes["kind"] != MERGED)])
        self.touched.add(story)
        note = self.notes[story] = undo.note
        if undo.expired != expired:
            note.forget_expired()
        survivor.count_expired(-note.expired, [-number for number in note.expired_tally])
        if survivor.first_message == note.first_message:
            survivor.first_message = None
        if survivor.pinned == note.pinned and not undo.kept_pin:
            survivor.pinned, survivor.pinned_marks = None, UNMARKED
        note.headline = None  # its followers were told that it was merged, so it is published anew
        note.parted = survivor.parted = True

    def recount_merges(self, story: int) -> None:
        """After an undo, set a story's `joined` and `joined_junk` from the merges that remain."""
        note, verdicts = self.edit(story), [self.undos[one].junk for one in self.undoable(story)]
        note.joined, note.settled = bool(verdicts), False
        note.joined_junk = verdicts[-1] if verdicts and all(verdicts) else None

    def announce(self, kind: str, story: int, size: int, time: float, other: int | None = None) -> None:
        """Add an event, if the story has ever been on the front page."""
        if (note := self[story]).headline is not None:
            fields = {"type": kind, "story": story, "headline": note.headline, "size": size, "other": other}
            event = msgspec.convert(fields | {"ts": time if time > 0 else None}, Event)
            self.events.append(MarkedEvent(event, note.marks))

    def keep(self, living: NDArray[np.int64], time: float) -> None:
        """Forget the notes, merges and splits of all stories but the `living` ones."""
        noted, changes = np.array(sorted(self.notes), np.int64), self.changes.all
        for story in noted[~np.isin(noted, living)].tolist():
            self.announce("expired", story, self[story].expired, time)
            self._remove(story)
        ends = (self.survivors(changes[end]) for end in ("story", "other"))
        lasting = np.isin(next(ends), living) | np.isin(next(ends), living)
        self.changes = Growing.of(changes[lasting])
        for story in self.undos.keys() & set(changes["story"][~lasting].tolist()):
            self.touched.add(story)
            del self.undos[story]

    def _remove(self, story: int) -> Note:
        self.touched.add(story)
        return self.notes.pop(story)


def _inherit(survivor: Note, note: Note) -> None:
    survivor.count_expired(note.expired, note.expired_tally)
    survivor.first_message = earliest(survivor.first_message, note.first_message)
    if not survivor.pinned:
        survivor.pinned, survivor.pinned_marks = note.pinned, note.pinned_marks
