"""Telling adverts, bots and small talk from stories.

The scorer is a multinomial logistic regression. Junk comes in many kinds that have little in common, such as
search bait and stuffed tags, so each verdict has several classes, and a post that fits none is a story.
A story is hidden if its posts are on average more likely junk than not.
`benchmarks/junk.py` fits the weights.
"""

from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled
from streamclust.engine.facts.story_log import Junk
from streamclust.engine.facts.window import Window
from streamclust.engine.view.junk.signals import NAMES, signals_of

VERDICTS: tuple[Junk | None, ...] = (None, "spam", "chatter")
SPAM_CLASSES, CHATTER_CLASSES = 10, 4
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_SURE = np.float32(50)  # a higher score would change nothing, and could overflow
_AT_ONCE = 2000  # stories, which bounds the memory that their signals take


@cache
def _weights() -> NDArray[np.float32]:
    """A row for each signal and a last one for the bias, with a column for each class."""
    lines = msgspec.json.decode(WEIGHTS_FILE.read_bytes())
    return np.array([lines[name] for name in (*NAMES, "bias")], np.float32)


def judge_all(
    window: Window, rows: NDArray[np.int64], starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.int8]:
    """An index of `VERDICTS` for each story, whose ascending rows in the window are `rows[start:stop]`."""
    verdicts = np.empty(len(starts), np.int8)
    for first in range(0, len(starts), _AT_ONCE):
        some = slice(first, first + _AT_ONCE)
        verdicts[some] = decide(*signals_of(window, rows, starts[some], stops[some]), _weights())
    return verdicts


@compiled
def decide(
    lines: NDArray[np.float32], ends: NDArray[np.int64], weights: NDArray[np.float32]
) -> NDArray[np.int8]:
    """The verdicts on stories, from their posts' signals."""
    verdicts, scores, start = np.zeros(len(ends), np.int8), np.empty(weights.shape[1], np.float32), 0
    for story, end in enumerate(ends):
        spam = junk = 0.0
        for post in range(start, end):
            for column in range(len(scores)):
                scores[column] = weights[-1, column]
            for signal in range(lines.shape[1]):
                for column in range(len(scores) if lines[post, signal] else 0):
                    scores[column] += lines[post, signal] * weights[signal, column]
            spam_odds = odds = 0.0
            for column in range(len(scores)):
                odds += np.exp(min(scores[column], _SURE))
                spam_odds = odds if column < SPAM_CLASSES else spam_odds
            spam, junk = spam + spam_odds / (1 + odds), junk + odds / (1 + odds)
        if 2 * junk > end - start:
            verdicts[story] = 1 if 2 * spam > junk else 2
        start = end
    return verdicts
