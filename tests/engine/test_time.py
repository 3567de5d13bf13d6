"""Retention, capacity and wrong times."""

import pytest
from msgspec.structs import replace

from streamclust.domain.message import Message
from tests.engine.streams import (
    DAY,
    HOUR,
    START,
    Store,
    about,
    engine_of,
    noise,
    numbered,
    stream,
    timed,
    volume,
)


def test_old_stories_expire_by_the_messages_own_time():
    engine, store = engine_of(timed(about(range(8), 20), START, 60), retention="2d"), Store()
    (story,) = engine.publish(1)
    engine.add(timed(noise(40), START + HOUR, HOUR))
    assert engine.view().story(story.id).size == 20
    engine.add(timed(noise(60, seed=1), START + 2 * DAY, HOUR))
    assert engine.view().story(story.id).expired == 20
    assert store.save(engine).types(story.id) == ["published", "expired"]


def test_without_times_they_expire_by_count():
    engine = engine_of(about(range(8), 20) + noise(1000), capacity=300)
    assert engine.view().story(1) is None
    assert engine.stats().matched == 1020 > 350 > engine.stats().live_messages


def test_a_story_remembers_its_size_and_first_message_past_capacity():
    first = Message("Ferry runs aground near Tallinn", id="first", ts=START)
    reposts = [Message(f"RT @fan: {first.text}", id=n, ts=START + n) for n in range(5000)]
    (story,) = Store().save(engine_of([first, *reposts], capacity=300)).open(capacity=300).publish()
    assert (story.id, story.size, story.first_message, story.first_seen) == (1, 5001, first, START)


@pytest.mark.parametrize(
    "wild", [0, START * 1000, START + 3650 * DAY, -1e300, 1e300, float("nan"), float("inf")]
)
@pytest.mark.parametrize("position", [0, 30])
def test_one_wild_time_neither_expires_nor_freezes_the_stories(wild, position):
    messages = timed(about(range(8), 30) + noise(30), START, 60)
    messages.insert(position, Message("A lone voice out of its time", ts=wild))
    engine = engine_of(messages, retention="2d")
    assert engine.stats().matched == 61
    assert engine.stats().live_messages >= 60
    (story,) = engine.publish(1)
    assert story.size == 30
    engine.add(timed(noise(100, seed=1), START + DAY, HOUR))
    assert engine.view().story(story.id).expired == 30


def test_late_messages_are_kept_and_find_their_story():
    early = timed(about(range(8), 20), START, 60)
    engine = engine_of(early[:10] + timed(noise(50), START + 10 * DAY, 60) + early[10:])
    assert [story.size for story in engine.view().top(1)] == [20]


def test_a_long_stream_given_twice_counts_once():
    messages = numbered(timed(noise(600), START, 6 * HOUR))
    engine = Store().save(engine_of(messages)).open()
    assert engine.stats().live_messages < 200
    assert (engine.add(messages), engine.stats().matched, engine.stats().skipped.duplicates) == (0, 600, 600)


def test_the_first_posts_after_a_long_gap_are_kept():
    before, after = timed(noise(500), START, 60), timed(noise(500, seed=1), START + 90 * DAY, 60)
    assert engine_of(before + after).view().messages == after


@pytest.mark.parametrize(
    ("count", "wrong"),
    [(5, None), (900, None), (5, START + 400 * DAY), (150, START + 400 * DAY), (900, START + 9000 * DAY)],
)
@pytest.mark.parametrize("position", [0, 1500, 3000])
def test_a_run_of_wrong_times_in_a_replay_costs_nobody_else(count, wrong, position):
    real = timed(noise(3000), START, 60)
    messages = real[:position] + noise(count, seed=1, ts=wrong) + real[position:]
    engine = engine_of()
    engine.add(messages, [START + 1000 * DAY] * len(messages))
    assert engine.stats().live_messages == len(messages)


def test_a_stream_without_times_expires_by_its_records():
    engine = engine_of(retention="1d")
    engine.add(noise(500), [START + n * HOUR for n in range(500)])
    assert 24 <= engine.stats().live_messages < 60
    assert engine.view().messages[-1].ts == START + 499 * HOUR


def test_an_old_file_displaces_none_of_todays_posts():
    today = timed(noise(300), START, 60)
    engine = engine_of(today, capacity=1000)
    engine.add(timed(noise(2000, seed=1), START - 4000 * DAY, 60))
    assert engine.view().messages == today
    assert engine.stats().skipped.too_old == engine.view().incomplete().too_old == 2000
    assert engine.view().incomplete(since=START) is None


@pytest.mark.parametrize("count", [300, 900, 990])
def test_a_backfill_past_capacity_displaces_nothing_newer(count):
    today = timed(noise(count), START, 10)
    engine = engine_of(today, capacity=1000)
    engine.add(timed(noise(3000, seed=1), START - 5 * DAY, 60))
    assert engine.view().messages[:count] == today
    assert engine.stats().matched + engine.stats().skipped.too_old == count + 3000


def test_a_backfill_that_fits_is_taken_and_one_that_does_not_is_still_counted():
    engine = engine_of(timed(noise(700), START, 10), capacity=1000)
    engine.add(timed(noise(100, seed=1), START - 6 * DAY, 60))
    assert engine.stats().live_messages == 800
    engine.add(timed(noise(2000, seed=2), START - 5 * DAY, 60))
    assert volume(engine.view(), [], START - 7 * DAY, START + DAY, 1).sum() == engine.matched == 2800


def test_a_backfill_does_not_move_now_back():
    engine = engine_of(timed(noise(40), START, 60) + timed(noise(1000, seed=1), START - 7 * DAY, 60))
    assert engine.view().span[1] == START + 39 * 60


def test_a_stray_does_not_move_now_when_posts_come_late():
    messages = [*timed(noise(100), START, 60), *noise(1, ts=START + 5 * HOUR)]
    engine = engine_of()
    engine.add(messages, [START + 99 * 60 + 3000] * len(messages))
    assert engine.view().span[1] == START + 99 * 60
    assert engine.view().extent[1] == START + 99 * 60 + 3000


def test_long_texts_are_bounded_by_their_size(monkeypatch):
    monkeypatch.setattr("streamclust.engine.intake.retention._LEAST_CHARACTERS", 0)
    messages = timed([Message(one.text * 350) for one in noise(300)], START, 1)
    kept = engine_of(messages, capacity=1000).view().messages
    assert kept == messages[-len(kept) :]
    assert 50 < len(kept) < 130


@pytest.mark.parametrize("unit", [1000, 1_000_000])
def test_times_in_finer_units_give_the_same_stories(unit):
    seconds = [message for message in stream(3, 600) if message.ts]
    finer = [replace(message, ts=message.ts * unit) for message in seconds]
    assert engine_of(finer).view().top(20) == engine_of(seconds).view().top(20)


@pytest.mark.parametrize("is_live", [True, False], ids=["live", "replayed"])
@pytest.mark.parametrize("strays", [1, 5])
def test_posts_dated_ahead_hide_no_burst(is_live, strays):
    now, engine, store = START + 30 * HOUR, engine_of(), Store()

    def send(messages, at=None):
        arrivals = [at or message.ts if is_live else now + 99 * DAY for message in messages]
        engine.add(messages, arrivals)
        engine.publish(regroup=True)

    send(timed(noise(300), START, 360))
    send(noise(strays, seed=1, ts=now + 3 * HOUR), at=now)
    assert now - HOUR < engine.view().span[1] < now
    send(timed(about(range(8), 25), now + 1, 5))
    story = engine.publish(1)[0]
    assert (story.size, story.new, story.rising) == (25, True, True)
    assert [event.story for event in store.save(engine).of_type("spiked")] == [story.id]
    assert engine.view().span[1] == now + 121


def test_stored_state_stops_growing():
    engine, store, sizes = engine_of(capacity=300, history="10d"), Store(), []
    messages = stream(0, 20_000)
    for start in range(0, len(messages), 250):
        engine.add(messages[start : start + 250])
        engine.publish()
        sizes.append(store.save(engine).size())
    assert max(sizes[-20:]) < 1.15 * max(sizes[20:40])


def test_the_live_page_ranks_by_now_and_the_whole_view_by_size():
    old, fresh = timed(about(range(8), 30), START, 60), timed(about(range(8, 16), 12), START + 5 * DAY, 60)
    engine = engine_of(old + fresh)
    assert [(story.size, story.new) for story in engine.publish(2)] == [(12, True), (30, False)]
    assert [story.size for story in engine.view().top(2)] == [30, 12]
    assert [story.size for story in engine.view().top(2, until=START + 9 * 60)] == [10]


def test_a_message_without_a_time_is_not_taken_for_an_old_one():
    pair = [Message("Ferry runs aground near Tallinn", ts=START), Message("Tallinn ferry is aground")]
    assert [story.size for story in engine_of(pair).publish()] == [2]
