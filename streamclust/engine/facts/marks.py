"""Marks: hashes of a post's id and author.

An erasure is stored as a mark, and each headline carries the marks of the post that it quotes. So a headline
can be erased after its post has expired, and neither needs to keep a name.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamclust.domain.message import Mark
from streamclust.engine.facts.rows import MIX, hash_ids, hash_names
from streamclust.growing import Growing, Structs
from streamclust.numbering import Numbering

ERASED = "(erased)"  # stands where a headline was taken from a post that is gone

Marks = tuple[Mark, Mark, Mark]  # of a post's id, of its id with its source, and of its author; 0 for none
UNMARKED: Marks = (0, 0, 0)

_STRING, _WORD = re.compile(r'"(?:[^"\\]|\\.){0,4096}"'), re.compile(r"[\w.-]+")
_MOST_PAIRED = 200  # the most words of a record that are tried as an id with a source


def marks_of(rows: Structs) -> NDArray[np.int64]:
    """A line of `Marks` for each row."""
    marks = np.empty((len(rows), 3), np.int64)
    marks[:, 0] = post = rows["post"]
    marks[:, 1], marks[:, 2] = _sourced(post, rows["source"]) * (post != 0), rows["author"] * MIX
    return marks


def marks_at(rows: Structs, row: int) -> Marks:
    """As `marks_of` gives them, at a fraction of NumPy's cost for one row."""
    post, source, author = rows["post"].item(row), rows["source"].item(row), rows["author"].item(row)
    return post, _wrapped(post + source * MIX) if post else 0, _wrapped(author * MIX)


def _wrapped(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def id_mark(id: str, source: str | None) -> int:
    """The mark of an id. Without a source, it covers the posts with this id from every source."""
    return int(_sourced(hash_ids([id]), hash_names([source]))[0])


def author_mark(author: str) -> int:
    return int((hash_names([author]) * MIX)[0])


def _sourced(posts: NDArray[np.int64], sources: NDArray[np.int64]) -> NDArray[np.int64]:
    return posts + sources * MIX


class Erasure(NamedTuple):
    """Erase the posts with this mark, except those written after `at`, in Unix seconds."""

    mark: int
    at: float = np.inf


class Erasures:
    """A set of erasures. A look-up costs the same however many there are."""

    def __init__(self, erasures: Iterable[Erasure] = ()) -> None:
        self._marks, self._times = Numbering(), Growing(np.float64)
        self.add(erasures)

    def __len__(self) -> int:
        return len(self._marks)

    def __iter__(self) -> Iterator[Erasure]:
        return map(Erasure, self._marks.keys.tolist(), self._times.all.tolist())

    def add(self, erasures: Iterable[Erasure]) -> None:
        if erasures := [one for one in erasures if one.mark]:
            numbers, firsts = self._marks.add(np.array([one.mark for one in erasures], np.int64))
            self._times.grow(len(firsts))
            np.maximum.at(self._times.all, numbers, [one.at for one in erasures])

    def cover(self, marks: ArrayLike, written: ArrayLike = np.nan) -> NDArray[np.bool_]:
        """For each line of marks, whether its post is erased. `written` is its own time, where it has one."""
        lines = np.asarray(marks, np.int64)
        numbers = self._marks.find(lines.ravel()).reshape(lines.shape)
        newer = np.asarray(written, np.float64)[..., None] > self._times.room[numbers]
        return np.asarray(((numbers >= 0) & ~newer).any(axis=-1))

    def may_be_in(self, record: bytes) -> bool:
        """Whether an unreadable record may hold an erased post.

        Each of its words is tried as an id and an author.
        """
        if not len(self):
            return False
        text = record.decode(errors="replace")
        words = list(dict.fromkeys([*map(_unescaped, _STRING.findall(text)), *_WORD.findall(text)]))
        ids, names = hash_ids(words), hash_names(words)
        pairs = _sourced(ids[:_MOST_PAIRED, None], names[:_MOST_PAIRED])
        return bool(self.cover(np.concatenate([ids, pairs.ravel(), names * MIX])))


def _unescaped(string: str) -> str:
    with suppress(ValueError):
        return json.loads(string, strict=False)
    return string[1:-1]


class Retraction(NamedTuple):
    """Finds the headlines that quote some removed posts, by their marks or by those posts' sentences."""

    erasures: Erasures
    sentences: set[str]

    def among(self, headlines: Sequence[tuple[str | None, Marks]]) -> list[int]:
        """The positions of those that must go."""
        covered = self.erasures.cover(np.array([marks for _, marks in headlines], np.int64).reshape(-1, 3))
        return [at for at, (headline, _) in enumerate(headlines) if covered[at] or headline in self.sentences]

    def add(self, other: "Retraction") -> None:
        self.erasures.add(other.erasures)
        self.sentences.update(other.sentences)
