"""One JSON record to messages. Kafka values and files go through the same decoder."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import astuple

from streamclust.formats import platforms
from streamclust.formats.exported import EXPORT_MARK, STORY_COLUMNS
from streamclust.formats.extras import READERS, OnCut, as_extra, mended, take_fields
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
from streamclust.formats.mastodon_events import MastodonEvents
from streamclust.formats.platforms import JsonObject, Page, dig
from streamclust.formats.times import SECONDS_END
from streamclust.message import Message

__all__ = ["MAX_RECORD", "Decoder", "Rejected", "encode"]

MAX_RECORD = 4 << 20  # bytes; a full page of tweets with all its expansions takes half of that
MAX_ENVELOPES = 8  # lists and pages inside each other
_MAX_POSTS = 200_000  # in one record
_MAX_KEYS = 64  # of a record whose shape is remembered
_SIMPLE_KEY = re.compile(r"[\w .@$-]+")  # msgspec takes no quotes or control characters in a field's name
# White space after a record, which other JSON readers pass over. It says that `fields` does not apply.
_FINISHED = b"\t \t"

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


_PLAIN_FIELDS = len(_Plain.__struct_fields__)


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
        check_mapping(fields or {})
        self._paths = dict(fields or {})
        self.unseen = set(self._paths)  # mapped fields that no record has had so far
        self._stamp, self._on_cut = stamp, on_cut
        self._unmapped = Decoder(None, stamp, on_cut) if fields else None
        self._mastodon = MastodonEvents()
        self._other_keys: tuple[str, ...] = ()  # those that the fast way takes beside `_Plain`'s
        self._are_all_extra = True  # none of them stands for a field
        self._plain = msgspec.json.Decoder(_Plain)

    def decode(self, value: bytes | None) -> list[Message | Rejected]:
        """What comes of each post in a record: several for a page, none for a like. It never raises."""
        if self._unmapped:
            if value and value.endswith(_FINISHED):
                return self._unmapped.decode(value)
        elif value and len(value) <= MAX_RECORD:
            try:
                return [self._from_plain(self._plain.decode(value))]
            except _NOT_PLAIN:
                pass
        try:
            return self.read(parse(value))
        except Rejected as rejected:
            return [Rejected(rejected.reason)]  # without the traceback, which holds the record

    def decode_plain(self, lines: bytes) -> list[Message] | None:
        """Many lines in one go, or None unless every one is a plain record."""
        if len(lines) <= MAX_RECORD and not self._paths:
            with suppress(*_NOT_PLAIN):
                return list(map(self._from_plain, self._plain.decode_lines(lines)))
        return None

    def read(self, record: Any) -> list[Message | Rejected]:
        """As `decode`, for a record that is already parsed."""
        outcomes: list[Message | Rejected] = []
        characters = 0
        try:
            for values in self._posts(record, Page(), MAX_ENVELOPES):
                try:
                    outcomes.append(to_message(self._mastodon.identified(values), self._stamp))
                except Rejected as rejected:
                    outcomes.append(rejected.with_traceback(None))
                # Each retweet repeats its original, so a page's texts can far outgrow the page.
                characters += len(text) if isinstance(text := values.get("text"), str) else 0
                if len(outcomes) > _MAX_POSTS or characters > 2 * MAX_RECORD:
                    return [Rejected("too_large")]
        except RecursionError:
            return [Rejected("too_deep")]
        return outcomes

    def _posts(self, value: Any, page: Page, depth: int) -> Iterator[FieldValues]:
        if depth < 0:
            raise RecursionError
        if isinstance(value, list):
            for item in value:
                yield from [{"text": item}] if isinstance(item, str) else self._posts(item, page, depth - 1)
        elif not isinstance(value, dict):
            yield {}
        elif (posts := self._post(value, page)) is not None:
            yield from posts
        elif inner := [
            value[key] for key in platforms.ENVELOPES if key in value and type(value[key]) in (list, dict)
        ]:
            for part in inner:
                yield from self._posts(part, Page(value, page), depth - 1)
        else:
            yield {}

    def _post(self, record: JsonObject, page: Page) -> list[FieldValues] | None:
        """The record as a post or a delete, or None if it is neither."""
        mapped = self._mapped(record) if self._paths else {}
        # What is mapped to these is read like any other key, and named by its path.
        names = {field: self._paths[field] for field in mapped if field in READERS}
        others = {path: mapped[field] for field, path in names.items()}
        own = {field: value for field, value in mapped.items() if field not in READERS}
        if "text" not in mapped:
            posts = platforms.read_post(record, page)
            if posts is not None or (posts := self._mastodon.read(record)) is not None:
                own |= self._mended(others, names) if others else {}
                return [values | own for values in posts]
        keys = tuple(record)
        is_small = len(keys) <= _MAX_KEYS and sum(map(len, keys)) <= _MAX_KEYS * _MAX_KEYS
        usual = _usual_keys(keys) if is_small else find_fields(keys)
        replaced = {*READERS, *mapped, "title" if "text" in mapped else ""}
        taken = {field: key for field, key in usual.items() if field not in replaced}
        values = {field: record[key] for field, key in taken.items()} | own
        has_text = "text" in mapped or isinstance(values.get("text"), str)
        is_envelope = not has_text and _holds_posts(record, titled="title" in values)
        if is_envelope and "deleted" not in usual and "deleted" not in mapped:
            return None
        rest = record
        for field in mapped:
            path = self._paths[field]
            rest = _without(rest, [path] if path in record else path.split(".")) or {}
        dropped = {*taken.values(), *(STORY_COLUMNS if EXPORT_MARK in record else ())}
        others |= {key: value for key, value in rest.items() if key not in dropped and value is not None}
        find_names = _field_keys if is_small else _field_keys.__wrapped__
        values |= self._mended(others, find_names(tuple(others)) | names)
        if is_envelope and not values.get("deleted"):
            return None
        if is_small and "text" in record and not self._paths:
            self._learn(_other_keys(keys))
        return [values]

    def _mapped(self, record: JsonObject) -> FieldValues:
        values = {}
        for field, path in self._paths.items():
            if (value := record[path] if path in record else dig(record, *path.split("."))) is not None:
                values[field] = value
                self.unseen.discard(field)
        return values

    def _mended(self, others: JsonObject, names: Mapping[str, str]) -> FieldValues:
        values = _read_other_keys(others, names, self._on_cut)
        if "extra" in values:
            values["extra"] = mended(values["extra"])
        return values

    def _learn(self, keys: tuple[str, ...]) -> None:
        """Let records with these keys take the fast way from now on."""
        new = tuple(key for key in keys if key not in self._other_keys)
        if new and len(self._other_keys + new) <= _MAX_KEYS:
            self._other_keys += new
            self._are_all_extra &= not _field_keys(new) and "near" not in new and "extra" not in new
            names = {f"other{number}": key for number, key in enumerate(self._other_keys)}
            fields = [(name, Any, None) for name in names]
            self._plain = msgspec.json.Decoder(
                msgspec.defstruct("Plain", fields, bases=(_Plain,), rename=names)
            )

    def _from_plain(self, plain: _Plain) -> Message:
        """Raises ValueError for what is left to the general way."""
        ts: Any = plain.ts
        if type(ts) is float:
            ts = ts if ts < SECONDS_END else ts / 1000
        elif ts and not 0 <= (ts := ts.timestamp()) < SECONDS_END:
            raise ValueError
        if plain.text.isspace():
            raise ValueError
        message = Message(
            plain.text, plain.id, ts, plain.author, plain.source, plain.url, plain.geo, plain.label
        )
        if self._other_keys:
            found = zip(self._other_keys, astuple(plain)[_PLAIN_FIELDS:])  # noqa: B905, as `strict` doubles its cost
            if self._are_all_extra:
                message.extra = as_extra(found, _give_up)
            elif others := {key: value for key, value in found if value is not None}:
                for field, value in _read_other_keys(others, _field_keys(tuple(others)), _give_up).items():
                    setattr(message, field, value)
                if message.deleted:
                    raise ValueError
        return message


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


def _read_other_keys(others: JsonObject, names: Mapping[str, str], on_cut: OnCut) -> FieldValues:
    """The fields among a record's other keys, and the rest as `extra`."""
    values = take_fields(others, names) if names else {}
    if type(others.get("near")) in (int, float) and 0 <= others["near"] < SECONDS_END:
        values["near"] = float(others.pop("near"))
    if type(others.get("extra")) is dict:
        inner = others.pop("extra")
        others = {f"extra.{key}" if key in others else key: value for key, value in inner.items()} | others
    if extra := as_extra(others.items(), on_cut):
        values["extra"] = extra
    return values


def _give_up() -> None:
    """The general way reports a cut, and knows the line."""
    raise ValueError


def _without(value: Any, path: list[str]) -> Any:
    """A copy without what is at `path`, and without the objects that this leaves empty."""
    if not path:
        return None
    step, *rest = path
    if isinstance(value, list):
        items = [_without(item, rest) if str(at) == step else item for at, item in enumerate(value)]
        return items if any(item is not None for item in items) else None
    if not isinstance(value, dict) or step not in value:
        return value
    inner = _without(value[step], rest)
    kept = {key: inner if key == step else item for key, item in value.items() if key != step or inner}
    return kept or None


def _holds_posts(record: JsonObject, *, titled: bool) -> bool:
    """Whether to look inside a record without text. With a title and no list of posts, it is a headline."""
    return not titled or any(isinstance(record.get(key), list) for key in platforms.ENVELOPES)


_usual_keys = lru_cache(256)(find_fields)


@lru_cache(256)
def _field_keys(keys: tuple[str, ...]) -> dict[str, str]:
    """The keys of those fields that `take_fields` reads."""
    return {field: key for field, key in find_fields(keys).items() if field in READERS}


@lru_cache(256)
def _other_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    """The keys that mean the same in every record with a text."""
    simple = (
        key for key in keys if _SIMPLE_KEY.fullmatch(key) and key not in {*platforms.MARKS, EXPORT_MARK}
    )
    return tuple(key for key in simple if find_fields([key]).keys() <= READERS.keys())
