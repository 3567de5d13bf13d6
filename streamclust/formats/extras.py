"""The values beside a message's main fields: tone, reach, the edited and deleted flags, and `extra`."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from streamclust.domain.message import SECONDS_END
from streamclust.domain.quoting import cut_short
from streamclust.formats.exported import GUESS_COLUMN
from streamclust.formats.fields import MAX_NAME, find_record_fields
from streamclust.formats.messages import FieldValues
from streamclust.formats.spellings import read_count, read_flag, read_tone

MAX_COLUMNS = 300  # of one message's `extra`
MAX_VALUE = 8_000  # characters
MAX_TOTAL = 32_000  # of all its names and values

OnCut = Callable[[], None]

# The fields that need parsing. A value that cannot be parsed stays in `extra`.
READERS: dict[str, Callable[[Any], Any]] = {
    "tone": read_tone,
    "reach": read_count,
    "edited": read_flag,
    "deleted": read_flag,
}

_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def read_other_keys(others: dict[str, Any], names: Mapping[str, str], on_cut: OnCut) -> FieldValues:
    """The fields among a JSON record's keys, and the rest as `extra`. `names` outrank the usual ones."""
    values = take_fields(others, {**reader_names(tuple(others)), **names})
    if type(others.get("near")) in (int, float) and 0 <= others["near"] < SECONDS_END:
        values["near"] = float(others.pop("near"))
    if type(others.get("extra")) is dict:
        inner = others.pop("extra")
        others = {f"extra.{key}" if key in others else key: value for key, value in inner.items()} | others
    if extra := as_extra(others.items(), on_cut):
        values["extra"] = extra
    return values


def reader_names(keys: tuple[str, ...]) -> dict[str, str]:
    """The keys that the fields of `READERS` usually go by."""
    return {field: key for field, key in find_record_fields(keys).items() if field in READERS}


def take_fields(others: dict[str, Any], names: Mapping[str, str]) -> FieldValues:
    """Move the fields of `READERS` out of `others`, where they go by `names`."""
    values: FieldValues = {}
    guess = others.pop(GUESS_COLUMN, None)
    for field, name in names.items():
        if name in others and (value := READERS[field](others[name])) is not None:
            values[field] = value
            del others[name]
    if guess and values.get("tone") == guess:  # the model's guess is dropped, and a corrected tone is kept
        del values["tone"]
    return values


def as_extra(others: Iterable[tuple[str, Any]], on_cut: OnCut) -> dict[str, str] | None:
    """The named values that are not empty, as text and within the limits."""
    extra = {}
    size = 0
    for name, value in others:
        if value is None:
            continue
        if text := value if type(value) is str else str(value) if type(value) is int else as_text(value):
            extra[name] = text
            size += len(name) + len(text)
    # So few characters are within every limit.
    return extra or None if size <= MAX_NAME else _bounded(extra, size, on_cut)


def as_text(value: Any) -> str:
    if type(value) is bool:
        return "true" if value else "false"
    if type(value) is float:
        return "" if value != value else repr(value)
    return _to_json(value)


def _bounded(extra: dict[str, str], size: int, on_cut: OnCut) -> dict[str, str]:
    is_short = size <= MAX_VALUE or (size <= MAX_TOTAL and max(map(len, extra.values())) <= MAX_VALUE)
    if is_short and len(extra) <= MAX_COLUMNS and max(map(len, extra)) <= MAX_NAME:
        return extra
    on_cut()
    kept: dict[str, str] = {}
    room = MAX_TOTAL
    for name, text in extra.items():
        name = cut_short(name, MAX_NAME)
        if len(kept) < MAX_COLUMNS and room > len(name):
            kept[name] = cut_short(text, min(MAX_VALUE, room - len(name)))
            room -= len(name) + len(kept[name])
    return kept
