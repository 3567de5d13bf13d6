"""Which stories matter most: by how many voices they have, and how lately."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.intake.admission import Clock
from streamclust.growing import Structs
from streamclust.numbering import Numbering

HOUR, DAY = 3600.0, 86400.0
COPY_VOICE = 0.4  # what a repost is worth beside a text of one's own
REPEAT_VOICE = 0.1  # and an author's further message in the same story
FOLLOWER = 0.5  # and a story whose macro-cluster has a better one on the page
SMALL_STORY = 12  # voices, at which a story counts half: two fresh posts are not yet news
SMALLEST_SPIKE = 10  # messages in a step
SPIKE_FACTOR = 3  # times the subscription's usual top story
_HISTORY_STEPS = 12


class Timeline(NamedTuple):
    """Each message's story and age. `step` is what "just now" means: an hour, less for a short history."""

    slots: NDArray[np.int32]
    ages: NDArray[np.float64]
    now: float
    step: float

    @classmethod
    def of(cls, rows: Structs, slots: NDArray[np.int32], clock: Clock) -> "Timeline":
        arrived = np.maximum(rows["clock"], clock.started)
        now = float(arrived[-1]) if len(rows) else 0.0
        # A message from the future would stay the latest news for ever.
        times = np.where(rows["time"] <= now + DAY, rows["time"], arrived)
        history = now - float(arrived[0]) if len(rows) else 0.0
        return cls(slots, np.maximum(now - times, 0), now, min(max(history / _HISTORY_STEPS, 60), HOUR))


def voices(rows: Structs, slots: NDArray[np.int32]) -> NDArray[np.float64]:
    """What each message adds to its story's breadth."""
    voice = np.where(rows["original"] == np.arange(len(rows)), 1.0, COPY_VOICE)
    signed = np.flatnonzero(rows["author"])[::-1]  # so that an author's latest message is the one that counts
    _, firsts = Numbering().add(rows["author"][signed] + slots[signed])
    voice[np.delete(signed, firsts)] *= REPEAT_VOICE
    return voice


def buzz(voices: NDArray[np.float64], timeline: Timeline) -> NDArray[np.floating]:
    """Each story's voices, faded by a power of age, so that a quiet page keeps yesterday's big story."""
    fading = 1 / (1 + timeline.ages / (4 * timeline.step))
    breadth = np.bincount(timeline.slots, voices)
    return np.bincount(timeline.slots, voices * fading * np.sqrt(fading)) * breadth / (breadth + SMALL_STORY)


def spike_level(timeline: Timeline) -> float:
    """The messages in one step that make a story a spike. It is infinite while there is no past to go by."""
    steps = (timeline.ages // timeline.step).astype(np.int64)
    cells, counts = np.unique((steps << 32 | timeline.slots)[steps > 0], return_counts=True)
    if not len(cells):
        return np.inf
    busiest = np.maximum.reduceat(counts, np.unique(cells >> 32, return_index=True)[1])
    return max(SMALLEST_SPIKE, SPIKE_FACTOR * float(np.median(busiest)))
