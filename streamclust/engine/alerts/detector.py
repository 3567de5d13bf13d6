"""Runs the gate over new posts, and decides on each one at which it stops."""

from collections.abc import Mapping

import msgspec
import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from streamclust.config import DAY, HOUR
from streamclust.domain.alert import Alert, AlertRules, Reason
from streamclust.engine.alerts import bursts, gate
from streamclust.engine.alerts.bursts import NEGATIVE_TONE, Posts
from streamclust.engine.alerts.gate import GROWN, LATE, MINUTE, NOTHING, SOURED, SURGE_DRAIN, WORDS
from streamclust.engine.alerts.log import GROWTH, RECENT, SETTLING, AlertLog
from streamclust.engine.alerts.usual import NEGATIVE, STORY, VOLUME
from streamclust.engine.alerts.watches import Watch, Watches
from streamclust.engine.clustering.clusterer import LONGEST_STEP, Clusterer
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.stored import Fields
from streamclust.growing import Growing, Struct

_FIELD = "alerting"
SCALES = {"off": np.inf, "low": 2.0, "normal": 1.0, "high": 0.6}  # of the levels
_LONGEST_INCIDENT = 30 * DAY
_SOUR_SHARE = 2 / 3  # of an incident's latest posts are negative once it has turned bad
_ENDLESS = 1e18  # posts, as a pause that no count can end
_LEADING_SHARE = 1 / 3  # of a surge's posts are in one story if they are related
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
        self._scale, self.log = SCALES[rules.sensitivity], AlertLog(facts, clusterer, stored)
        self._states, self._heats, self._calls = np.zeros(1, gate.STATE), Growing(gate.HEAT), 0
        self._state, self._is_changed = self._states[0], False
        if packed := stored.get(_FIELD):
            kept = msgpack.decode(packed, type=_Stored)
            self._states[:] = np.frombuffer(kept.state, gate.STATE)
            self._sieve = gate.sieve_of(self._state["incidents"])
        else:
            self.recount()
        self._watches = Watches(facts, clusterer, self.log, rules.watches, kept.watches if packed else {})

    def look(self, start: int) -> None:
        """Look at the rows from `start`, which have just been given stories, before upkeep moves any."""
        stop, step = self._clusterer.count, self._facts.progress.followed_up
        matches = self._watches.matches(start, stop)
        while start < stop:
            at, found, owner, nows = self._scan(step, start, stop, self._scale)
            if self._watches.by_query:
                self._watches.look(matches, start, at + 1, nows)
            if found != NOTHING:
                self._judge(at, found, owner)
            start = at + 1

    def recount(self) -> None:
        """Learn what is usual from the kept posts alone, and raise nothing."""
        self._states.view(np.uint8).fill(0)
        self._sieve = gate.sieve_of(self._state["incidents"])
        for start in range(0, count := self._clusterer.count, LONGEST_STEP):
            self._scan(start, start, min(start + LONGEST_STEP, count), np.inf)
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

    def _scan(self, step: int, start: int, stop: int, scale: float) -> tuple[int, int, int, NDArray]:
        window, index, nows = self._window, self._clusterer.index, np.empty(stop - start)
        if len(self._heats) < len(index.stories):
            self._heats.fit(len(index.stories))
        self._calls, self._is_changed = self._calls + 1, True
        posts = (window.rows.room, self._words)
        stories = (index.members, index.stories, self._heats.room)
        negatives = window.tones(slice(start, stop)) == NEGATIVE_TONE
        return *gate.scan(
            self._states, *posts, *stories, negatives, nows, step, start, scale, self._calls
        ), nows

    def _judge(self, at: int, found: int, owner: int) -> None:
        """The gate's count is rough. Make it again by the posts' own times, with only those worth hearing."""
        state, story = self._state, self._clusterer.story_id(at)
        now = max(state["clock"]["now"].item(), self._window.rows.all["time"].item(at))
        gauge = state["incidents"][owner] if found == GROWN else state["series"][_series_of(found)]
        held = 0 if owner >= 0 else gauge["held"]
        drain, level = max(gauge["drain"], held), gauge["level"] * (1 if found == GROWN else self._scale)
        level -= 1  # the gate's clock is a post behind, so its excess may be a post ahead

        recent = self._recent(at, RECENT + 4 * int(level))
        owners = self._owners(recent, now)
        since = now - DAY if found in (STORY, SOURED) else max(now - DAY, gauge["since"] - LATE)
        chosen = (owners == owner) & (recent.times > since) & (recent.times <= now)
        if found == STORY:
            chosen &= recent.stories == story
        elif found in (NEGATIVE, SOURED):
            chosen &= self._window.tones(recent.rows) == NEGATIVE_TONE
        burst, excess = bursts.burst_of(recent.where(chosen), now, drain)
        if found in (VOLUME, NEGATIVE) and excess >= level and _is_slow_and_unrelated(burst, now):
            # The gate keeps this drain for the rest of the hour, so it does not stop again at once.
            gauge["drain"] = drain = max(drain, SURGE_DRAIN * self._busy_rate(found, now))
            burst, excess = bursts.burst_of(burst, now, drain)
        if found == STORY and excess >= level:
            # A large incident has many stories. To be news, one must outnumber the posts of all that go on.
            known = (owners >= 0) | ((owners == -1) & ~chosen & (state["series"]["held"][VOLUME] > 0))
            excess *= np.count_nonzero(known & (recent.times >= burst.times.min())) <= len(burst.rows)
        if found == SOURED and excess >= level:
            its_own = np.count_nonzero((owners == owner) & (recent.times >= burst.times.min()))
            excess *= len(burst.rows) >= _SOUR_SHARE * its_own
        if excess >= level:
            burst, excess = bursts.burst_of(bursts.voices(self._facts, burst, recent), now, drain)

        is_real = excess >= level
        if found == STORY:
            again = gauge["excess"] * (GROWTH if is_real else 1 / _NEARLY)
            state["seen"][state["seen"]["until"].argmin()] = story, again, now + DAY
        elif found == SOURED:
            state["incidents"][owner]["sourness"] = 0
        elif is_real:
            gauge["excess"] = 0
        else:
            gauge["excess"] = min(max(excess, 0), _NEARLY * level)
            gauge["pause"], gauge["paused_until"] = np.count_nonzero(chosen) / 2, now + MINUTE
        if is_real:
            self._raise(at, found, owner, burst, recent.where(owners == -1), now)

    def _busy_rate(self, series: int, now: float) -> float:
        """The most posts a second that a past day had around this hour.

        It is at most that of a typical day's busiest hour, so that yesterday's incident hides nothing.
        """
        days, hour = self._state["days"], int(now / HOUR)
        past = days["posts"][(days["number"] > 0) & (days["number"] <= hour // 24), series]
        if not len(past):
            return 0
        around = past[:, np.arange(hour - 1, hour + 2) % 24].mean(axis=1)
        return float(min(around.max(), np.median(past.max(axis=1)))) / HOUR

    def _raise(self, at: int, found: int, owner: int, burst: Posts, unexplained: Posts, now: float) -> None:
        state = self._state
        reason: Reason = "story" if found == STORY else ("volume", "negative")[_series_of(found)]
        alert = self.log.announce(at, reason, burst, now)
        is_negative = 4 * np.count_nonzero(self._window.tones(burst.rows) == NEGATIVE_TONE) > alert.posts
        if owner >= 0:
            incident = state["incidents"][owner]
            alert.follows, incident["alert"] = incident["alert"].item(), alert.number
            incident["is_negative"] |= is_negative
            if found == GROWN:
                _await_growth(incident, alert.posts, now)
            return

        earlier = unexplained.rows[unexplained.times < burst.times.min()]
        words, unmarked = bursts.own_words(self._window, burst.rows, earlier, WORDS)
        if words:
            self._open_incident(alert, words, bool(is_negative), now)
        state["clock"]["din"] += alert.posts
        state["series"]["excess"][:STORY] = np.maximum(state["series"]["excess"][:STORY] - alert.posts, 0)
        if found != STORY:
            series, usual = state["series"][found], state["usual"]["medians"].item(found)
            alert.follows = series["alert"].item() if series["held"] else None
            alert.usual = round(float(usual * (now - burst.times.min()) / HOUR), 1) if usual >= 0 else None
            self._hold_surge(alert, burst, unmarked, now)

    def _open_incident(self, alert: Alert, words: list[int], is_negative: bool, now: float) -> None:
        """It takes the place of the incident that ends first."""
        incidents = self._state["incidents"]
        incidents[place := incidents["until"].argmin()] = 0
        incident = incidents[place]
        incident["until"], incident["deadline"] = now + DAY, now + _LONGEST_INCIDENT
        incident["alert"], incident["is_negative"] = alert.number, is_negative
        incident["words"][: len(words)] = words
        self._sieve = gate.sieve_of(incidents)
        _await_growth(incident, alert.posts, now)

    def _hold_surge(self, alert: Alert, burst: Posts, unmarked: float, now: float) -> None:
        """Posts in people's own words are known only by their surge, so its rate is now expected."""
        # Its posts count as two hours' worth at most, or a very slow rise would alert again at once.
        rate = unmarked / min(max(now - burst.times.min(), MINUTE), 2 * HOUR)
        # A slow rise gets no time to settle, or it would hide an outage that began at its end.
        is_sudden = min(unmarked, int(np.count_nonzero(burst.times > now - SETTLING))) > alert.posts / 2
        for one in self._state["series"][:STORY]:
            one["held"], one["until"] = max(one["held"], GROWTH * rate), now + 2 * HOUR
            one["pause"], one["paused_until"] = _ENDLESS * is_sudden, now + SETTLING
            one["alert"] = alert.number

    def _recent(self, at: int, count: int) -> Posts:
        """The rows up to `at`."""
        return bursts.posts_of(self._window, self._clusterer.index, max(at + 1 - count, 0), at + 1)

    def _owners(self, posts: Posts, now: float) -> NDArray[np.int64]:
        window, first = self._window, posts.rows[0]
        rows = window.rows.all[first : posts.rows[-1] + 1]
        owners = np.empty(len(rows), np.int64)
        gate.classify(self._states, rows, self._words, now, owners)
        return owners[posts.rows - first]


def _is_slow_and_unrelated(burst: Posts, now: float) -> bool:
    """Such a rise is mostly a stream whose busy hours move from day to day."""
    if now - burst.times.min() <= HOUR:
        return False
    return bool(np.unique(burst.stories, return_counts=True)[1].max() < _LEADING_SHARE * len(burst.rows))


def _series_of(found: int) -> int:
    return {GROWN: VOLUME, SOURED: NEGATIVE}.get(found, found)


def _await_growth(incident: Struct, posts: int, now: float) -> None:
    """It alerts again if its posts come at `GROWTH` times these in an hour, and as many on top."""
    incident["level"], incident["drain"] = GROWTH * posts, GROWTH * posts / HOUR
    incident["pause"], incident["paused_until"] = _ENDLESS, now + SETTLING
