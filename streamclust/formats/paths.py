"""The `fields` setting on JSON: dotted paths to a record's values."""

from collections.abc import Iterable, Mapping
from typing import Any

from streamclust.formats.fields import check_mapping
from streamclust.formats.json_values import JsonObject, dig
from streamclust.formats.messages import FieldValues


class FieldPaths:
    """Finds fields by their paths. A key that is spelled "a.b" wins over the path from "a" to "b".

    Attributes:
        unseen: The fields that no record has had so far.
    """

    def __init__(self, paths: Mapping[str, str]) -> None:
        check_mapping(paths)
        self.paths = dict(paths)
        self.unseen = set(paths)

    def find(self, record: JsonObject) -> FieldValues:
        values = {}
        for field, path in self.paths.items():
            if (value := dig(record, *_steps(record, path))) is not None:
                values[field] = value
                self.unseen.discard(field)
        return values

    def rest(self, record: JsonObject, found: Iterable[str]) -> JsonObject:
        """The record without the values of these fields."""
        for field in found:
            record = _without(record, _steps(record, self.paths[field])) or {}
        return record


def _steps(record: JsonObject, path: str) -> list[str]:
    return [path] if path in record else path.split(".")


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
