"""The fast way, for a record that is a message as it stands."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from itertools import starmap
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import astuple

from streamclust.domain.message import SECONDS_END, Message
from streamclust.formats import platforms
from streamclust.formats.exported import EXPORT_MARK
from streamclust.formats.extras import READERS, as_extra, read_other_keys, reader_names
from streamclust.formats.fields import MAX_KEYS, MAX_NAME, MAX_TEXT, MAX_URL, find_fields, is_small

_SIMPLE_KEY = re.compile(r"[\w .@$-]+")  # msgspec takes no quotes or control characters in a field's name
NOT_PLAIN = (msgspec.DecodeError, ValueError, RecursionError)
_Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]
_Key = _Name | Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


class _Plain(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """msgspec checks it while parsing."""

    text: Annotated[str, Meta(min_length=1, max_length=MAX_TEXT)]
    id: _Key | None = None
    ts: Annotated[float, Meta(ge=0, lt=SECONDS_END * 1000)] | Annotated[datetime, Meta(tz=True)] | None = None
    author: _Name | None = None
    source: _Name | None = None
    url: Annotated[str, Meta(min_length=1, max_length=MAX_URL)] | None = None
    geo: _Name | None = None
    label: _Key | None = None


_PLAIN_FIELDS = len(_Plain.__struct_fields__)


class PlainDecoder:
    """It raises one of `NOT_PLAIN` for a record that it leaves to the general way."""

    def __init__(self) -> None:
        self._other_keys: tuple[str, ...] = ()  # those that it takes beside `_Plain`'s
        self._are_all_extra = True  # none of them stands for a field
        self._json = msgspec.json.Decoder(_Plain)

    def decode(self, value: bytes) -> Message:
        return self._from_plain(self._json.decode(value))

    def decode_each(self, values: Iterable[bytes]) -> list[Message]:
        return self._from_plains(list(map(self._json.decode, values)))

    def decode_lines(self, lines: bytes) -> list[Message]:
        return self._from_plains(self._json.decode_lines(lines))

    def learn(self, keys: tuple[str, ...]) -> None:
        """Take records with these keys from now on, as far as that is safe."""
        if not is_small(keys):
            return
        new = tuple(key for key in _other_keys(keys) if key not in self._other_keys)
        if new and len(self._other_keys + new) <= MAX_KEYS:
            self._other_keys += new
            self._are_all_extra &= not reader_names(new) and "near" not in new and "extra" not in new
            names = {f"other{number}": key for number, key in enumerate(self._other_keys)}
            fields = [(name, Any, None) for name in names]
            self._json = msgspec.json.Decoder(
                msgspec.defstruct("Plain", fields, bases=(_Plain,), rename=names)
            )

    def _from_plains(self, plains: list[_Plain]) -> list[Message]:
        if self._other_keys or [
            plain
            for plain in plains
            if plain.text.isspace()
            or not (plain.ts is None or (type(plain.ts) is float and plain.ts < SECONDS_END))
        ]:
            return list(map(self._from_plain, plains))
        return list(starmap(Message, map(astuple, plains)))  # nothing to change, and twice as fast

    def _from_plain(self, plain: _Plain) -> Message:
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
            # `strict` is slow, and the lengths cannot differ.
            found = zip(self._other_keys, astuple(plain)[_PLAIN_FIELDS:])  # noqa: B905
            if self._are_all_extra:
                message.extra = as_extra(found, _give_up)
            elif others := {key: value for key, value in found if value is not None}:
                for field, value in read_other_keys(others, {}, _give_up).items():
                    setattr(message, field, value)
                if message.deleted:
                    raise ValueError
        return message


def _give_up() -> None:
    """The general way reports a cut, and knows the line."""
    raise ValueError


@lru_cache(256)
def _other_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    """The keys that mean the same in every record with a text."""
    simple = (
        key for key in keys if _SIMPLE_KEY.fullmatch(key) and key not in {*platforms.MARKS, EXPORT_MARK}
    )
    return tuple(key for key in simple if find_fields([key]).keys() <= READERS.keys())
