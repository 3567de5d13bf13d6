"""One JSON record to messages. Kafka values and files go through the same decoder."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from streamclust.formats import platforms
from streamclust.formats.fields import (
    MAX_NAME,
    MAX_TEXT,
    MAX_URL,
    FieldValues,
    Rejected,
    Stamp,
    check_mapping,
    find_fields,
    stamp_if_readable,
    to_message,
)
from streamclust.formats.platforms import JsonObject, Page, dig
from streamclust.formats.times import SECONDS_END
from streamclust.message import Message

__all__ = ["MAX_RECORD", "Decoder", "Rejected"]

MAX_RECORD = 4 << 20  # bytes; a full page of tweets with all its expansions takes half of that
MAX_ENVELOPES = 8  # lists and pages inside each other
_MAX_POSTS = 200_000  # in one record
_MAX_KEYS = 64  # of a record whose shape is remembered

_NOT_PLAIN = (msgspec.DecodeError, ValueError, RecursionError)
_Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]
_Key = _Name | Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


class _Plain(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """A record that is a message as it stands. msgspec checks it while parsing, which is the fast way."""

    text: Annotated[str, Meta(min_length=1, max_length=MAX_TEXT)]
    id: _Key | None = None
    ts: Annotated[float, Meta(ge=0, lt=SECONDS_END * 1000)] | Annotated[datetime, Meta(tz=True)] | None = None
    author: _Name | None = None
    source: _Name | None = None
    url: Annotated[str, Meta(min_length=1, max_length=MAX_URL)] | None = None
    geo: _Name | None = None
    label: _Key | None = None


class Decoder:
    """Reads plain records, platforms' posts, and pages of either.

    Args:
        fields: Message field -> dotted path in a record. Where a path leads nowhere, the usual names serve.
        stamp: Sets a message's time from a date. By default one that is unreadable or ambiguous is left out.
    """

    def __init__(self, fields: Mapping[str, str] | None = None, stamp: Stamp = stamp_if_readable) -> None:
        check_mapping(fields or {})
        self._paths = {field: (path, path.split(".")) for field, path in (fields or {}).items()}
        self.unseen = set(self._paths)  # mapped fields that no record has had so far
        self._stamp = stamp
        self._ignored: set[str] = set()
        self._plain = msgspec.json.Decoder(_Plain)

    def decode(self, value: bytes | None) -> list[Message]:
        """A record's messages: several for a page, none for a like.

        Raises:
            Rejected: It should have held a message, and gave none.
        """
        if value and len(value) <= MAX_RECORD and not self._paths:
            try:
                return [_from_plain(self._plain.decode(value))]
            except _NOT_PLAIN:
                pass
        outcomes = self.read(parse(value))
        messages = [outcome for outcome in outcomes if isinstance(outcome, Message)]
        if outcomes and not messages and isinstance(outcomes[0], Rejected):
            raise outcomes[0]
        return messages

    def decode_plain(self, lines: bytes) -> list[Message] | None:
        """Many lines in one go, or None unless every one is a plain record."""
        if len(lines) <= MAX_RECORD and not self._paths:
            with suppress(*_NOT_PLAIN):
                return list(map(_from_plain, self._plain.decode_lines(lines)))
        return None

    def read(self, record: Any) -> list[Message | Rejected]:
        """What comes of each post in a parsed record."""
        outcomes: list[Message | Rejected] = []
        characters = 0
        for row in self._rows(record, Page(), MAX_ENVELOPES):
            try:
                outcomes.append(to_message(row, self._stamp))
            except Rejected as rejected:
                outcomes.append(rejected.with_traceback(None))
            # Each retweet repeats its original, so a page's texts can far outgrow the page.
            characters += len(text) if isinstance(text := row.get("text"), str) else 0
            if len(outcomes) > _MAX_POSTS or characters > 2 * MAX_RECORD:
                raise Rejected("too_large")
        return outcomes

    def _rows(self, value: Any, page: Page, depth: int) -> Iterator[FieldValues]:
        if depth < 0:
            raise Rejected("too_deep")
        if isinstance(value, list):
            for item in value:
                yield from [{"text": item}] if isinstance(item, str) else self._rows(item, page, depth - 1)
        elif not isinstance(value, dict):
            yield {}
        elif (rows := self._post(value, page)) is not None:
            yield from rows
        elif inner := [
            value[key] for key in platforms.ENVELOPES if key in value and type(value[key]) in (list, dict)
        ]:
            for part in inner:
                yield from self._rows(part, Page(value, page), depth - 1)
        else:
            yield {}

    def _post(self, record: JsonObject, page: Page) -> list[FieldValues] | None:
        """The record as a post, or None if it has no text of its own."""
        mapped = self._mapped(record) if self._paths else {}
        if "text" not in mapped and (rows := platforms.read_post(record, page)) is not None:
            return [row | mapped for row in rows]
        keys = tuple(record)
        is_small = len(keys) <= _MAX_KEYS and sum(map(len, keys)) <= _MAX_KEYS * _MAX_KEYS
        names = _usual_keys(keys) if is_small else find_fields(keys)
        row = {field: record[key] for field, key in names.items()}
        if "text" in mapped:
            row.pop("title", None)
        elif not isinstance(row.get("text"), str) and _holds_posts(record, titled="title" in row):
            return None
        elif is_small and "text" in record and not self._ignored.issuperset(extras := _extras(keys)):
            self._ignore(extras)
        return [row | mapped]

    def _mapped(self, record: JsonObject) -> FieldValues:
        row = {}
        for field, (key, path) in self._paths.items():
            if (value := record[key] if key in record else dig(record, *path)) is not None:
                row[field] = value
                self.unseen.discard(field)
        return row

    def _ignore(self, keys: frozenset[str]) -> None:
        """Let records with these keys, which mean nothing to us, take the fast way from now on."""
        if len(self._ignored | keys) <= _MAX_KEYS:
            self._ignored |= keys
            names = {f"ignored{number}": key for number, key in enumerate(self._ignored)}
            skipped = [(name, msgspec.Raw, msgspec.Raw()) for name in names]
            self._plain = msgspec.json.Decoder(
                msgspec.defstruct("Plain", skipped, bases=(_Plain,), rename=names)
            )


def parse(value: bytes | None) -> Any:
    """Parse JSON as programs really write it: also with NaN, half an emoji, or a tab inside a string."""
    if value and len(value) > MAX_RECORD:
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


def _from_plain(plain: _Plain) -> Message:
    """Raises ValueError for what is left to the general way."""
    ts: Any = plain.ts
    if type(ts) is float:
        ts = ts if ts < SECONDS_END else ts / 1000
    elif ts and not 0 <= (ts := ts.timestamp()) < SECONDS_END:
        raise ValueError
    if plain.text.isspace():
        raise ValueError
    return Message(plain.text, plain.id, ts, plain.author, plain.source, plain.url, plain.geo, plain.label)


def _holds_posts(record: JsonObject, *, titled: bool) -> bool:
    """Whether to look inside a record without text. With a title and no list of posts, it is a headline."""
    return not titled or any(isinstance(record.get(key), list) for key in platforms.ENVELOPES)


_usual_keys = lru_cache(256)(find_fields)


@lru_cache(256)
def _extras(keys: tuple[str, ...]) -> frozenset[str]:
    """The keys that cannot change what a record with a text means."""
    meaningless = (key for key in keys if key not in platforms.MARKS and not find_fields([key]))
    return frozenset(key for key in meaningless if key.isidentifier())
