"""A brief's content. Its counts are the view's own, which the page and the API show too."""

import math

import numpy as np
from numpy.typing import NDArray

from streamclust.brief.asking import LAST, Asked
from streamclust.brief.content import Brief, CategoryChange, Counts, Coverage, Period
from streamclust.brief.posts import count_authors, count_posts, loudest
from streamclust.brief.story_lists import largest_story, late_stories, story_lists
from streamclust.config import HOUR
from streamclust.domain.category import OTHER, Breakdown, Categories, CategoryCount
from streamclust.domain.message import TONES
from streamclust.domain.story import Selection
from streamclust.engine import StoryView
from streamclust.engine.categories.breakdown import break_down, count_undated
from streamclust.engine.view.period_before import start_before

_STEPS = 24  # bars of the chart
_BUSY = 30  # posts in a period. With fewer, a long pause may be chance
_LEAST_MOVE = 0.02  # of a category's share, since in a large stream even a tiny move is significant
_LATE_START = 0.05  # of a period may pass before the first post, and it still counts as covered


def count_brief(view: StoryView, name: str, asked: Asked, categories: Categories, now: float | None) -> Brief:
    """The brief without its competitors. `now` is None for a file, whose end is not a silence."""
    span, categories = view.counted_span, categories or view.facts.categories
    period = asked.period(span and span[1], now or 0.0)
    subject, shown = count_coverage(view, name, period, now), view.selected(Selection(*period, hidden=False))
    bars = view.selected(Selection(*period)).volume([], *period, _STEPS)[0]
    late, lists = np.zeros(0, np.int64), story_lists(view, period, subject)
    if asked.since == LAST and (bookmark := asked.bookmark) and bookmark.serial is not None:
        late = np.flatnonzero((view.serials >= bookmark.serial) & (view.times <= bookmark.until))
    return Brief(
        since=period.since,
        until=period.until,
        subject=subject,
        volume=bars.sum(axis=0).tolist(),
        negative_volume=bars[TONES.index("negative")].tolist(),
        lists=lists + late_stories(view, late),
        categories=_changes(break_down(view, categories, *period, asked.zone), subject) if categories else [],
        hidden=shown.totals().hidden,
        late=count_posts(view, late) if len(late) else None,
        loudest=loudest(view, shown.positions()),
        serial=max(view.facts.progress.next_serial, int(view.serials.max(initial=-1)) + 1),
    )


def count_coverage(view: StoryView, name: str, period: Period, now: float | None) -> Coverage:
    span, start = view.counted_span, start_before(view.times, *period)
    before = period.before(start)
    missing = view.selected(Selection(start, period.until)).incomplete()
    is_lost = missing and (missing.too_old or missing.earlier_query)
    is_silent = span and now and _is_silent(view, span[1], Period(start, period.until), now)
    is_late = span and span[0] > start + _LATE_START * period.length
    earlier = _counts(view, before)
    return Coverage(
        name=name,
        totals=_counts(view, period),
        earlier=earlier,
        earlier_period=before,
        begins=span[0] if span and is_late else None,
        lost_until=missing.until if missing and is_lost else None,
        silence=Period(span[1], now) if span and now and is_silent else None,
        pause=None if is_late or earlier.expired or earlier.posts < _BUSY else _pause(view, before, period),
        undated=count_undated(view),
        ahead=int(np.count_nonzero(view.times > period.until)) if span and span[1] <= period.until else 0,
        top=largest_story(view, period),
    )


def _counts(view: StoryView, period: Period) -> Counts:
    selected = view.selected(Selection(*period))
    totals, authors = selected.totals(), count_authors(view, selected.positions())
    return Counts(
        posts=totals.messages, expired=totals.expired, tone=totals.tone, authors=authors, reach=totals.reach
    )


def _is_silent(view: StoryView, last: float, both: Period, now: float) -> bool:
    """Whether the gap since the last post exceeds all in the two periods, as an ordinary night does not."""
    return last <= both.until and now - last > np.diff(_times(view, both)).max(initial=HOUR)


def _pause(view: StoryView, earlier: Period, period: Period) -> Period | None:
    """A gap that fills over half of the period before, and is twice as long as any in this period."""
    before, now = (np.r_[one.since, _times(view, one), one.until] for one in (earlier, period))
    pause = Period(*before[np.diff(before).argmax() :][:2].tolist())
    return pause if pause.length > max(period.length / 2, 2 * np.diff(now).max()) else None


def _times(view: StoryView, period: Period) -> NDArray[np.float64]:
    return np.sort(view.times[view.selected(Selection(*period)).positions()])


def _changes(breakdown: Breakdown, subject: Coverage) -> list[CategoryChange]:
    """The categories that moved come first, by how far. The others follow by size."""
    is_compared = subject.is_comparable and breakdown.earlier_total > 0
    changes = [
        CategoryChange(
            name=one.name,
            posts=one.count,
            negative=one.tone.negative,
            share=one.share,
            earlier=one.earlier_count,
            earlier_share=one.earlier_count / breakdown.earlier_total if is_compared else None,
            has_moved=is_compared and _has_moved(one, breakdown),
        )
        for one in breakdown.categories
        if one.count or one.earlier_count
    ]
    return sorted(
        changes if breakdown.total else [],
        key=lambda one: (
            one.name == OTHER,
            -abs(one.share - (one.earlier_share or 0)) * one.has_moved,
            -one.posts,
        ),
    )


def _has_moved(category: CategoryCount, breakdown: Breakdown) -> bool:
    """Whether its share changed by two standard errors of the difference between two proportions."""
    if category.change is None or category.name == OTHER:
        return False
    pooled = (category.count + category.earlier_count) / (breakdown.total + breakdown.earlier_total)
    error = math.sqrt(pooled * (1 - pooled) * (1 / breakdown.total + 1 / breakdown.earlier_total))
    return abs(category.change) > max(2 * error, _LEAST_MOVE)
