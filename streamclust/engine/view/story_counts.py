"""The numbers that describe stories, counted for many at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamclust.compiled import compiled, inner
from streamclust.engine.view.membership import Membership

STEPS = 24  # in `Story.activity`
_SIZE, _TEXTS, _AUTHORS, _LATEST, _LATELY, _FIRST = range(6)


class StoryCounts(NamedTuple):
    """Each has a row for each story.

    Attributes:
        counts: Its messages, texts and authors; its messages in the timeline's last step, and in the last
            four; and the position of its earliest message.
        seen: The times of its earliest and its latest message, or NaN.
    """

    counts: NDArray[np.int64]
    seen: NDArray[np.float64]
    activity: NDArray[np.int64]


def count_stories(
    kept: Membership, slots: NDArray[np.int64], inside: NDArray[np.bool_], chart: tuple[float, float] | None
) -> StoryCounts:
    """Messages, texts, authors and activity count only what is `inside`."""
    (order, ends), timeline, (since, until) = kept.by_story, kept.timeline, map(float, chart or (0, 0))
    messages = (kept.times, kept.story_times, timeline.ages, kept.texts[0], kept.speakers, inside)
    counts, seen, activity = _count(order, ends, slots, *messages, float(timeline.step), since, until)
    return StoryCounts(counts, seen, activity if chart else activity[:, :0])


@compiled
def _count(
    order: NDArray[np.int64],
    ends: NDArray[np.int64],
    slots: NDArray[np.int64],
    times: NDArray[np.float64],
    story_times: NDArray[np.float64],
    ages: NDArray[np.float64],
    texts: NDArray[np.int32],
    speakers: NDArray[np.int32],
    inside: NDArray[np.bool_],
    step: float,
    since: float,
    until: float,
) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]:
    counts, activity = np.zeros((len(slots), 6), np.int64), np.zeros((len(slots), STEPS), np.int64)
    seen = np.zeros((len(slots), 2))
    text_in, has_spoken = np.zeros(len(times), np.int32), np.zeros(len(times), np.int32)
    for story, slot in enumerate(slots):
        start = ends[slot - 1] if slot else 0
        first, earliest, last = order[start], np.inf, np.nan
        for at in order[start : ends[slot]]:
            if story_times[at] < earliest:
                first, earliest = at, story_times[at]
            last = np.fmax(last, story_times[at])
            if not np.isnan(times[at]):
                activity[story, _step(times[at], since, until, STEPS)] += inside[at]
            counts[story, _LATEST] += ages[at] < step
            counts[story, _LATELY] += ages[at] < 4 * step
            if inside[at]:
                counts[story, _SIZE] += 1
                counts[story, _TEXTS] += text_in[texts[at]] != story + 1
                text_in[texts[at]] = story + 1
                if speakers[at] >= 0 and not has_spoken[speakers[at]]:
                    counts[story, _AUTHORS] += 1
                    has_spoken[speakers[at]] = 1
        counts[story, _FIRST], seen[story, 0], seen[story, 1] = first, times[first], last
    return counts, seen, activity


def histogram(
    lines: ArrayLike,
    count: int,
    times: ArrayLike,
    since: float,
    until: float,
    steps: int,
    messages: ArrayLike = 1,
) -> NDArray[np.int64]:
    """For each of `count` lines, its messages in equal steps. Each time stands for this many `messages`."""
    bars, times = np.zeros((count, steps), np.int64), np.array(times, np.float64)
    lines, messages = (np.array(np.broadcast_to(one, len(times)), np.int64) for one in (lines, messages))
    _fill(bars, lines, times, messages, float(since), float(until))
    return bars


@inner
def _fill(
    bars: NDArray[np.int64],
    lines: NDArray[np.int64],
    times: NDArray[np.float64],
    messages: NDArray[np.int64],
    since: float,
    until: float,
) -> None:
    for at in range(len(times)):
        bars[lines[at], _step(times[at], since, until, bars.shape[1])] += messages[at]


@inner
def _step(time: float, since: float, until: float, steps: int) -> int:
    return int(min(max((time - since) * steps / max(until - since, 1e-3), 0), steps - 1))
