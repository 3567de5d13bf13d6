"""A subscription's usual level at each hour of the day, from the last week in which it had posts."""

import numpy as np

from streamclust.compiled import inner
from streamclust.config import HOUR
from streamclust.growing import Struct, Structs

VOLUME, NEGATIVE, STORY = range(3)  # the series: all posts, the negative ones, and those of any one story
DAYS = 8  # today and a week. Days with no post are left out, since they are mostly a source that was down
_LEAST_RATE = 0.2  # posts an hour that any stream may have
UNKNOWN_HOUR = 2  # a time of day with no past is expected to be this many times the busiest hour so far

# `number` counts days from 1, so 0 is none. `peaks` is the highest that each series' excess was.
DAY_COUNTS = np.dtype([("number", "<i8"), ("posts", "<f4", (2, 24)), ("peaks", "<f4", (3, 24))])
# In posts an hour: the `medians` at this time of day, or NaN; the `rates` to expect; and the `daily` mean.
USUAL = np.dtype(
    [("medians", "<f8", 2), ("rates", "<f8", 2), ("peaks", "<f8", 3), ("daily", "<f8"), ("room", "<f8", DAYS)]
)
_MEAN, _HIGHEST, _WHOLE_DAY = range(3)


@inner
def day_of(days: Structs, hour: int) -> int:
    """The place of this hour's day. A new day replaces the oldest, and one older than all gets -1."""
    number, oldest = hour // 24 + 1, 0
    for at in range(len(days)):
        if days[at].number == number:
            return at
        if days[at].number < days[oldest].number:
            oldest = at
    day = days[oldest]
    if day.number > number:
        return -1
    day.number = number
    for at in range(24):
        day.posts[VOLUME, at] = day.posts[NEGATIVE, at] = 0
        day.peaks[VOLUME, at] = day.peaks[NEGATIVE, at] = day.peaks[STORY, at] = 0
    return oldest


@inner
def find_usual(usual: Struct, days: Structs, hour: int, first_hour: int) -> None:
    """Medians over the days, so that one incident does not become the norm."""
    for series in range(3):
        usual.peaks[series] = abs(_median(days, series, _HIGHEST, hour, first_hour, usual.room))
    for series in range(2):
        median = _median(days, series, _MEAN, hour, first_hour, usual.room)
        usual.medians[series] = median if median >= 0 else np.nan
        usual.rates[series] = max(abs(median), _LEAST_RATE)
    usual.daily = max(abs(_median(days, VOLUME, _WHOLE_DAY, hour, first_hour, usual.room)), _LEAST_RATE)
    # A median takes days to follow a lasting rise, so what the last 24 hours had on top is expected too.
    lately = 0.0
    for day in days:
        for at in range(24 if day.number >= hour // 24 else 0):
            lately += day.posts[VOLUME, at] * (0 < hour - _first_hour(day) - at <= 24)
    extra = max(lately / 24 - usual.daily, 0)
    usual.rates[NEGATIVE] *= 1 + extra / usual.rates[VOLUME]
    usual.rates[VOLUME] += extra
    usual.daily += extra


@inner
def _median(days: Structs, series: int, how: int, hour: int, first_hour: int, room: Structs) -> float:
    """The median over past days of this hour and its neighbours. With no past day it is a guess, negated."""
    at, count, busiest = hour % 24, 0, 0.0
    for day in days:
        hours = day.peaks[series] if how == _HIGHEST else day.posts[series]
        if 0 < day.number <= hour // 24 and _first_hour(day) + at > first_hour:
            before, after, value = hours[(at + 23) % 24], hours[(at + 1) % 24], 0.0
            if how == _WHOLE_DAY:
                for posts in hours:
                    value += posts
                value /= 24
            else:
                value = max(before, hours[at], after) if how == _HIGHEST else (before + hours[at] + after) / 3
            count = _insert(value, room, count)
        elif day.number > 0 and count == 0:
            for value in hours:
                busiest = max(busiest, value)
    if not count:
        return -UNKNOWN_HOUR * max(busiest, 1e-9)
    lower, upper = float(room[(count - 1) // 2]), float(room[count // 2])
    return lower if how == _HIGHEST else (lower + upper) / 2  # an incident's peak would dwarf the other


@inner
def busy_rate(days: Structs, series: int, hour: int, room: Structs) -> float:
    """The most posts a second that a past day had around this hour.

    It is at most that of a typical day's busiest hour, so that yesterday's incident hides nothing.
    """
    count, most = 0, 0.0
    for day in days:
        if 0 < day.number <= hour // 24:
            hours, busiest = day.posts[series], 0.0
            for posts in hours:
                busiest = max(busiest, posts)
            most = max(most, (hours[(hour - 1) % 24] + hours[hour % 24] + hours[(hour + 1) % 24]) / 3)
            count = _insert(busiest, room, count)
    return float(min(most, (room[(count - 1) // 2] + room[count // 2]) / 2)) / HOUR if count else 0.0


@inner
def _insert(value: float, room: Structs, count: int) -> int:
    """Among the first `count` values, which are in order. Returns the new count."""
    place = count
    while place > 0 and room[place - 1] > value:
        room[place], place = room[place - 1], place - 1
    room[place] = value
    return count + 1


@inner
def _first_hour(day: Struct) -> int:
    return int(day.number - 1) * 24
