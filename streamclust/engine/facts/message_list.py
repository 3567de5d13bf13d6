"""The kept messages, each in the form that takes least memory."""

import threading
from collections.abc import Iterable
from itertools import compress

import numpy as np
import zstandard
from msgspec import msgpack
from msgspec.structs import astuple
from numpy.typing import NDArray

from streamclust.domain.message import Message

_WORTH_COMPRESSING = 1000  # bytes
_OVERHEAD = 48  # bytes that Python takes for each
_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder().decode


class _PerThread(threading.local):
    """Making a decompressor costs twice as much as using it, and threads must not share one."""

    def __init__(self) -> None:
        self.decompress = zstandard.ZstdDecompressor().decompress


_own = _PerThread()


def pack(message: Message) -> bytes:
    """The stored form. It lists the fields by position, so `Message` may gain new ones only at its end."""
    packed = _encode(astuple(message))
    # Copy the result, because both libraries return it in a buffer that is larger than it needs.
    return bytes(memoryview(packed if len(packed) < _WORTH_COMPRESSING else zstandard.compress(packed, 4)))


def unpack(packed: bytes) -> Message:
    """The reverse of `pack`. Empty bytes give a blank message, which stands in for a removed one."""
    if packed.startswith(zstandard.FRAME_HEADER):
        packed = _own.decompress(packed)
    return Message(*_decode(packed)) if packed else Message("")


class MessageList:
    """A message stays an object until it is first stored, and from then on is held as it was stored."""

    def __init__(self, items: Iterable[Message | bytes] = ()) -> None:
        self._items = list(items)
        self._measured = self._bytes = 0

    @property
    def size(self) -> int:
        """Bytes of memory, if all are packed."""
        self._bytes += _length(self._items[self._measured :])
        self._measured = len(self._items)
        return self._bytes + _OVERHEAD * len(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, row: int) -> Message:
        item = self._items[row]
        return unpack(item) if isinstance(item, bytes) else item

    def at(self, rows: Iterable[int]) -> list[Message]:
        items = map(self._items.__getitem__, rows)
        return [unpack(item) if isinstance(item, bytes) else item for item in items]

    def extend(self, items: Iterable[Message | bytes]) -> None:
        self._items += items

    def blank(self, row: int) -> None:
        if row < self._measured:
            self._bytes -= _length([self._items[row]])
        self._items[row] = b""

    def packed(self, start: int, stop: int) -> list[bytes]:
        packed = [item if isinstance(item, bytes) else pack(item) for item in self._items[start:stop]]
        self._items[start:stop] = packed
        return packed

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """The oldest go most often, so it leaves alone all that come after the last one that goes."""
        gone = np.flatnonzero(~kept)
        measured, stop = gone[gone < self._measured].tolist(), gone.max(initial=-1) + 1
        self._bytes -= _length(map(self._items.__getitem__, measured))
        self._measured -= len(measured)
        self._items[:stop] = compress(self._items, kept[:stop].tolist())

    def copy(self) -> "MessageList":
        return MessageList(self._items)


def _length(packed: Iterable[Message | bytes]) -> int:
    return sum(map(len, packed))  # type: ignore[arg-type]
