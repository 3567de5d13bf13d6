"""A subscription's past alerts, as fields of its hash. No other place keeps their example posts."""

from collections.abc import Mapping
from itertools import islice

import numpy as np
from msgspec import msgpack
from msgspec.structs import replace
from numpy.typing import NDArray

from streamclust.config import DAY
from streamclust.domain.alert import (
    ALERT_FIELD,
    KEPT_ALERTS,
    LAST_ALERT_FIELD,
    Alert,
    KeptAlert,
    Reason,
    read_kept,
)
from streamclust.domain.message import Message
from streamclust.domain.quoting import cut_short
from streamclust.domain.story import Event
from streamclust.engine.alerts.recent import Posts, Recent, leading_story, note_stories, of_story
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.marks import ERASED, UNMARKED, Marks, Retraction, marks_of
from streamclust.engine.facts.rows import REMOVED, rows_of
from streamclust.engine.facts.stored import Fields
from streamclust.engine.facts.story_log import MarkedEvent, Summary
from streamclust.engine.facts.window import Window
from streamclust.engine.view.summaries.boilerplate import REACH
from streamclust.engine.view.summaries.candidates import headlines_from
from streamclust.engine.view.summaries.summary import headline_of

# The rules that spikes, surges and watch queries share.
GROWTH = 7  # how many times an incident must grow to alert again
SETTLING = 600  # seconds after an alert in which its incident raises no other
RECENT = 1280  # rows that a closer look takes in, at the least

_EXAMPLES, _LONGEST_EXAMPLE = 5, 500  # posts, and characters
_LATEST = 256  # posts of a burst, among which its examples are looked for


class AlertLog:
    """It forgets all but the last `KEPT_ALERTS` only as it is stored, so that a backtest has them all."""

    def __init__(self, facts: Facts, stored: Mapping[str, bytes | None]) -> None:
        self._facts, self.last = facts, int(stored.get(LAST_ALERT_FIELD) or 0)
        fields = (
            stored.get(ALERT_FIELD.format(number))
            for number in range(self.last - KEPT_ALERTS + 1, self.last + 1)
        )
        self._kept = {one.alert.number: one for one in map(read_kept, filter(None, fields))}
        self._touched, self._expired_until = set[int](), 0.0

    @property
    def alerts(self) -> list[Alert]:
        return [one.alert for one in self._kept.values()]

    def announce(
        self,
        recent: Recent,
        reason: Reason,
        burst: Posts,
        now: float,
        slot: int | None = None,
        watch: str | None = None,
    ) -> Alert:
        """Keep a new alert, raised at the last `recent` row, and tell of it in a `spiked` event.

        By default its story is the one with most of its posts. Of equals that is the newest, since a
        surge begins among the usual posts.
        """
        window, log = self._facts.window, self._facts.log
        slot = leading_story(recent, burst)[0] if slot is None else slot
        story, (its_own, size) = recent.stories["id"].item(slot), of_story(recent, burst, slot)
        note_stories(recent, its_own.item(0), REACH)  # a footer is known by its being in other stories
        headline, marks = log[story].shown(Summary(*headline_of(window, its_own, recent.at + 1)))
        self.last += 1
        alert = Alert(
            number=self.last,
            reason=reason,
            story=story,
            headline=headline,
            size=size + log[story].expired,
            ts=now or None,
            since=min((time for time in recent.rows["time"][burst].tolist() if time > 0), default=None),
            posts=len(burst),
            watch=watch,
            follows=self._last_on(story, watch, now),
            examples=_examples(window, burst),
        )
        self._kept[self.last] = KeptAlert(alert, marks)
        self._touched.add(self.last)
        if log[story].headline is None:  # a story's first event is its publication
            note = log.edit(story)
            note.headline, note.marks = headline, marks
            log.announce("published", story, alert.size, now)
        event = Event(
            type="spiked", story=story, headline=headline, size=alert.size, ts=alert.ts, alert=self.last
        )
        log.events.append(MarkedEvent(event, marks))
        return alert

    def retract(self, retraction: Retraction) -> bool:
        """Take out the posts that are gone, and the headlines that came from them. True if there were any.

        What a kept post says stays, so deleting one copy of many, or a post whose id another has taken
        since, leaves the alert whole.
        """
        kept, changed = list(self._kept.values()), []
        for at in retraction.among([(one.alert.headline, one.marks) for one in kept]):
            one = kept[at]
            if not any(one.alert.headline in headlines_from(post.text) for post in self._posts(one.marks)):
                one.alert.headline, one.marks = ERASED, UNMARKED
                changed.append(one.alert)
        if quoted := [(one.alert, post) for one in kept for post in one.alert.examples]:
            marks = marks_of(rows_of([post for _, post in quoted]))
            for at in np.flatnonzero(retraction.erasures.cover(marks)).tolist():
                alert, example = quoted[at]
                if not any(post.text.startswith(example.text.rstrip("…")) for post in self._posts(marks[at])):
                    alert.examples.remove(example)
                    changed.append(alert)
        self._touched.update(alert.number for alert in changed)
        return bool(changed)

    def changes(self) -> Fields:
        """What must be stored since the last call."""
        if (until := self._facts.progress.expired_until or 0.0) > self._expired_until:
            self._expire_examples(until)
        if not self._touched:
            return {}
        fields: Fields = {ALERT_FIELD.format(n): msgpack.encode(self._kept[n]) for n in self._touched}
        for number in list(self._kept)[:-KEPT_ALERTS]:
            fields[ALERT_FIELD.format(number)] = None
            del self._kept[number]
        self._touched = set()
        return fields | {LAST_ALERT_FIELD: str(self.last).encode()}

    def _last_on(self, story: int, watch: str | None, now: float) -> int | None:
        """The day's last alert on this story from another rule. Spikes and surges are one rule."""
        latest = (one.alert for one in islice(reversed(self._kept.values()), KEPT_ALERTS))
        others = [one for one in latest if one.watch != watch and abs(now - (one.ts or 0)) < DAY]
        if not others:
            return None
        survivors = self._facts.log.survivors(np.array([one.story for one in others])).tolist()
        return others[survivors.index(story)].number if story in survivors else None

    def _posts(self, marks: Marks | NDArray[np.int64]) -> list[Message]:
        """The kept posts with these marks."""
        window, rows = self._facts.window, self._facts.window.rows.all
        found = np.flatnonzero((rows["post"] == marks[0]) & (rows["story"] != REMOVED))
        return [window.messages[row] for row in found[(marks_of(rows[found]) == marks).all(axis=1)].tolist()]

    def _expire_examples(self, until: float) -> None:
        """No example outlives its post. One with no time, or a time ahead, goes with the alert's first."""
        self._expired_until = until
        for alert in self.alerts:
            if alert.examples and (alert.since or 0) <= until:
                alert.examples = [
                    post for post in alert.examples if until < (post.ts or 0) <= (alert.ts or 0)
                ]
                self._touched.add(alert.number)


def _examples(window: Window, burst: Posts) -> list[Message]:
    """Its latest posts, each text once, and cut short."""
    latest = burst[-_LATEST:]
    by_text = dict(zip(window.rows.all["original"][latest].tolist(), latest.tolist(), strict=True))
    posts = window.messages.at(sorted(by_text.values())[-_EXAMPLES:])
    return [replace(one, text=cut_short(one.text, _LONGEST_EXAMPLE), extra=None, label=None) for one in posts]
