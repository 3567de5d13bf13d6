import copy
import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.domain.message import Message, content_id
from streamclust.errors import UserError
from streamclust.formats.extras import MAX_COLUMNS, MAX_TOTAL, MAX_VALUE
from streamclust.formats.fields import MAX_NAME, MAX_TEXT, MAX_URL
from streamclust.formats.records import Decoder, encode, parse
from streamclust.formats.rejected import REASONS, Rejected
from tests.files.posts import NOON, PAGE_V2, POSTS, activity, reposting


def decode(record, fields=None):
    """The messages, and the reason of each rejection."""
    value = record if isinstance(record, bytes | None) else json.dumps(record).encode()
    return comparable(Decoder(fields).decode(value))


def comparable(outcomes):
    return [outcome.reason if isinstance(outcome, Rejected) else outcome for outcome in outcomes]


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
    "delete of nothing": (b'{"text": "a", "deleted": true}', "no_id"),
    "not deleted": (b'{"id": 1, "deleted": false}', "no_text"),
    "unknown status": (b'{"event": "delete", "payload": "3"}', "unknown_post"),
    "direct message": (json.dumps(activity(to=["https://toot.example/users/kim"])).encode(), "private"),
    "bare boost": (b'{"type": "Announce", "actor": "a", "object": "https://toot.example/1"}', "bare_repost"),
    "repost of an unseen post": (json.dumps(reposting("k")).encode(), "bare_repost"),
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
    assert decode(value) == [reason]


def test_a_bad_post_among_good_ones_is_reported():
    assert decode([{"text": "a"}, {"id": 1}, {"text": "b"}]) == [Message("a"), "no_text", Message("b")]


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
        ({"Sentiment": "Негатив", "views": "1,2 тыс."}, {"tone": "negative", "reach": 1200}),
        ({"tone": 0, "reach": 0, "views": 5}, {"tone": "neutral", "reach": 0, "extra": {"views": "5"}}),
        ({"tone": "mixed", "reach": -1}, {"extra": {"tone": "mixed", "reach": "-1"}}),
        ({"tags": ["ё"], "ok": True, "no": None, "x": ""}, {"extra": {"tags": '["ё"]', "ok": "true"}}),
        ({"extra": {"a": "1", "b": 2}, "a": 3}, {"extra": {"extra.a": "1", "b": "2", "a": "3"}}),
        ({"near": "Kazan", "cut": "\ud83d"}, {"extra": {"near": "Kazan", "cut": "\ufffd"}}),
        ({"id": 1, "edited_at": "2024-03-01"}, {"id": 1, "edited": True}),
        ({"id": 1, "edited": False, "deleted": False}, {"id": 1}),
        ({"id": 1, "deleted": "maybe"}, {"id": 1, "extra": {"deleted": "maybe"}}),
        ({"id": 1, "deleted": True, "author": "a", "lang": "en"}, {"id": 1, "deleted": True}),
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
    assert decode(record, fields) == [Message("hi", 1, NOON, "u", extra={"title": "other"})]
    assert decode({"text": "hi"}, fields) == [Message("hi")]
    with pytest.raises(UserError, match="wrong field txet"):
        Decoder({"txet": "body"})


def test_what_a_mapping_does_not_name_is_kept():
    fields = {"text": "doc.body", "tone": "doc.mood", "reach": "doc.seen", "deleted": "gone"}
    record = {"doc": {"body": "hi", "mood": "POS", "seen": "many", "lang": "en"}}
    extra = {"doc.seen": "many", "doc": '{"lang":"en"}'}
    assert decode(record, fields) == [Message("hi", tone="positive", extra=extra)]
    assert decode({"id": 4, "gone": 1}, fields) == [Message("", 4, deleted=True)]


def test_a_page_that_counts_its_deletes_is_still_a_page():
    assert decode({"id": 1, "deleted": 1, "items": [{"text": "a"}]}) == [Message("a")]


def test_a_delete_needs_no_text():
    assert decode({"id": 7, "source": "s", "deleted": True}) == [Message("", 7, source="s", deleted=True)]


@pytest.mark.parametrize(
    "others", [{"a": "x" * 99_000}, dict.fromkeys(range(999), 1), dict.fromkeys("abcdefg", "x" * 7000)]
)
def test_other_keys_are_bounded_and_cuts_are_told(others):
    cuts = []
    decoder = Decoder(on_cut=lambda: cuts.append(1))
    value = json.dumps({"text": "a"} | others).encode()
    [first], [second] = decoder.decode(value), decoder.decode(value)
    assert (first, len(cuts)) == (second, 2)
    assert 0 < len(first.extra) <= MAX_COLUMNS
    assert max(map(len, first.extra.values())) <= MAX_VALUE
    assert sum(map(len, [*first.extra, *first.extra.values()])) <= MAX_TOTAL
    assert decode(encode(first)) == [first]


def test_records_with_other_keys_take_the_fast_way_after_the_first():
    decoder, value = Decoder(), b'{"text": "a", "lang": "en", "views": 3}'
    assert (
        decoder.decode(value) == decoder.decode_plain(value) == [Message("a", reach=3, extra={"lang": "en"})]
    )


def test_a_content_id_is_fixed_and_depends_on_four_fields():
    message = Message("a", None, NOON, "u", "s")
    assert (
        content_id(message)
        == content_id(Message("a", 1, int(NOON), "u", "s", "url"))
        == "9b66a9e78bc883abbe09"
    )
    others = [
        {"text": "b"},
        {"ts": NOON + 1},
        {"author": None},
        {"source": None},
        {"author": "s", "source": "u"},
    ]
    assert content_id(message) not in {content_id(msgspec.structs.replace(message, **one)) for one in others}


KEYS = st.sampled_from(
    [
        *Message.__struct_fields__,
        "views",
        "story",
        "story_headline",
        "event",
        "payload",
        "lang",
        "date",
        "Date",
        "title",
        "data",
        "type",
        "did",
        "time_us",
        'a"b',
        "",
    ]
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


def assert_sound(outcomes):
    assert {outcome for outcome in outcomes if isinstance(outcome, str)} <= REASONS.keys()
    messages = [outcome for outcome in outcomes if isinstance(outcome, Message)]
    for codec in (msgspec.json, msgspec.msgpack):
        assert codec.decode(codec.encode(messages), type=list[Message]) == messages
    for message in messages:
        assert message.text.strip() or message.deleted
        assert decode(msgspec.json.encode(message), {"text": "doc.body"}) == [message]
        assert decode(encode(message), {"text": "author", "source": "text", "tone": "id"}) == [message]
        assert message.ts is None or 0 <= message.ts < 1e11
        assert len(message.url or "") <= MAX_URL
        assert all(len(str(name)) <= MAX_NAME for name in (message.id, message.author, message.source))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.dictionaries(KEYS, SCALARS | VALUES, max_size=3), max_size=5))
def test_the_fast_way_agrees_with_the_general_one_whatever_came_before(records):
    decoder = Decoder()
    for record in records * 2:
        value = json.dumps({"text": "hello"} | record).encode()
        found = comparable(decoder.decode(value))
        assert found == comparable(Decoder().read(parse(value)))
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
    assert_sound(decode(record))
