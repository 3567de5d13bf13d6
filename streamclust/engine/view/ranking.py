"""Ranking stories: the more people have spoken of a story, and the more recently, the higher it ranks.

Each message adds a voice to its story. A new text is one whole voice, and the constants below say what other
messages are worth.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled
from streamclust.config import HOUR

COPY_VOICE = 0.4  # a repost
REPEAT_VOICE = 0.1  # an author's further message in the same story
EXPIRED_VOICE = 0.7  # an expired message, which may have been a new text or a repost
SECOND_STORY = 0.5  # the factor for a story whose macro-cluster has a better one on the page
SMALL_STORY = 12  # a story with this many voices counts half, since two posts are not yet news
_HISTORY_STEPS = 12


class Timeline(NamedTuple):
    """Each message's story and age. `step` is what counts as recent: an hour, or less in a short stream."""

    slots: NDArray[np.int32]
    ages: NDArray[np.float64]
    now: float
    step: float

    @classmethod
    def of(
        cls, times: NDArray[np.float64], slots: NDArray[np.int32], span: tuple[float, float] | None
    ) -> "Timeline":
        first, now = span or (0.0, 0.0)
        # One with no time, or from the future, is as old as the message before it.
        if not (usable := times <= now).all():
            before = np.maximum.accumulate(np.where(usable, np.arange(len(times)), usable.argmax()))
            times = times[before] if span else np.zeros(len(times))
        return cls(slots, now - times, now, min(max((now - first) / _HISTORY_STEPS, 60), HOUR))


@compiled
def voices(speakers: NDArray[np.int32], texts: NDArray[np.int32]) -> NDArray[np.float64]:
    """Each message's voice. `texts` are the positions of the messages that are not copies."""
    voice, has_spoken = np.full(len(speakers), COPY_VOICE), np.zeros(len(speakers), np.int32)
    for at in texts:
        voice[at] = 1
    for at in range(len(speakers) - 1, -1, -1):  # so that an author's latest message is the one that counts
        if speakers[at] >= 0:
            voice[at] *= REPEAT_VOICE if has_spoken[speakers[at]] else 1
            has_spoken[speakers[at]] = 1
    return voice


def buzz(voices: NDArray[np.float64], timeline: Timeline) -> NDArray[np.floating]:
    """Each story's score: the sum of its voices, with older ones counting less.

    A voice fades as its age to the power of -1.5. That is slower than exponential decay, so on a quiet day
    yesterday's big story stays on the page.
    """
    fading = 1 / (1 + timeline.ages / (4 * timeline.step))
    breadth = np.bincount(timeline.slots, voices)
    return np.bincount(timeline.slots, voices * fading * np.sqrt(fading)) * breadth / (breadth + SMALL_STORY)
