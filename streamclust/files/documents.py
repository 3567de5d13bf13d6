"""JSON that spans lines: an array, an API page, or an export too large to hold in memory.

ijson would refuse a whole file for one NaN or one tab inside a string, and it tells no line numbers.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from streamclust.errors import UserError
from streamclust.files.remarks import Remarks
from streamclust.formats.fields import find_fields, find_record_fields
from streamclust.formats.json_values import dig
from streamclust.formats.records import ENVELOPES, MAX_ENVELOPES, MAX_RECORD

_GAP = re.compile(r"[\s,:;\ufeff]*")
# What a post needs from the envelope around it.
_CHAT_KEYS = ("id", "name", "version", "title", "author", "authors")
_TOO_LARGE = object()
_scan = json.JSONDecoder(strict=False).raw_decode


def document_records(blocks: Iterable[bytes], remarks: Remarks) -> Iterator[Any]:
    for record in _Document(blocks, remarks).records():
        yield from rows_in(record) or [record]


def rows_in(value: Any) -> list[Any]:
    """The posts in an object that is no known envelope: a dumped frame, posts by key, or a list of posts."""
    if type(value) is not dict:
        return []
    names, rows = value.get("columns"), value.get("data")
    if type(names) is list and type(rows) is list and all(type(row) is list for row in rows):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    if _is_by_columns(value):
        columns = (cells.values() if type(cells) is dict else cells for cells in value.values())
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    if not value.keys().isdisjoint(ENVELOPES) or "text" in find_record_fields(tuple(value)):
        return []
    if len(value) > 1 and all(_are_posts([post]) for post in value.values()):
        return list(value.values())
    return [row for rows in value.values() if _are_posts(rows) for row in rows]


def _is_by_columns(value: dict[str, Any]) -> bool:
    if set(map(type, value.values())) not in ({dict}, {list}) or len(set(map(len, value.values()))) > 1:
        return False
    first = next(iter(value.values()))
    if type(first) is dict:
        return (
            bool(first)
            and all(map(str.isdigit, first))
            and all(c.keys() == first.keys() for c in value.values())
        )
    return any(type(cell) is str for cell in value.get(find_fields(value).get("text", ""), ()))


def _are_posts(value: Any) -> bool:
    """Whether this is a list of posts. A description is not enough, since profiles and pictures have one."""
    first = dig(value, "0") if type(value) is list else None
    return type(first) is dict and "text" in find_fields(first.keys() - {"description", "summary", "caption"})


class _Document:
    """A window that slides over the text. The standard parser reads every value that fits in it.

    A larger one is taken apart, and each of its posts is handed on inside a copy of its envelopes.
    """

    def __init__(self, blocks: Iterable[bytes], remarks: Remarks) -> None:
        self._chunks = codecs.iterdecode(blocks, "utf-8")
        self._remarks = remarks
        self._text = ""
        self._at = self._counted = 0
        self._is_read = False
        remarks.line = 1

    def records(self) -> Iterator[Any]:
        while opening := self._peek():
            yield from (self._parts if opening == "[" else self._value)(lambda record: record, MAX_ENVELOPES)

    def _value(self, wrap: Callable[[Any], Any], depth: int) -> Iterator[Any]:
        value = self._whole()
        yield from self._parts(wrap, depth) if value is _TOO_LARGE else [wrap(value)]

    def _parts(self, wrap: Callable[[Any], Any], depth: int) -> Iterator[Any]:
        opening = self._peek()
        if opening not in ("[", "{") or depth < 0:
            raise self._fault(f"has a value over {MAX_RECORD >> 20} MB")
        self._at += 1
        if opening == "[":
            while self._peek() != "]":
                yield from self._value(lambda item: wrap([item]), depth - 1)
        else:
            yield from self._members(wrap, depth)
        self._at += 1

    def _members(self, wrap: Callable[[Any], Any], depth: int) -> Iterator[Any]:
        chat: dict[str, Any] = {}
        by_key: list[Any] = []
        has_posts, has_keyed, other_list = False, False, None
        while self._peek() != "}":
            key = self._whole()
            if not isinstance(key, str):
                raise self._fault("is broken")
            if key in ENVELOPES:
                has_posts = True
                yield from self._value(lambda posts, key=key: wrap(chat | {key: posts}), depth - 1)  # type: ignore[misc]
                continue
            for value in self._value(lambda member: member, depth - 1):
                if key in _CHAT_KEYS:
                    chat[key] = value
                elif key == other_list or (not has_posts and _are_posts(value)):
                    other_list, has_posts = key, True
                    yield wrap(value)
                elif _are_posts([value]):
                    by_key.append(value)
                    # A single such object may be the query that the file answers.
                    if has_keyed := has_keyed or len(by_key) > 1:
                        yield wrap(by_key)
                        by_key = []
        if not (has_posts or has_keyed):
            yield wrap(chat)  # counted as a row without text

    def _whole(self) -> Any:
        self._peek()
        try:
            value, self._at = _scan(self._text, self._at)
        except json.JSONDecodeError as error:
            ran_out = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 10
            if ran_out and not self._is_read:
                return _TOO_LARGE
            self._remarks.line += self._text.count("\n", self._at, error.pos)
            raise self._fault("is cut off or broken" if ran_out else "is broken") from None
        except ValueError:
            raise self._fault("has too long a number") from None
        except RecursionError:
            raise self._fault("is nested too deeply") from None
        return value

    def _peek(self) -> str:
        """Move to the next token and return its first character.

        The window then holds a whole record's worth.
        """
        while True:
            self._at = _GAP.match(self._text, self._at).end()  # type: ignore[union-attr]
            self._remarks.line += self._text.count("\n", self._counted, self._at)
            self._counted = self._at
            if self._is_read or len(self._text) - self._at >= MAX_RECORD:
                return self._text[self._at : self._at + 1]
            self._refill()

    def _refill(self) -> None:
        pieces = [self._text[self._at :]]
        size = len(pieces[0])
        while size < 1.5 * MAX_RECORD and not self._is_read:
            pieces.append(next(self._chunks, ""))
            size += len(pieces[-1])
            self._is_read = not pieces[-1]
        self._text, self._at, self._counted = "".join(pieces), 0, 0

    def _fault(self, what: str) -> UserError:
        return UserError(f"the JSON {what} at {self._remarks.place}")
