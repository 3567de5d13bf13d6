"""One JSON record to messages. Kafka values and files go through the same decoder."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC
from itertools import islice
from typing import Any

import msgspec

from streamclust.domain.message import Message
from streamclust.formats import platforms
from streamclust.formats.columns import SAMPLE
from streamclust.formats.exported import EXPORT_MARK, STORY_COLUMNS
from streamclust.formats.extras import READERS, OnCut, read_other_keys
from streamclust.formats.fields import MAX_TEXT, find_record_fields, says_utc
from streamclust.formats.json_values import Envelope, JsonObject, dig
from streamclust.formats.messages import FieldValues, Stamp, encodable, stamp_if_readable, to_message
from streamclust.formats.paths import FieldPaths
from streamclust.formats.plain import NOT_PLAIN, PlainDecoder
from streamclust.formats.platforms.mastodon_events import MastodonEvents
from streamclust.formats.platforms.quotable import QuotablePosts
from streamclust.formats.record_columns import Layout, find_layout, replies_in
from streamclust.formats.rejected import Rejected

MAX_RECORD = 4 << 20  # bytes; a full page of tweets with all its expansions takes half of that
MAX_ENVELOPES = 8  # lists and pages inside each other
# Where API pages and exports keep their posts.
_SURE_ENVELOPES = (
    "messages", "statuses", "data", "response", "items", "children", "chats", "left_chats", "list",
    "posts", "tweets", "results", "records", "articles", "object", "orderedItems", "feed",
)  # fmt: skip
# A post may have these keys too, so they count as envelopes only in a record with no text or title.
_OTHER_ENVELOPES = (
    "tweet", "result", "thread", "hits", "_source", "comments", "reviews", "mentions", "entries", "rows",
    "documents", "comments_v2",
)  # fmt: skip
ENVELOPES = (*_SURE_ENVELOPES, *_OTHER_ENVELOPES)
_MAX_POSTS = 200_000  # in one record
# `encode` ends each record with this white space. Other JSON readers ignore it, and a `Decoder` takes it to
# mean that its `fields` setting does not apply.
_FINISHED = b"\t \t"


def encode(message: Message) -> bytes:
    """A record that every `Decoder` reads back as this message, whatever its `fields` are."""
    return msgspec.json.encode(message) + _FINISHED


class Decoder:
    """Reads plain records, platforms' posts, and pages of either.

    Args:
        fields: Message field -> dotted path in a record. Where a path leads nowhere, the usual names serve.
        stamp: Sets a message's time from a date. By default one that is unreadable or ambiguous is left out.
        on_cut: Called for each message whose `extra` was too large to keep whole.
    """

    def __init__(
        self,
        fields: Mapping[str, str] | None = None,
        stamp: Stamp = stamp_if_readable,
        on_cut: OnCut = lambda: None,
    ) -> None:
        self.mapping = FieldPaths(fields or {})
        self._stamp, self._on_cut = stamp, on_cut
        self._unmapped = Decoder(None, stamp, on_cut) if fields else None
        self._mastodon, self._quotable = MastodonEvents(), QuotablePosts()
        self._plain = PlainDecoder()
        self._layout: Layout | None = None  # where the usual names are not enough

    def adapt(self, records: Iterable[Any]) -> str:
        """Learn from a file's first records which key is which field. Return a line that tells the user."""
        records = list(records)
        shapes = {tuple(record) if type(record) is dict else (): record for record in records}
        if len(records) > 100 and all("text" in keys and platforms.MARKS.isdisjoint(keys) for keys in shapes):
            # These are plain records, so a small sample will do. A full one would cost more than reading the
            # file.
            records = [*records[::15], *shapes.values()]
        found = list(islice(self._plain_records(records, Envelope(), MAX_ENVELOPES + 1), SAMPLE))
        plain = [record for record in found if record is not None]
        if not found:
            return "columns: none; there are only texts"
        if 2 * len(plain) <= len(found) and "text" not in self.mapping.paths:
            return "columns: those of the platform's own format"
        for keys in shapes:
            if "text" in keys:
                self._plain.learn(keys)
        self._layout, description = find_layout(plain, self.mapping.paths)
        return description

    def decode(self, value: bytes | None) -> list[Message | Rejected]:
        """A message or a rejection for each post in a record.

        A page has several, a like none. It never raises.
        """
        if self._unmapped:
            if value and value.endswith(_FINISHED):
                return self._unmapped.decode(value)
        elif value and len(value) <= MAX_RECORD and not self._layout:
            try:
                return [self._plain.decode(value)]
            except NOT_PLAIN:
                pass
        try:
            return self.read(parse(value))
        except Rejected as rejected:
            return [Rejected(rejected.reason)]  # without the traceback, which holds the record

    def decode_each_plain(self, values: list[bytes]) -> list[Message] | None:
        """A message for each record, or None unless every one is plain."""
        if max(map(len, values), default=0) <= MAX_RECORD and not (self.mapping.paths or self._layout):
            with suppress(*NOT_PLAIN):
                return self._plain.decode_each(values)
        return None

    def decode_plain(self, lines: bytes) -> list[Message] | None:
        """Many lines in one go, or None unless every one is a plain record."""
        if len(lines) <= MAX_RECORD and not (self.mapping.paths or self._layout):
            with suppress(*NOT_PLAIN):
                return self._plain.decode_lines(lines)
        return None

    def read_plain(self, records: list[Any]) -> list[Message] | None:
        """As `decode_plain`, for records or lists of them that are already parsed."""
        items = [item for record in records for item in (record if type(record) is list else [record])]
        if not all(type(item) is dict and "text" in item for item in items):
            return None
        try:
            return self.decode_plain(msgspec.json.Encoder().encode_lines(items))
        except (UnicodeError, OverflowError, RecursionError):
            return None

    def read(self, record: Any) -> list[Message | Rejected]:
        """As `decode`, for a record that is already parsed."""
        outcomes: list[Message | Rejected] = []
        characters = 0
        try:
            for values in self._posts(record, Envelope(), MAX_ENVELOPES):
                try:
                    outcomes.append(message := to_message(self._mastodon.identified(values), self._stamp))
                    # Each retweet repeats its original, so a page's texts can far outgrow the page.
                    characters += len(message.text)
                except Rejected as rejected:
                    outcomes.append(rejected.with_traceback(None))
                    characters += MAX_TEXT * (rejected.reason == "too_large")
                if len(outcomes) > _MAX_POSTS or characters > 2 * MAX_RECORD:
                    return [Rejected("too_large")]
        except RecursionError:
            return [Rejected("too_deep")]
        return outcomes

    def _posts(self, value: Any, page: Envelope, depth: int) -> Iterator[FieldValues]:
        if depth < 0:
            raise RecursionError
        if isinstance(value, list):
            for item in value:
                yield from [{"text": item}] if isinstance(item, str) else self._posts(item, page, depth - 1)
        elif not isinstance(value, dict):
            yield {}
        elif (posts := self._post(value, page)) is not None:
            yield from posts
        elif inner := _contents(value):
            for part in inner:
                yield from self._posts(part, Envelope(value, page), depth - 1)
        else:
            yield {}

    def _plain_records(self, value: Any, page: Envelope, depth: int) -> Iterator[JsonObject | None]:
        """The records inside envelopes, with None for each that is a platform's."""
        inner = value if isinstance(value, list) else []
        if isinstance(value, dict):
            if "text" in self.mapping.find(value):
                yield value
            elif self._platform_posts(value, page) is not None:
                yield None
            elif _is_envelope(value) and (inner := _contents(value)):
                page = Envelope(value, page)
            else:
                yield value
        for part in inner if depth else ():
            yield from self._plain_records(part, page, depth - 1)

    def _platform_posts(self, record: JsonObject, page: Envelope) -> list[FieldValues] | None:
        posts = platforms.read_post(record, page)
        return self._mastodon.read(record) if posts is None else posts

    def _post(self, record: JsonObject, page: Envelope) -> list[FieldValues] | None:
        """The record as a post or a delete, or None if it is neither."""
        mapped = self.mapping.find(record)
        if "text" not in mapped and (posts := self._platform_posts(record, page)) is not None:
            for values in posts:
                self._quotable.complete(values)
            return (
                [values | self._read(mapped, {}, self.mapping, {}) for values in posts] if mapped else posts
            )
        replaced = {*READERS, "title", "opening"} if "text" in mapped else {*READERS}
        paths, unread, mends, nested = self._layout or (self.mapping, {}, (), ())
        mapped = paths.find(record) if self._layout else mapped
        keys = tuple(record)
        usual = find_record_fields(keys)
        taken = {field: key for field, key in usual.items() if field not in replaced and field not in mapped}
        values = {field: record[key] for field, key in taken.items()}
        has_text = "text" in mapped or isinstance(values.get("text"), str)
        is_blank = not has_text and "title" not in values and "title" not in mapped
        may_be_delete = "deleted" in usual or "deleted" in mapped
        if (not has_text and _has_list_of_posts(record)) or (is_blank and not (may_be_delete or mends)):
            return None
        replies = {key: found for key in nested if (found := replies_in(record, key))}
        dropped = {*taken.values(), *replies, *(STORY_COLUMNS if EXPORT_MARK in record else ())}
        rest = paths.rest(record, mapped).items()
        others = {key: value for key, value in rest if key not in dropped and value is not None}
        values |= self._read(mapped, others, paths, unread) if mapped or others else {}
        if any(says_utc((paths.paths if one in mapped else taken).get(one, "")) for one in ("ts", "clock")):
            values["zone"] = UTC
        for mend in mends:
            mend(values)
        if "text" in record and not self.mapping.paths:
            self._plain.learn(keys)
        is_blank = is_blank and not values.get("deleted") and not isinstance(values.get("text"), str)
        if is_blank:
            return None
        posts = [values]
        for found in replies.values():
            posts += self._posts(found, page, MAX_ENVELOPES)
        return posts

    def _read(
        self, mapped: FieldValues, others: JsonObject, paths: FieldPaths, unread: Mapping[str, str]
    ) -> FieldValues:
        """Read the mapped values and the other keys.

        A mapped tone, reach or flag is parsed like any other.
        """
        names = {field: paths.paths[field] for field in mapped if field in READERS}
        others |= {path: mapped[field] for field, path in names.items()}
        values = read_other_keys(others, {**unread, **names}, self._on_cut)
        if extra := values.get("extra"):  # only lenient parsing lets half an emoji through
            values["extra"] = {encodable(name): encodable(text) for name, text in extra.items()}
        return values | {field: value for field, value in mapped.items() if field not in READERS}


def parse(value: bytes | None, limit: int = MAX_RECORD) -> Any:
    """Parse JSON as programs really write it: also with NaN, half an emoji, or a tab inside a string."""
    if value and len(value) > limit:
        raise Rejected("too_large")
    if not value or value.isspace():
        raise Rejected("empty")
    try:
        try:
            return msgspec.json.decode(value)
        except msgspec.DecodeError:
            return json.loads(value.decode("utf-8-sig"), strict=False)
    except UnicodeDecodeError:
        raise Rejected("not_utf8") from None
    except ValueError:
        raise Rejected("not_json") from None
    except RecursionError:
        raise Rejected("too_deep") from None


def _has_list_of_posts(record: JsonObject) -> bool:
    return any(isinstance(record.get(key), list) for key in _SURE_ENVELOPES)


def _is_envelope(record: JsonObject) -> bool:
    usual = find_record_fields(tuple(record))
    has_text = isinstance(record.get(usual.get("text", "")), str)
    return not has_text and ("title" not in usual or _has_list_of_posts(record))


def _contents(envelope: JsonObject) -> list[Any]:
    sure = [envelope[key] for key in _SURE_ENVELOPES if type(envelope.get(key)) in (list, dict)]
    return sure or [part for part in map(envelope.get, _OTHER_ENVELOPES) if _holds_objects(part)]


def _holds_objects(value: Any) -> bool:
    return type(dig(value, "0") or value) is dict
