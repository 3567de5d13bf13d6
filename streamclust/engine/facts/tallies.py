"""Tallies: the messages of a story or a period, and their reach, by tone."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamclust.domain.message import TONES
from streamclust.domain.story import ToneSplit

UNKNOWN = len(TONES)  # the tone of a message that expired before tones were counted
KINDS = UNKNOWN + 1
MESSAGES, REACH = range(2)

Tallies = NDArray[np.int64]  # its last two axes are MESSAGES or REACH, and the tone
StoredTally = tuple[int, ...]  # one, flat. It is empty where nothing has been counted


def tally(
    lines: ArrayLike,
    count: int,
    tones: NDArray[np.integer],
    reach: ArrayLike,
    messages: ArrayLike | None = None,
) -> Tallies:
    """Count messages and reach by tone, in `count` tallies.

    `lines` says which tally each item goes to. An item stands for one message, or for its number in
    `messages`.
    """
    cells, tallies = np.asarray(lines, np.int64) * KINDS + tones, np.empty((count, 2, KINDS), np.int64)
    for axis, weights in ((MESSAGES, messages), (REACH, reach)):
        tallies[:, axis] = np.bincount(cells, weights, count * KINDS).round().reshape(count, KINDS)
    return tallies


def added(stored: StoredTally, more: Sequence[int]) -> StoredTally:
    return tuple(max(one + other, 0) for one, other in zip_longest(stored, more, fillvalue=0))


def read_tallies(counts: ArrayLike, stored: Sequence[StoredTally]) -> Tallies:
    """Unpack stored tallies of `counts` messages each. A message that a tally lacks gets an unknown tone."""
    tallies = np.array([one or (0,) * 2 * KINDS for one in stored], np.int64).reshape(-1, 2, KINDS)
    tallies[:, MESSAGES, UNKNOWN] = counts - tallies[:, MESSAGES, :UNKNOWN].sum(axis=1)
    return tallies


def split_and_reach(one: list[list[int]]) -> tuple[ToneSplit, int | None]:
    (neutral, positive, negative, unknown), reach = one
    return ToneSplit(positive, neutral, negative, unknown), sum(reach) or None
