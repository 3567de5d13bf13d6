import copy
import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.errors import UserError
from streamclust.formats.fields import MAX_NAME, MAX_TEXT, MAX_URL, REASONS
from streamclust.formats.records import Decoder, Rejected, parse
from streamclust.message import Message
from tests.files.posts import NOON, PAGE_V2, POSTS


def decode(record, fields=None):
    return Decoder(fields).decode(record if isinstance(record, bytes) else json.dumps(record).encode())


@pytest.mark.parametrize(("record", "messages"), POSTS.values(), ids=POSTS)
def test_platforms_are_recognised(record, messages):
    assert decode(record) == messages


def flood_of_retweets():
    page = copy.deepcopy(PAGE_V2)
    page["includes"]["tweets"][0]["note_tweet"]["text"] = "long " * 19_000
    return json.dumps(page | {"data": page["data"] * 5000}).encode()


BAD = {
    "tombstone": (None, "empty"),
    "blank": (b" \n", "empty"),
    "prose": (b"hello", "not_json"),
    "cut off": (b'{"text": "hel', "not_json"),
    "endless number": (b'{"text": "a", "id": ' + b"9" * 100_000 + b"}", "not_json"),
    "windows-1251": ('{"text": "банк"}'.encode("cp1251"), "not_utf8"),
    "number": (b"7", "no_text"),
    "other keys": (b'{"id": 1, "tags": [{"text": "a"}]}', "no_text"),
    "blank text": (b'{"text": " \\n"}', "no_text"),
    "text is an object": (b'{"text": {"a": 1}}', "no_text"),
    "10 MB": (b'{"text": "' + b"a" * 10_000_000 + b'"}', "too_large"),
    "long text": (b'{"text": "' + b"a" * (MAX_TEXT + 1) + b'"}', "too_large"),
    "a million empty posts": (b"[" + b"{}," * 1_000_000 + b"{}]", "too_large"),
    "retweets that outgrow their page": (flood_of_retweets(), "too_large"),
    "deep lists": (b"[" * 1_000_000, "too_deep"),
    "deep field": (b'{"text": "a", "x": ' + b'{"x":' * 100_000, "too_deep"),
    "deep envelopes": (b'{"data":' * 50 + b"{}" + b"}" * 50, "too_deep"),
}


@pytest.mark.parametrize(("value", "reason"), BAD.values(), ids=BAD)
def test_a_bad_record_is_rejected_with_its_reason(value, reason):
    with pytest.raises(Rejected) as rejected:
        Decoder().decode(value)
    assert rejected.value.reason == reason


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"ts": NOON * 1000}, {"ts": NOON}),
        ({"ts": int(NOON) * 10**9}, {"ts": NOON}),
        ({"ts": "2024-03-01T15:00:00+03:00"}, {"ts": NOON}),
        ({"ts": float("nan"), "author": float("nan"), "id": float("nan")}, {}),
        ({"ts": 10**400}, {}),
        ({"ts": True, "id": True}, {}),
        ({"ts": "01/02/2024"}, {}),
        ({"id": 2**70}, {"id": str(2**70)}),
        ({"id": 7.0, "author": 42}, {"id": 7, "author": "42"}),
        ({"id": 5.675882788752138e17}, {}),
        ({"id": "", "author": ""}, {}),
        ({"author": {"name": "Anna"}}, {"author": "Anna"}),
        ({"author": "a" * 999, "url": "u" * 9999}, {"author": "a" * MAX_NAME}),
        ({"text": "cut \ud83d"}, {"text": "cut \ufffd"}),
        ({"geo": [55.7, 37.6]}, {"geo": "55.7,37.6"}),
        ({"geo": {"lat": "55.7", "lng": 37.6}}, {"geo": "55.7,37.6"}),
        ({"geo": {"name": "Kazan"}}, {"geo": "Kazan"}),
        ({"geo": [10**400, 1]}, {}),
        ({"Created At": "01.03.2024 12:00", "USER": "anna"}, {"ts": NOON, "author": "anna"}),
        ({"title": "Rates cut"}, {"text": "Rates cut\nhello"}),
    ],
)
def test_odd_values_are_mended_or_left_out(given, expected):
    assert decode({"text": "hello"} | given) == [Message(**{"text": "hello"} | expected)]


def test_long_ids_stay_distinct():
    first, second = (decode({"text": "a", "id": "x" * 999 + end})[0].id for end in "12")
    assert first != second
    assert len(first) <= MAX_NAME


def test_a_mapping_reads_any_json_and_leaves_plain_records_readable():
    fields = {"text": "doc.parts.0.words", "author": "doc.by", "ts": "at.ms"}
    record = {"id": 1, "title": "other", "doc": {"parts": [{"words": "hi"}], "by": "u"}, "at.ms": NOON * 1000}
    assert decode(record, fields) == [Message("hi", 1, NOON, "u")]
    assert decode({"text": "hi"}, fields) == [Message("hi")]
    with pytest.raises(UserError, match="wrong field txet"):
        Decoder({"txet": "body"})


KEYS = st.sampled_from(
    [*Message.__struct_fields__, "lang", "date", "Date", "title", "data", "type", "did", "time_us", 'a"b', ""]
)
SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-(2**70), 2**70)
    | st.floats()
    | st.text(st.characters(), max_size=5)
    | st.sampled_from(["\ud83d", "message", "31.02.2024", "1 May 99999999999", "x" * 3000])
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=5
)


def assert_sound(messages):
    for codec in (msgspec.json, msgspec.msgpack):
        assert codec.decode(codec.encode(messages), type=list[Message]) == messages
    for message in messages:
        assert message.text.strip()
        assert message.ts is None or 0 <= message.ts < 1e11
        assert len(message.url or "") <= MAX_URL
        assert all(len(str(name)) <= MAX_NAME for name in (message.id, message.author, message.source))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.dictionaries(KEYS, SCALARS, max_size=3), max_size=5))
def test_the_fast_way_agrees_with_the_general_one_whatever_came_before(records):
    decoder = Decoder()
    for record in records * 2:
        value = json.dumps({"text": "hello"} | record).encode()
        expected = [outcome for outcome in Decoder().read(parse(value)) if isinstance(outcome, Message)]
        found = []
        with suppress(Rejected):
            found = decoder.decode(value)
        assert found == expected
        assert_sound(found)


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.sampled_from(sorted(POSTS)), st.data())
def test_a_platform_record_with_any_value_anywhere_is_read_or_rejected(name, data):
    record = copy.deepcopy(POSTS[name][0])
    places = list(slots(record))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    holder[key] = data.draw(VALUES)
    try:
        assert_sound(decode(record))
    except Rejected as rejected:
        assert rejected.reason in REASONS
