"""Taking values out of JSON of an unknown shape, without ever raising."""

from collections.abc import Iterator
from typing import Any

from streamclust.formats.fields import MAX_NAME, MAX_TEXT
from streamclust.formats.spellings import read_count

JsonObject = dict[str, Any]


class Envelope:
    """The objects around a post, such as an API page.

    They hold its chat, and the users and posts it names.
    """

    def __init__(self, envelope: JsonObject | None = None, outer: "Envelope | None" = None) -> None:
        self.envelope = envelope or {}
        self._outer = outer
        self._indexes: dict[tuple[str, ...], dict[str, JsonObject]] = {}

    def find(self, id: str, *path: str) -> JsonObject:
        """The entry with this id in the list at `path`, or an empty one."""
        if path not in self._indexes:
            self._indexes[path] = {word(entry, "id"): entry for entry in each(dig(self.envelope, *path))}
        return self._indexes[path].get(id) or (self._outer.find(id, *path) if self._outer else {})


def dig(value: Any, *path: str) -> Any:
    """Follow keys and list positions. None where they lead nowhere."""
    return _follow(value, path)


def _follow(value: Any, path: tuple[str, ...]) -> Any:
    for step in path:
        if type(value) is dict:
            value = value.get(step)
        elif type(value) is list and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def each(value: Any) -> Iterator[JsonObject]:
    return (item for item in (value if isinstance(value, list) else ()) if isinstance(item, dict))


def word(value: Any, *path: str) -> str:
    """The name or number at `path`, or ""."""
    found = _follow(value, path)
    return str(found)[:MAX_NAME] if type(found) in (str, int) else ""


def prose(value: Any, *path: str) -> str:
    """The text at `path`, or "". A huge one is cut, but is left long enough to be rejected as too large."""
    found = _follow(value, path)
    return found[: 2 * MAX_TEXT] if type(found) is str else ""


def first_count(*values: Any) -> int | None:
    """The first that is above zero, since platforms give 0 for views that they did not count."""
    return next(filter(None, map(read_count, values)), None)


def handle(name: str) -> str:
    return name and f"@{name}"
