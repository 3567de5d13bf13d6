"""Counting a period's messages by category, tone and the reader's own days."""

from datetime import date, datetime, time, tzinfo
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from streamclust.domain.category import OTHER, Breakdown, Categories, Category, CategoryCount
from streamclust.domain.story import Selection, ToneSplit
from streamclust.engine.categories.assignment import categorise
from streamclust.engine.facts.tallies import split_and_reach, tally
from streamclust.engine.view.period_before import start_before

if TYPE_CHECKING:
    from streamclust.engine.view.story_view import StoryView

MOST_DAYS = 3660  # the latest ones
_LAST_TIME = 253_402_000_000  # just short of the year 10,000, where dates end

Span = tuple[float, float]


class Posts(NamedTuple):
    """Each message's time or NaN, its index of `TONES`, and its category's number."""

    times: NDArray[np.float64]
    tones: NDArray[np.int8]
    numbers: NDArray[np.int8]


class Days:
    """The calendar days of a period. An end that is None is taken from the stream's `span`."""

    def __init__(self, since: float | None, until: float | None, zone: tzinfo, span: Span | None) -> None:
        self.since, self.until, self.dates = since, until, list[date]()
        first, last = span or (None, None)
        first, last = first if since is None else since, last if until is None else until
        if first is not None and last is not None and first <= last:
            start, end = (
                datetime.fromtimestamp(min(ts, _LAST_TIME), zone).toordinal() for ts in (first, last)
            )
            self.dates = list(map(date.fromordinal, range(start, end + 1)[-MOST_DAYS:]))
        # A day is not always 24 hours long.
        starts = [datetime.combine(day, time.min, zone).timestamp() for day in self.dates]
        self._edges = starts + [datetime.combine(day, time.max, zone).timestamp() for day in self.dates[-1:]]

    def __len__(self) -> int:
        return len(self.dates)

    def of(self, times: NDArray[np.floating]) -> NDArray[np.int64]:
        """Each time's day. One that has none gets the number after the last."""
        return (np.searchsorted(self._edges, times, side="right") - 1) % (len(self) + 1)

    def holds(self, times: NDArray[np.float64]) -> NDArray[np.bool_]:
        inside = np.ones(len(times), np.bool_) if self.since is None else times >= self.since
        return inside if self.until is None else inside & (times <= self.until)


def break_down(
    view: "StoryView",
    categories: Categories,
    since: float | None,
    until: float | None,
    zone: tzinfo,
    span: Span | None = None,
) -> Breakdown:
    """With a `span` that several streams share, an open period has the same days for them all."""
    days = Days(since, until, zone, span or view.counted_span)
    found = count(Posts(view.times, view.tones, categorise(view, categories)), categories, days, view.span)
    selected = view.selected(Selection(since, until))
    totals, pieces = selected.totals(), selected.past.pieces
    expired = tally(days.of(pieces["time"]), len(days) + 1, pieces["tone"], pieces["reach"], pieces["count"])
    found.daily = list(map(_sum, found.daily, _splits(expired[:-1])))
    found.tone, found.expired = totals.tone, totals.expired
    found.undated = max(totals.messages - sum(day.total for day in found.daily), 0)
    if found.earlier_is_whole and (earlier := _period_before(view.times, days, view.span)):
        found.earlier_is_whole = not view.selected(Selection(earlier[0], until)).incomplete()
    return found


def count_undated(view: "StoryView") -> int:
    """The messages that have no time. A period with a start or an end leaves them out."""
    return int(np.count_nonzero(np.isnan(view.times)))


def count(posts: Posts, categories: Categories, days: Days, span: Span | None) -> Breakdown:
    """Count just these posts. `break_down` adds the expired ones."""
    inside, width = days.holds(posts.times), len(categories) + 1
    numbers, tones, on = (
        posts.numbers[inside].astype(np.int64),
        posts.tones[inside],
        days.of(posts.times[inside]),
    )
    daily = np.bincount(numbers * (len(days) + 1) + on, minlength=width * (len(days) + 1)).reshape(width, -1)
    start, end = _period_before(posts.times, days, span) or (np.nan, np.nan)
    earlier = np.bincount(
        posts.numbers[(posts.times >= start) & (posts.times < end)], minlength=width
    ).tolist()
    total, earlier_total = len(numbers), sum(earlier)
    counts = [
        CategoryCount(
            name=category.name,
            examples=category.examples,
            count=tone.total,
            share=tone.total / max(total, 1),
            tone=tone,
            daily=row[:-1],
            earlier_count=before,
            change=tone.total / total - before / earlier_total if total and earlier_total else None,
        )
        for category, tone, row, before in zip(
            (*categories, Category(OTHER, "")),
            _by_tone(numbers, width, tones),
            daily.tolist(),
            earlier,
            strict=True,
        )
    ]
    *dated, undated = _by_tone(on, len(days) + 1, tones)
    return Breakdown(
        since=days.since,
        until=days.until,
        days=[day.isoformat() for day in days.dates],
        total=total,
        expired=0,
        tone=_sum(undated, *dated),
        daily=dated,
        undated=undated.total,
        earlier_total=earlier_total,
        earlier_is_whole=bool(span and span[0] <= start),
        categories=counts if categories else [],
    )


def _period_before(times: NDArray[np.float64], days: Days, span: Span | None) -> Span | None:
    """The equally long period before these days. Its end is not part of it."""
    if days.since is None or span is None:
        return None
    return start_before(times, days.since, span[1] if days.until is None else days.until), days.since


def _by_tone(lines: NDArray[np.int64], count: int, tones: NDArray[np.int8]) -> list[ToneSplit]:
    return _splits(tally(lines, count, tones, np.zeros(len(tones))))


def _splits(tallies: NDArray[np.int64]) -> list[ToneSplit]:
    return [split_and_reach(one)[0] for one in tallies.tolist()]


def _sum(*splits: ToneSplit) -> ToneSplit:
    return ToneSplit(*map(sum, zip(*map(astuple, splits), strict=True)))
