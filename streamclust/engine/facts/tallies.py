"""Tallies: the messages of a story or a period, and their reach, by tone."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamclust.message import TONES
from streamclust.story import ToneSplit

UNKNOWN = len(TONES)  # the tone of a message that expired before tones were counted
MESSAGES, REACH = range(2)

# Its last two axes are MESSAGES or REACH, and the tone.
Tallies = NDArray[np.int64]


def tally(lines: ArrayLike, count: int, tones: NDArray[np.integer], reach: ArrayLike) -> Tallies:
    """One for each of `count` lines, from each message's line, tone and reach."""
    cells = np.asarray(lines, np.int64) * (UNKNOWN + 1) + tones
    sums = [np.bincount(cells, weights, count * (UNKNOWN + 1)) for weights in (None, reach)]
    return np.stack([one.reshape(count, UNKNOWN + 1) for one in sums], axis=1).astype(np.int64)


def split_of(messages: list[int]) -> ToneSplit:
    neutral, positive, negative, unknown = messages
    return ToneSplit(positive, neutral, negative, unknown)
