"""Counts and front-page stories outlive their messages."""

import numpy as np
import pytest

from streamclust.engine.facts import archive
from tests.engine.streams import DAY, HOUR, Store, about, engine_of, noise, timed, volume

MIDNIGHT = 19_675 * DAY


def week(days=7, **settings):
    """Each day has 720 messages, and one story of 20 and the day's number."""
    engine, store, stories = engine_of(**settings), Store(), []
    for day in range(days):
        event = about(range(8 * day, 8 * day + 8), 20 + day)
        engine.add(timed(noise(700 - day, day) + event, MIDNIGHT + day * DAY, 120))
        stories.append(engine.publish(1)[0])
        store.save(engine)
    return store, stories


def test_a_chart_past_capacity_has_true_counts():
    store, stories = week(capacity=1000)
    for view in (store.view(), store.open(capacity=1000).view()):
        first, others = volume(view, [stories[0].id], MIDNIGHT, MIDNIGHT + 7 * DAY, 7 * 24)
        assert set((first + others).tolist()) == {30}
        assert (first.sum(), np.flatnonzero(first).tolist()) == (20, [23])
        assert view.counted_span[0] < MIDNIGHT + HOUR < MIDNIGHT + 5 * DAY < view.span[0]


def test_front_page_stories_are_still_listed_and_the_view_says_what_is_missing():
    store, stories = week(capacity=1000)
    view = store.view()
    assert [(one.id, one.size, one.headline) for one in view.top(7)] == [
        (one.id, one.size, one.headline) for one in stories[::-1]
    ]
    day = {"since": MIDNIGHT + DAY, "until": MIDNIGHT + 2 * DAY - 1}
    [story] = view.top(5, **day)
    assert (story.id, story.expired, sum(story.activity)) == (stories[1].id, 21, 21)
    assert (story.first_seen, story.last_seen) == (stories[1].first_seen, stories[1].last_seen)
    assert view.incomplete(**day).expired == 720
    assert view.incomplete().expired == view.matched - len(view)
    assert view.incomplete(since=view.span[0]) is None


def test_a_story_that_lives_on_is_counted_whole_in_any_range():
    engine = engine_of(timed(about(range(8), 600), MIDNIGHT, 60), capacity=100)
    [story] = engine.view().top(1, since=MIDNIGHT + HOUR, until=MIDNIGHT + 10 * HOUR)
    assert story.size == sum(story.activity) == 540


def test_history_ends():
    store, stories = week(capacity=1000, history="2d")
    assert store.view().story(stories[0].id) is None
    assert store.view().counted_span[0] > MIDNIGHT + 2 * DAY
    assert store.view().matched == 7 * 720


def test_a_day_with_too_many_stories_keeps_the_largest(monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 800)
    engine, store = engine_of(capacity=200), Store()
    for n in range(120):
        engine.add(timed(about(range(8 * n, 8 * n + 8), 12 if n == 3 else 4), MIDNIGHT + 600 * n, 1))
        engine.publish()
    view = store.save(engine).view()
    assert len(store.fields[f"archive:{MIDNIGHT // DAY}"]) <= 800
    assert view.top(1)[0].expired == 12
    assert volume(view, [], MIDNIGHT, MIDNIGHT + DAY, 1).sum() == view.matched


@pytest.mark.parametrize(("limit", "most"), [("MOST_BYTES", 1000), ("MOST_CELLS", 500)])
def test_stories_that_never_end_neither_overfill_a_day_nor_displace_the_published(monkeypatch, limit, most):
    monkeypatch.setattr(archive, limit, most)
    engine, store = engine_of(timed(about(range(8), 5), MIDNIGHT, 1), capacity=600), Store()
    [published] = engine.publish(1)
    for hour in range(1, 24):
        lasting = [about(range(8 * n, 8 * n + 8), hour)[-1] for n in range(1, 150)]
        engine.add(timed(lasting, MIDNIGHT + hour * HOUR, 10))
    view = store.save(engine).view()
    [day] = view.facts.archive.days.values()
    assert len(day.stored) <= archive.MOST_BYTES and 100 < len(day.cells) <= archive.MOST_CELLS
    [ended] = view.top(5, since=MIDNIGHT, until=MIDNIGHT + HOUR - 1)
    assert (ended.id, ended.headline, ended.size) == (published.id, published.headline, 5)
    assert volume(view, [], MIDNIGHT, MIDNIGHT + DAY, 1).sum() == view.matched == 5 + 23 * 149
