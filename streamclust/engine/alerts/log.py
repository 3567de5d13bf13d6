"""A subscription's past alerts, as fields of its hash. No other place keeps their example posts."""

from collections.abc import Mapping

import numpy as np
from msgspec import msgpack

from streamclust.domain.alert import (
    ALERT_FIELD,
    KEPT_ALERTS,
    LAST_ALERT_FIELD,
    Alert,
    KeptAlert,
    Reason,
    read_kept,
)
from streamclust.domain.story import Event
from streamclust.engine.alerts.bursts import Posts, examples
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.marks import ERASED, UNMARKED, Retraction, marks_of
from streamclust.engine.facts.rows import rows_of
from streamclust.engine.facts.stored import Fields
from streamclust.engine.facts.story_log import MarkedEvent, Summary
from streamclust.engine.view.summary import headline_of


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

    def announce(self, reason: Reason, burst: Posts, story: int, size: int, now: float) -> Alert:
        """Keep a new alert, and tell of it in a `spiked` event. `size` is its story's kept posts."""
        window, log, times = self._facts.window, self._facts.log, burst.times[burst.times > 0]
        headline, marks = log[story].shown(Summary(*headline_of(window, burst.of_story(story))))
        self.last += 1
        alert = Alert(
            number=self.last,
            reason=reason,
            story=story,
            headline=headline,
            size=size + log[story].expired,
            ts=now or None,
            since=float(times.min()) if len(times) else None,
            posts=len(burst.rows),
            examples=examples(window, burst.rows),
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
        """Take out the posts that are gone, and the headlines that came from them. True if there were any."""
        kept = list(self._kept.values())
        changed = [kept[at] for at in retraction.among([(one.alert.headline, one.marks) for one in kept])]
        for one in changed:
            one.alert.headline, one.marks = ERASED, UNMARKED
        if quoted := [(one, post) for one in kept for post in one.alert.examples]:
            marks = marks_of(rows_of([post for _, post in quoted]))
            for one, post in map(quoted.__getitem__, np.flatnonzero(retraction.erasures.cover(marks))):
                one.alert.examples.remove(post)
                changed.append(one)
        self._touched.update(one.alert.number for one in changed)
        return bool(changed)

    def changes(self) -> Fields:
        if (until := self._facts.progress.expired_until or 0.0) > self._expired_until:
            self._expired_until = until
            for number, one in self._kept.items():
                if one.alert.examples and (one.alert.ts or 0) <= until:  # no post outlives its retention
                    one.alert.examples = []
                    self._touched.add(number)
        if not self._touched:
            return {}
        fields: Fields = {ALERT_FIELD.format(n): msgpack.encode(self._kept[n]) for n in self._touched}
        for number in list(self._kept)[:-KEPT_ALERTS]:
            fields[ALERT_FIELD.format(number)] = None
            del self._kept[number]
        self._touched = set()
        return fields | {LAST_ALERT_FIELD: str(self.last).encode()}
