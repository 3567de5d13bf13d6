"""The compiled pass over new posts. It stops at each one that may have to raise an alert.

A gauge holds an excess: each post adds one, and time drains it at a rate above the usual one. That is
Page's CUSUM test for a rise in a rate. It has no window, so it finds a burst of minutes or of hours alike.
"""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.config import DAY, HOUR
from streamclust.engine.alerts.recent import Recent, slot_of
from streamclust.engine.alerts.usual import (
    DAY_COUNTS,
    DAYS,
    NEGATIVE,
    STORY,
    UNKNOWN_HOUR,
    USUAL,
    VOLUME,
    day_of,
    find_usual,
)
from streamclust.engine.facts.rows import AHEAD, REMOVED, UNDATED, is_negative
from streamclust.growing import Struct, Structs

SURGE, SPIKE = 12, 8  # the least excess that alerts: of all or of negative posts, and of one story's
SURGE_DRAIN = 2  # times the usual rate
STORY_DRAIN, LEAST_STORY_DRAIN = 0.1, 0.4  # a share of the usual rate, and posts an hour
USUAL_HOURS = 0.1  # a level also holds the usual posts of this long, or a busy stream would alert on a ripple
OVER_PEAK = 1.5  # and is this many times the highest excess that is usual at that time of day
STRAGGLERS = 2  # each post of a known incident excuses this many others, which may be on it in other words
LOOKBACK = 512  # rows before the last upkeep, among which a story's excess is counted
LATE = HOUR  # a post that is later than this only adds to what is usual
WORDS = 8  # that mark an incident's posts
_SIEVE = 4096  # places, of which the incidents' words fill about one in a hundred
MINUTE = 60
_DIN_FADES, _LUMP_FADES = 2 * HOUR, 15 * MINUTE
_SMALLEST_PEAK = 4  # of a story's excess; a lower one says nothing of what is usual
_FEW_POSTS, _FEW_VOTES = 50, 8

GROWN, SOURED, NOTHING = range(3, 6)  # what a pass may find, numbered after the three series

# Drains are in posts a second. The excess has been above zero `since` then.
# After an alert, or a look that found mostly junk, the level is higher by `pause` until `paused_until`.
_GAUGE = [(name, "<f8") for name in ("excess", "level", "drain", "since", "pause", "paused_until")]
# A surge that has alerted goes on `until` its posts calm down, and meanwhile drains at the rate `held`.
# `lump` is a second excess that alerts do not reset. It learns how large a source's usual batches are.
SERIES = np.dtype([*_GAUGE, *((name, "<f8") for name in ("held", "until", "lump")), ("alert", "<i8")])
# An incident that has alerted is known by its words. `sourness` is its negative posts less its others.
INCIDENT = np.dtype(
    [
        *_GAUGE,
        *((name, "<f8") for name in ("last", "until", "deadline", "sourness")),
        *((name, "<i8") for name in ("alert", "is_negative")),
        ("words", "<i8", WORDS),
    ]
)
# A story that has been looked at, and the excess at which to look again.
SEEN = np.dtype([("story", "<i8"), ("level", "<f8"), ("until", "<f8")])
# `now` is the stream's time, and `latest` the last post's. When `now` leaps ahead, the old time is kept in
# `leapt_from`, and `votes` counts the posts that agree with the leap less those that do not.
CLOCK = np.dtype(
    [
        *((name, "<f8") for name in ("now", "latest", "began", "leapt_from")),
        ("din", "<f8"),  # recent posts of known incidents; a story must outnumber them to alert
        *((name, "<i8") for name in ("hour", "posts", "votes", "takes_undated")),
        ("last_hours", "<i8", 2),  # of a dated and of an undated post
        ("hours", "<f8", 2),  # in how many hours each of the two kinds has come lately
    ]
)
# All that the pass keeps. It is stored as it is, so a change needs a new name for its field.
STATE = np.dtype(
    [
        ("clock", CLOCK),
        ("usual", USUAL),
        ("series", SERIES, 3),
        ("incidents", INCIDENT, 6),
        ("seen", SEEN, 16),
        ("days", DAY_COUNTS, DAYS),
    ]
)
# A story's excess. Upkeep moves posts between stories, so each `look` at new rows counts it afresh.
HEAT = np.dtype([("excess", "f8"), ("last", "f8"), ("look", "i8")])
# The window's entries, the keys of its terms, and the `sieve_of` the incidents.
Words = tuple[Structs, NDArray[np.int64], NDArray[np.bool_]]


def sieve_of(incidents: Structs) -> NDArray[np.bool_]:
    """Marks the last bits of their words' keys, which rules out most of a post's words at one look."""
    sieve = np.zeros(_SIEVE, np.bool_)
    sieve[incidents["words"] % _SIEVE] = True
    return sieve


@inner
def scan(
    states: Structs,
    new: Recent,
    words: Words,
    heats: Structs,
    nows: NDArray[np.float64],
    step: int,
    start: int,
    heated: int,
    scale: float,
    look: int,
) -> tuple[int, int, int, int]:
    """Count the `new` rows from `start` on, and put the stream's time at each in `nows`.

    `step` is the first row since the last upkeep, and `scale` multiplies the levels. Returns the row at
    which it stopped, what it found there, that row's incident or -1, and `heated`: the first row that is not
    yet counted in `heats`. Pass that in again to go on with the same `look`.
    """
    state, rows, heated = states[0], new.rows, max(heated, step - LOOKBACK)
    clock, series = state.clock, state.series
    for at in range(start, new.at + 1):
        row, negative, nows[at - new.first] = rows[at], is_negative(rows[at], new.shapes[at]), clock.now
        if at == step:  # only here, so that a story's excess is the same however often it is counted
            series[STORY].drain = max(STORY_DRAIN * state.usual.daily, LEAST_STORY_DRAIN) / HOUR
            clock.takes_undated = 2 * (clock.hours[1] - 1) > clock.hours[0]
        if not row.time > 0:
            continue
        hour = int(row.time / HOUR)
        _note_dating(clock, row, hour)
        today = day_of(state.days, hour) if _counts(clock, row) else -1
        if today < 0:
            continue
        day = state.days[today]
        day.posts[VOLUME, hour % 24] += 1
        day.posts[NEGATIVE, hour % 24] += negative
        if _is_late(clock, row.time):
            continue

        _advance(state, row.time)
        found, now = NOTHING, max(clock.now, row.time)
        owner = _incident_of(state.incidents, row, words, now)
        if owner >= 0:
            found = _add_to_incident(state.incidents[owner], series, negative, now, scale)
        clock.din += owner >= 0 or series[VOLUME].held > 0 or (negative and series[NEGATIVE].held > 0)

        slot = slot_of(new, at)
        if new.stories[slot].size >= _SMALLEST_PEAK:
            while heated <= at:
                if _counts(clock, rows[heated]):
                    heat = heats[slot_of(new, heated)]
                    _add_to_story(heat, rows[heated].time, series[STORY].drain, look)
                heated += 1
            excess = heats[slot].excess
            if excess >= _SMALLEST_PEAK:
                series[STORY].excess = excess
                day.peaks[STORY, hour % 24] = max(day.peaks[STORY, hour % 24], excess)
                is_high = owner < 0 and excess >= max(scale * series[STORY].level, clock.din)
                if is_high and not _is_seen(state.seen, new.stories[slot].id, excess, now):
                    found = STORY

        for kind in range(1 + negative):
            one = series[kind]
            _add_to_series(one, owner < 0, clock.now)
            day.peaks[kind, hour % 24] = max(day.peaks[kind, hour % 24], one.excess, one.lump)
            if owner < 0 and _has_reached(one, scale * one.level, now):
                found = kind
        if found != NOTHING:
            return at, found, owner, heated
    return new.at, NOTHING, -1, heated


@inner
def owner_of(state: Struct, row: Struct, words: Words, now: float) -> int:
    """The row's incident: -1 for none, and -2 for a row that does not count."""
    return _incident_of(state.incidents, row, words, now) if _counts(state.clock, row) else -2


@inner
def _counts(clock: Struct, row: Struct) -> bool:
    """A post with no time of its own counts by its arrival, but only where such posts come all the time."""
    return bool(row.time > 0 and row.story != REMOVED and (clock.takes_undated or not _is_undated(row)))


@inner
def _is_undated(row: Struct) -> bool:
    return bool(row.dating == UNDATED) | bool(row.dating == AHEAD)


@inner
def _note_dating(clock: Struct, row: Struct, hour: int) -> None:
    kind = int(_is_undated(row))
    if hour > clock.last_hours[kind]:
        clock.last_hours[kind] = hour
        clock.hours[0], clock.hours[1] = 0.98 * clock.hours[0], 0.98 * clock.hours[1]
        clock.hours[kind] += 1


@inner
def _is_late(clock: Struct, time: float) -> bool:
    """It also undoes the clock's last leap if most posts since then are dated before it."""
    if clock.leapt_from - LATE < time <= clock.now - LATE:
        clock.votes -= 1
        if clock.votes < 0:
            clock.now, clock.latest, clock.votes = clock.leapt_from, time, 0
    return bool(time <= clock.now - LATE)


@inner
def _advance(state: Struct, time: float) -> None:
    """The clock moves only as far as two posts in a row agree, so one wrong date cannot move it."""
    clock = state.clock
    now, clock.latest = max(clock.now, min(time, clock.latest)), time
    passed, was_young = now - clock.now, clock.now < clock.began + HOUR
    if passed > LATE and (clock.votes > _FEW_VOTES or not clock.leapt_from):
        clock.leapt_from, clock.votes = clock.now or now, 0
    clock.votes += 1
    clock.now, clock.posts, clock.din = now, clock.posts + 1, clock.din / (1 + passed / _DIN_FADES)
    if clock.posts < _FEW_POSTS and passed > DAYS * DAY:  # in a file, wrongly dated posts come first
        clock.began = now
    for kind in range(2):
        one = state.series[kind]
        one.held *= now < one.until
        drain = one.drain if state.usual.medians[kind] >= 0 else one.drain / UNKNOWN_HOUR
        one.lump = max(one.lump - passed * max(drain, one.lump * (1 / _LUMP_FADES)), 0)
        one.excess = 0 if was_young else max(one.excess - passed * max(one.drain, one.held), 0)
    hour = int(now / HOUR)
    if now < clock.began + HOUR:
        state.series[VOLUME].level = state.series[NEGATIVE].level = state.series[STORY].level = np.inf
    elif was_young or hour != clock.hour:
        clock.hour = hour
        find_usual(state.usual, state.days, hour, int(clock.began / HOUR))
        _set_levels(state.series, state.usual)


@inner
def _set_levels(series: Structs, usual: Struct) -> None:
    for kind in range(2):
        series[kind].level = max(SURGE + USUAL_HOURS * usual.rates[kind], OVER_PEAK * usual.peaks[kind])
        series[kind].drain = SURGE_DRAIN * usual.rates[kind] / HOUR
    least = min(SPIKE + USUAL_HOURS * STORY_DRAIN * usual.rates[VOLUME], LOOKBACK / 4)
    series[STORY].level = max(least, OVER_PEAK * usual.peaks[STORY])


@inner
def _has_reached(gauge: Struct, level: float, now: float) -> bool:
    return bool(gauge.excess >= level + gauge.pause * (now < gauge.paused_until))


@inner
def _add_to_series(one: Struct, is_unexplained: bool, now: float) -> None:
    if one.excess == 0:
        one.since = now
    one.excess = one.excess + 1 if is_unexplained else max(one.excess - STRAGGLERS, 0)
    one.lump += 1
    if one.held > 0:
        one.until = min(one.until + 1 / one.drain, now + 3 * HOUR)


@inner
def _add_to_story(heat: Struct, time: float, drain: float, look: int) -> None:
    if heat.look != look or (time <= heat.last - LATE and heat.excess <= 1):
        heat.look, heat.excess, heat.last = look, 1, time
    elif time > heat.last - LATE:
        drained = max(time - heat.last, 0) * max(drain, heat.excess * (1 / DAY))
        heat.excess, heat.last = max(heat.excess - drained, 0) + 1, max(heat.last, time)


@inner
def _add_to_incident(incident: Struct, series: Structs, negative: bool, now: float, scale: float) -> int:
    """Returns GROWN, SOURED or NOTHING. Each post keeps the incident open for a little longer."""
    left = max(incident.excess - max(now - incident.last, 0) * incident.drain, 0)
    incident.excess, incident.last, incident.since = left + 1, now, incident.since if left else now
    incident.until = min(incident.until + 1 / series[STORY].drain, now + 2 * DAY, incident.deadline)
    incident.sourness = max(incident.sourness + (1 if negative else -1), 0)
    if _has_reached(incident, incident.level, now) and scale < np.inf:
        return GROWN
    has_soured = (
        negative and now >= incident.paused_until and incident.sourness >= scale * series[NEGATIVE].level
    )
    return SOURED if has_soured and not incident.is_negative else NOTHING


@inner
def _incident_of(incidents: Structs, row: Struct, words: Words, now: float) -> int:
    """The open incident with most of its words in this post, or -1."""
    (entries, keys, sieve), is_open = words, False
    for at in range(len(incidents)):
        is_open |= incidents[at].until > now
    shared = 0  # a count for each incident, in a byte of its own
    for entry in entries[row.start : row.stop if is_open else row.start]:
        key = keys[np.uint32(entry.term)]
        for at in range(len(incidents) if sieve[key & _SIEVE - 1] else 0):
            if incidents[at].until > now:
                for word in range(WORDS):
                    shared += int(incidents[at].words[word] == key) << 8 * at
    owner, most = -1, 0
    for at in range(len(incidents) if shared else 0):
        count = shared >> 8 * at & 255
        if count > most:
            owner, most = at, count
    return owner


@inner
def _is_seen(seen: Structs, story: int, excess: float, now: float) -> bool:
    found = False
    for one in seen:
        found |= one.story == story and one.until > now and excess < one.level
    return found
