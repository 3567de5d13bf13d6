"""What a source remembers across restarts. Only its changes are saved, each time its posts are safe."""

from collections.abc import Iterator, Mapping, MutableMapping
from itertools import islice
from typing import Any

import msgspec

_PLACE = b""  # the hash field that holds `place`; the other fields are the keys of `seen`


class Seen(MutableMapping[str, Any]):
    """A dict that is saved in Redis, with a JSON-like value for each post or file, the latest set last."""

    def __init__(self, stored: Mapping[bytes, bytes]) -> None:
        rows = sorted((*msgspec.msgpack.decode(row), key) for key, row in stored.items() if key != _PLACE)
        self._values = {key.decode(errors="surrogateescape"): value for _, value, key in rows}
        self._count: int = int(rows[-1][0]) if rows else 0
        self._changes: dict[bytes, bytes] = {}

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __setitem__(self, key: str, value: Any) -> None:
        if self._values.pop(key, ...) != value:
            self._count += 1
            self._changes[_field(key)] = msgspec.msgpack.encode((self._count, value))
        self._values[key] = value

    def __delitem__(self, key: str) -> None:
        del self._values[key]
        self._changes[_field(key)] = b""

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def keep_latest(self, most: int) -> None:
        for key in list(islice(self, max(len(self) - most, 0))):
            del self[key]

    def take_changes(self) -> dict[bytes, bytes]:
        changes, self._changes = self._changes, {}
        return changes


class Memory:
    """What a source remembers between reads and restarts.

    Attributes:
        place: Where to go on from: a few values, such as a cursor.
        seen: What has been taken.
    """

    def __init__(self, stored: Mapping[bytes, bytes]) -> None:
        self._saved_place = stored.get(_PLACE, msgspec.msgpack.encode({}))
        self.place: dict[str, Any] = msgspec.msgpack.decode(self._saved_place)
        self.seen = Seen(stored)

    def take_changes(self) -> dict[bytes, bytes]:
        """The fields to write. An empty one is to be deleted."""
        changes = self.seen.take_changes()
        if (place := msgspec.msgpack.encode(self.place)) != self._saved_place:
            changes[_PLACE] = self._saved_place = place
        return changes


def _field(key: str) -> bytes:
    return key.encode(errors="surrogateescape")  # a file's name need not be UTF-8
