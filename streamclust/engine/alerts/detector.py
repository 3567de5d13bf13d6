"""Runs the gate over new posts, and decides on each one at which it stops."""

from collections.abc import Mapping

import msgspec
import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from streamclust.config import DAY, HOUR
from streamclust.domain.alert import Alert, AlertRules, Reason
from streamclust.domain.message import TONES
from streamclust.engine.alerts import bursts, gate
from streamclust.engine.alerts.gate import GROWN, LATE, MINUTE, NOTHING, SOURED
from streamclust.engine.alerts.log import GROWTH, RECENT, SETTLING, AlertLog
from streamclust.engine.alerts.recent import Posts, Recent, recent_of
from streamclust.engine.alerts.soundness import check_alerts, check_gate, check_watches
from streamclust.engine.alerts.usual import NEGATIVE, STORY, VOLUME
from streamclust.engine.alerts.voices import voices
from streamclust.engine.alerts.watches import Watch, Watches
from streamclust.engine.clustering.clusterer import LONGEST_STEP, Clusterer
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.stored import Fields
from streamclust.growing import Growing, Struct

_FIELD = "alerting"
SCALES = {"off": np.inf, "low": 2.0, "normal": 1.0, "high": 0.6}  # of the levels
_LONGEST_INCIDENT = 30 * DAY
_ENDLESS = 1e18  # posts, as a pause that no count can end
_NEGATIVE_SHARE = 0.25  # an incident that alerts with more negative posts than this cannot turn bad later
_NEARLY = 0.75  # of its level is the most that a gauge keeps when its posts prove too few


class _Stored(msgspec.Struct):
    state: bytes
    watches: dict[str, Watch]


class Detector:
    """What it raises depends on the posts and their order alone: it never looks past the post at hand."""

    def __init__(
        self, facts: Facts, clusterer: Clusterer, rules: AlertRules, stored: Mapping[str, bytes | None]
    ) -> None:
        self._facts, self._window, self._clusterer = facts, facts.window, clusterer
        self._scale, self.log = SCALES[rules.sensitivity], AlertLog(facts, stored)
        check_alerts(self.log.alerts, self.log.last)
        self._states, self._heats, self._looks = np.zeros(1, gate.STATE), Growing(gate.HEAT), 0
        self._state, self._is_changed = self._states[0], False
        if packed := stored.get(_FIELD):
            kept = msgpack.decode(packed, type=_Stored)
            self._states[:] = np.frombuffer(kept.state, gate.STATE)
            check_gate(self._states)
            check_watches(kept.watches.values())
            self._sieve = gate.sieve_of(self._state["incidents"])
        else:
            self.recount()
        self._watches = Watches(facts, clusterer, self.log, rules.watches, kept.watches if packed else {})

    def look(self, start: int) -> None:
        """Look at the rows from `start`, which have just been given stories, before upkeep moves any."""
        self._scan(self._facts.progress.followed_up, start, self._clusterer.count, self._scale, self._watches)

    def release_held(self, now: float) -> bool:
        """Raise the watch alerts that wait in vain for a later post. True if any has ceased to wait."""
        self._is_changed |= (has_ended := self._watches.release_held(now))
        return has_ended

    def recount(self) -> None:
        """Learn what is usual from the kept posts alone, and raise nothing."""
        self._states.view(np.uint8).fill(0)
        self._sieve = gate.sieve_of(self._state["incidents"])
        for start in range(0, count := self._clusterer.count, LONGEST_STEP):
            self._scan(start, start, min(start + LONGEST_STEP, count), np.inf, None)
        self._state["series"]["excess"] = 0

    def changes(self) -> Fields:
        """What must be stored since the last call."""
        fields = self.log.changes()
        if self._is_changed:
            fields[_FIELD] = msgpack.encode(_Stored(self._states.tobytes(), self._watches.by_query))
        self._is_changed = False
        return fields

    @property
    def _words(self) -> gate.Words:
        return self._window.entries.room, self._window.vocabulary.keys, self._sieve

    def _scan(self, step: int, start: int, stop: int, scale: float, watches: Watches | None) -> None:
        new, nows = recent_of(self._clusterer, stop - 1, stop - start), np.empty(stop - start)
        if len(self._heats) < len(new.stories):
            self._heats.fit(len(new.stories))
        self._looks, self._is_changed, heated = self._looks + 1, True, 0
        matches = watches.matches(start, stop) if watches else []
        watched = start  # the first row that the watches have not seen
        while watched < stop:
            arrays = (self._states, new, self._words, self._heats.room, nows)
            at, found, owner, heated = gate.scan(*arrays, step, start, heated, scale, self._looks)
            # A post's spike comes before its watch alert, which can then refer to it.
            until = stop if found == NOTHING else at
            if watches and watches.by_query:
                watches.look(matches, watched, until, nows[watched - new.first :])
            if found != NOTHING:
                self._judge(new, at, found, owner)
            start, watched = at + 1, until

    def _judge(self, new: Recent, at: int, found: int, owner: int) -> None:
        """The gate's count is rough. Make it again by the posts' own times, with only those worth hearing."""
        state = self._state
        now = max(state["clock"]["now"].item(), new.rows["time"].item(at))
        gauge = state["incidents"][owner] if found == GROWN else state["series"][_series_of(found)]
        values = dict(
            zip(gauge.dtype.names, gauge.item(), strict=True)
        )  # as floats, not NumPy's slow scalars
        least_drain = max(values["drain"], 0 if owner >= 0 else values["held"])
        level = values["level"] * (1 if found == GROWN else self._scale)
        level -= 1  # the gate's clock is a post behind, so its excess may be a post ahead

        recent = new.until(at, RECENT + 4 * int(level))
        since = now - DAY if found in (STORY, SOURED) else max(now - DAY, values["since"] - LATE)
        burst, excess, drain, counted = bursts.find_burst(
            self._states, recent, self._words, found, owner, since, now, least_drain, level
        )
        if drain > least_drain:
            gauge["drain"] = drain  # for the rest of the hour, so that the gate does not stop again at once
        if excess >= level:
            burst, excess, since = bursts.burst_of(new.rows, voices(self._facts, burst, recent), now, drain)

        is_real = excess >= level
        if found == STORY:
            again, seen = values["excess"] * (GROWTH if is_real else 1 / _NEARLY), state["seen"]
            seen[seen["until"].argmin()] = self._clusterer.story_id(at), again, now + DAY
        elif found == SOURED:
            state["incidents"][owner]["sourness"] = 0
        elif is_real:
            gauge["excess"] = 0
        else:
            gauge["excess"] = min(max(excess, 0), _NEARLY * level)
            gauge["pause"], gauge["paused_until"] = counted / 2, now + MINUTE
        if is_real:
            self._raise(recent, found, owner, burst, since, now)

    def _raise(self, recent: Recent, found: int, owner: int, burst: Posts, since: float, now: float) -> None:
        state, terms = self._state, self._window.terms.all
        reason: Reason = "story" if found == STORY else ("volume", "negative")[_series_of(found)]
        alert = self.log.announce(recent, reason, burst, now)
        negatives = self._window.tones(burst).tolist().count(TONES.index("negative"))
        is_negative = negatives > _NEGATIVE_SHARE * alert.posts
        if owner >= 0:
            incident = state["incidents"][owner]
            alert.follows, incident["alert"] = incident["alert"].item(), alert.number
            incident["is_negative"] |= is_negative
            if found == GROWN:
                _await_growth(incident, alert.posts, now)
            return

        words, unmarked = bursts.own_words(self._states, recent, self._words, terms, burst, since, now)
        if len(words):
            self._open_incident(alert, words, is_negative, now)
        state["clock"]["din"] += alert.posts
        for one in state["series"][:STORY]:
            one["excess"] = max(one["excess"] - alert.posts, 0)
        if found != STORY:
            series, usual = state["series"][found], state["usual"]["medians"].item(found)
            alert.follows = series["alert"].item() if series["held"] else alert.follows
            alert.usual = round(usual * (now - since) / HOUR, 1) if usual >= 0 else None
            self._hold_surge(alert, recent.rows["time"][burst], unmarked, now)

    def _open_incident(self, alert: Alert, words: NDArray[np.int64], is_negative: bool, now: float) -> None:
        """It takes the place of the incident that ends first."""
        incidents = self._state["incidents"]
        incidents[place := incidents["until"].argmin()] = 0
        incident = incidents[place]
        incident["until"], incident["deadline"] = now + DAY, now + _LONGEST_INCIDENT
        incident["alert"], incident["is_negative"] = alert.number, is_negative
        incident["words"][: len(words)] = words
        self._sieve = gate.sieve_of(incidents)
        _await_growth(incident, alert.posts, now)

    def _hold_surge(self, alert: Alert, times: NDArray[np.float64], unmarked: float, now: float) -> None:
        """Posts in people's own words are known only by their surge, so its rate is now expected."""
        # Its posts count as two hours' worth at most, or a very slow rise would alert again at once.
        rate = unmarked / min(max(now - times.min(), MINUTE), 2 * HOUR)
        # A slow rise gets no time to settle, or it would hide an outage that began at its end.
        is_sudden = min(unmarked, int(np.count_nonzero(times > now - SETTLING))) > alert.posts / 2
        for one in self._state["series"][:STORY]:
            one["held"], one["until"] = max(one["held"], GROWTH * rate), now + 2 * HOUR
            one["pause"], one["paused_until"] = _ENDLESS * is_sudden, now + SETTLING
            one["alert"] = alert.number


def _series_of(found: int) -> int:
    return {GROWN: VOLUME, SOURED: NEGATIVE}.get(found, found)


def _await_growth(incident: Struct, posts: int, now: float) -> None:
    """It alerts again if its posts come at `GROWTH` times these in an hour, and as many on top."""
    incident["level"], incident["drain"] = GROWTH * posts, GROWTH * posts / HOUR
    incident["pause"], incident["paused_until"] = _ENDLESS, now + SETTLING
