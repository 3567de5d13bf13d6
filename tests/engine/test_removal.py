"""Erasures, and a change of query."""

import pytest
import zstandard
from msgspec import msgpack
from msgspec.structs import replace

from streamclust.domain.edits import Merge, Mute, Pin
from streamclust.domain.message import Message
from streamclust.engine.facts.marks import ERASED, Erasure, Erasures, author_mark, id_mark
from tests.engine.streams import DAY, START, Store, about, engine_of, noise, numbered, timed, volume

SECRET = Message(
    "Quennell says the ferry ran aground near Tallinn", id="s", ts=START, author="@Kim", source="x"
)
OTHERS = ["omg the ferry ran aground near tallinn lol", "so the ferry ran aground near tallinn?!"]
WAYS = {
    "id": lambda engine: engine.erase(Erasures([Erasure(id_mark("s", None))])),
    "id and source": lambda engine: engine.erase(Erasures([Erasure(id_mark("s", "X"))])),
    "author": lambda engine: engine.erase(Erasures([Erasure(author_mark("kim"))])),
    "deletion": lambda engine: engine.add([Message("", id="s", source="x", deleted=True)]),
}


def everything(store):
    days = [msgpack.decode(value) for field, value in store.fields.items() if field.startswith("archive:")]
    unpacked = [zstandard.decompress(part) for day in days for part in day[:4] if part]
    return b"".join([*store.fields.values(), *unpacked, repr(store.events).encode()]).lower()


def published(*later):
    engine = engine_of([SECRET, *(Message(text, ts=START + 1) for text in OTHERS)], capacity=300)
    assert "Quennell" in engine.publish(1)[0].headline
    for messages in later:
        engine.add(messages)
    return engine, Store().save(engine)


@pytest.mark.parametrize("erase", WAYS.values(), ids=WAYS)
@pytest.mark.parametrize("stage", ["kept", "pinned", "merged", "expired", "ended"])
def test_nothing_is_left_of_an_erased_post(erase, stage):
    goes_on = [Message(OTHERS[0], ts=START + n) for n in range(2, 400)]
    later = {"expired": goes_on, "ended": timed(noise(400), START + DAY, 1)}.get(stage, noise(150))
    engine, store = published(later)
    if stage == "pinned":
        engine.edit(Pin(1, engine.view().story(1).headline))
    if stage == "merged":
        engine.edit(Merge(1, engine.view().story_ids[-1]))
    size, matched = engine.view().story(1).size, engine.stats().matched
    engine = store.save(engine).open(capacity=300)
    assert b"quennell" in everything(store)
    erase(engine)
    assert b"quennell" not in everything(store.save(engine))
    assert b"kim" not in everything(store)
    is_kept, story = stage not in ("expired", "ended"), store.view().story(1)
    assert (story.size, store.view().matched) == (size - is_kept, matched - is_kept)
    assert (story.headline == ERASED) == (stage == "ended")
    assert store.open(capacity=300).add([SECRET]) == 0


def test_an_erasure_spares_namesakes_and_an_analysts_own_words():
    engine, _ = published([replace(SECRET, text="Tea prices soar", source="y", author="lee")])
    engine.edit(Pin(1, "Ferry trouble"))
    WAYS["id and source"](engine)
    assert [story.headline for story in engine.publish()] == ["Ferry trouble", "Tea prices soar"]


def test_a_story_goes_with_its_last_post():
    engine, store = engine_of([SECRET]), Store()
    engine.publish()
    WAYS["author"](engine)
    assert engine.publish() == store.save(engine).view().top(5) == []
    assert [(event.type, event.headline) for event, _ in store.events] == [
        ("published", ERASED),
        ("expired", ERASED),
    ]


def two_brands(count, **settings):
    messages = [
        one for pair in zip(about(range(8), count), about(range(8, 16), count), strict=True) for one in pair
    ]
    for n, message in enumerate(numbered(timed(messages, START, 60))):
        message.text += (" acme", " globex")[n % 2]
    engine = engine_of(**settings)
    engine.change_query("*")
    engine.add(messages)
    return engine, messages


def test_a_narrower_query_keeps_the_stories_that_match_and_a_wider_one_brings_the_rest_back():
    engine, messages = two_brands(20)
    engine.edit(Mute(1))
    engine.change_query("acme", can_recount=True)
    engine.add(messages[::2], again=True)
    engine = Store().save(engine).open()
    assert (engine.view().messages, engine.stats().matched) == (messages[::2], 20)
    engine.change_query("*", can_recount=True)
    engine.add(messages, again=True)
    assert (engine.stats().matched, engine.stats().skipped.duplicates) == (40, 0)
    assert (engine.view().story(1).size, engine.view().story(1).hidden) == (20, "muted")


@pytest.mark.parametrize("settings", [{"capacity": 100}, {"capacity": 600}, {"retention": "2h"}], ids=str)
def test_expired_messages_are_counted_again_under_a_new_query(settings):
    engine, messages = two_brands(400, **settings)
    for query, matching in (("acme", messages[::2]), ("*", messages)):
        engine.change_query(query, can_recount=True)
        engine.add(matching, again=True)
        view = engine.view()
        assert view.matched == volume(view, [], START, START + DAY, 1).sum() == len(matching)


def test_a_new_query_lists_no_story_twice_and_a_wider_one_keeps_their_sizes():
    engine, messages = engine_of(retention="1d"), []
    engine.change_query("*")
    for day in range(8):
        today = numbered(
            timed(about(range(8 * day, 8 * day + 8), 12) + noise(12, day), START + day * DAY, 60), 99 * day
        )
        for message in today[:12]:
            message.text += " acme"
        engine.add(today)
        engine.publish()
        messages += today
    for query in ("acme", "acme OR globex"):
        engine.change_query(query, can_recount=True)
        engine.add([message for message in messages if "acme" in message.text], again=True)
        assert [story.size for story in engine.view().top(20) if story.size > 1] == [12] * 8
        assert engine.matched == 96


def test_counts_that_cannot_be_made_again_say_so():
    engine, messages = two_brands(400, capacity=100)
    engine.change_query("acme")
    engine.add(messages[400::2], again=True)
    assert engine.view().incomplete().earlier_query
    assert engine.matched < 800
    assert all("acme" in message.text for message in engine.view().messages)
