"""The versions of posts that have been seen, as hashes, so that each counts once."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.message import Message, text_sums
from streamclust.engine.facts.rows import MIX, in_pieces
from streamclust.engine.facts.window import Window
from streamclust.growing import Growing, Structs
from streamclust.numbering import Numbering

# What became of a version. An entry has one of these in its two lowest bits, below the version's key.
UNKNOWN, TAKEN, REPLACED, GONE = range(4)


def keys_of(messages: Iterable[Message], posts: NDArray[np.int64]) -> NDArray[np.int64]:
    """A key for each message, from its id and text. An edit or a deletion has another key than its post."""
    texts = [
        f"{one.edited:d}{one.deleted:d} {one.source} {one.text}" if one.edited or one.deleted else one.text
        for one in messages
    ]
    return (posts + (np.array(text_sums(texts), np.int64) + 1) * MIX) >> 2


def kept_keys(window: Window, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    found = window.rows.all.take(rows)
    pieces = [
        keys_of(map(window.messages.__getitem__, rows[piece].tolist()), found["post"][piece])
        for piece in in_pieces(found["length"])
    ]
    return np.concatenate([np.zeros(0, np.int64), *pieces])


def grave_keys(rows: Structs) -> NDArray[np.int64]:
    """Keys that mark a post as removed, whatever its text. They come from its id and source."""
    return (rows["post"] * MIX + rows["source"]) >> 2


def bare_keys(posts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Keys for ids whose texts are unknown, as after an upgrade from format 1."""
    return posts >> 2


class Known:
    """What became of the `most` latest versions. It grows a quarter beyond that, then drops the oldest."""

    def __init__(self, most: int, entries: NDArray[np.int64]) -> None:
        self._most = most
        self._start(entries)

    @property
    def room(self) -> int:
        """The entries that can be made before some are forgotten."""
        return max(self._most + self._most // 4 - len(self.entries), 1)

    def fates(self, keys: NDArray[np.int64]) -> NDArray[np.int8]:
        numbers = self._keys.find(keys)
        return self._fates.room[numbers] * (numbers >= 0)

    def remember(self, keys: NDArray[np.int64], fate: int) -> None:
        full = len(keys) >= self.room
        self._enter(keys << 2 | fate)
        if full:
            self._start(self.entries.all[-self._most :])

    def forget(self, keys: NDArray[np.int64]) -> None:
        self._start(self.entries.all[~np.isin(self.entries.all >> 2, keys)])

    def forget_taken(self, but: NDArray[np.int64]) -> None:
        self.forget(np.setdiff1d(self._keys.keys[self._fates.all == TAKEN], but))

    def _start(self, entries: NDArray[np.int64]) -> None:
        self.entries, self._keys, self._fates = Growing(np.int64), Numbering(), Growing(np.int8)
        self._enter(entries)

    def _enter(self, entries: NDArray[np.int64]) -> None:
        self.entries.extend(entries)
        numbers, firsts = self._keys.add(entries >> 2)
        self._fates.grow(len(firsts))
        self._fates.room[numbers] = entries & 3
