"""The first records of a JSON file, seen as columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from streamclust.formats.columns import Column
from streamclust.formats.extras import as_text
from streamclust.formats.fields import find_fields, name_in
from streamclust.formats.json_values import JsonObject

_DEPTH = 4
_MOST_COLUMNS = 1000


def columns_of(records: Iterable[JsonObject]) -> list[Column]:
    """A nested value goes by its dotted path."""
    values: defaultdict[str, list[str]] = defaultdict(list)
    for record in records:
        for path, value in _leaves(record, "", _DEPTH):
            if path in values or len(values) < _MOST_COLUMNS:
                values[path] += [value] if value else []
    return [Column(path, found) for path, found in values.items()]


def _leaves(record: JsonObject, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        path = prefix + key
        if type(value) is not dict:
            yield path, "" if value is None else value.strip() if type(value) is str else as_text(value)
        elif find_fields([path]).keys() & {"author", "source", "geo", "quoted"} and _is_read_whole(
            path, value
        ):
            yield path, name_in(value) or "…"
            if "author" in find_fields([path]):  # the number of followers
                yield from _leaves({k: v for k, v in value.items() if type(v) is int}, f"{path}.", 0)
        elif depth and path != "extra":
            yield from _leaves(value, f"{path}.", depth - 1)


def _is_read_whole(path: str, value: JsonObject) -> bool:
    return bool(name_in(value)) or not find_fields([path]).keys() & {"author", "source"}
