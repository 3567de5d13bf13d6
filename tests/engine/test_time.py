"""Retention, repeated ids and wild times."""

import pytest

from streamclust.message import Message
from tests.engine.streams import DAY, HOUR, START, Store, about, engine_of, noise, stream


def timed(messages, start, step):
    for n, message in enumerate(messages):
        message.ts = start + n * step
    return messages


def test_old_stories_expire_by_the_messages_own_time():
    engine, store = engine_of(timed(about(range(8), 20), START, 60), retention="2d"), Store()
    (story,) = engine.publish(1)
    engine.add(timed(noise(40), START + HOUR, HOUR))
    assert engine.view().story(story.id).size == 20
    engine.add(timed(noise(60, seed=1), START + 2 * DAY, HOUR))
    assert engine.view().story(story.id) is None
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
    assert engine.stats().live_messages == 61
    (story,) = engine.publish(1)
    assert story.size == 30
    engine.add(timed(noise(100, seed=1), START + DAY, HOUR))
    assert engine.view().story(story.id) is None


def test_late_messages_are_kept_and_find_their_story():
    early = timed(about(range(8), 20), START, 60)
    engine = engine_of(early[:10] + timed(noise(50), START + 10 * DAY, 60) + early[10:])
    assert [story.size for story in engine.view().top(1)] == [20]


def test_an_id_counts_once_within_retention_even_after_its_message_is_dropped():
    messages = timed(noise(600), START, 60)
    for n, message in enumerate(messages):
        message.id = n
    engine = (
        Store().save(engine_of(messages, capacity=100, retention="1d")).open(capacity=100, retention="1d")
    )
    again = Message("Same id, as text", id="0", ts=START)
    assert engine.add([again, again]) == 0
    engine.add(timed(noise(20, seed=1), START + 2 * DAY, 60))
    assert engine.add([again, again]) == 1


def test_stored_state_stops_growing():
    engine, store, sizes = engine_of(capacity=300), Store(), []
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


def test_a_spike_is_announced_once_and_only_against_the_usual_level():
    def spikes(usual):
        engine, store = engine_of(), Store()
        for hour in range(30):
            words = range(20 * hour, 20 * hour + 8)
            for message in timed(about(words, 40 if hour == 28 else usual), START + hour * HOUR, 30):
                engine.add([message])
                if hour >= 27:
                    engine.publish(3)
        return [event for event in store.save(engine).events if event.type == "spiked"]

    assert len(spikes(usual=3)) == 1
    assert spikes(usual=30) == []


def test_a_message_without_a_time_is_not_taken_for_an_old_one():
    pair = [Message("Ferry runs aground near Tallinn", ts=START), Message("Tallinn ferry is aground")]
    assert [story.size for story in engine_of(pair).publish()] == [2]
