"""Which stories matter most: by how many voices they have, and how lately."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled
from streamclust.config import HOUR

COPY_VOICE = 0.4  # what a repost is worth beside a text of one's own
REPEAT_VOICE = 0.1  # and an author's further message in the same story
EXPIRED_VOICE = 0.7  # and one that is only counted, which may have been either
SECOND_STORY = 0.5  # and a story whose macro-cluster has a better one on the page
SMALL_STORY = 12  # voices, at which a story counts half: two fresh posts are not yet news
_HISTORY_STEPS = 12


class Timeline(NamedTuple):
    """Each message's story and age. `step` is what "just now" means: an hour, less for a short history."""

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
    """What each message adds to its story's breadth. `texts` are those that are no copies."""
    voice, has_spoken = np.full(len(speakers), COPY_VOICE), np.zeros(len(speakers), np.int32)
    for at in texts:
        voice[at] = 1
    for at in range(len(speakers) - 1, -1, -1):  # so that an author's latest message is the one that counts
        if speakers[at] >= 0:
            voice[at] *= REPEAT_VOICE if has_spoken[speakers[at]] else 1
            has_spoken[speakers[at]] = 1
    return voice


def buzz(voices: NDArray[np.float64], timeline: Timeline) -> NDArray[np.floating]:
    """Each story's voices, faded by a power of age, so that a quiet page keeps yesterday's big story."""
    fading = 1 / (1 + timeline.ages / (4 * timeline.step))
    breadth = np.bincount(timeline.slots, voices)
    return np.bincount(timeline.slots, voices * fading * np.sqrt(fading)) * breadth / (breadth + SMALL_STORY)
