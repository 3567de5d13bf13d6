"""The first records of a JSON file, seen as columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from streamclust.formats.columns import Column, choose_columns, describe
from streamclust.formats.exported import EXPORT_MARK
from streamclust.formats.extras import READERS, as_text
from streamclust.formats.fields import find_fields, find_record_fields
from streamclust.formats.json_values import JsonObject, each
from streamclust.formats.messages import name_in
from streamclust.formats.paths import FieldPaths
from streamclust.formats.quirks import Mend, mends_for

_DEPTH = 4
_MOST_COLUMNS = 1000
_REPLIES = re.compile(r"(?:replies|comments|children|answers)$", re.IGNORECASE)


class Layout(NamedTuple):
    paths: FieldPaths
    unread: Mapping[str, str]  # fields whose usual key holds something else, each mapped to ""
    mends: Sequence[Mend]
    replies: Sequence[str]  # the keys under which a post has other posts


def find_layout(records: list[JsonObject], given: dict[str, str]) -> tuple[Layout | None, str]:
    """How to read these records, and a line that tells the user. None if the usual names and `given` do."""
    by_path = {path: Column(path) for path in given.values()} | _columns(records)
    if any(EXPORT_MARK in record for record in records):
        by_path = {path: Column(path) for path in by_path}  # its keys mean just what they say
    names, columns = list(by_path), list(by_path.values())
    chosen = choose_columns(columns, {field: names.index(path) for field, path in given.items()})
    is_alone = len(records) == 1 and "ts" not in chosen
    if is_alone and "text" in chosen.keys() - given and "." in names[chosen["text"]]:
        del chosen["text"]  # almost any JSON document has some sentence in it, which is no post
    usual = find_fields(dict.fromkeys(key for record in records for key in record))
    paths = {field: names[at] for field, at in chosen.items() if names[at] not in (usual.get(field), "")}
    unread = {field: "" for field in READERS if field in usual and field not in chosen}
    mends = mends_for(columns, chosen)
    replies = [key for key in names if _REPLIES.search(key) and any(replies_in(one, key) for one in records)]
    needs_layout = paths or unread or mends or replies
    layout = Layout(FieldPaths(paths | given), unread, mends, replies) if needs_layout else None
    return layout, describe(columns, chosen) + "".join(f"; with the posts in {key!r}" for key in replies)


def replies_in(record: JsonObject, key: str) -> list[JsonObject]:
    return [reply for reply in each(record.get(key)) if "text" in find_record_fields(tuple(reply))]


def _columns(records: Iterable[JsonObject]) -> dict[str, Column]:
    """A nested value goes by its dotted path."""
    values: defaultdict[str, list[str]] = defaultdict(list)
    for record in records:
        for path, value in _leaves(record, "", _DEPTH):
            if path in values or len(values) < _MOST_COLUMNS:
                values[path] += [value] if value else []
    return {path: Column(path, found) for path, found in values.items()}


def _leaves(record: JsonObject, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        path = prefix + key
        if type(value) is not dict:
            yield (
                path,
                "" if value is None else value.strip(" \t\r\n") if type(value) is str else as_text(value),
            )
            continue
        field = next(iter(find_record_fields((path,))), None)
        if field in ("geo", "quoted") or (field in ("author", "source") and name_in(value)):
            yield path, name_in(value) or "…"  # `to_message` reads such an object whole
            if field == "author":  # for the number of followers
                yield from ((f"{path}.{name}", str(n)) for name, n in value.items() if type(n) is int)
        elif depth and path != "extra":
            yield from _leaves(value, f"{path}.", depth - 1)
